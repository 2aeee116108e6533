"""Soft learning vector quantisation, for inputs with many thousands of features.

There the units of one class differ in ways that have nothing to do with the other classes, and a
rule that moves only two units an image learns the borders badly. In the manner of Seo and
Obermayer (2003), this rule moves every unit by its activity. Units are directions, of length 1.
"""

import numpy as np
from scipy.special import softmax

from cogloop import Array
from cogloop_convsom.layers import as_vectors
from cogloop_convsom.lvq import batches
from cogloop_som import Map

BATCH = 256
INDIVIDUALITY = 0.5
"""How far a unit starts from the mean of its class, as a share of that mean's length."""
SHARED = 0.5
"""How much of a unit's step the other units of its class take too."""


def gather_classes(som: Map, tokens: Array, targets: Array) -> None:
    """Give every class a unit, and draw each unit towards the mean of its class."""
    classes, count = som.label_weights.argmax(axis=1), som.label_weights.shape[1]
    means = som.engine.sums(tokens, targets, count)
    means /= np.bincount(targets, minlength=count).clip(min=1)[:, None]
    for lacking in np.setdiff1d(targets, classes):
        spare = np.flatnonzero(classes == np.bincount(classes).argmax())
        unit = spare[som.hits[spare].argmin()]
        classes[unit], som.weights[unit] = lacking, means[lacking]
        som.label_weights[unit] = np.arange(count) == lacking
    own_way = INDIVIDUALITY * _directions(som.weights - means[classes])
    som.weights[:] = _directions(_directions(means)[classes] + own_way)


def refine(
    som: Map,
    tokens: Array,
    targets: Array,
    first_rate: float,
    last_rate: float,
    rng: np.random.Generator,
    sensitivity: float,
) -> None:
    """One epoch, in shuffled batches, of Δw = rate (P(unit | x, its class) - P(unit | x)) x."""
    classes, weights = som.label_weights.argmax(axis=1), som.weights.astype(np.float32)
    sharing = np.maximum(SHARED * (classes[:, None] == classes), np.eye(len(classes)))
    # Else a class would gain by having many units, which it does not when the winner answers.
    log_prior = -np.log(np.bincount(classes)[classes])
    for rows, rate in batches(len(tokens), BATCH, first_rate, last_rate, rng):
        batch = _directions(np.asarray(tokens)[rows])
        score = 2 * sensitivity * (batch @ weights.T) + log_prior
        of_its_class = np.where(classes == targets[rows, None], score, -np.inf)
        pull = rate * (softmax(of_its_class, axis=1) - softmax(score, axis=1)) @ sharing
        pull[abs(pull) < 1e-12] = 0  # Numbers too small for single precision would slow BLAS.
        weights = _directions(weights + pull.T.astype(np.float32) @ batch)
    som.weights[:] = weights


def _directions(rows: Array) -> Array:
    return np.asarray(as_vectors(np, rows, unit_length=True))
