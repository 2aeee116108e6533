"""What the correlations need: standard scores, ranks, and Kendall's count of pairs."""

import numpy as np

from cogloop import Array, jit, tight
from cogloop_basics.analyses.permutations import ROUNDING

MOST_COUNTED = 2
"""Counting beats sorting while the largest value is at most so many times their number."""
DIGIT = 6
BRANCHES = 1 << DIGIT
"""Each level of Kendall's tree takes one digit of a rank. Wide nodes use vector instructions."""
SIDES = np.sign(np.arange(BRANCHES) - np.arange(BRANCHES)[:, None]).astype(np.int32)
"""Over (branch, other): 1 if the other branch is later, and -1 if it is earlier."""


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
    if _rank_by_counting(values):
        return
    mask = (1 << len(values).bit_length()) - 1
    order = _with_indices(values.view(np.int64), mask)
    order.sort()
    order &= mask
    ordered = values.take(order)
    _assign_ranks(values, ordered, order, ordered.argsort(kind="stable"))


@jit
def _rank_by_counting(values: Array) -> bool:
    """Small whole or half numbers, such as ratings or a sample of ranks, need no sorting."""
    largest = 0.0
    for value in values:
        if value < 0 or value > MOST_COUNTED * len(values) or 2 * value != np.floor(2 * value):
            return False
        largest = max(largest, value)
    ranks, below = np.zeros(int(2 * largest) + 1), 0.0
    for value in values:
        ranks[np.uint64(2 * value)] += 1
    for k in range(len(ranks)):
        ranks[k], below = below + (ranks[k] - 1) / 2, below + ranks[k]
    for k in range(len(values)):
        values[k] = ranks[np.uint64(2 * values[k])]
    return True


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
def tau(x: Array, y: Array, ties_count: bool) -> float:
    """Kendall's tau, given the ranks of two series: tau-a if tied pairs count, and else tau-b."""
    count = len(x)
    # A counting sort by x: tied values fill the places round their shared rank.
    sizes = _tie_sizes(x)
    ordered, free = np.empty(count, np.int32), sizes.copy()
    for k in range(count):
        middle = int(x[k])
        free[middle] -= 1
        ordered[middle - (sizes[middle] - 1) // 2 + free[middle]] = int(y[k])

    depth = int(np.log2(count)) // DIGIT + 1
    # The upper levels are whole, and the lowest ends at the largest rank.
    nodes = (BRANCHES ** (depth - 1) - 1) // (BRANCHES - 1) + count // BRANCHES + 1
    tree = np.zeros((nodes, BRANCHES), np.int32)
    balance, start = 0, 0
    for size in sizes:
        if not size:
            continue
        first, alike = ordered[start], True
        for k in range(start + 1, start + size):
            alike &= ordered[k] == first
        if alike:  # One value, or its copies in a bootstrap sample.
            balance += size * _balance(tree, depth, first, size)
        else:
            # Values that tie in x are not counted against each other, so join the tree afterwards.
            for value in ordered[start : start + size]:
                balance += _balance(tree, depth, value, 0)
            for value in ordered[start : start + size]:
                _balance(tree, depth, value, 1)
        start += size
    if ties_count:
        return balance / (count * (count - 1) / 2)
    return float(balance / np.sqrt(_untied(sizes) * _untied(_tie_sizes(y))))


@tight
def _balance(tree: Array, depth: int, value: int, add: int) -> int:
    """The smaller values in a tree less the larger ones; `add` copies of this one then join them.

    A node is a row. For each branch it holds the values in earlier branches less those in later.
    """
    balance, node = 0, 0
    for level in range(depth - 1, -1, -1):
        branch = (value >> DIGIT * level) & (BRANCHES - 1)
        row, sides = tree[node], SIDES[branch]
        balance += row[branch]
        for other in range(BRANCHES):
            row[other] += np.int32(add) * sides[other]
        node = node * BRANCHES + branch + 1
    return balance


@jit
def _tie_sizes(ranks: Array) -> Array:
    """How many values share each rank, rounded down."""
    sizes: Array = np.zeros(len(ranks), np.int32)
    for each in ranks:
        sizes[int(each)] += 1
    return sizes


@jit
def _untied(sizes: Array) -> float:
    """How many pairs of values differ, given how many there are of each."""
    pairs = 0
    for size in sizes:
        pairs += size * (len(sizes) - size)
    return pairs / 2
