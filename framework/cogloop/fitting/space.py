"""The values that a fit may try, as points of the unit cube."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from cogloop.data.variables import Array

LOGARITHMIC_FROM = 20
"""Positive bounds this many times apart are searched on a logarithmic scale."""
FINE_NEAR_ZERO = 1e-3
"""Bounds that take in 0 are searched evenly within this share of their width, then by ratios."""

Values: TypeAlias = dict[str, float]
"""A number for each dotted key. An element of a list has a key of its own, such as `weights.0`."""


class Range(NamedTuple):
    """One key between two bounds."""

    key: str
    low: float
    high: float
    whole: bool = False

    @property
    def keys(self) -> tuple[str, ...]:
        return (self.key,)

    @property
    def size(self) -> int:
        return 1

    def values(self, point: Sequence[float]) -> Values:
        low, high = (
            self._stretched(self.low - self.whole / 2),
            self._stretched(self.high + self.whole / 2),
        )
        value = self._unstretched(low + (high - low) * point[0])
        value = (self.low, self.high)[point[0] > 0] if point[0] in (0, 1) else value
        return {self.key: round(min(self.high, max(self.low, value))) if self.whole else value}

    def point(self, values: Mapping[str, float]) -> list[float]:
        if not self.low <= values.get(self.key, math.nan) <= self.high:
            return [0.5]
        low, high = (
            self._stretched(self.low - self.whole / 2),
            self._stretched(self.high + self.whole / 2),
        )
        return [(self._stretched(values[self.key]) - low) / (high - low)]

    @property
    def _unit(self) -> float:
        """The size below which steps are even and above which they are ratios, as asinh has it."""
        if self.low <= 0 <= self.high:
            return (self.high - self.low) * (1 if self.whole else FINE_NEAR_ZERO)
        near, far = sorted((abs(self.low), abs(self.high)))
        return near * 1e-9 if far >= LOGARITHMIC_FROM * near else far * 1e9

    def _stretched(self, value: float) -> float:
        return math.asinh(value / self._unit)

    def _unstretched(self, position: float) -> float:
        return math.sinh(position) * self._unit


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
                else part._replace(key=prefix + part.key)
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
