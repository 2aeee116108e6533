"""The learning rules. Tokens are rows of -1 and +1, and weights lie over (receiver, sender)."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from cogloop import Array, jit
from cogloop_basics.vector_loops import add_rows, find_nonzero

GRID = 2.0**32
"""Thermal and ridge weights are multiples of 1 / GRID. Their sums are then exact in any order, so
net inputs can be found in advance and then adjusted, without changing any result."""
NORMAL = ndtri((np.arange(2**16) + 0.5) / 2**16).astype(np.float32)
"""Equally likely quantiles of the Gaussian. With NumPy's own Gaussian draws, the benchmark row
"an epoch, 100 units, 1 x 50 tokens" would take twice as long."""
NEGLIGIBLE = 1e-10


class Annealing(NamedTuple):
    """The thermal perceptron rule as it stands in one epoch."""

    rate: float
    temperature: float
    noise: float
    by_sender: bool
    self_connections: bool


class Pool(NamedTuple):
    """Tokens whose net inputs are kept up to date as the weights change."""

    tokens: Array
    by_unit: Array
    """The tokens again, over (unit, token)."""
    net_inputs: Array
    """Over (unit, token) too."""

    @staticmethod
    def of(weights: Array, tokens: Array) -> "Pool":
        return Pool(tokens, np.array(tokens.T, np.float32, order="C"), weights @ tokens.T)


def noise_draws(rng: np.random.Generator, trials: int, units: int) -> Array:
    """Indices into NORMAL. Each trial takes whole words of the stream, wherever blocks are cut."""
    return np.asarray(rng.bit_generator.random_raw((trials, -(-units // 4)))).view(np.uint16)


@jit
def thermal(weights: Array, pool: Pool, rows: Array, annealing: Annealing, draws: Array) -> int:
    """Learn these rows of the pool in turn (4.1 to 4.3), and count those that the net got wrong."""
    mistakes, h = 0, np.empty(len(weights))
    for trial, row in enumerate(rows):
        x, net_input, wrong = pool.tokens[row], pool.net_inputs[:, row], False
        for i in range(len(x)):
            h[i] = net_input[i] + annealing.noise * NORMAL[draws[trial, i]]
        for i in range(len(x)):
            wrong |= (h[i] >= 0) != (x[i] > 0)
        if wrong:
            mistakes += 1
            correct(weights, pool, x, h, annealing)
    return mistakes


@jit
def correct(weights: Array, pool: Pool, x: Array, h: Array, annealing: Annealing) -> None:
    """Δw_ij = rate (x_i - y_i) x_j exp(-|h| / T) (4.3), carried into the pool's net inputs.

    Where unit i is wrong x_i - y_i is 2 x_i, so the change is an outer product, `to` by `sent`.
    """
    # Once the net has cooled, most senders' steps would round to nothing.
    farthest = (
        annealing.temperature * np.log(8 * annealing.rate * GRID) if annealing.by_sender else np.inf
    )
    sent, reach = np.zeros(len(x)), np.zeros(len(pool.tokens))
    found = np.empty(len(x), np.uint32)
    senders = found[: find_nonzero(np.abs(h) < farthest, found)]
    for j in senders:
        sent[j] = x[j] * step_size(h[j], annealing) if annealing.by_sender else x[j]
    add_rows(pool.by_unit, senders, sent, reach)
    for i in found[: find_nonzero((h >= 0) != (x > 0), found)]:
        to = x[i] if annealing.by_sender else x[i] * step_size(h[i], annealing)
        left_out = 0.0 if annealing.self_connections else sent[i]
        for j in range(len(x)):
            weights[i, j] += to * sent[j]
        weights[i, i] -= to * left_out
        for row in range(len(reach)):
            pool.net_inputs[i, row] += to * (reach[row] - left_out * pool.by_unit[i, row])


@jit
def step_size(h: float, annealing: Annealing) -> float:
    return float(
        np.rint(2 * annealing.rate * np.exp(-abs(h) / annealing.temperature) * GRID) / GRID
    )


def hebbian(weights: Array, tokens: Array, self_connections: bool) -> None:
    """W += XᵀX. Left unscaled, the weights are whole numbers and a tie is exactly 0."""
    weights += tokens.T @ tokens
    if not self_connections:
        np.fill_diagonal(weights, 0)


def least_squares(
    weights: Array, diagonal: Array, tokens: Array, penalty: float, self_connections: bool
) -> None:
    """W = XᵀX (XᵀX + penalty I)⁻¹, grown by what is new in each token.

    With no penalty this is X⁺X, the projection onto the tokens' span. A penalty shrinks the
    directions that few tokens share, so that their prototype stands out.
    """
    np.fill_diagonal(weights, diagonal)
    for token in tokens:
        new = token - weights @ token
        if penalty:
            step = np.outer(new, new) / (penalty + new @ token)
            weights += np.rint(step * GRID) / GRID
            # What rounding leaves of a weight that should be 0 would decide ties.
            weights[np.abs(weights) < 16 / GRID] = 0
            continue
        new -= weights @ new  # A second pass removes what rounding left of the span.
        if (size := new @ new) > NEGLIGIBLE:
            weights += np.outer(new, new) / size
            weights[np.abs(weights) < NEGLIGIBLE] = 0
    diagonal[:] = weights.diagonal()
    if not self_connections:
        np.fill_diagonal(weights, 0)
