"""Values for every pair of items, and what becomes of them when the items are reordered.

Pairs of items are condensed as in SciPy: (0, 1), (0, 2), ..., (1, 2), ... The loops run over
slices from 0, since numba vectorises only where it can see that an index is not negative.
"""

from functools import partial

import numpy as np

from cogloop import Array, jit

CACHED_CELLS = 1 << 16
MOST_BANDS = 8
"""With more, too few orders would meet a band at each place to go four at a time."""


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


def reordered_products(x: Array, y: Array, orders: Array) -> Array:
    """For each order, `x @ reorder(y, order)`.

    The reads from y are scattered, so its rows are taken in bands that stay in the cache.
    """
    count, items = orders.shape
    height = min(items, max(CACHED_CELLS // items, -(-items // MOST_BANDS)))
    band, totals = np.zeros((height, items)), np.zeros(count)
    for first in range(0, items, height):
        _add_band(x, y, orders, first, band[: items - first], np.empty(count, np.int64), totals)
    return totals


@partial(jit, fastmath=False)  # Vector instructions would gather, which is slower.
def _add_band(
    x: Array, y: Array, orders: Array, first: int, band: Array, found: Array, totals: Array
) -> None:
    """Add the products for each place at which an order has one of the band's items."""
    for item in range(len(band)):
        _full_row(y, first + item, band[item])
    count, items = orders.shape
    for i in range(items - 1):
        weights, meeting = row(x, items, i), 0
        for number in range(count):
            found[meeting] = number
            meeting += 0 <= orders[number, i] - first < len(band)
        # Four orders share each read of x. The last may stand in for several.
        for n in range(0, meeting, 4):
            four, last = found[n:meeting], meeting - n - 1
            a, b = orders[four[0], i:], orders[four[min(1, last)], i:]
            c, d = orders[four[min(2, last)], i:], orders[four[min(3, last)], i:]
            ya, yb = band[a[0] - first], band[b[0] - first]
            yc, yd = band[c[0] - first], band[d[0] - first]
            p = q = r = s = 0.0
            for j in range(len(weights)):
                p += weights[j] * ya[a[j + 1]]
                q += weights[j] * yb[b[j + 1]]
                r += weights[j] * yc[c[j + 1]]
                s += weights[j] * yd[d[j + 1]]
            for nth, number in enumerate(four[:4]):
                totals[number] += (p, q, r, s)[nth]
