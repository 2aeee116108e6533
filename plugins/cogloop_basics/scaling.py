"""Transforms that bring values into the range or shape that a learner needs."""

from typing import Literal

import attrs
import numpy as np

from cogloop import Array, InputError, Items, Transform, component, parameter


@component
class MinMax(Transform):
    """Scales values linearly into a range, by default 0 to 1.

    A held-out value beyond those of the training part is clipped. A feature that never varies
    keeps its value, as far as the range allows.
    """

    low: float = parameter(default=0.0, help="what the smallest value becomes")
    high: float = parameter(default=1.0, help="what the largest value becomes")
    per_feature: bool = parameter(default=True, help="false scales all features together")

    def validate(self) -> None:
        if self.low >= self.high:
            raise InputError(f"low ({self.low:g}) must be below high ({self.high:g})")

    def apply(self, items: Items, training: Items) -> Items:
        seen, over = _floats(training), 0 if self.per_feature else None
        smallest, spread = seen.min(axis=over), np.ptp(seen, axis=over)
        share = _divided(_floats(items) - smallest, spread)
        scaled = np.where(spread > 0, self.low + share * (self.high - self.low), items.values)
        return attrs.evolve(items, values=scaled.clip(self.low, self.high))


@component
class Divide(Transform):
    """Divides every value by a number, such as a count of raters."""

    by: float = parameter(above=0, help="the divisor")

    def apply(self, items: Items, training: Items) -> Items:
        return attrs.evolve(items, values=items.values / self.by)


@component
class Standardise(Transform):
    """Gives each feature a mean of 0 and a standard deviation of 1. A constant one becomes 0."""

    def apply(self, items: Items, training: Items) -> Items:
        seen = _floats(training)
        # Rounding can leave a constant feature a tiny deviation, but never a range.
        deviation = np.where(np.ptp(seen, axis=0) > 0, seen.std(axis=0), 0)
        return attrs.evolve(items, values=_divided(items.values - seen.mean(axis=0), deviation))


@component
class UnitLength(Transform):
    """Scales each item to a Euclidean length of 1. An item of zeros stays as it is."""

    def apply(self, items: Items, training: Items) -> Items:
        values = _floats(items)
        length = np.sqrt((values**2).sum(axis=tuple(range(1, values.ndim)), keepdims=True))
        return attrs.evolve(items, values=_divided(values, length))


@component
class Flatten(Transform):
    """Makes each image a vector, row by row, for a learner that takes vectors."""

    def apply(self, items: Items, training: Items) -> Items:
        if items.values.ndim == 2:
            return items
        values = items.values.reshape(len(items), -1)
        return attrs.evolve(
            items, values=values, features=np.arange(values.shape[1]), dims=("feature",)
        )


@component
class Binarise(Transform):
    """Makes each value 1 if it reaches a threshold, and 0 (or -1) if not."""

    threshold: float | Literal["middle"] = parameter(
        default=0.5, help="the least value that becomes 1; middle is that of the values' range"
    )
    off: float = parameter(default=0.0, help="what the others become")

    def apply(self, items: Items, training: Items) -> Items:
        threshold = sum(training.span) / 2 if self.threshold == "middle" else self.threshold
        return attrs.evolve(items, values=np.where(items.values >= threshold, 1.0, self.off))


def _floats(items: Items) -> Array:
    return items.values if items.values.dtype.kind == "f" else items.values.astype(np.float64)


def _divided(values: Array, divisor: Array) -> Array:
    quotient: Array = np.divide(values, divisor, out=np.zeros_like(values), where=divisor > 0)
    return quotient
