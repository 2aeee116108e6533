"""Transforms that bring values into the range or shape that a learner needs.

A missing value (NaN) stays missing, and statistics come from the values that are present.
"""

from typing import Literal

import attrs
import numpy as np

from cogloop import Array, Arrays, InputError, Items, Transform, component, parameter

ROUNDING = 1e-14
"""Values that differ by no more than this share of their size differ only by rounding."""


@component
class MinMax(Transform):
    """Scales values linearly into a range, by default 0 to 1.

    A held-out value beyond those of the training part is clipped. A feature that never varies
    keeps its value, as far as the range allows.
    """

    low: float = parameter(default=0.0, help="what the smallest value becomes")
    high: float = parameter(default=1.0, help="what the largest value becomes")
    per_feature: bool = parameter(
        default=True,
        help="whether each feature is scaled by its own range, or all by their joint range",
    )

    def validate(self) -> None:
        if self.low >= self.high:
            raise InputError(f"low ({self.low:g}) must be below high ({self.high:g})")

    def fit(self, training: Items) -> Arrays:
        smallest, spread = _range(training, 0 if self.per_feature else None)
        return {"smallest": smallest, "spread": spread}

    def recode(self, items: Items, statistics: Arrays) -> Items:
        values, smallest, spread = _floats(items), statistics["smallest"], statistics["spread"]
        _require_scale(items, smallest)
        above = values - smallest
        scaled = self.low + _divided(above, spread) * (self.high - self.low)
        if not spread.all():
            kept = np.where(np.abs(above) <= _rounding(smallest), smallest, values)
            scaled = np.where(spread > 0, scaled, kept)
        return attrs.evolve(items, values=scaled.clip(self.low, self.high))

    def undo(self, values: Array, statistics: Arrays) -> Array:
        share = (values - self.low) / (self.high - self.low)
        return np.asarray(statistics["smallest"] + share * statistics["spread"])


@component
class Divide(Transform):
    """Divides every value by a number, such as a count of raters."""

    by: float = parameter(above=0, help="the divisor")

    def recode(self, items: Items, statistics: Arrays) -> Items:
        return attrs.evolve(items, values=items.values / self.by)

    def undo(self, values: Array, statistics: Arrays) -> Array:
        return values * self.by


@component
class Standardise(Transform):
    """Gives each feature a mean of 0 and a standard deviation of 1. A constant one becomes 0."""

    def fit(self, training: Items) -> Arrays:
        smallest, spread = _range(training, 0)
        # Counting the gaps of a feature that has nothing else gives NaN without a warning.
        seen, counted = (
            _floats(training),
            training.complete or _present(training) | np.isnan(smallest),
        )
        deviation = np.where(spread > 0, seen.std(axis=0, where=counted), 0)
        return {"mean": seen.mean(axis=0, where=counted), "deviation": deviation}

    def recode(self, items: Items, statistics: Arrays) -> Items:
        _require_scale(items, statistics["mean"])
        values = _divided(items.values - statistics["mean"], statistics["deviation"])
        return attrs.evolve(items, values=_with_gaps(values, items))

    def undo(self, values: Array, statistics: Arrays) -> Array:
        return np.asarray(statistics["mean"] + values * statistics["deviation"])


@component
class UnitLength(Transform):
    """Scales each item to a Euclidean length of 1, over the features that it has.

    An item of zeros stays as it is.
    """

    def recode(self, items: Items, statistics: Arrays) -> Items:
        values = _floats(items)
        squares = (values**2).sum(
            tuple(range(1, values.ndim)), keepdims=True, where=_present(items)
        )
        return attrs.evolve(items, values=_with_gaps(_divided(values, np.sqrt(squares)), items))


@component
class Flatten(Transform):
    """Makes each image a vector, row by row, for a learner that takes vectors."""

    def recode(self, items: Items, statistics: Arrays) -> Items:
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
        default=0.5,
        help='the least value that becomes 1; "middle" is halfway through the values\' range',
    )
    off: float = parameter(default=0.0, help="what values below the threshold become")

    def fit(self, training: Items) -> Arrays:
        threshold = sum(training.span) / 2 if self.threshold == "middle" else self.threshold
        return {"threshold": np.array(threshold)}

    def recode(self, items: Items, statistics: Arrays) -> Items:
        values = np.where(items.values >= float(statistics["threshold"]), 1.0, self.off)
        return attrs.evolve(items, values=_with_gaps(values, items))


def _floats(items: Items) -> Array:
    return items.values if items.values.dtype.kind == "f" else items.values.astype(np.float64)


def _present(items: Items) -> Array | bool:
    return items.complete or ~np.isnan(items.values)


def _with_gaps(values: Array, items: Items) -> Array:
    return values if items.complete else np.where(np.isnan(items.values), np.nan, values)


def _require_scale(items: Items, statistic: Array) -> None:
    if (unseen := np.isnan(statistic)).any() and (unscalable := unseen & _present(items)).any():
        cell = items.locate(np.broadcast_to(unscalable, items.values.shape))
        raise InputError(f"{cell}, but no training item has a value there to scale it by")


def _range(training: Items, over: int | None) -> tuple[Array, Array]:
    """The smallest training value, and the spread above it, which is 0 if it is only rounding."""
    seen = _floats(training)
    smallest, largest = np.fmin.reduce(seen, over), np.fmax.reduce(seen, over)
    spread = largest - smallest
    return smallest, np.where(spread > _rounding(smallest), spread, 0)


def _rounding(values: Array) -> Array:
    error: Array = max(ROUNDING, 4 * float(np.finfo(values.dtype).eps)) * np.abs(values)
    return error


def _divided(values: Array, divisor: Array) -> Array:
    quotient: Array = np.divide(values, divisor, out=np.zeros_like(values), where=divisor > 0)
    return quotient
