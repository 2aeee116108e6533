"""One token at a time: online learning (5.2), and competitions under an inhibition.

Weights lie by feature here, so that each loop runs along the units. A loop along one unit's
features would often be too short for vector instructions.
"""

import math
from typing import NamedTuple

import numpy as np

from cogloop import Array, Episode, EpisodeKernel, tight
from cogloop_som.costs import add_costs

NEGLIGIBLE = 37.0
"""A pull of exp(-37) is lost in the rounding of a weight."""
LINE = 8
"""The numbers in a cache line, which one vector instruction can take."""


class Net(NamedTuple):
    weights: Array
    label_weights: Array
    """Both as `by_feature` lays them out."""
    gains: Array
    order: float
    label_order: float
    across: Array
    along: Array
    rings: Array
    """The lattice's tables, in quarters: 4 d² is a whole number."""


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
    costs: Array
    pulls: Array
    """Θ rate for each unit."""
    ring_pulls: Array
    """Θ rate at each squared distance, in quarters."""

    @staticmethod
    def of(net: Net, training: Training) -> "Room":
        (features, padded), classes = net.weights.shape, len(net.label_weights)
        costs, pulls = by_feature(np.zeros((padded, 2)))
        label = np.zeros(classes if len(training.targets) else 0)
        etas = np.full(classes, training.eta)
        return Room(np.empty(features), label, etas, costs, pulls, np.empty(net.rings[-1] + 2))


def by_feature(weights: Array) -> Array:
    """A copy over (feature, unit), whose rows are padded to whole cache lines and start on one."""
    units, features = weights.shape
    padded = -(-units // LINE) * LINE
    memory = np.zeros(features * padded + LINE)
    first = -memory.ctypes.data // memory.itemsize % LINE
    laid_out = memory[first : first + features * padded].reshape(features, padded)
    laid_out[:, :units] = weights.T
    return laid_out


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
def compete(net: Net, episode: Episode, token: Array, room: Room) -> int:
    for i in range(len(token)):
        room.gains[i] = 0.0 if math.isnan(token[i]) else net.gains[i] * episode.gains[i]
    room.costs.fill(0)
    add_costs(episode.cue, net.weights, room.gains, net.order, room.costs, room.pulls)
    return most_active(episode, room.costs)


@tight
def compete_with_label(net: Net, episode: Episode, room: Room) -> int:
    """The second sum of equation 5.12."""
    add_costs(room.label, net.label_weights, room.etas, net.label_order, room.costs, room.pulls)
    return most_active(episode, room.costs)


@tight
def most_active(episode: Episode, costs: Array) -> int:
    """Net input is minus the cost. Gives the first of the best units, or -1 if all are barred."""
    activity, winner, most = episode.activity, -1, -np.inf
    for unit in range(len(activity)):
        activity[unit] = -np.inf if episode.barred[unit] else -costs[unit]
    for unit in range(len(activity)):
        if activity[unit] > most:
            winner, most = unit, activity[unit]
    return winner


@tight
def neighbourhood(
    net: Net, winner: int, training: Training, trial: int, room: Room
) -> tuple[int, int]:
    """Work out each unit's pull, and give the ends of the stretch of units that have one."""
    rate, decay, reach = training.rates[trial], training.decay[trial], training.reach[trial]
    reach = min(reach, NEGLIGIBLE / decay) if decay else reach
    beyond = np.uint32(min(4 * reach, net.rings[-1]) + 1)
    for ring in net.rings:
        if ring >= beyond:
            break
        room.ring_pulls[ring] = rate * math.exp(-decay * (ring / 4))
    room.ring_pulls[beyond] = 0
    room.pulls.fill(0)
    shifts, cols, first, stop = len(net.along), net.along.shape[2], len(room.pulls), 0
    for row, across in enumerate(net.across[winner // cols]):
        if across < beyond:
            first, stop = min(first, row * cols), (row + 1) * cols
            along = net.along[winner // cols % shifts, row % shifts, winner % cols]
            pulls = room.pulls[row * cols :]
            for column in range(cols):
                pulls[column] = room.ring_pulls[min(across + along[column], beyond)]
    return first // LINE * LINE, -(-stop // LINE) * LINE


@tight
def pull(weights: Array, token: Array, pulls: Array, first: int, stop: int) -> None:
    """Δw = Θ rate (x - w) (5.2), for the features that the token has."""
    pulls = pulls[first:stop]
    for i in range(len(token)):
        x, w = token[i], weights[i, first:stop]
        if not math.isnan(x):
            for unit in range(len(w)):
                w[unit] += pulls[unit] * (x - w[unit])


@tight
def copy_unit(weights: Array, unit: int, target: Array) -> None:
    for i in range(len(target)):
        target[i] = weights[i, unit]


@EpisodeKernel
@tight
def episodes(
    given: tuple[Net, Training, Record, Room, Array], episode: Episode, trial: int, step: int
) -> bool:
    """One answer, which learns if there are rates."""
    net, training, record, room, tokens = given
    token, label = tokens[trial], room.label
    gaps = clear_gaps(episode, token, step)
    winner = -1 if gaps == len(token) else compete(net, episode, token, room)
    if winner < 0:
        return False
    if step == 0 and len(record.prototype):
        record.winner[trial] = winner
        copy_unit(net.weights, winner, record.prototype[trial])
        copy_unit(net.label_weights, winner, record.label_weights[trial])
    for each in range(len(label)):
        label[each] = each == training.targets[trial]
    if training.eta and len(label):
        winner = compete_with_label(net, episode, room)
    record.answers[trial, step] = winner
    copy_unit(net.weights, winner, episode.prototype)
    if len(training.rates):
        first, stop = neighbourhood(net, winner, training, trial, room)
        pull(net.weights, token, room.pulls, first, stop)
        pull(net.label_weights, label, room.pulls, first, stop)
    episode.barred[winner] = True
    if gaps:
        fill_gaps(episode, token)
    return True
