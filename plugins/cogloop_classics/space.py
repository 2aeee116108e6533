"""The psychological space in which the GCM, the prototype model and EXIT measure similarity."""

import math
from typing import Literal

import numpy as np

from cogloop import Array, InputError, Items, component, parameter
from cogloop_classics.base import StandardModel


@component
class SimilarityModel(StandardModel):
    """A model in which similarity is exp(-c d^p), for a distance d that attention weighs."""

    takes_missing = True

    specificity: float = parameter(
        default=5.0, above=0, fit=(0.1, 20), help="c: how fast similarity falls with distance"
    )
    attention: tuple[float, ...] = parameter(
        default=(),
        at_least=0,
        fit="shares",
        help="w: how much each feature counts, scaled to sum to 1; by default, all count alike",
    )
    distance: Literal["city-block", "euclidean"] = parameter(
        default="city-block", help="the metric: r = 1, or r = 2"
    )
    similarity: Literal["exponential", "gaussian"] = parameter(
        default="exponential", help="how similarity falls with distance: p = 1, or p = 2"
    )

    def validate(self) -> None:
        if self.attention and not any(self.attention):
            raise InputError("must not all be 0", "attention")

    def check(self, items: Items) -> None:
        super().check(items)
        features, given = len(items.features), len(self.attention)
        if given and given != features:
            raise InputError(f"{features} features need as many attention weights, not {given}")

    def shares(self, features: int) -> Array:
        weights = np.array(self.attention) if self.attention else np.ones(features)
        return weights / float(weights.sum())

    @property
    def powers(self) -> tuple[int, int]:
        """r and p."""
        return 1 + (self.distance == "euclidean"), 1 + (self.similarity == "gaussian")


def log_similarity(x: Array, points: Array, w: Array, c: float, powers: tuple[int, int]) -> Array:
    """-c d^p for each point, where d = (Σ w |x - point|^r)^(1/r) over the features both have."""
    r, p = powers
    logarithm = np.empty(len(points))
    for j in range(len(points)):
        total = 0.0
        for i in range(len(x)):
            gap = abs(x[i] - points[j, i])
            if not math.isnan(gap):
                total += w[i] * (gap if r == 1 else gap * gap)
        logarithm[j] = -c * (total if p == r else total ** (p / r))
    return logarithm
