"""The second step: how alike two sets of distances are.

Each method first turns a representation's distances into a signature, once however many others
it is compared with. For all but Kendall's tau, r is then the inner product of two signatures.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from cogloop import Array, map_tiles
from cogloop_similarity.compiled.correlations import rank, standardise, tau
from cogloop_similarity.compiled.euclidean import centred_products
from cogloop_similarity.compiled.pairs import reorder, reordered_products
from cogloop_similarity.geometry import (
    LARGE,
    Representation,
    Undefined,
    check_size,
    pair_count,
    spread,
)

TILE_CELLS = 1 << 20
ALL_EQUAL = "all its distances are equal, within rounding"


class Pearson:
    """The correlation of the distances: Laakso and Cottrell's measure."""

    ranked = False

    def __init__(self, items: int) -> None:
        self.items, self.pairs = items, pair_count(items)
        self.length = self.pairs
        """Of a signature."""

    def sign(self, distances: Array) -> None:
        """Turn distances into their signature, in place."""
        if not standardise(distances):
            raise Undefined(ALL_EQUAL)

    def table(self, xs: Array, ys: Array) -> Array:
        """r for each signature in `xs` with each in `ys`."""
        step = max(1024, TILE_CELLS // (len(xs) + len(ys)))
        tiles = [slice(start, start + step) for start in range(0, xs.shape[1], step)]
        return _bounded(reduce(np.add, map_tiles(lambda t: xs[:, t] @ ys[:, t].T, tiles)))

    def permuted(self, x: Array, y: Array, orders: Array) -> Array:
        """r with the items of y in each of these orders."""
        return reordered_products(x, y, orders)


class Spearman(Pearson):
    """The correlation of the distances' ranks."""

    ranked = True

    def sign(self, distances: Array) -> None:
        rank(distances)
        super().sign(distances)


class Kendall(Pearson):
    """Kendall's tau-b. A signature is the distances' ranks."""

    ranked = True
    ties_count = False

    def sign(self, distances: Array) -> None:
        rank(distances)
        if distances.min() == distances.max():
            raise Undefined(ALL_EQUAL)

    def table(self, xs: Array, ys: Array) -> Array:
        cells = defined_cells(xs, ys)
        table = np.full((len(xs), len(ys)), np.nan)
        taus = map_tiles(lambda cell: tau(ys[cell[1]], xs[cell[0]], self.ties_count), cells)
        for cell, value in zip(cells, taus, strict=True):
            table[cell] = value
        return _bounded(np.fmax(table, table.T) if xs is ys else table)

    def permuted(self, x: Array, y: Array, orders: Array) -> Array:
        return np.array([tau(x, reorder(y, self.items, each), self.ties_count) for each in orders])


class TauA(Kendall):
    """Kendall's tau-a. Unlike tau-b, it does not favour a model for predicting ties."""

    ties_count = True


class CKA(Pearson):
    """Linear centred kernel alignment: the cosine of the two centred Gram matrices.

    A signature is such a matrix's pairs, then its diagonal.
    """

    def __init__(self, items: int) -> None:
        super().__init__(items)
        self.length += items

    def sign(self, distances: Array) -> None:
        centred_products(distances[: self.pairs], distances[self.pairs :])
        if not (length := np.linalg.norm(distances)):
            raise Undefined("all its items are the same, within rounding")
        distances /= length

    def permuted(self, x: Array, y: Array, orders: Array) -> Array:
        diagonals: Array = y[self.pairs :][orders] @ x[self.pairs :]
        return np.add(super().permuted(x, y, orders), diagonals)


METHODS = {"pearson": Pearson, "spearman": Spearman, "kendall": Kendall, "tau-a": TauA, "cka": CKA}


class Signed(NamedTuple):
    """The signatures of some representations. One that is undefined has NaNs, and a reason."""

    signatures: Array
    reasons: list[str]


def signed(representations: Sequence[Representation], method: Pearson) -> Signed:
    check_size(method.items, len(representations))
    signatures = np.empty((len(representations), method.length))
    reasons = [""] * len(representations)

    def attempt(step: Callable[[int], object], *, threaded: bool) -> None:
        def guarded(number: int) -> None:
            try:
                step(number)
            except Undefined as reason:
                signatures[number], reasons[number] = np.nan, str(reason)

        spread(guarded, [n for n, reason in enumerate(reasons) if not reason], threaded=threaded)

    many = signatures.size >= LARGE
    # A large representation spreads its own distances over the threads.
    attempt(
        lambda n: representations[n].fill(signatures[n, : method.pairs]),
        threaded=many and method.pairs < LARGE,
    )
    attempt(lambda n: method.sign(signatures[n]), threaded=many)
    return Signed(signatures, reasons)


def defined_cells(xs: Array, ys: Array) -> list[tuple[int, int]]:
    """The cells of a table that can be computed; of a symmetric one, the upper half."""
    defined = np.outer(np.isfinite(xs[:, 0]), np.isfinite(ys[:, 0]))
    return [(a, b) for a, b in np.argwhere(np.triu(defined) if xs is ys else defined).tolist()]


def _bounded(r: Array) -> Array:
    """Rounding may take r a little past -1 or 1."""
    bounded: Array = np.minimum(np.maximum(r, -1.0), 1.0)
    return bounded
