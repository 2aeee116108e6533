"""Empirical Bayes: each participant's values are pulled towards the group's.

On the logit of each key's place between its bounds, the group is taken to be normal. Its means and
spreads are found by expectation-maximisation, with each participant's posterior approximated by a
normal distribution around its mode (Laplace's method).
"""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from cogloop.data.variables import Array
from cogloop.fitting.estimate import Evaluate, Trail
from cogloop.fitting.search import ROUGH, Found, descend
from cogloop.fitting.space import Space
from cogloop.interfaces.objective import Score

REACH = 8.0
"""Logits are searched within this distance of 0."""
CURVATURE_STEP = 0.2
"""Wide enough to see past small jumps in the likelihood."""
MOST_ROUNDS, SETTLED = 40, 0.01


class Normal(NamedTuple):
    """Independent normal distributions of the keys' logits."""

    mean: Array
    variance: Array


def logits(point: Array) -> Array:
    found: Array = logit(point).clip(-REACH, REACH)
    return found


def posterior(
    evaluate: Evaluate, space: Space, group: Normal, start: Array, evaluations: int
) -> Normal:
    """One participant's values, given their data and the group's distribution."""
    trail = Trail(evaluate)

    def loss(place: Array) -> float:
        return trail(space.values(expit(place))).loss

    def surface(point: Array) -> Score:
        place = REACH * (2 * point - 1)
        return Score(loss(place) + float(((place - group.mean) ** 2 / group.variance).sum()) / 2)

    starts = (
        Found(point := (each / REACH + 1) / 2, surface(point)) for each in (start, group.mean)
    )
    best = descend(surface, min(starts, key=lambda each: each.score.loss), evaluations, ROUGH / 10)
    mode = REACH * (2 * best.point - 1)
    precision = _curvature(loss, mode) + np.diag(1 / group.variance)
    return Normal(mode, np.linalg.inv(precision).diagonal().copy())


def fit_group(
    posteriors: Callable[[int, Normal, Array], list[Normal]], separate: Array
) -> tuple[Normal, Array, bool]:
    """From the logits of separate fits: the group, each one's logits, and whether they settled."""
    group = Normal(np.median(separate, axis=0).clip(-2, 2), np.full(separate.shape[1], 2.0))
    modes = separate
    for number in range(MOST_ROUNDS):
        found = posteriors(number, group, modes)
        modes, variances = (np.array(each) for each in zip(*found, strict=True))
        before, group = (
            group,
            Normal(modes.mean(axis=0), modes.var(axis=0) + variances.mean(axis=0)),
        )
        moved = abs(group.mean - before.mean), abs(group.variance**0.5 - before.variance**0.5)
        if np.max(moved) < SETTLED:
            return group, modes, True
    return group, modes, False


def _curvature(loss: Callable[[Array], float], at: Array) -> Array:
    """The matrix of second differences, without any direction in which the loss curves down."""
    steps, curvature = CURVATURE_STEP / 2 * np.eye(len(at)), np.zeros((len(at), len(at)))
    for i, j in itertools.combinations_with_replacement(range(len(at)), 2):
        corners = (a * b * loss(at + a * steps[i] + b * steps[j]) for a in (1, -1) for b in (1, -1))
        curvature[i, j] = curvature[j, i] = sum(corners) / CURVATURE_STEP**2
    sizes, directions = np.linalg.eigh(np.nan_to_num(curvature, posinf=0, neginf=0))
    kept: Array = directions * sizes.clip(0) @ directions.T
    return kept
