"""Distances between tokens and units."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cogloop import Array
from cogloop_som.tiling import plain

COSINE = 0.0
"""The `order` that stands for the cosine distance."""


def order_of(distance: str, minkowski_order: float | None) -> float:
    """The `order` of a `Metric` that measures the named distance."""
    return {"euclidean": 2.0, "cosine": COSINE}.get(distance, minkowski_order or 1.0)


class Metric(NamedTuple):
    """Units compete on a cost, which rises with distance and adds up over features.

    It is Σ gain |x - w|^order, or 2 (1 - cos) under the cosine: the squared Euclidean distance
    between directions. The root, which is vast at a fractional order, is taken only to report.
    """

    gains: Array
    order: float = 2.0

    @property
    def label_order(self) -> float:
        return 2.0 if self.order == COSINE else self.order

    def distance(self, cost: Array) -> Array:
        return cost / 2 if self.order == COSINE else cost ** (1 / self.order)

    def label_costs(self, label_weights: Array) -> Array:
        """The cost between each class's one-hot vector and each unit, over (class, unit)."""
        off, on = (np.abs(each - label_weights.T) ** self.label_order for each in (0, 1))
        costs: Array = off.sum(axis=0) - off + on
        return costs


class Teaching(NamedTuple):
    """What labels add to the cost: the second sum of equation 5.12."""

    targets: Array
    """Each token's class."""
    costs: Array
    """Over (class, unit), with eta multiplied in."""


@lru_cache(maxsize=4)
def no_teaching(tokens: int, units: int) -> Teaching:
    """One class, which costs nothing. It is kept, since every epoch asks for the same."""
    return Teaching(plain(np.zeros(tokens, np.int64), np.int64), plain(np.zeros((1, units))))
