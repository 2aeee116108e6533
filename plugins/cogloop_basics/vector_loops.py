"""Small compiled loops that several models use. Importing this loads numba."""

from functools import partial

import numpy as np

from cogloop import Array, tight


@tight
def copy(source: Array, target: Array) -> None:
    """Several times as fast as a slice assignment, which must allow for overlap."""
    for i in range(len(source)):
        target[i] = source[i]


@tight
def find_nonzero(values: Array, found: Array) -> int:
    """Write the indices of the values that are not 0, and count them.

    Counting, rather than branching, spares wrong guesses by the processor.
    """
    count = 0
    for i in range(len(values)):
        found[np.uint64(count)] = i
        count += values[i] != 0
    return count


@partial(tight, fastmath=False)
def add_rows(rows: Array, chosen: Array, factors: Array, total: Array) -> None:
    """total += factors[chosen] @ rows[chosen], summed in that order, four rows to a pass."""
    fours = len(chosen) - len(chosen) % 4
    for n in range(0, fours, 4):
        a, b, c, d = chosen[n], chosen[n + 1], chosen[n + 2], chosen[n + 3]
        p, q, r, s = factors[a], factors[b], factors[c], factors[d]
        for i in range(len(total)):
            total[i] = total[i] + p * rows[a, i] + q * rows[b, i] + r * rows[c, i] + s * rows[d, i]
    for a in chosen[fours:]:
        p = factors[a]
        for i in range(len(total)):
            total[i] += p * rows[a, i]
