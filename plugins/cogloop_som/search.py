"""The search for winners: screened in 16-bit integers, decided in double precision.

Apart from a term that all units share, a Euclidean or cosine cost is a dot product, so one matrix
product scores many tokens at every unit. Its only error comes from rounding the two vectors, and
has a known bound. Wherever other units score within that of the best, their exact costs decide.
"""

import math
from typing import NamedTuple

import numpy as np

from cogloop import Array, jit
from cogloop_som.kernels import cost, tight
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


class Room(NamedTuple):
    """Working space for as many tokens as stay in the cache."""

    vectors: Array
    stretches: Array
    rounded: Array
    scores: Array
    numbers: Array
    """Of the units."""


@tight
def squared_length(vector: Array) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += vector[i] * vector[i]
    return total


@tight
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


@tight
def round_into(vector: Array, stretch: float, out: Array) -> None:
    for i in range(len(vector)):
        out[i] = np.int32(np.rint(stretch * vector[i]))


@tight
def stretch_for(vector: Array) -> float:
    return LENGTH / max(TINY, math.sqrt(squared_length(vector)))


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
    balance, stretch = max(TINY, math.sqrt(largest / 2)), np.inf
    for vector in vectors:
        for i in range(len(vector)):
            vector[i] *= -2 if i < features else 1 / balance
        stretch = min(stretch, stretch_for(vector))
    rounded = np.empty(vectors.shape, dtype=np.int16)
    for unit in range(units):
        round_into(vectors[unit], stretch, rounded[unit])
    return Screen(centre, scale, balance, packed(rounded))


@tight
def contenders(scores: Array, numbers: Array, doubt: int) -> tuple[int, int, int]:
    """How many units are within doubt of the lowest score, the last of them, and that limit.

    All stays in 32 bits, the units' numbers too, so that eight or more go into an instruction.
    """
    lowest = np.int32(OUT)
    for unit in range(len(scores)):
        lowest = min(lowest, scores[unit])
    limit, first, last = np.int32(lowest + doubt), np.uint32(OUT), np.int32(0)
    for unit in range(len(scores)):
        number = np.int32(numbers[unit] | -np.int32(scores[unit] > limit))
        first, last = min(first, np.uint32(number)), max(last, number)
    return int(first), int(last), int(limit)


@tight
def decide(
    token: Array, target: int, contest: Contest, scores: Array, first: int, last: int, limit: int
) -> int:
    winner, least = first, np.inf
    for unit in range(first, last + 1):
        if scores[unit] <= limit:
            exact = cost(token, contest.weights[unit], contest.gains, contest.order)
            if target >= 0:
                exact += contest.label_costs[target, unit]
            if exact < least:
                winner, least = unit, exact
    return winner


@tight
def score(tokens: Array, targets: Array, order: float, screen: Screen, room: Room) -> None:
    """Three passes rather than one let the processor work on several tokens at once."""
    features, vectors = tokens.shape[1], room.vectors
    for item in range(len(tokens)):
        place(tokens[item], screen.centre, screen.scale, order, vectors[item])
        vectors[item, features] = screen.balance
        if len(targets):
            vectors[item, features + 1 :].fill(0)
            vectors[item, features + 1 + targets[item]] = screen.balance
    for item in range(len(tokens)):
        room.stretches[item] = stretch_for(vectors[item])
    for item in range(len(tokens)):
        round_into(vectors[item], room.stretches[item], room.rounded[item])
    multiply(room.rounded[: rounded_up(len(tokens), TOKENS)], screen.tiles, room.scores)


@tight
def rank(tokens: Array, targets: Array, contest: Contest, room: Room, winners: Array) -> None:
    # Rounding moves a vector by at most √width / 2. Two scores, of two vectors each, are compared.
    width = room.rounded.shape[1]
    doubt = int(2 * LENGTH * math.sqrt(width)) + width
    for item in range(len(tokens)):
        room.scores[item, len(contest.weights) :].fill(OUT)
    for item in range(len(tokens)):
        scores, target = room.scores[item], targets[item] if len(targets) else -1
        for nth in range(winners.shape[1]):
            winner, last, limit = contenders(scores, room.numbers, doubt)
            if last > winner:
                winner = decide(tokens[item], target, contest, scores, winner, last, limit)
            winners[item, nth], scores[winner] = winner, OUT


@jit
def search(tokens: Array, targets: Array, contest: Contest, screen: Screen, winners: Array) -> None:
    """Fill `winners`, over (item, rank). `targets` is empty if labels do not count."""
    shape, padded = (CACHED_TOKENS, 2 * screen.tiles.shape[1]), UNITS * len(screen.tiles)
    room = Room(
        vectors=np.zeros(shape),
        stretches=np.empty(CACHED_TOKENS),
        rounded=np.zeros(shape, dtype=np.int16),
        scores=np.empty((CACHED_TOKENS, padded), dtype=np.int32),
        numbers=np.arange(padded, dtype=np.int32),
    )
    for first in range(0, len(tokens), CACHED_TOKENS):
        rows = slice(first, first + CACHED_TOKENS)
        if contest.order == 2 or contest.order == COSINE:
            score(tokens[rows], targets[rows], contest.order, screen, room)
        else:
            room.scores.fill(0)  # No product stands for this cost, so every unit contends.
        rank(tokens[rows], targets[rows], contest, room, winners[rows])
