"""How far an r can be trusted. Distances are not independent, so only items are ever shuffled."""

import itertools
import math
import warnings
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from cogloop import Array, map_tiles
from cogloop_similarity.geometry import Representation, Undefined
from cogloop_similarity.kernels import ROUNDING, reorder, shuffle
from cogloop_similarity.methods import Pearson, defined_cells

TILE_ORDERS = 128


class Permutations:
    """The orders of the items that a test tries: all of them, if no more were asked for."""

    def __init__(self, items: int, asked: int, seed: int) -> None:
        self.items, self.seed = items, seed
        self.exact = math.factorial(min(items, 20)) <= asked
        self.count = math.factorial(items) if self.exact else asked
        self.starts = range(0, self.count, TILE_ORDERS)
        if self.exact:
            each = itertools.chain.from_iterable(itertools.permutations(range(items)))
            self.all = np.fromiter(each, np.uint16).reshape(-1, items)

    def tile(self, start: int) -> Array:
        """Some of the orders, a row each."""
        if self.exact:
            return self.all[start : start + TILE_ORDERS]
        orders = np.zeros((min(TILE_ORDERS, self.count - start), self.items), np.uint16)
        shuffle(orders, np.random.default_rng([self.seed, start]).random(orders.shape))
        return orders


def p_values(
    method: Pearson, xs: Array, ys: Array, r: Array, permutations: Permutations, alternative: str
) -> Array:
    """Mantel's test for each cell of a table: the share of orders with an r as extreme."""
    extremity = {"greater": np.positive, "less": np.negative, "two-sided": np.abs}[alternative]
    cells = defined_cells(xs, ys)

    def as_extreme(start: int) -> Array:
        counts, tile = np.full(r.shape, np.nan), permutations.tile(start)
        for a, b in cells:
            shuffled = method.permuted(xs[a], ys[b], tile)
            counts[a, b] = np.count_nonzero(extremity(shuffled) >= extremity(r[a, b]) - ROUNDING)
        return counts

    # Among random orders the observed one counts too, which keeps the test valid.
    observed = 0 if permutations.exact else 1
    counts = sum(map_tiles(as_extreme, permutations.starts), np.zeros(r.shape))
    p: Array = (counts + observed) / (permutations.count + observed)
    return np.fmax(p, p.T) if xs is ys else p


def intervals(tables: Array, confidence: float) -> Array:
    """The percentile interval of each cell, over the samples in which it is defined."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # It may be in none.
        return np.nanquantile(tables, [(1 - confidence) / 2, (1 + confidence) / 2], axis=0)


def resampled_tables(
    method: Pearson,
    first: Sequence[Representation],
    second: Sequence[Representation],
    resamples: int,
    seed: int,
) -> Array:
    """The table of r in each of many samples of the items, drawn with replacement."""
    sides = [first] if first is second else [first, second]
    distances = [[_distances_or_zeros(each, method) for each in side] for side in sides]

    def table(number: int) -> Array:
        rng = np.random.default_rng([seed, number, 1])
        sample = np.sort(rng.integers(method.items, size=method.items, dtype=np.uint16))
        if sample[0] == sample[-1]:
            return np.full((len(first), len(second)), np.nan)
        signatures = [np.stack([_signature(method, d, sample) for d in side]) for side in distances]
        return method.table(signatures[0], signatures[-1])

    return np.stack(list(map_tiles(table, range(resamples))))


def _distances_or_zeros(representation: Representation, method: Pearson) -> Array:
    pairs = np.zeros(method.pairs)
    with suppress(Undefined):
        representation.fill(pairs)
    return pairs


def _signature(method: Pearson, distances: Array, sample: Array) -> Array:
    """Copies of one item are 0 apart on both sides, which would inflate r, so are not paired."""
    pairs = reorder(distances, method.items, sample)
    signature: Array = pairs[~np.isnan(pairs)]
    try:
        method.sign(signature)
    except Undefined:
        signature[:] = np.nan
    return signature
