"""Features that are not quantities: cues, which are present or absent, and nominal features."""

import math

import numpy as np

from cogloop import Array, InputError, Items

MOST_LEVELS = 32
UNSEEN = -1


def require_cues(items: Items, model: str) -> None:
    values = items.values
    if (faulty := (values != 0) & (values != 1) & ~np.isnan(values)).any():
        raise InputError(
            f"{model} needs cues that are absent (0) or present (1), but {items.locate(faulty)}; "
            'recode them with transforms = ["binarise"]'
        )


def require_nominal(items: Items, model: str) -> None:
    needs = f"{model} has no rule for continuous features, and needs"
    if (faulty := items.values % 1 > 0).any():
        raise InputError(
            f"{needs} whole numbers that name each feature's values, but {items.locate(faulty)}; "
            'recode them, as with transforms = ["binarise"]'
        )
    if (levels := np.isfinite(np.unique(items.values)).sum()) > MOST_LEVELS:
        raise InputError(f"{needs} at most {MOST_LEVELS} different values, not {levels:,}")


def encode(x: Array, levels: Array, by_level: Array) -> tuple[Array, Array, Array]:
    """Each feature's index among the levels, which are the values met so far, or UNSEEN.

    It also gives the levels, and an array whose last axis is theirs, with room for any new value.
    """
    codes = np.full(len(x), UNSEEN)
    for i in range(len(x)):
        if math.isnan(x[i]):
            continue
        codes[i] = 0
        while codes[i] < len(levels) and levels[codes[i]] != x[i]:
            codes[i] += 1
        if codes[i] == len(levels):
            levels = np.concatenate((levels, np.full(1, x[i])))
            by_level = np.concatenate((by_level, np.zeros((*by_level.shape[:-1], 1))), axis=-1)
    return codes, levels, by_level
