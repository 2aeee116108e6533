"""Cutting tokens into tiles, the chunks of rows that are worked on at a time."""

import numpy as np

from cogloop import Array

TILE_CELLS = 1 << 20
"""The most cells of tokens that a thread converts at a time."""


def plain(values: Array, dtype: type | None = None) -> Array:
    """An array of a type for which the kernels are compiled, copied only if it must be."""
    real = np.float32 if values.dtype.char == "f" else np.float64
    values = np.ascontiguousarray(values, dtype or real)
    if values.flags.writeable:
        values = values.view()
        values.setflags(write=False)
    return values


def tiles(count: int, length: int) -> list[slice]:
    return [slice(start, start + length) for start in range(0, count, length)]


def longest_tile(tokens: Array) -> int:
    return max(1, TILE_CELLS // int(tokens.shape[1]))
