"""Values for every pair of items, and what becomes of them when the items are reordered.

Pairs of items are condensed as in SciPy: (0, 1), (0, 2), ..., (1, 2), ... The loops run over
slices from 0, since numba vectorises only where it can see that an index is not negative.
"""

import numpy as np

from cogloop import Array, jit


@jit
def row(pairs: Array, items: int, i: int) -> Array:
    """The pairs of item i with the items after it."""
    start = i * (2 * items - i - 1) // 2
    return pairs[start : start + items - i - 1]


@jit
def _full_row(pairs: Array, item: int, out: Array) -> None:
    """The pairs of one item with every other."""
    items = len(out)
    for other in range(item):
        out[other] = pairs[other * (2 * items - other - 3) // 2 + item - 1]
    later, tail = row(pairs, items, item), out[item + 1 :]
    for other in range(len(later)):
        tail[other] = later[other]


@jit
def reorder(pairs: Array, items: int, order: Array) -> Array:
    """The pairs of the items in `order`. Two copies of one item make NaN."""
    out, full = np.empty(len(order) * (len(order) - 1) // 2), np.empty(items)
    for i in range(len(order)):
        _full_row(pairs, order[i], full)
        full[order[i]] = np.nan
        taken, partners = row(out, len(order), i), order[i + 1 :]
        for j in range(len(taken)):
            taken[j] = full[partners[j]]
    return out


@jit
def shuffle(orders: Array, draws: Array) -> None:
    """Fill each row with a random order, by Fisher and Yates's method, given uniform draws."""
    for number in range(len(orders)):
        order = orders[number]
        for i in range(len(order)):
            j = np.uint32(draws[number, i] * (i + 1))
            order[i] = order[j]
            order[j] = i


@jit
def reordered_products(x: Array, y: Array, orders: Array) -> Array:
    """For each order, `x @ reorder(y, order)`.

    With the items in a ring, each is paired with the half of the others that follow it, so that
    all inner loops have one length. One row of y at a time serves every order, so that the
    scattered reads stay in the cache.
    """
    count, items = orders.shape
    half, full = items // 2, np.empty(items)
    ring = np.empty((items, half))
    for i in range(items):
        _full_row(x, i, full)
        weights, later = ring[i], min(half, items - i - 1)
        for j in range(later):
            weights[j] = full[i + 1 + j]
        for j in range(half - later):
            weights[later + j] = full[j]
        if items % 2 == 0:  # Opposite items meet twice.
            weights[-1] /= 2
    rings, places = np.empty((count, items + half), np.uint16), np.empty((items, count), np.uint16)
    for number in range(count):
        for i in range(items):
            rings[number, i], places[orders[number, i], number] = orders[number, i], i
        for i in range(half):
            rings[number, items + i] = orders[number, i]

    totals = np.zeros(count)
    for item in range(items):
        _full_row(y, item, full)
        for number in range(count):
            i = places[item, number]
            weights, partners, total = ring[i], rings[number, i + 1 :], 0.0
            for j in range(half):
                total += weights[j] * full[partners[j]]
            totals[number] += total
    return totals
