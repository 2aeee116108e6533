"""Learning vector quantisation, which moves the borders between a labelled map's classes."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from cogloop import Array, map_tiles
from cogloop_convsom.layers import TINY
from cogloop_som import Engine, Map

BATCH, TILE = 512, 256
LEAST_BATCHES = 20
STEEPNESS = 25.0
NEGLIGIBLE = 1e-3


def refine(
    som: Map,
    tokens: Array,
    targets: Array,
    first_rate: float,
    last_rate: float,
    rng: np.random.Generator,
) -> None:
    """One epoch, in shuffled batches. A unit's class is that of its strongest label weight."""
    classes, weights = som.label_weights.argmax(axis=1), som.weights.astype(np.float32)
    for rows, rate in batches(len(tokens), BATCH, first_rate, last_rate, rng):
        batch = tokens[rows]
        if som.metric.order == 2:
            costs = _squared_distances(som.engine, batch, weights)
        else:
            costs = som.engine.costs(batch, weights.astype(np.float64), som.metric)
        _step(weights, batch, costs, classes == targets[rows, None], rate)
    som.weights[:] = weights


def batches(
    tokens: int, size: int, first_rate: float, last_rate: float, rng: np.random.Generator
) -> Iterator[tuple[Array, float]]:
    """The rows of each shuffled batch of an epoch, and its rate."""
    count = min(tokens, max(LEAST_BATCHES, tokens // size))
    rates = np.linspace(first_rate, last_rate, count, endpoint=False)
    return zip(np.array_split(rng.permutation(tokens), count), rates, strict=True)


def _step(weights: Array, tokens: Array, costs: Array, right: Array, rate: float) -> None:
    """Pull the nearest unit of the right class towards each token, and push the nearest wrong one.

    A token counts g (1 - g), g = logistic(25 (d₊ - d₋) / (d₊ + d₋)): most when it is on a border.
    A unit's step is divided by 1 plus all that acts on it, so that no crowd of tokens can throw it
    further than they are from it. This keeps small maps stable.
    """
    pulled, pushed = (np.where(each, costs, np.inf).argmin(axis=1) for each in (right, ~right))
    rows = np.arange(len(tokens))
    near, far = costs[rows, pulled], costs[rows, pushed]
    g = expit(STEEPNESS * (near - far) / (near + far + TINY))
    share = 4 * g * (1 - g) * (right[rows, pulled] & ~right[rows, pushed])
    rows = np.flatnonzero(share > NEGLIGIBLE)
    strength = (rate * share[rows]).astype(np.float32)
    moved, units = np.unique(np.r_[pulled[rows], pushed[rows]], return_inverse=True)
    pulls = csr_array(
        (np.r_[strength, -strength], (units, np.r_[rows, rows])), shape=(len(moved), len(tokens))
    )
    change = pulls @ tokens - pulls.sum(axis=1)[:, None] * weights[moved]
    weights[moved] += change / (1 + abs(pulls).sum(axis=1))[:, None]


def _squared_distances(engine: Engine, tokens: Array, weights: Array) -> Array:
    def products(first: int) -> Array:
        return engine.to_numpy(engine.ops.matmul(tokens[first : first + TILE], weights.T))

    both = np.concatenate(list(map_tiles(products, range(0, len(tokens), TILE))))
    of_tokens, of_weights = (np.einsum("ij,ij->i", each, each) for each in (tokens, weights))
    return np.asarray((of_tokens[:, None] - 2 * both + of_weights).clip(min=0))
