"""What tokens cost at units, compiled and in double precision."""

import math

import numpy as np

from cogloop import Array, tight
from cogloop_som.metric import COSINE

CACHED_TOKENS = 16


@tight
def cost(token: Array, weights: Array, gains: Array, order: float) -> float:
    """Σ gain |x - w|^order (5.1), or 2 (1 - cos)."""
    total = of_token = of_weights = 0.0
    if order == 2:
        for i in range(len(token)):
            total += gains[i] * (token[i] - weights[i]) ** 2
    elif order != COSINE:
        for i in range(len(token)):
            total += gains[i] * raised(abs(token[i] - weights[i]), order)
    else:
        for i in range(len(token)):
            x, w = np.float64(token[i]), weights[i]
            total += gains[i] * (x * w)
            of_token += gains[i] * (x * x)
            of_weights += gains[i] * (w * w)
        total = cosine_cost(total, of_token, of_weights)
    return total


@tight
def add_costs(
    token: Array, by_feature: Array, gains: Array, order: float, costs: Array, room: Array
) -> None:
    """`cost` at all units side by side, which uses vector instructions however few the features.

    The weights are over (feature, unit). Under the cosine, `costs` must start at 0.
    """
    of_token, of_weights = 0.0, room
    if order == COSINE:
        of_weights.fill(0)
    # Backwards, to start among the weights that learning has left in the cache.
    for i in range(len(token) - 1, -1, -1):
        x, gain, weights = token[i], gains[i], by_feature[i]
        if order == 2:
            for unit in range(len(costs)):
                costs[unit] += gain * (x - weights[unit]) ** 2
        elif order != COSINE:
            for unit in range(len(costs)):
                costs[unit] += gain * raised(abs(x - weights[unit]), order)
        else:
            of_token += gain * (x * x)
            for unit in range(len(costs)):
                costs[unit] += gain * (x * weights[unit])
                of_weights[unit] += gain * (weights[unit] * weights[unit])
    for unit in range(len(costs) if order == COSINE else 0):
        costs[unit] = cosine_cost(costs[unit], of_token, of_weights[unit])


@tight
def raised(apart: float, order: float) -> float:
    """apart^order. The compiler moves these tests out of the loops that call it."""
    if order == 1:
        return apart
    if order == 0.5:
        return math.sqrt(apart)
    quarters = int(4 * order)
    return power(apart, quarters) if quarters == 4 * order and quarters < 64 else apart**order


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
def cosine_cost(both: float, of_token: float, of_weights: float) -> float:
    """From three sums of products. A vector of zeros counts as at right angles to all."""
    lengths = math.sqrt(of_token * of_weights)
    if lengths == 0:
        return 2.0
    return 0.0 if both > lengths else 2 * (1 - both / lengths)  # `max` would hide a gap's NaN.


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
