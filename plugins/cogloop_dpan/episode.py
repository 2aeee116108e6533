"""DPAN's episode (thesis section 3.2.2), written once for learning and for responding.

The three layers are the token (the rich property complex), the cue (the dominant property
assembly), and the units (the localist property assembly).
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cogloop import Array, Episode, EpisodeKernel, jit
from cogloop_dpan.learner import DOMINANT

FIRST_TEST = 6
"""The win from which a unit's gradient is tested."""


class Net(NamedTuple):
    weights: Array
    rate: Array
    wins: Array
    changes: Array
    earlier_weights: Array


class Rule(NamedTuple):
    learning: bool
    nearest: bool
    by_drift: bool
    tau: float
    drift_window: int
    drift_limit: float


class Record(NamedTuple):
    """What happens on each trial. An array that nobody wants has no rows."""

    answers: Array
    mismatch: Array
    residual: Array
    dominant: Array


@jit
def compete(weights: Array, episode: Episode, nearest: bool) -> int:
    """y = Wᵀx (3.2). The winner is the first unit with the most activity, or -1 if all are barred."""
    cue, gains, barred, activity = episode.cue, episode.gains, episode.barred, episode.activity
    winner, most = -1, -np.inf
    for unit in range(len(weights)):
        total = 0.0
        if nearest:
            for i in range(len(cue)):
                total -= gains[i] * (weights[unit, i] - cue[i]) ** 2
        else:
            for i in range(len(cue)):
                total += weights[unit, i] * gains[i] * cue[i]
        activity[unit] = -np.inf if barred[unit] else total
        if activity[unit] > most:
            winner, most = unit, total
    return winner


@jit
def distance(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += abs(a[i] - b[i])
    return total


@jit
def copy(source: Array, target: Array) -> None:
    """Several times as fast as a slice assignment, which must allow for overlap."""
    for i in range(len(source)):
        target[i] = source[i]


@jit
def learn(net: Net, unit: int, token: Array, rule: Rule) -> bool:
    """Δw = α (z - w) (3.1), then say whether the unit has settled. If so, it is frozen for good."""
    weights, rate = net.weights[unit], net.rate[unit]
    if rule.by_drift and net.wins[unit] % rule.drift_window == 0:
        copy(weights, net.earlier_weights[unit])
    change = rate * distance(token, weights)
    for i in range(len(token)):
        weights[i] += rate * (token[i] - weights[i])
    net.wins[unit] += 1

    if rule.by_drift:
        settled = rate == 0 or (
            net.wins[unit] % rule.drift_window == 0
            and distance(weights, net.earlier_weights[unit]) / len(token) <= rule.drift_limit
        )
    else:
        last, before_last = net.changes[unit, 0], net.changes[unit, 1]
        settled = (
            net.wins[unit] >= FIRST_TEST and abs(change - 2 * last + before_last) / 2 <= rule.tau
        )
        net.changes[unit, 0], net.changes[unit, 1] = change, last
    if settled:
        net.rate[unit] = 0
    return bool(settled)


@EpisodeKernel
def episodes(
    inhibit: Callable[[Episode, Any], bool],
    settings: Any,
    net: Net,
    rule: Rule,
    tokens: Array,
    episode: Episode,
    record: Record,
) -> None:
    for trial in range(len(tokens)):
        token = tokens[trial]
        copy(token, episode.cue)
        episode.gains[:] = 1
        episode.barred[:] = False
        for step in range(record.answers.shape[1]):
            winner = compete(net.weights, episode, rule.nearest and step == 0)
            if winner < 0:
                break
            weights = net.weights[winner]
            record.answers[trial, step] = winner
            if len(record.mismatch) and step == 0:
                record.mismatch[trial] = distance(token, weights) / len(token)
            if len(record.dominant) and step < 2:
                for i in range(len(token)):
                    record.dominant[trial, step, i] = weights[i] > DOMINANT

            settled = learn(net, winner, token, rule) if rule.learning else net.rate[winner] == 0
            if not settled:
                break
            copy(token, episode.token)
            copy(weights, episode.prototype)
            episode.barred[winner] = True
            if not inhibit(episode, settings):
                break
            if len(record.residual) and step == 0:
                copy(episode.cue, record.residual[trial])
