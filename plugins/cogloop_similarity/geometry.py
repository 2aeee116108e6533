"""The first step of Laakso and Cottrell's method: the distances between all pairs of items."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np

from cogloop import Array, InputError, map_tiles

Distance: TypeAlias = Literal["euclidean", "cosine", "correlation"]
Source: TypeAlias = Literal["euclidean", "cosine", "correlation", "precomputed"]
Tile = TypeVar("Tile")
Result = TypeVar("Result")

FEWEST_ITEMS = 3
MOST_DISTANCES = 500_000_000
TILE_ROWS = 128
LARGE = 200_000
"""So many distances are worth several threads."""
ROUNDINGS = 4
"""How many roundings a stored value is taken to have been through."""


class Undefined(ArithmeticError):
    """A representation has no geometry to compare. The message says why."""


class Representation(NamedTuple):
    """Checked values, a row an item; or, if "precomputed", condensed distances."""

    values: Array
    distance: Source
    items: int

    def distances(self) -> Array:
        """The distance within each pair of items, condensed."""
        pairs = np.empty(pair_count(self.items))
        pairs *= self.fill(pairs)
        return pairs

    def fill(self, pairs: Array) -> float:
        """Write the distances in a unit that is safe to compute with, and return that unit."""
        values, unit = _in_safe_range(np.ascontiguousarray(self.values, dtype=np.float64))
        if self.distance == "precomputed":
            pairs[:] = values
            return unit
        stored = self.values.dtype if self.values.dtype.kind == "f" else np.float64
        epsilon = ROUNDINGS * float(np.finfo(stored).eps)
        if self.distance == "euclidean":
            _euclidean(values, epsilon, np.zeros(self.items), pairs)
            return unit
        # Between unit vectors, 1 - cos θ is half the squared distance, which keeps its digits.
        directions, noise = _directions(values, epsilon, centred=self.distance == "correlation")
        _euclidean(directions, 0.0, noise, pairs)
        pairs *= pairs
        return 0.5


def pair_count(items: int) -> int:
    return items * (items - 1) // 2


def check_size(items: int, representations: int = 1, fewest: int = FEWEST_ITEMS) -> None:
    if items < fewest:
        raise InputError(f"needs at least {fewest} items, not {items}")
    if (count := representations * pair_count(items)) > MOST_DISTANCES:
        raise InputError(
            f"{representations:,} x {items:,} items make {count:,} distances, and the limit is "
            f"{MOST_DISTANCES:,}; take a sample of the items"
        )


def spread(
    work: Callable[[Tile], Result], tiles: Sequence[Tile], *, threaded: bool
) -> list[Result]:
    """`map_tiles`, unless the job is too small to be worth starting threads for."""
    return list(map_tiles(work, tiles) if threaded else map(work, tiles))


def _in_safe_range(values: Array) -> tuple[Array, float]:
    """Values whose fourth powers neither overflow nor vanish, and the unit that they are in."""
    if 1e-60 < np.vdot(values, values) < 1e60:
        return values, 1.0
    unit = float(np.fmax.reduce(np.abs(values), None)) or 1.0
    return values / unit, unit


def _directions(values: Array, epsilon: float, *, centred: bool) -> tuple[Array, Array]:
    """Each item as a unit vector, and how far rounding may have moved that."""
    noise = epsilon * np.sqrt(np.vecdot(values, values))
    if centred:
        values = values - values.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.vecdot(values, values))
    if (blank := lengths <= noise).any():
        fault = "is the same in every feature" if centred else "is all zeros"
        raise Undefined(f"the item in row {blank.argmax()} {fault}, so it has no direction")
    return values / lengths[:, None], noise / lengths


def _euclidean(values: Array, epsilon: float, noise: Array, out: Array) -> None:
    from cogloop_similarity.compiled.euclidean import centre_features, fill_distances

    values = values.view()
    values.flags.writeable = False  # numba would otherwise compile once for each.
    points = np.empty(values.shape)
    centre_features(values, epsilon, points)
    squares = np.vecdot(points, points)

    def fill(first: int) -> None:
        products = points[first : first + TILE_ROWS] @ points[first:].T
        fill_distances(out, points, squares, products, first, noise)

    spread(fill, range(0, len(points), TILE_ROWS), threaded=len(out) >= LARGE)
