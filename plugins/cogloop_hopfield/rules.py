"""The learning rules. Tokens are rows of -1 and +1, and weights lie over (receiver, sender)."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from cogloop import Array, jit

GRID = 2.0**32
"""Thermal weights are multiples of 1 / GRID. Their sums are then exact in float64, in any order,
so net inputs can be found for many trials at once without changing any result."""
LOOK_AHEAD = 64
"""Trials whose net inputs come from one matrix product."""
NORMAL = ndtri((np.arange(2**16) + 0.5) / 2**16).astype(np.float32)
"""Equally likely quantiles of the Gaussian. Drawing from them is several times as fast."""
NEGLIGIBLE = 1e-10


class Heat(NamedTuple):
    """The thermal perceptron rule as it stands in one epoch."""

    rate: float
    temperature: float
    noise: float
    by_sender: bool
    self_connections: bool


def noise_draws(rng: np.random.Generator, trials: int, units: int) -> Array:
    """Indices into NORMAL. Each trial takes whole words of the stream, wherever blocks are cut."""
    return np.asarray(rng.bit_generator.random_raw((trials, -(-units // 4)))).view(np.uint16)


@jit
def thermal(weights: Array, tokens: Array, heat: Heat, draws: Array) -> int:
    """Learn each token in turn (4.1 to 4.3), and count those that the net got wrong."""
    mistakes = 0
    for first in range(0, len(tokens), LOOK_AHEAD):
        ahead = tokens[first : first + LOOK_AHEAD]
        net_inputs = ahead @ weights.T
        for trial in range(len(ahead)):
            x, h, wrong = ahead[trial], net_inputs[trial], False
            for i in range(len(x)):
                h[i] += heat.noise * NORMAL[draws[first + trial, i]]
            for i in range(len(x)):
                wrong |= (h[i] >= 0) != (x[i] > 0)
            if wrong:
                mistakes += 1
                correct(weights, x, h, heat, ahead[trial + 1 :], net_inputs[trial + 1 :])
    return mistakes


@jit
def correct(weights: Array, x: Array, h: Array, heat: Heat, later: Array, later_h: Array) -> None:
    """Δw_ij = rate (x_i - y_i) x_j exp(-|h| / T) (4.3), carried into the later trials' inputs.

    Where unit i is wrong x_i - y_i is 2 x_i, so the change is an outer product, `to` by `sent`.
    """
    sent = x.copy()
    if heat.by_sender:
        for j in range(len(x)):
            sent[j] *= step_size(h[j], heat)
    reach = np.zeros(len(later))
    for trial in range(len(later)):
        for j in range(len(x)):
            reach[trial] += sent[j] * later[trial, j]
    for i in range(len(x)):
        if (h[i] >= 0) != (x[i] > 0):
            to = x[i] if heat.by_sender else x[i] * step_size(h[i], heat)
            left_out = 0.0 if heat.self_connections else sent[i]
            for j in range(len(x)):
                weights[i, j] += to * sent[j]
            weights[i, i] -= to * left_out
            for trial in range(len(later)):
                later_h[trial, i] += to * (reach[trial] - left_out * later[trial, i])


@jit
def step_size(h: float, heat: Heat) -> float:
    return float(np.rint(2 * heat.rate * np.exp(-abs(h) / heat.temperature) * GRID) / GRID)


def hebbian(weights: Array, tokens: Array, self_connections: bool) -> None:
    """W += XᵀX. Left unscaled, the weights are whole numbers and a tie is exactly 0."""
    weights += tokens.T @ tokens
    if not self_connections:
        np.fill_diagonal(weights, 0)


def pseudo_inverse(weights: Array, diagonal: Array, tokens: Array, self_connections: bool) -> None:
    """W = X⁺X, the projection onto the tokens' span, grown by what is new in each token."""
    np.fill_diagonal(weights, diagonal)
    for token in tokens:
        new = token - weights @ token
        new -= weights @ new  # A second pass removes what rounding left of the span.
        if (size := new @ new) > NEGLIGIBLE:
            weights += np.outer(new, new) / size
            weights[np.abs(weights) < NEGLIGIBLE] = 0
    diagonal[:] = weights.diagonal()
    if not self_connections:
        np.fill_diagonal(weights, 0)
