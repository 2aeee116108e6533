"""A matrix product of 16-bit integers, which processors do twice as fast as one of floats.

BLAS has none, and numba does not find the instruction by itself. So the innermost tile is spelt
out in LLVM's vector operations, which compile for any processor.
"""

from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from cogloop import Array, jit
from cogloop_som.kernels import tight

TOKENS, UNITS = 4, 16
"""The tile of sums that stays in registers."""


@tight
def rounded_up(count: int, multiple: int) -> int:
    return (count + multiple - 1) // multiple * multiple


@jit
def packed(rows: Array) -> Array:
    """Rows of even length as `multiply` reads them: over (tile, pair of columns, row, 2)."""
    tiles = np.zeros(
        (rounded_up(len(rows), UNITS) // UNITS, rows.shape[1] // 2, UNITS, 2), np.int16
    )
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            tiles[row // UNITS, column // 2, row % UNITS, column % 2] = rows[row, column]
    return tiles


@tight
def multiply(tokens: Array, tiles: Array, scores: Array) -> None:
    """scores = tokens rowsᵀ, in 32 bits. All three arrays must hold whole tiles."""
    for tile in range(len(tiles)):
        for token in range(0, len(tokens), TOKENS):
            _multiply_tile(tokens, token, tiles, tile, scores)


@intrinsic  # type: ignore[untyped-decorator]
def _multiply_tile(_: Any, tokens: Any, token: Any, tiles: Any, tile: Any, scores: Any) -> Any:
    return types.void(tokens, token, tiles, tile, scores), _emit_tile


def _emit_tile(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    """For each pair of columns: sums[token] += x₀ w₀ + x₁ w₁, at all the tile's units at once."""
    short, long, index = ir.IntType(16), ir.IntType(32), context.get_value_type(types.intp)
    shorts, longs = ir.VectorType(short, 2 * UNITS), ir.VectorType(long, UNITS)
    widened = ir.VectorType(long, 2 * UNITS)
    token, tile = arguments[1], arguments[3]
    tokens, tiles, scores = (
        (signature.args[n], context.make_array(signature.args[n])(context, builder, arguments[n]))
        for n in (0, 2, 4)
    )

    def address(array: Any, kind: Any, *place: Any) -> Any:
        cell = cgutils.get_item_pointer(context, builder, *array, place)
        return builder.bitcast(cell, kind.as_pointer())

    def lanes(vector: Any, which: Any) -> Any:
        return builder.shuffle_vector(vector, vector, ir.VectorType(long, len(which))(list(which)))

    rows = [builder.add(token, index(row)) for row in range(TOKENS)]
    sums = [cgutils.alloca_once_value(builder, longs(None)) for _ in rows]
    with cgutils.for_range(builder, builder.extract_value(tiles[1].shape, 1)) as pair:
        w = builder.load(address(tiles, shorts, tile, pair.index, index(0), index(0)), align=2)
        for row, total in zip(rows, sums, strict=True):
            column = builder.mul(pair.index, index(2))
            x = builder.load(address(tokens, ir.VectorType(long, 1), row, column), align=2)
            x = builder.bitcast(lanes(x, [0] * UNITS), shorts)
            terms = builder.mul(builder.sext(x, widened), builder.sext(w, widened))
            even, odd = (lanes(terms, range(first, 2 * UNITS, 2)) for first in (0, 1))
            builder.store(builder.add(builder.load(total), builder.add(even, odd)), total)
    for row, total in zip(rows, sums, strict=True):
        place = address(scores, longs, row, builder.mul(tile, index(UNITS)))
        builder.store(builder.load(total), place, align=4)
