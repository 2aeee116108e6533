"""DPAN's episode (thesis section 3.2.2), written once for learning and for responding.

The three layers are the token (the rich property complex), the cue (the dominant property
assembly), and the units (the localist property assembly).
"""

from typing import NamedTuple

import numpy as np

from cogloop import Array, Episode, EpisodeKernel, tight
from cogloop_basics.vector_loops import add_rows, copy, find_nonzero
from cogloop_dpan.learner import DOMINANT

FIRST_TEST = 6
"""The win from which a unit's gradient is tested."""


class Net(NamedTuple):
    weights: Array
    rate: Array
    wins: Array
    changes: Array
    earlier_weights: Array
    by_feature: Array
    """The weights transposed, so that one feature's reach all units in a row."""
    x: Array
    on: Array
    """Room for an input, and for the indices of its features that are on."""


class Settings(NamedTuple):
    learning: bool
    max_winners: int
    nearest: bool
    by_drift: bool
    tau: float
    drift_window: int
    drift_limit: float


class Record(NamedTuple):
    """What happens on each trial. An array that nobody wants has no rows."""

    winner: Array
    answers: Array
    mismatch: Array
    residual: Array
    dominant: Array


@tight
def net_input(net: Net, episode: Episode) -> None:
    """y = Wᵀx (3.2), from the features that are on, since most of a cue is usually zero."""
    x, on = net.x, net.on
    for i in range(len(x)):
        x[i] = episode.gains[i] * episode.cue[i]
    episode.activity.fill(0)
    add_rows(net.by_feature, on[: find_nonzero(x, on)], x, episode.activity)


@tight
def closeness(weights: Array, episode: Episode) -> None:
    for unit in range(len(weights)):
        episode.activity[unit] = 0
        for i in range(len(episode.cue)):
            episode.activity[unit] -= (weights[unit, i] - episode.cue[i]) ** 2


@tight
def take_all(activity: Array, barred: Array) -> int:
    """The first of the most active units that are not barred, or -1 if all are."""
    for unit in range(len(activity)):
        activity[unit] = -np.inf if barred[unit] else activity[unit]
    winner, most = -1, -np.inf
    for unit in range(len(activity)):
        winner = unit if activity[unit] > most else winner
        most = max(most, activity[unit])
    return winner


@tight
def difference(a: Array, b: Array) -> float:
    """The mean absolute difference."""
    total = 0.0
    for i in range(len(a)):
        total += abs(a[i] - b[i])
    return total / len(a)


@tight
def update(weights: Array, token: Array, rate: float) -> float:
    """Δw = rate (z - w) (3.1). Gives the L1 size of the change."""
    size = 0.0
    for i in range(len(token)):
        change = rate * (token[i] - weights[i])
        weights[i] += change
        size += abs(change)
    return size


@tight
def gradient_is_flat(net: Net, unit: int, change: float, settings: Settings) -> bool:
    """The thesis's test: the sizes of the unit's last three updates lie on a line."""
    last, before_last = net.changes[unit, 0], net.changes[unit, 1]
    net.changes[unit, 0], net.changes[unit, 1] = change, last
    return bool(
        net.wins[unit] >= FIRST_TEST and abs(change - 2 * last + before_last) / 2 <= settings.tau
    )


@tight
def drift_has_ended(net: Net, unit: int, settings: Settings) -> bool:
    """At the end of each window of wins, the weights are about where they were at its start."""
    if net.rate[unit] == 0 or net.wins[unit] % settings.drift_window:
        return bool(net.rate[unit] == 0)
    return difference(net.weights[unit], net.earlier_weights[unit]) <= settings.drift_limit


@tight
def learn(net: Net, unit: int, token: Array, settings: Settings) -> bool:
    """Move the winner towards the token, and say whether it has settled, which freezes it."""
    change = 0.0
    if net.rate[unit]:
        if settings.by_drift and net.wins[unit] % settings.drift_window == 0:
            copy(net.weights[unit], net.earlier_weights[unit])
        change = update(net.weights[unit], token, net.rate[unit])
        copy(net.weights[unit], net.by_feature[:, unit])
    net.wins[unit] += 1
    settled = (
        drift_has_ended(net, unit, settings)
        if settings.by_drift
        else gradient_is_flat(net, unit, change, settings)
    )
    if settled:
        net.rate[unit] = 0
    return settled


@EpisodeKernel
@tight
def episodes(given: tuple[Net, Settings, Record], episode: Episode, trial: int, step: int) -> bool:
    """One answer. Only a unit that has settled is inhibited."""
    net, settings, record = given
    token = episode.token
    if len(record.residual) and step == 1:
        copy(episode.cue, record.residual[trial])
    if step == settings.max_winners:
        return False
    if settings.nearest and step == 0:
        closeness(net.weights, episode)
    else:
        net_input(net, episode)
    winner = take_all(episode.activity, episode.barred)
    if winner < 0:
        return False
    weights = net.weights[winner]
    if len(record.winner) and step == 0:
        record.winner[trial] = winner
    if len(record.answers):
        record.answers[trial, step] = winner
    if len(record.mismatch) and step == 0:
        record.mismatch[trial] = difference(token, weights)
    if len(record.dominant) and step < 2:
        for i in range(len(token)):
            record.dominant[trial, step, i] = weights[i] > DOMINANT

    settled = learn(net, winner, token, settings) if settings.learning else net.rate[winner] == 0
    if settled:
        copy(weights, episode.prototype)
        episode.barred[winner] = True
    return bool(settled)
