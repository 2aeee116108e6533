"""One token at a time: online learning (5.2), and competitions under an inhibition."""

import math
from typing import NamedTuple

import numpy as np

from cogloop import Array, Episode, EpisodeKernel, tight
from cogloop_som.costs import cost

NEGLIGIBLE = 37.0
"""A pull of exp(-37) is lost in the rounding of a weight."""


class Net(NamedTuple):
    weights: Array
    label_weights: Array
    gains: Array
    order: float
    label_order: float
    across: Array
    along: Array
    rings: Array
    """The squared distances that occur on the lattice, in order."""
    steps: Array
    """Room for Θ rate at each of them, indexed by 4 d², which is a whole number."""


class Training(NamedTuple):
    """Each trial's teaching. Targets have no rows if there are none; nor rates, if none learns."""

    targets: Array
    eta: float
    rates: Array
    decay: Array
    reach: Array


class Record(NamedTuple):
    answers: Array
    winner: Array
    """The first answer as it would be without the label."""
    prototype: Array
    """That unit's weights before it learned. No rows if nobody wants them."""
    label_weights: Array


class Room(NamedTuple):
    """Arrays to work in. `label` is empty if there are no targets."""

    gains: Array
    label: Array
    etas: Array


@tight
def clear_gaps(episode: Episode, token: Array, step: int) -> int:
    """Count the token's gaps, and keep NaN out of the first competition."""
    gaps = 0
    for i in range(len(token)):
        gaps += math.isnan(token[i])
    for i in range(len(token) if gaps and step == 0 else 0):
        episode.token[i] = episode.cue[i] = 0.0 if math.isnan(token[i]) else token[i]
    return gaps


@tight
def fill_gaps(episode: Episode, token: Array) -> None:
    """An inhibition then finds no mismatch with the winner where the token has no value."""
    for i in range(len(token)):
        if math.isnan(token[i]):
            episode.token[i] = episode.cue[i] = episode.prototype[i]


@tight
def compete(net: Net, episode: Episode, token: Array, gains: Array) -> int:
    for i in range(len(gains)):
        gains[i] = 0.0 if math.isnan(token[i]) else net.gains[i] * episode.gains[i]
    if net.order == 2:  # As a constant, the usual order spares `cost` its branches.
        activate(net.weights, episode, gains, 2.0)
    else:
        activate(net.weights, episode, gains, net.order)
    return most_active(episode)


@tight
def activate(weights: Array, episode: Episode, gains: Array, order: float) -> None:
    """A unit's net input is minus its cost."""
    # Backwards, to start among the weights that learning has left in the cache.
    for index in range(len(weights) - 1, -1, -1):
        unit = np.uint32(index)  # Unsigned, it needs no test for counting from the end.
        episode.activity[unit] = -cost(episode.cue, weights[unit], gains, order)


@tight
def compete_with_label(net: Net, episode: Episode, label: Array, etas: Array) -> int:
    """The second sum of equation 5.12."""
    for unit in range(len(net.weights)):
        episode.activity[unit] -= cost(label, net.label_weights[unit], etas, net.label_order)
    return most_active(episode)


@tight
def most_active(episode: Episode) -> int:
    """The first of the most active units that are not barred, or -1 if all are."""
    winner, most = -1, -np.inf
    for unit in range(len(episode.activity)):
        if episode.barred[unit]:
            episode.activity[unit] = -np.inf
        elif episode.activity[unit] > most:
            winner, most = unit, episode.activity[unit]
    return winner


@tight
def learn(
    net: Net, winner: int, token: Array, gaps: int, label: Array, training: Training, trial: int
) -> None:
    """Work out Θ rate for each ring within reach, then pull both kinds of weight."""
    rate, decay, reach = training.rates[trial], training.decay[trial], training.reach[trial]
    reach = min(reach, NEGLIGIBLE / decay) if decay else reach
    for squared in net.rings:
        if squared > reach:
            break
        net.steps[int(4 * squared)] = rate * math.exp(-decay * squared)
    if gaps:  # As a constant, this spares complete tokens a test for each weight.
        pull(net, winner, reach, net.weights, token, True)
    else:
        pull(net, winner, reach, net.weights, token, False)
    if len(label):
        pull(net, winner, reach, net.label_weights, label, False)


@tight
def pull(net: Net, winner: int, reach: float, weights: Array, token: Array, gaps: bool) -> None:
    """Δw = Θ rate (x - w) (5.2), for the winner and the units round it."""
    shifts, cols = len(net.along), net.along.shape[2]
    for row, across in enumerate(net.across[winner // cols]):
        if across > reach:
            continue
        along = net.along[winner // cols % shifts, row % shifts, winner % cols]
        for column in range(cols):
            squared = across + along[column]
            if squared <= reach:
                w, step = weights[np.uint32(row * cols + column)], net.steps[np.uint32(4 * squared)]
                for i in range(len(token)):
                    w[i] += 0.0 if gaps and math.isnan(token[i]) else step * (token[i] - w[i])


@tight
def copy_row(source: Array, row: int, target: Array) -> None:
    for i in range(len(target)):
        target[i] = source[row, i]


@EpisodeKernel
@tight
def episodes(
    given: tuple[Net, Training, Record, Room, Array], episode: Episode, trial: int, step: int
) -> bool:
    """One answer, which learns if there are rates."""
    net, training, record, (gains, label, etas), tokens = given
    token = tokens[trial]
    gaps = clear_gaps(episode, token, step)
    winner = -1 if gaps == len(token) else compete(net, episode, token, gains)
    if winner < 0:
        return False
    if step == 0 and len(record.prototype):
        record.winner[trial] = winner
        copy_row(net.weights, winner, record.prototype[trial])
        copy_row(net.label_weights, winner, record.label_weights[trial])
    for each in range(len(label)):
        label[each] = each == training.targets[trial]
    if training.eta and len(label):
        winner = compete_with_label(net, episode, label, etas)
    record.answers[trial, step] = winner
    copy_row(net.weights, winner, episode.prototype)
    if len(training.rates):
        learn(net, winner, token, gaps, label, training, trial)
    episode.barred[winner] = True
    if gaps:
        fill_gaps(episode, token)
    return True
