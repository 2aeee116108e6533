"""The few primitives in which a map spends its time. All else is written once, above them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache, reduce
from typing import Any, ClassVar

import numpy as np

from cogloop import Array, Component, component, map_tiles, one_blas_thread
from cogloop_som.gaps import split_gaps
from cogloop_som.metric import Metric, Teaching, no_teaching
from cogloop_som.tiling import longest_tile, plain, tiles

TILE_PRODUCTS = 1 << 25
"""The multiplications that are worth a thread's while."""
CACHED_CELLS, MOST_CELLS_SCORED = 1 << 16, 1 << 22


@component
class Engine(Component, ABC):
    """Where a map's arithmetic runs. It takes and gives NumPy arrays.

    Tokens, the items as they are shown, are over (item, feature) and of any real type. Weights
    are float64, over (unit, feature). A token's missing values are NaN. Its costs leave those
    features out, and its sums are NaN.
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
    """Runs a map on all the processor's cores. Its winners are exact in double precision."""

    def nearest(
        self,
        tokens: Array,
        weights: Array,
        metric: Metric,
        count: int = 1,
        teaching: Teaching | None = None,
    ) -> Array:
        from cogloop_som.search.decision import search
        from cogloop_som.search.pruning import quickest
        from cogloop_som.search.screen import Contest, screen_for

        targets, costs = teaching or no_teaching(len(tokens), len(weights))
        targets, step = plain(targets, np.int64), _cached_tokens(*weights.shape)
        contest = Contest(plain(weights), plain(metric.gains), float(metric.order), plain(costs))
        winners = np.empty((len(tokens), count), dtype=np.int64)

        def work(rows: slice) -> None:
            if search(plain(tokens[rows]), targets[rows], contest, screen, step, winners[rows]):
                left = rows.start + np.flatnonzero(winners[rows, 0] < 0)
                exact = _costs_with_gaps(tokens[left], weights, metric) + costs[targets[left]]
                for rank in range(count):
                    winners[left, rank] = best = exact.argmin(axis=1)
                    exact[np.arange(len(left)), best] = np.inf

        with one_blas_thread():
            screen = quickest(screen_for(contest), tokens, targets, count)
            _for_tiles(work, tokens, len(weights), step)
        return winners

    def costs(
        self, tokens: Array, weights: Array, metric: Metric, units: Array | None = None
    ) -> Array:
        from cogloop_som.costs import all_costs, paired_costs

        rule = plain(weights), plain(metric.gains), float(metric.order)
        costs = np.empty((len(tokens), len(weights)) if units is None else len(tokens))

        def work(rows: slice) -> None:
            if units is None:
                all_costs(plain(tokens[rows]), *rule, costs[rows])
            else:
                paired_costs(plain(tokens[rows]), units[rows].astype(np.int64), *rule, costs[rows])
            gaps = np.isnan(costs[rows, 0] if units is None else costs[rows])
            if gaps.any():
                left = rows.start + np.flatnonzero(gaps)
                own = None if units is None else units[left]
                costs[left] = _costs_with_gaps(tokens[left], weights, metric, own)

        _for_tiles(work, tokens, len(weights) if units is None else 1, step=64)
        return costs

    def sums(self, tokens: Array, winners: Array, units: int) -> Array:
        from cogloop_som.batch_update import add_up

        def work(rows: slice) -> Array:
            part, won, sums = tokens[rows], winners[rows], np.zeros((units, tokens.shape[1]))
            for each in tiles(len(part), step):
                add_up(plain(part[each]), won[each].astype(np.int64), sums)
            return sums

        # A tile has sums of its own, so it must be much longer than they are.
        step = longest_tile(tokens)
        return reduce(np.add, map_tiles(work, tiles(len(tokens) or 1, max(step, 32 * units))))


def _costs_with_gaps(
    tokens: Array, weights: Array, metric: Metric, units: Array | None = None
) -> Array:
    """`Engine.costs`, with a gain of 0 for each feature that a token lacks."""
    from cogloop_som.costs import costs_with_own_gains

    filled, present = split_gaps(tokens.astype(np.float64))
    compared = (
        np.tile(np.arange(len(weights)), (len(tokens), 1)) if units is None else units[:, None]
    )
    costs, gains = np.empty(compared.shape), plain(metric.gains * present)
    rule = plain(weights), gains, float(metric.order)
    costs_with_own_gains(plain(filled), compared.astype(np.int64), *rule, costs)
    return costs if units is None else costs[:, 0]


@cache
def _cached_tokens(units: int, features: int) -> int:
    """As many as stay in the cache with their scores, or enough to repay BLAS's copy of the map."""
    cells = units + features
    tokens = max(min(CACHED_CELLS // cells, 1024), min(8 * units, 256, MOST_CELLS_SCORED // cells))
    return max(1, round(tokens / 32)) * 32


def _for_tiles(work: Callable[[slice], None], tokens: Array, units: int, step: int) -> None:
    # Picking the winner costs as much as some 16 features do, and reading the token as 16 units.
    length = min(longest_tile(tokens), TILE_PRODUCTS // ((units + 16) * (tokens.shape[1] + 16)))
    list(map_tiles(work, tiles(len(tokens), max(1, length // step) * step)))
