"""How far an r can be trusted. Distances are not independent, so only items are ever shuffled."""

import warnings
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from cogloop import Array, map_tiles
from cogloop_basics.analyses.permutations import Alternative, Permutations
from cogloop_similarity.compiled.pairs import reorder, shuffle
from cogloop_similarity.geometry import Representation, Undefined
from cogloop_similarity.methods import Pearson, defined_cells

MOST_UNDEFINED = 0.05
TOO_FEW = (
    f"too few items for a bootstrap: over {MOST_UNDEFINED:.0%} of the samples have no correlation"
)


def item_orders(items: int, asked: int, seed: int) -> Permutations:
    """The orders that Mantel's test tries. The compiled shuffle is faster than NumPy's."""

    def shuffled(start: int, count: int) -> Array:
        orders = np.zeros((count, items), np.uint16)
        shuffle(orders, np.random.default_rng([seed, start]).random(orders.shape))
        return orders

    return Permutations(items, asked, shuffled)


def p_values(
    method: Pearson,
    xs: Array,
    ys: Array,
    r: Array,
    permutations: Permutations,
    alternative: Alternative,
) -> Array:
    """Mantel's test for each cell of a table: the share of orders with an r as extreme."""
    cells = defined_cells(xs, ys)
    rows, columns = np.array(cells, dtype=int).reshape(-1, 2).T
    p = np.full(r.shape, np.nan)
    p[rows, columns] = permutations.p_values(
        r[rows, columns],
        lambda orders: (method.permuted(xs[a], ys[b], orders) for a, b in cells),
        alternative,
    )
    return np.fmax(p, p.T) if xs is ys else p


def item_sample(items: int, seed: int, number: int) -> Array:
    """One bootstrap sample: as many items, drawn with replacement."""
    return np.sort(
        np.random.default_rng([seed, number, 1]).integers(items, size=items, dtype=np.uint16)
    )


def mostly_defined(resampled: Array) -> Array:
    """Where enough samples have a value. If many lack one, the rest understate the spread."""
    enough: Array = np.isnan(resampled).mean(axis=0) <= MOST_UNDEFINED
    return enough


def intervals(tables: Array, confidence: float) -> Array:
    """The percentile interval of each cell."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Some may be all NaN.
        ends = np.nanquantile(tables, [(1 - confidence) / 2, (1 + confidence) / 2], axis=0)
    return np.where(mostly_defined(tables), ends, np.nan)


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
        sample = item_sample(method.items, seed, number)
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
