"""Settling: s_i = sign(Σ_j w_ij s_j) (4.2), over and over, until a state repeats.

Net inputs are kept in whole numbers, from weights rounded to 16 bits, and change only by the
columns of the units that flip. Whole numbers do not drift, so their error has a fixed bound. A net
input within that bound of zero is summed afresh in float64, and every outcome is a plain loop's.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from cogloop import Array, Episode, jit, map_tiles, tight
from cogloop_basics.vector_loops import copy, find_nonzero
from cogloop_hopfield.episode import Send

FULL_SCALE = 32767
LANES = 32
"""Columns are padded to a multiple of this, so that their loops are vector instructions only."""
TILE = 256


class Dynamics(NamedTuple):
    order: Array
    """The units in the order of their updates; empty if they all update at once."""
    tie: int
    """What a unit becomes when its net input is 0; 0 keeps it as it is."""
    max_steps: int


class Net(NamedTuple):
    weights: Array
    columns: Array
    """The rounded weights, over (sender, receiver), each receiver's on a scale of its own."""
    resting: Array
    """The rounded net inputs when all units are at -1; halved, so that a flip adds one column."""
    doubt: Array
    """The most by which rounding can have moved each net input."""


class Outcomes(NamedTuple):
    state: Array
    period: Array
    steps: Array
    path: Array

    @staticmethod
    def at(starts: Array, path_steps: int) -> "Outcomes":
        """Before any settling."""
        count, units = starts.shape
        return Outcomes(
            state=np.array(starts, dtype=np.int8, order="C"),
            period=np.zeros(count, dtype=np.int32),
            steps=np.zeros(count, dtype=np.int32),
            path=np.zeros((count, path_steps, units), dtype=np.int8),
        )


class InhibitedNet(NamedTuple):
    """A plain loop for a net whose activity an inhibition shapes into any real numbers."""

    weights: Array
    dynamics: Dynamics
    cue_weight: float
    centre: float = 0.0

    def net_inputs(self, answer: Array) -> Array:
        return np.asarray(self.weights @ answer)

    def settle_again(self, episode: Episode, send: Send) -> tuple[Array, bool]:
        """From the cue to a fixed point, the first repeat of a state, or the step limit."""
        order, tie, max_steps = self.dynamics
        turns = order[:, None] if len(order) else [slice(None)]
        held = self.cue_weight * np.abs(episode.activity).mean() * episode.cue
        state, seen = episode.cue.copy(), set()
        for _ in range(max_steps):
            seen.add(before := state.tobytes())
            for units in turns:
                h = self.weights[units] @ send(state) + held[units]
                on_tie = tie or np.where(state[units] > 0, 1, -1)
                state[units] = np.where(h == 0, on_tie, np.sign(h))
            if state.tobytes() in seen:
                break
        return state, state.tobytes() == before


def settle(weights: Array, starts: Array, dynamics: Dynamics, path_steps: int = 0) -> Outcomes:
    """Settle from each row of `starts`, which holds -1 and +1."""
    net, outcomes = rounded(weights), Outcomes.at(starts, path_steps)
    tiles = [
        Outcomes(*(each[first : first + TILE] for each in outcomes))
        for first in range(0, len(starts), TILE)
    ]
    list(map_tiles(partial(settle_each, net, dynamics), tiles))
    return outcomes


def rounded(weights: Array) -> Net:
    units = len(weights)
    weights = np.ascontiguousarray(weights, dtype=np.float64).view()
    weights.flags.writeable = False
    padded = -(-units // LANES) * LANES
    resting, doubt = np.zeros((2, padded), dtype=np.int32)
    net = Net(weights, np.zeros((units, padded), dtype=np.int16), resting, doubt)
    round_weights(net)
    return net


@tight
def round_weights(net: Net) -> None:
    for i in range(len(net.weights)):
        round_row(net, i)


@tight
def round_row(net: Net, i: int) -> None:
    row, largest, total, error = net.weights[i], 0.0, 0, 0.0
    for j in range(len(row)):
        largest = abs(row[j]) if abs(row[j]) > largest else largest
    for j in range(len(row)):
        scaled = row[j] / (largest or 1.0) * FULL_SCALE
        net.columns[j, i] = np.rint(scaled)
        total += net.columns[j, i]
        error += abs(scaled - net.columns[j, i])
    net.resting[i], net.doubt[i] = -total // 2, error / 2 + 2


@jit
def settle_each(net: Net, dynamics: Dynamics, outcomes: Outcomes) -> None:
    """Run each state on to a fixed point or to the step limit, in place."""
    units = len(net.weights)
    h, chosen = net.resting.copy(), np.zeros((4, units), dtype=np.int32)
    recent, mark = np.zeros((2, units), dtype=np.int8), np.zeros(units, dtype=np.int8)
    for row, state in enumerate(outcomes.state):
        path, count = outcomes.path[row], 0
        for j in range(units):
            chosen[0, count] = j
            count += state[j] > 0
        copy(net.resting, h)
        send(net.columns, chosen[0, :count], 1, h)

        step = marked = period = 0
        last = dynamics.max_steps
        copy(state, mark)
        while True:
            if step < len(path):
                copy(state, path[step])
            if step == last:
                break
            copy(state, recent[step % 2])
            if len(dynamics.order):
                changed = update_in_turn(net, dynamics, state, h, chosen[0])
            else:
                changed = update_together(net, dynamics, state, h, chosen)
            if not changed:
                period = 1
                break
            step += 1
            if period:
                continue
            # Nearly all cycles have period 2. Brent's mark, moved at powers of 2, finds the rest.
            if step > 1 and same(state, recent[step % 2]):
                period = 2
            elif same(state, mark):
                period = step - marked
            elif step >= 2 * marked:
                marked = step
                copy(state, mark)
            if period:  # Skip whole turns of the cycle, apart from those that the path shows.
                last -= max(0, last - max(step, len(path))) // period * period
        outcomes.period[row] = period
        outcomes.steps[row] = step if period == 1 else dynamics.max_steps
        for later in range(step + 1, len(path)):
            copy(state, path[later])


@tight
def update_together(net: Net, dynamics: Dynamics, state: Array, h: Array, chosen: Array) -> bool:
    """One synchronous step."""
    is_unsure, unsure, rising, falling = chosen[0], chosen[1], chosen[2], chosen[3]
    doubt, rises, falls = net.doubt, 0, 0
    for i in range(len(state)):
        is_unsure[i] = np.int32(state[i] * h[i]) <= doubt[i]
    for n in range(find_nonzero(is_unsure, unsure)):
        i = unsure[n]
        flip = h[i] * state[i] < -doubt[i] or flips(net.weights, dynamics.tie, state, i)
        rising[rises] = falling[falls] = i
        rises += flip & (state[i] < 0)
        falls += flip & (state[i] > 0)
    for n in range(rises):
        state[rising[n]] = 1
    for n in range(falls):
        state[falling[n]] = -1
    send(net.columns, rising[:rises], 1, h)
    send(net.columns, falling[:falls], -1, h)
    return rises + falls > 0


@tight
def update_in_turn(net: Net, dynamics: Dynamics, state: Array, h: Array, sender: Array) -> bool:
    """One asynchronous sweep, in which each unit sees the changes of those before it."""
    doubt, changed = net.doubt, False
    for i in dynamics.order:
        margin = state[i] * h[i]
        if margin <= doubt[i] and (
            margin < -doubt[i] or flips(net.weights, dynamics.tie, state, i)
        ):
            state[i], sender[0], changed = -state[i], i, True
            send(net.columns, sender[:1], state[i], h)
    return changed


@partial(tight, fastmath=False)
def flips(weights: Array, tie: int, state: Array, i: int) -> bool:
    """Whether unit i flips, by its float64 net input summed from left to right."""
    h = 0.0
    for j in range(len(state)):
        h += weights[i, j] * state[j]
    return bool((h or tie) * state[i] < 0)


@tight
def send(columns: Array, senders: Array, change: int, h: Array) -> None:
    """Add to the net inputs what these senders' change brings, four columns to a pass."""
    fours = len(senders) - len(senders) % 4
    for n in range(0, fours, 4):
        a, b, c, d = senders[n], senders[n + 1], senders[n + 2], senders[n + 3]
        for i in range(len(h)):
            h[i] += change * (columns[a, i] + columns[b, i] + columns[c, i] + columns[d, i])
    for n in range(fours, len(senders)):
        a = senders[n]
        for i in range(len(h)):
            h[i] += change * columns[a, i]


@tight
def same(a: Array, b: Array) -> bool:
    differences = np.int8(0)
    for i in range(len(a)):
        differences = np.int8(differences | (a[i] ^ b[i]))
    return bool(differences == 0)
