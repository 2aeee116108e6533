"""Permutation tests: how often a statistic is as extreme once the items are put in other orders."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from cogloop import Array, map_tiles

Alternative: TypeAlias = Literal["greater", "less", "two-sided"]

ORDERS_AT_ONCE = 128
ROUNDING = 1e-11
"""Computed values closer than this, relative to their size, are equal."""


class Permutations(Sequence[Array]):
    """The orders of the items that a test tries, in batches with a row for each order.

    If the items have no more orders than were asked for, all are tried and the test is exact.
    Otherwise `shuffled(start, count)` draws them, one batch after another.
    """

    def __init__(self, items: int, asked: int, shuffled: Callable[[int, int], Array]) -> None:
        self.exact = math.factorial(min(items, 20)) <= asked
        self.orders = math.factorial(items) if self.exact else asked
        self._starts, self._shuffled = range(0, self.orders, ORDERS_AT_ONCE), shuffled
        if self.exact:
            each = itertools.chain.from_iterable(itertools.permutations(range(items)))
            self._all = np.fromiter(each, np.uint16).reshape(-1, items)

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, batch: Any) -> Any:
        start = self._starts[batch]
        if self.exact:
            return self._all[start : start + ORDERS_AT_ONCE]
        return self._shuffled(start, min(ORDERS_AT_ONCE, self.orders - start))

    def p_values(
        self,
        observed: Array,
        statistics: Callable[[Array], Iterable[Array]],
        alternative: Alternative,
    ) -> Array:
        """A p for each observed statistic. `statistics(orders)` gives each one in those orders."""
        extremity = {"greater": np.positive, "less": np.negative, "two-sided": np.abs}[alternative]
        bounds = extremity(observed) - ROUNDING

        def as_extreme(orders: Array) -> Array:
            each = zip(statistics(orders), bounds, strict=True)
            return np.array(
                [np.count_nonzero(extremity(values) >= bound) for values, bound in each]
            )

        counts = sum(map_tiles(as_extreme, self))
        # Among random orders the observed one counts too, which keeps the test valid.
        own = 0 if self.exact else 1
        return np.where(np.isnan(observed), np.nan, (counts + own) / (self.orders + own))
