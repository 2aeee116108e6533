"""The few primitives in which a map spends its time. All else is written once, above them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import reduce
from typing import Any, ClassVar

import numpy as np

from cogloop import Array, Component, component, map_tiles, one_blas_thread
from cogloop_som.metric import Metric, Teaching

TILE_CELLS = 1 << 20
"""The most cells of tokens that a thread converts at a time."""
TILE_PRODUCTS = 1 << 26
"""The multiplications that are worth a thread's while."""
CACHED_CELLS, MOST_CELLS_SCORED = 1 << 16, 1 << 22


@component
class Engine(Component, ABC):
    """Where a map's arithmetic runs. It takes and gives NumPy arrays.

    Tokens are over (item, feature), of any real type; weights are float64, over (unit, feature).
    """

    family = "engine"
    tile_cells: ClassVar[int] = 1 << 19
    """How large a tensor of `ops` should be: here, in the cache but worth a call from Python."""

    @property
    def ops(self) -> Any:
        """NumPy's functions, or others of their names, in which layers are written once."""
        return np

    def to_numpy(self, tensor: Any) -> Array:
        return np.asarray(tensor)

    def check(self) -> None:
        """Raise InputError if it cannot run here."""

    def hold(self, tokens: Array) -> Array:
        """The same tokens, made ready for many epochs in which they do not change."""
        return tokens

    @abstractmethod
    def nearest(
        self,
        tokens: Array,
        weights: Array,
        metric: Metric,
        count: int = 1,
        teaching: Teaching | None = None,
    ) -> Array:
        """The `count` units of least cost, over (item, rank). The lower number wins a tie."""

    @abstractmethod
    def costs(
        self, tokens: Array, weights: Array, metric: Metric, units: Array | None = None
    ) -> Array:
        """Each token's cost at every unit, over (item, unit), or at its own one of `units`."""

    @abstractmethod
    def sums(self, tokens: Array, winners: Array, units: int) -> Array:
        """The sum of the tokens that each unit has won, over (unit, feature)."""


@component
class CPU(Engine):
    """Compiled loops on all cores, with the winners of an exact search in double precision."""

    def nearest(
        self,
        tokens: Array,
        weights: Array,
        metric: Metric,
        count: int = 1,
        teaching: Teaching | None = None,
    ) -> Array:
        from cogloop_som.pruning import quickest
        from cogloop_som.screen import Contest, screen_for
        from cogloop_som.search import search

        targets, costs = teaching or (np.zeros(len(tokens), np.int64), np.zeros((1, len(weights))))
        targets, step = np.array(targets, dtype=np.int64), _cached_tokens(*weights.shape)
        contest = Contest(plain(weights), plain(metric.gains), float(metric.order), plain(costs))
        winners = np.empty((len(tokens), count), dtype=np.int64)

        def work(rows: slice) -> None:
            search(plain(tokens[rows]), targets[rows], contest, screen, step, winners[rows])

        with one_blas_thread():
            screen = quickest(screen_for(contest), tokens, targets, count)
            _for_tiles(work, tokens, len(weights), step)
        return winners

    def costs(
        self, tokens: Array, weights: Array, metric: Metric, units: Array | None = None
    ) -> Array:
        from cogloop_som.kernels import all_costs, paired_costs

        rule = plain(weights), plain(metric.gains), float(metric.order)
        costs = np.empty((len(tokens), len(weights)) if units is None else len(tokens))

        def work(rows: slice) -> None:
            if units is None:
                all_costs(plain(tokens[rows]), *rule, costs[rows])
            else:
                paired_costs(plain(tokens[rows]), units[rows].astype(np.int64), *rule, costs[rows])

        _for_tiles(work, tokens, len(weights) if units is None else 1, step=64)
        return costs

    def sums(self, tokens: Array, winners: Array, units: int) -> Array:
        from cogloop_som.kernels import add_up

        def work(rows: slice) -> Array:
            part, won, sums = tokens[rows], winners[rows], np.zeros((units, tokens.shape[1]))
            for each in tiles(len(part), step):
                add_up(plain(part[each]), won[each].astype(np.int64), sums)
            return sums

        # A tile has sums of its own, so it must be much longer than they are.
        step = longest_tile(tokens)
        return reduce(np.add, map_tiles(work, tiles(len(tokens), max(step, 32 * units))))


def plain(values: Array) -> Array:
    """An array of a type for which the kernels are compiled, copied only if it must be."""
    dtype = np.float32 if values.dtype == np.float32 else np.float64
    view = np.ascontiguousarray(values, dtype).view()
    view.setflags(write=False)
    return view


def tiles(count: int, length: int) -> list[slice]:
    return [slice(start, start + length) for start in range(0, count, length)]


def longest_tile(tokens: Array) -> int:
    return max(1, TILE_CELLS // int(tokens.shape[1]))


def _cached_tokens(units: int, features: int) -> int:
    """As many as stay in the cache with their scores, or enough to repay BLAS's copy of the map."""
    cells = units + features
    tokens = max(min(CACHED_CELLS // cells, 1024), min(8 * units, 256, MOST_CELLS_SCORED // cells))
    return max(1, round(tokens / 32)) * 32


def _for_tiles(work: Callable[[slice], None], tokens: Array, units: int, step: int) -> None:
    # Picking the winner costs as much as some 16 features do.
    length = min(longest_tile(tokens), TILE_PRODUCTS // (units * (tokens.shape[1] + 16)))
    list(map_tiles(work, tiles(len(tokens), max(1, length // step) * step)))
