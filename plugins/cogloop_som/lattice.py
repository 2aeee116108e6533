"""Where a map's units lie. Units are numbered row by row, from 0."""

from functools import cached_property

import attrs
import numpy as np

from cogloop import Array, InputError

MOST_WEIGHTS = 1 << 27


@attrs.frozen(slots=False, cache_hash=True)
class Lattice:
    """Rows of units, one apart. On a hexagonal lattice, odd rows are shifted half a unit right.

    A squared distance is the sum of a part across rows and a part along them, so two small
    tables hold all of them, exactly.
    """

    rows: int
    cols: int
    hexagonal: bool = False
    toroidal: bool = False

    @property
    def units(self) -> int:
        return self.rows * self.cols

    @property
    def shifts(self) -> int:
        """How many kinds of row there are: row r is of kind r % shifts."""
        return 2 if self.hexagonal else 1

    @cached_property
    def positions(self) -> Array:
        """Each unit's x and y."""
        row, column = np.divmod(np.arange(self.units), self.cols)
        return np.stack([column + row % self.shifts / 2, row * self._row_gap_squared**0.5], axis=1)

    @cached_property
    def across(self) -> Array:
        """dy², over (row, row)."""
        rows = np.arange(self.rows)
        squared: Array = self._gaps(rows[:, None] - rows, self.rows) ** 2
        return self._row_gap_squared * squared

    @cached_property
    def along(self) -> Array:
        """dx², over (kind of row, kind of row, column, column)."""
        x = np.arange(self.cols) + np.arange(self.shifts)[:, None] / 2
        return self._gaps(x[:, None, :, None] - x[None, :, None, :], self.cols) ** 2

    @cached_property
    def rings(self) -> Array:
        """Each squared distance between units, once, in order. All occur from a corner."""
        return np.unique(self.squared_distance(np.array(0), np.arange(self.units)))

    @cached_property
    def quarters(self) -> tuple[Array, ...]:
        """`across`, `along` and `rings` in quarters: whole numbers, which can serve as indices."""
        return tuple((4 * each).astype(np.uint32) for each in (self.across, self.along, self.rings))

    def check_weights(self, features: int) -> None:
        if self.units * features > MOST_WEIGHTS:
            raise InputError(
                f"{self.units:,} units by {features:,} features are more than the "
                f"{MOST_WEIGHTS:,} weights that a map can have"
            )

    def squared_distance(self, a: Array, b: Array) -> Array:
        """Between the units a and b, which broadcast."""
        (row_a, col_a), (row_b, col_b) = np.divmod(a, self.cols), np.divmod(b, self.cols)
        along = self.along[row_a % self.shifts, row_b % self.shifts, col_a, col_b]
        squared: Array = self.across[row_a, row_b] + along
        return squared

    def adjacent(self, a: Array, b: Array) -> Array:
        """Whether units are one apart. On a rectangle, diagonal ones are not."""
        adjacent: Array = self.squared_distance(a, b) == 1
        return adjacent

    @cached_property
    def edges(self) -> Array:
        """Each pair of adjacent units, once, over (end, edge)."""
        unit = np.arange(self.units)
        row, column = np.divmod(unit, self.cols)
        near = [
            (row + down) % self.rows * self.cols + (column + right) % self.cols
            for down, right in ((0, 1), (1, -1), (1, 0), (1, 1))
        ]
        low, high = np.minimum(unit, near), np.maximum(unit, near)
        pairs = np.unique((low * self.units + high)[self.adjacent(low, high)])
        return np.stack(np.divmod(pairs, self.units))

    def areas(self, marked: Array) -> int:
        """How many connected areas the marked units form."""
        from scipy.sparse import coo_array, csgraph

        a, b = self.edges[:, marked[self.edges].all(axis=0)]
        links = coo_array((np.ones(len(a)), (a, b)), shape=(self.units, self.units))
        return len(np.unique(csgraph.connected_components(links, directed=False)[1][marked]))

    @property
    def _row_gap_squared(self) -> float:
        return 0.75 if self.hexagonal else 1.0

    def _gaps(self, differences: Array, period: int) -> Array:
        gaps: Array = np.abs(differences)
        return np.minimum(gaps, period - gaps) if self.toroidal else gaps
