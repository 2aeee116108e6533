"""Confidence intervals from the likelihood's profile, which assume nothing about its shape.

A key is moved away from its best value while the others are fitted anew. The interval ends where
the fit has become significantly worse. Half the width at one standard deviation stands for the
standard error, and equals the usual one where the log-likelihood is a parabola.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats

from cogloop.data.variables import Array
from cogloop.fitting.search import ROUGH, Found, crawl, descend
from cogloop.fitting.space import Space, Values
from cogloop.interfaces.objective import Score

FIRST_STEP, MOST_STEPS = 0.02, 30
RISE = 0.6
"""Each step aims to make the fit worse by so many standard deviations."""
BEYOND_ON_JAGGED = 1.5
"""A jagged profile may dip again, so it is followed this much further."""


class Interval(NamedTuple):
    low: float = math.nan
    high: float = math.nan
    standard_error: float = math.nan


class Profile:
    def __init__(
        self,
        score_of: Callable[[Values], Score],
        space: Space,
        best: Values,
        evaluations: int,
        *,
        jagged: bool,
    ) -> None:
        self.score_of, self.space, self.best, self.jagged = score_of, space, best, jagged
        self.evaluations = min(evaluations, 40 * space.size) if jagged else evaluations
        self.least = score_of(best)
        self.freedom = self.least.observations - space.size
        distribution = stats.t(self.freedom) if self.least.nuisance else stats.norm
        self.cutoff = float(distribution.ppf(0.975))

    def deviations(self, loss: float) -> float:
        """How much worse than the best a loss is, in standard deviations."""
        if self.least.nuisance:  # The loss is a sum of squares, whose spread is estimated too.
            return math.sqrt(max(0, self.freedom * (loss / self.least.loss - 1)))
        return math.sqrt(max(0, 2 * (loss - self.least.loss)))

    def allows(self, loss: float) -> bool:
        return self.deviations(loss) <= self.cutoff

    def interval(self, key: str) -> Interval:
        """Where the data do not rule a bound out, the interval ends at that bound."""
        if not math.isfinite(self.cutoff):
            return Interval()
        sides = [self._follow(key, towards) for towards in (0.0, 1.0)]
        low, high = (_crossing(side, self.cutoff) for side in sides)
        reach = [abs(_crossing(side, 1) - self.best[key]) for side in sides if side[-1][1] > 1]
        return Interval(low, high, math.nan if self.jagged or not reach else float(np.mean(reach)))

    def _follow(self, key: str, towards: float) -> list[tuple[float, float]]:
        """The key's values on the way to a bound, each with its deviations from the best fit."""
        space = self.space.led_by(key)
        origin = space.point(self.best)
        room, others = towards - origin[0], origin[1:]
        path, distance = [(self.best[key], 0.0)], min(FIRST_STEP, abs(room))
        for _ in range(MOST_STEPS):
            place = origin[0] + math.copysign(distance, room) if distance < abs(room) else towards
            found = self._refit(space, place, others)
            deviations = self.deviations(found.score.loss)
            if len(path) == 1 and deviations > 1 and distance > 1e-7 and not self.jagged:
                distance *= max(0.1, RISE / deviations)
                continue
            others = found.point
            path.append((space.values(np.append(place, others))[key], deviations))
            if deviations > self.cutoff + BEYOND_ON_JAGGED * self.jagged or place == towards:
                break
            distance *= min(3, max(1.3 if self.jagged else 1.1, 1 + RISE / max(deviations, 1e-9)))
        return path

    def _refit(self, space: Space, place: float, others: Array) -> Found:
        def surface(point: Array) -> Score:
            return self.score_of(space.values(np.append(place, point)))

        start = Found(others, surface(others))
        if not len(others) or math.isinf(start.score.loss):
            return start
        if self.jagged:
            return crawl(surface, start, self.evaluations)
        return descend(surface, start, self.evaluations, ROUGH / 1000)


def _crossing(path: list[tuple[float, float]], level: float) -> float:
    """The value at which a path last rises through a level, or else its end."""
    if path[-1][1] <= level:
        return path[-1][0]
    last = max(n for n, (_, deviations) in enumerate(path) if deviations <= level)
    (inside, below), (outside, above) = path[last : last + 2]
    return inside + (outside - inside) * (level - below) / (above - below)
