"""How strongly a winner pulls the units round it."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from cogloop import Array
from cogloop_som.lattice import Lattice

Shape: TypeAlias = Literal["gaussian", "cut-gaussian", "bubble"]

# exp(-460 / 2) is 1e-100. Below it, products would soon be subnormal: slow, and imprecise.
GAUSSIAN_REACH = 460.0
# A radius that a schedule computes as 2 may be 1.9999999999999998.
RADIUS_REACH = 1 + 1e-9


class Neighbourhood(NamedTuple):
    """Θ = exp(-decay d²) as far as d² = reach, and 0 beyond (5.3)."""

    decay: Any
    reach: Any
    separable: bool

    @staticmethod
    def of(shape: Shape, sigma: float | Array) -> "Neighbourhood":
        """The neighbourhood of one radius, or those of an array of radii."""
        decay = (0.0 if shape == "bubble" else 0.5) / sigma**2
        reach = (GAUSSIAN_REACH if shape == "gaussian" else RADIUS_REACH) * sigma**2
        return Neighbourhood(decay, reach, separable=shape == "gaussian")

    def strength(self, squared_distance: Array) -> Array:
        within = squared_distance <= self.reach
        theta: Array = np.exp(-self.decay * squared_distance, out=within * 0.0, where=within)
        return theta

    def smooth(self, lattice: Lattice, values: Array) -> Array:
        """Σⱼ Θ(i, j) values[j] for each unit i, with no matrix of units by units."""
        grid = values.reshape(lattice.rows, lattice.cols, -1)
        smoothed = self._by_axes(lattice, grid) if self.separable else self._by_rows(lattice, grid)
        return smoothed.reshape(values.shape)

    def _by_axes(self, lattice: Lattice, grid: Array) -> Array:
        """A Gaussian is the product of one along the rows and one across them."""
        across, along, shifts = *map(self.strength, (lattice.across, lattice.along)), lattice.shifts
        smoothed = np.empty_like(grid)
        for kind in range(shifts):
            spread = np.empty_like(grid)
            for source in range(shifts):
                np.matmul(along[kind, source], grid[source::shifts], out=spread[source::shifts])
            rows = across[kind::shifts] @ spread.reshape(lattice.rows, -1)
            smoothed[kind::shifts] = rows.reshape(-1, *grid.shape[1:])
        return smoothed

    def _by_rows(self, lattice: Lattice, grid: Array) -> Array:
        smoothed = np.empty_like(grid)
        for row, across in enumerate(lattice.across):
            near = np.flatnonzero(across <= self.reach)
            along = lattice.along[row % lattice.shifts, near % lattice.shifts]
            theta = self.strength(across[near, None, None] + along)
            smoothed[row] = (theta @ grid[near]).sum(axis=0)
        return smoothed
