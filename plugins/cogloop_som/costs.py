"""What tokens cost at units, compiled and in double precision."""

import math

import numpy as np

from cogloop import Array, tight
from cogloop_som.metric import COSINE

CACHED_TOKENS = 16


@tight
def cost(token: Array, weights: Array, gains: Array, order: float) -> float:
    """Σ gain |x - w|^order (5.1), or 2 (1 - cos)."""
    total = 0.0
    if order == 2:
        for i in range(len(token)):
            total += gains[i] * (token[i] - weights[i]) ** 2
    elif order == 1:
        for i in range(len(token)):
            total += gains[i] * abs(token[i] - weights[i])
    elif order == 0.5:
        for i in range(len(token)):
            total += gains[i] * math.sqrt(abs(token[i] - weights[i]))
    elif order == COSINE:
        total = 2 * (1 - cosine(token, weights, gains))
    elif order % 0.25 == 0 and 0 < order < 16:
        for i in range(len(token)):
            total += gains[i] * power(abs(token[i] - weights[i]), int(4 * order))
    else:
        for i in range(len(token)):
            total += gains[i] * abs(token[i] - weights[i]) ** order
    return total


@tight
def power(base: float, quarters: int) -> float:
    """base^(quarters / 4) from roots and squares, which unlike `**` have vector instructions."""
    root, square = math.sqrt(base), base * base
    result = math.sqrt(root) if quarters & 1 else 1.0
    result *= root if quarters & 2 else 1.0
    result *= base if quarters & 4 else 1.0
    result *= square if quarters & 8 else 1.0
    result *= square**2 if quarters & 16 else 1.0
    return result * (square**4 if quarters & 32 else 1.0)


@tight
def cosine(token: Array, weights: Array, gains: Array) -> float:
    """A vector of zeros has no direction, and counts as at right angles to all."""
    both = of_token = of_weights = 0.0
    for i in range(len(token)):
        x, w = np.float64(token[i]), weights[i]
        both += gains[i] * (x * w)
        of_token += gains[i] * (x * x)
        of_weights += gains[i] * (w * w)
    lengths = math.sqrt(of_token * of_weights)
    if lengths == 0:
        return 0.0
    return 1.0 if both > lengths else both / lengths  # `min` would hide the NaN of a gap.


@tight
def all_costs(tokens: Array, weights: Array, gains: Array, order: float, costs: Array) -> None:
    for first in range(0, len(tokens), CACHED_TOKENS):
        for unit in range(len(weights)):
            for item in range(first, min(first + CACHED_TOKENS, len(tokens))):
                costs[item, unit] = cost(tokens[item], weights[unit], gains, order)


@tight
def paired_costs(
    tokens: Array, units: Array, weights: Array, gains: Array, order: float, costs: Array
) -> None:
    for item in range(len(tokens)):
        costs[item] = cost(tokens[item], weights[units[item]], gains, order)


@tight
def costs_with_own_gains(
    tokens: Array, units: Array, weights: Array, gains: Array, order: float, costs: Array
) -> None:
    """Each token has its own row of gains, and its own row of units to be compared with."""
    for item in range(len(tokens)):
        for nth in range(units.shape[1]):
            costs[item, nth] = cost(tokens[item], weights[units[item, nth]], gains[item], order)
