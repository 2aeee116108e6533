"""The search for winners: screened in single precision, decided in double.

Apart from a term that all units share, a Euclidean or cosine cost is a dot product, so one matrix
product scores many tokens at every unit. Its rounding error has a known bound. Wherever other
units score within that of the best, their exact costs decide. So no winner depends on rounding
in BLAS, or on how the tokens are cut into tiles.
"""

import math
from typing import NamedTuple

import numpy as np

from cogloop import Array, jit
from cogloop_som.engine import SHORTEST_TILE
from cogloop_som.kernels import cost
from cogloop_som.metric import COSINE

ROUNDING = 2.0**-24
# Outside this range single precision underflows or overflows, and the screen is not trusted.
SMALLEST, LARGEST = 1e-30, 1e30


class Contest(NamedTuple):
    weights: Array
    gains: Array
    order: float
    label_costs: Array
    """Over (class, unit). Without labels, all tokens are of one class that costs nothing."""


class Screen(NamedTuple):
    """A token's scores are `matrix` times [its scaled difference from `centre`, its class]."""

    centre: Array
    scale: Array
    matrix: Array
    longest: float
    """The greatest length of a row's part for features."""
    largest: float
    """The greatest of the entries for classes."""


@jit
def place(vector: Array, centre: Array, scale: Array, order: float, out: Array) -> float:
    """Write a vector as the screen sees it, and give its length there."""
    squared = 0.0
    for i in range(len(vector)):
        value = scale[i] * (vector[i] - centre[i])
        out[i] = value
        squared += value * value
    if order != COSINE or not squared:
        return math.sqrt(squared)
    shrink = 1 / math.sqrt(squared)
    for i in range(len(vector)):
        out[i] = shrink * scale[i] * vector[i]
    return 1.0


@jit
def screen_for(contest: Contest) -> Screen:
    """|x - w|² = |x|² - 2 x·w + |w|², measured from the middle of the map to keep terms small."""
    weights, gains, order, label_costs = contest
    (units, features), classes = weights.shape, len(label_costs)
    centre, scale = np.zeros(features), np.sqrt(gains)
    if order != COSINE:
        for unit in range(units):
            for i in range(features):
                centre[i] += weights[unit, i] / units
    matrix = np.empty((units, features + classes), dtype=np.float32)
    longest = largest = 0.0
    for unit in range(units):
        length = place(weights[unit], centre, scale, order, matrix[unit])
        longest = max(longest, 2 * length)
        for i in range(features):
            matrix[unit, i] *= -2
        for label in range(classes):
            constant = label_costs[label, unit] + (0.0 if order == COSINE else length**2)
            matrix[unit, features + label] = constant
            largest = max(largest, abs(constant))
    return Screen(centre, scale, matrix, longest, largest)


@jit
def tolerance(length: float, screen: Screen) -> float:
    """The most by which rounding can change the difference between two scores of a token."""
    size = length * screen.longest + screen.largest
    if not SMALLEST < size < LARGEST or not SMALLEST < screen.longest or length > LARGEST:
        return np.inf
    return 2 * (len(screen.centre) + 5) * ROUNDING * size


@jit
def two_lowest(scores: Array, best: Array, lowest: Array, second: Array) -> None:
    """For each column of scores. All columns advance together, in vector instructions."""
    best[:], lowest[:], second[:] = 0, np.inf, np.inf
    for unit in range(len(scores)):
        row, number = scores[unit], np.int32(unit)
        for item in range(len(row)):
            score, low, next_low = row[item], lowest[item], second[item]
            loser = score if score > low else low
            second[item] = loser if loser < next_low else next_low
            lowest[item] = score if score < low else low
            best[item] = max(best[item], number * np.int32(score < low))


@jit
def decide(
    token: Array, target: int, contest: Contest, scores: Array, limit: float, taken: Array
) -> int:
    """The unit of least exact cost, among those not yet taken that score within a limit."""
    winner, least = -1, np.inf
    for unit in range(len(scores)):
        if scores[unit] > limit or unit in taken:
            continue
        exact = cost(token, contest.weights[unit], contest.gains, contest.order)
        exact += contest.label_costs[target, unit]
        if winner < 0 or exact < least:
            winner, least = unit, exact
    return winner


@jit
def search(tokens: Array, targets: Array, contest: Contest, screen: Screen, winners: Array) -> None:
    """Fill `winners`, over (item, rank), taking as many tokens at a time as stay in the cache."""
    units, features, most = len(contest.weights), tokens.shape[1], min(SHORTEST_TILE, len(tokens))
    screened = contest.order == 2 or contest.order == COSINE
    placed = np.empty((most, screen.matrix.shape[1]), dtype=np.float32)
    room, doubt = np.empty(units * most, dtype=np.float32), np.full(most, np.inf)
    best = np.empty(most, dtype=np.int32)
    lowest, second = np.empty(most, dtype=np.float32), np.empty(most, dtype=np.float32)
    for first in range(0, len(tokens), SHORTEST_TILE):
        count = min(most, len(tokens) - first)
        scores = room[: units * count].reshape(units, count)
        if screened:
            for item in range(count):
                token, row = tokens[first + item], placed[item]
                length = place(token, screen.centre, screen.scale, contest.order, row)
                doubt[item] = tolerance(length, screen)
                for label in range(len(contest.label_costs)):
                    row[features + label] = label == targets[first + item]
            np.dot(screen.matrix, placed[:count].T, scores)
        else:
            scores[:] = 0
        for rank in range(winners.shape[1]):
            two_lowest(scores, best, lowest, second)
            for item in range(count):
                trial, winner, limit = first + item, int(best[item]), lowest[item] + doubt[item]
                if not second[item] > limit:
                    token, taken = tokens[trial], winners[trial, :rank]
                    winner = decide(token, targets[trial], contest, scores[:, item], limit, taken)
                winners[trial, rank] = winner
                scores[winner, item] = np.inf
