"""The compiled loops.

Pairs of items are condensed as in SciPy: (0, 1), (0, 2), ..., (1, 2), ... The loops run over
slices from 0, since numba vectorises only where it can see that an index is not negative.
"""

import numpy as np

from cogloop import Array, jit

ROUNDING = 1e-11
"""Computed values closer than this, relative to their size, are equal."""
CANCELLATION = 1e-3
"""|x|² + |y|² - 2xy has lost too many digits when it is a smaller share than this of its terms."""


@jit
def row(pairs: Array, items: int, i: int) -> Array:
    """The pairs of item i with the items after it."""
    start = i * (2 * items - i - 1) // 2
    return pairs[start : start + items - i - 1]


@jit
def fill_distances(
    pairs: Array, points: Array, squares: Array, products: Array, first: int, noise: Array
) -> None:
    """Euclidean distances from some points, starting at `first`, to all that follow them.

    `products` are those of these points with all from `first` on, and `squares` are each point's
    with itself. Two points within their `noise` of each other coincide.
    """
    for tile_row in range(len(products)):
        i = first + tile_row
        out, dots = row(pairs, len(points), i), products[tile_row, tile_row + 1 :]
        own, others, doubtful = squares[i], squares[i + 1 :], 0
        own_noise, noises = noise[i], noise[i + 1 :]
        for j in range(len(out)):
            square = own + others[j] - 2 * dots[j]
            reliable = square > CANCELLATION * (own + others[j]) + (own_noise + noises[j]) ** 2
            out[j] = np.sqrt(square if reliable else 0.0)
            doubtful += not reliable
        for j in range(len(out) if doubtful else 0):
            if out[j] == 0:
                distance = _distance(points[i], points[i + 1 + j])
                out[j] = distance if distance > own_noise + noises[j] else 0.0


@jit
def _distance(x: Array, y: Array) -> float:
    square = 0.0
    for feature in range(len(x)):
        square += (x[feature] - y[feature]) ** 2
    return float(np.sqrt(square))


@jit
def centre_features(values: Array, epsilon: float, points: Array) -> None:
    """Move the mean item to the origin, and zero the features that vary by rounding alone."""
    first = values[0]
    total, varies = np.zeros(len(first)), np.zeros(len(first))
    for item in values:
        for feature in range(len(first)):
            total[feature] += item[feature] - first[feature]
    for feature in range(len(first)):
        for i in range(1, len(values)):
            if abs(values[i, feature] - first[feature]) > epsilon * abs(first[feature]):
                varies[feature] = 1
                break
    mean = first + total / len(values)
    for i in range(len(values)):
        for feature in range(len(first)):
            points[i, feature] = (values[i, feature] - mean[feature]) * varies[feature]


@jit
def standardise(values: Array) -> bool:
    """Give values a mean of 0 and a length of 1, in place, and say whether they vary at all."""
    total, square = 0.0, 0.0
    for k in range(len(values)):
        total += values[k]
    mean = total / len(values)
    for k in range(len(values)):
        square += (values[k] - mean) ** 2
    if not square > len(values) * (ROUNDING * mean) ** 2:
        return False
    scale = 1 / np.sqrt(square)
    for k in range(len(values)):
        values[k] = (values[k] - mean) * scale
    return True


def rank(values: Array) -> None:
    """Replace values by their ranks from 0. Ties share the mean of theirs.

    `sort` is four times as fast as `argsort`, so each value carries its index in its last bits.
    That leaves the order so nearly right that a merge sort mends it in one pass.
    """
    mask = (1 << len(values).bit_length()) - 1
    order = _with_indices(values.view(np.int64), mask)
    order.sort()
    order &= mask
    ordered = values.take(order)
    _assign_ranks(values, ordered, order, ordered.argsort(kind="stable"))


@jit
def _with_indices(bits: Array, mask: int) -> Array:
    keys = np.empty_like(bits)
    for k in range(len(bits)):
        keys[k] = bits[k] & ~mask | k
    return keys


@jit
def _assign_ranks(ranks: Array, values: Array, indices: Array, order: Array) -> None:
    start, first = 0, values[order[0]]
    for stop in range(1, len(order) + 1):
        value = values[order[stop]] if stop < len(order) else np.inf
        if value - first > ROUNDING * abs(first):
            for k in range(start, stop):
                ranks[indices[order[k]]] = (start + stop - 1) / 2
            start, first = stop, value


@jit
def centred_products(pairs: Array, diagonal: Array) -> None:
    """Turn Euclidean distances into the inner products of the centred points, in place.

    That is K = -H D² H / 2. Each pair stands for two cells of K, so is weighted by √2.
    """
    items = len(diagonal)
    means = np.zeros(items)
    for i in range(items):
        distances, others, total = row(pairs, items, i), means[i + 1 :], 0.0
        for j in range(len(distances)):
            total += distances[j] ** 2
            others[j] += distances[j] ** 2
        means[i] = (means[i] + total) / items
    diagonal[:] = means - means.mean() / 2
    for i in range(items):
        distances, own, others = row(pairs, items, i), diagonal[i], diagonal[i + 1 :]
        for j in range(len(distances)):
            distances[j] = (own + others[j] - distances[j] ** 2) * np.sqrt(0.5)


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


@jit
def tau(x: Array, y: Array) -> float:
    """Kendall's tau-b, given the ranks of two series."""
    count = len(x)
    # A counting sort by x: tied values fill the places round their shared rank.
    sizes: Array = np.zeros(count, np.int32)
    for k in range(count):
        sizes[int(x[k])] += 1
    ordered, free = np.empty(count, np.int32), sizes.copy()
    for k in range(count):
        middle = int(x[k])
        free[middle] -= 1
        ordered[middle - (sizes[middle] - 1) // 2 + free[middle]] = int(y[k])

    depth = int(np.log2(count)) + 1
    tree, seen = np.zeros(1 << depth, np.int32), np.zeros(count, np.int32)
    balance, start = 0, 0
    for size in sizes:
        # Values that tie in x are not counted against each other, so join the tree afterwards.
        alone = size == 1
        for k in range(start, start + size):
            below = _count_below(tree, depth, ordered[k], alone)
            balance += below - (start - below - seen[ordered[k]])
        for k in range(start, start + size):
            seen[ordered[k]] += 1
            if not alone:
                _count_below(tree, depth, ordered[k], True)
        start += size
    return float(balance / np.sqrt(_untied(sizes) * _untied(seen)))


@jit
def _count_below(tree: Array, depth: int, value: int, add: bool) -> int:
    """How many values in a binary tree are smaller. A node counts those on its left."""
    below, node = 0, np.uint32(value + (1 << depth))
    for _ in range(depth):
        right, node = int(node & 1), np.uint32(node >> 1)
        below += tree[node] * right
        tree[node] += add * (1 - right)
    return below


@jit
def _untied(sizes: Array) -> float:
    """How many pairs of values differ, given how many there are of each."""
    pairs = 0
    for size in sizes:
        pairs += size * (len(sizes) - size)
    return pairs / 2
