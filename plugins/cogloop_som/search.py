"""The search for winners: screened in 16-bit integers, decided in double precision.

Apart from a term that all units share, a Euclidean or cosine cost is a dot product, so one matrix
product scores many tokens at every unit. Its only error comes from rounding the two vectors, and
has a known bound. Wherever other units score within that of the best, their exact costs decide.
"""

import math
from typing import NamedTuple

import numpy as np

from cogloop import Array, jit
from cogloop_som.kernels import cost
from cogloop_som.metric import COSINE
from cogloop_som.product import TOKENS, UNITS, multiply, packed, rounded_up

LENGTH = 32_000
"""Of a rounded vector. Its elements then fit in 16 bits, and its dot products in 32."""
OUT = np.iinfo(np.int32).max
"""The score of a unit that is out of the running."""
TINY = 1e-150
CACHED_TOKENS = 8 * TOKENS


class Contest(NamedTuple):
    weights: Array
    gains: Array
    order: float
    label_costs: Array
    """Over (class, unit). It has no rows if labels do not count."""


class Screen(NamedTuple):
    """|x - w|² - |x|² + label cost = [x, b, b one-hot] · [-2 w, |w|² / b, label costs / b].

    Both x and w are measured from the middle of the map, and b is chosen to keep both vectors
    short, since the error grows with their lengths.
    """

    centre: Array
    scale: Array
    balance: float
    tiles: Array
    """The units' vectors, rounded and packed."""
    error: float
    """The greatest length of what rounding took from one of them."""


@jit
def squared_length(vector: Array) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += vector[i] * vector[i]
    return total


@jit
def place(vector: Array, centre: Array, scale: Array, order: float, out: Array) -> None:
    """Write a vector into the space in which cost is squared Euclidean distance."""
    if order != COSINE:
        for i in range(len(vector)):
            out[i] = scale[i] * (vector[i] - centre[i])
        return
    for i in range(len(vector)):
        out[i] = scale[i] * vector[i]
    shrink = 1 / max(TINY, math.sqrt(squared_length(out[: len(vector)])))
    for i in range(len(vector)):
        out[i] = shrink * out[i] - centre[i]


@jit
def round_into(vector: Array, length: float, out: Array) -> float:
    """Stretch a vector by LENGTH / length and round it. Gives the length of what rounding took."""
    stretch, squared = LENGTH / max(TINY, length), 0.0
    for i in range(len(vector)):
        exact = stretch * vector[i]
        whole = np.rint(exact)
        out[i] = np.int32(whole)
        squared += (exact - whole) ** 2
    return math.sqrt(squared)


@jit
def middle(weights: Array, scale: Array, order: float) -> Array:
    mean, origin = np.zeros(len(scale)), np.zeros(len(scale))
    for unit in range(len(weights)):
        for i in range(len(mean)):
            mean[i] += weights[unit, i] * (1 / len(weights))
    if order == COSINE:
        place(mean, origin, scale, order, mean)
    return mean


@jit
def screen_for(contest: Contest) -> Screen:
    weights, gains, order, label_costs = contest
    (units, features), classes, scale = weights.shape, len(label_costs), np.sqrt(gains)
    centre = middle(weights, scale, order)
    vectors, largest = np.zeros((units, rounded_up(features + 1 + classes, 2))), 0.0
    for unit in range(units):
        vector, shared = vectors[unit], label_costs[:, unit].mean() if classes else 0.0
        place(weights[unit], centre, scale, order, vector)
        # Under the cosine, a unit of zeros costs 1 more than its place at the origin would say.
        aimless = order == COSINE and cost(weights[unit], weights[unit], gains, order) > 1
        vector[features] = squared_length(vector[:features]) + shared + aimless
        for label in range(classes):
            vector[features + 1 + label] = label_costs[label, unit] - shared
        largest = max(largest, math.sqrt(squared_length(vector[features:])))
    balance, longest, error = max(TINY, math.sqrt(largest / 2)), 0.0, 0.0
    for vector in vectors:
        for i in range(len(vector)):
            vector[i] *= -2 if i < features else 1 / balance
        longest = max(longest, math.sqrt(squared_length(vector)))
    rounded = np.empty(vectors.shape, dtype=np.int16)
    for unit in range(units):
        error = max(error, round_into(vectors[unit], longest, rounded[unit]))
    return Screen(centre, scale, balance, packed(rounded), error)


@jit
def contenders(scores: Array, doubt: int) -> tuple[int, int, int]:
    """The first and the last unit within doubt of the lowest score, and that limit."""
    lowest = np.int32(OUT)
    for unit in range(len(scores)):
        lowest = min(lowest, scores[unit])
    limit, first, last = np.int32(lowest + doubt), np.int32(OUT), np.int32(0)
    for unit in range(len(scores)):
        close = scores[unit] <= limit
        first = min(first, np.int32(unit if close else OUT))
        last = max(last, np.int32(unit if close else 0))
    return int(first), int(last), int(limit)


@jit
def decide(token: Array, target: int, contest: Contest, scores: Array, doubt: int) -> int:
    first, last, limit = contenders(scores, doubt)
    winner, least = first, np.inf
    for unit in range(first, last + 1 if last > first else first):
        if scores[unit] <= limit:
            exact = cost(token, contest.weights[unit], contest.gains, contest.order)
            if target >= 0:
                exact += contest.label_costs[target, unit]
            if exact < least:
                winner, least = unit, exact
    return winner


@jit
def search(tokens: Array, targets: Array, contest: Contest, screen: Screen, winners: Array) -> None:
    """Fill `winners`, over (item, rank). `targets` is empty if labels do not count."""
    (units, features), width = contest.weights.shape, 2 * screen.tiles.shape[1]
    screened = contest.order == 2 or contest.order == COSINE
    vector, rounded = np.zeros(width), np.zeros((CACHED_TOKENS, width), dtype=np.int16)
    scores = np.empty((CACHED_TOKENS, rounded_up(units, UNITS)), dtype=np.int32)
    doubt = np.zeros(CACHED_TOKENS, dtype=np.int64)
    vector[features] = screen.balance
    for first in range(0, len(tokens), CACHED_TOKENS):
        count = min(CACHED_TOKENS, len(tokens) - first)
        if screened:
            for item in range(count):
                place(tokens[first + item], screen.centre, screen.scale, contest.order, vector)
                for label in range(len(contest.label_costs)):
                    vector[features + 1 + label] = screen.balance * (label == targets[first + item])
                error = round_into(vector, math.sqrt(squared_length(vector)), rounded[item])
                # By Cauchy and Schwarz, for each of the two scores that are compared.
                doubt[item] = 2 * (LENGTH * (error + screen.error) + error * screen.error) + 2
            multiply(rounded[: rounded_up(count, TOKENS)], screen.tiles, scores)
        else:
            scores.fill(0)
        for item in range(count):
            trial, row = first + item, scores[item]
            for padding in range(units, len(row)):
                row[padding] = OUT
            target = targets[trial] if len(targets) else -1
            for rank in range(winners.shape[1]):
                winner = decide(tokens[trial], target, contest, row, doubt[item])
                winners[trial, rank], row[winner] = winner, OUT
