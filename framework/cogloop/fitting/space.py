"""The values that a fit may try, as points of the unit cube."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple, TypeAlias

import attrs
import numpy as np

from cogloop.data.variables import Array

LOGARITHMIC_FROM = 20
"""Positive bounds this many times apart are searched on a logarithmic scale."""
FINE_NEAR_ZERO = 1e-3
"""Bounds that take in 0 are searched evenly within this share of their width, then by ratios."""

Values: TypeAlias = dict[str, float]
"""A number for each dotted key. An element of a list has a key of its own, such as `weights.0`."""


@attrs.frozen(slots=False)
class Range:
    """One key between two bounds."""

    key: str
    low: float
    high: float
    whole: bool = False
    size: ClassVar[int] = 1

    @property
    def keys(self) -> tuple[str, ...]:
        return (self.key,)

    def values(self, point: Sequence[float]) -> Values:
        unit, start, length = self._scale
        value = min(self.high, max(self.low, unit * math.sinh(start + length * point[0])))
        value = {0.0: self.low, 1.0: self.high}.get(point[0], value)
        return {self.key: round(value) if self.whole else value}

    def point(self, values: Mapping[str, float]) -> list[float]:
        if not self.low <= values.get(self.key, math.nan) <= self.high:
            return [0.5]
        unit, start, length = self._scale
        return [(math.asinh(values[self.key] / unit) - start) / length]

    @cached_property
    def _scale(self) -> tuple[float, float, float]:
        """A unit, and where the range starts and how long it is on the scale asinh(value / unit).

        On that scale, steps are even below the unit and are ratios above it.
        """
        near, far = sorted((abs(self.low), abs(self.high)))
        unit = near * 1e-9 if far >= LOGARITHMIC_FROM * near else far * 1e9
        if self.low <= 0 <= self.high:
            unit = (self.high - self.low) * (1 if self.whole else FINE_NEAR_ZERO)
        ends = self.low - self.whole / 2, self.high + self.whole / 2
        start, stop = (math.asinh(end / unit) for end in ends)
        return unit, start, stop - start


class Shares(NamedTuple):
    """Keys that sum to 1. Each takes a part of what those before it have left."""

    keys: tuple[str, ...]

    @property
    def size(self) -> int:
        return len(self.keys) - 1

    def values(self, point: Sequence[float]) -> Values:
        values, left = {}, 1.0
        for key, place, others in zip(self.keys, point, range(self.size, 0, -1), strict=False):
            # The middle of the cube stands for equal shares.
            values[key] = left * place / (place + (1 - place) * others)
            left = max(0.0, left - values[key])
        return values | {self.keys[-1]: left}

    def point(self, values: Mapping[str, float]) -> list[float]:
        shares = [max(0.0, values.get(key, 1.0)) for key in self.keys]
        odds = (
            (share * (self.size - n), sum(shares[n + 1 :])) for n, share in enumerate(shares[:-1])
        )
        return [own / (own + rest) if own + rest else 0.5 for own, rest in odds]


class Space(NamedTuple):
    parts: tuple[Range | Shares, ...]

    @property
    def keys(self) -> list[str]:
        return [key for part in self.parts for key in part.keys]

    @property
    def size(self) -> int:
        """The number of free parameters."""
        return sum(part.size for part in self.parts)

    def values(self, point: Array) -> Values:
        places, values, start = point.tolist(), Values(), 0
        for part in self.parts:
            values |= part.values(places[start : (start := start + part.size)])
        return values

    def point(self, values: Mapping[str, float]) -> Array:
        """Where these values lie. A key that has none, or is out of bounds, goes in the middle."""
        return np.array([place for part in self.parts for place in part.point(values)]).clip(0, 1)

    def at_bound(self, values: Values) -> list[str]:
        """The keys that have ended at a bound, beyond which the fit might be better still."""
        ends = []
        for part in self.parts:
            if isinstance(part, Shares):
                ends += [key for key in part.keys if not 1e-4 < values[key] < 1 - 1e-4]
            elif (
                values[part.key] in (part.low, part.high)
                or not 1e-4 < part.point(values)[0] < 1 - 1e-4
            ):
                ends.append(part.key)
        return ends

    def led_by(self, key: str) -> "Space":
        """The same space, in which the first coordinate alone decides this key."""
        first = next(part for part in self.parts if key in part.keys)
        others = [part for part in self.parts if part is not first]
        if isinstance(first, Shares):
            first = Shares((key, *(each for each in first.keys if each != key)))
        return Space((first, *others))

    def split(self, keys: Collection[str]) -> tuple["Space", "Space"]:
        """The parts that hold any of these keys, or elements of them, and the other parts."""
        chosen = [
            p for p in self.parts if any(k in keys or k.rpartition(".")[0] in keys for k in p.keys)
        ]
        return Space(tuple(chosen)), Space(tuple(p for p in self.parts if p not in chosen))

    def renamed(self, prefix: str) -> "Space":
        return Space(
            tuple(
                Shares(tuple(prefix + key for key in part.keys))
                if isinstance(part, Shares)
                else attrs.evolve(part, key=prefix + part.key)
                for part in self.parts
            )
        )


def as_settings(
    values: Mapping[str, float], lists: Collection[str]
) -> dict[str, float | list[float]]:
    """Values as a scenario takes them, with the elements of these lists put together."""
    settings: dict[str, float | list[float]] = dict(values)
    for name in lists:
        count = sum(key.rpartition(".")[0] == name for key in values)
        if count:
            settings[name] = [values[f"{name}.{number}"] for number in range(count)]
            for number in range(count):
                del settings[f"{name}.{number}"]
    return settings
