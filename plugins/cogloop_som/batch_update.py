"""The batch update (5.5), from each unit's totals, with no matrix of units by units.

`across` and `along` are the lattice's two tables of squared distances. Totals are over
(row, column, total): a unit's wins, their sum, and their number in each class.
"""

import math

import numpy as np

from cogloop import Array, jit, tight


@tight
def add_up(tokens: Array, winners: Array, sums: Array) -> None:
    for item in range(len(tokens)):
        token, total = tokens[item], sums[winners[item]]
        for i in range(len(token)):
            total[i] += token[i]


@jit
def strengths(squared: Array, decay: float, reach: float) -> Array:
    """Θ for a table of squared distances (5.3)."""
    theta = np.empty(squared.shape)
    for i in range(len(squared)):
        for j in range(squared.shape[1]):
            theta[i, j] = math.exp(-decay * squared[i, j]) if squared[i, j] <= reach else 0.0
    return theta


@jit
def set_row(weights: Array, label_weights: Array, row: int, smoothed: Array) -> None:
    """w = Σ Θ x / Σ Θ, for one row of the lattice."""
    features = weights.shape[1]
    for column in range(len(smoothed)):
        unit, mass = row * len(smoothed) + column, smoothed[column, 0]
        if mass > 0:
            for i in range(features):
                weights[unit, i] = smoothed[column, 1 + i] / mass
            for i in range(smoothed.shape[1] - 1 - features):
                label_weights[unit, i] = smoothed[column, 1 + features + i] / mass


@jit
def update_by_axes(
    weights: Array,
    label_weights: Array,
    totals: Array,
    across: Array,
    along: Array,
    decay: float,
    reach: float,
) -> None:
    """A Gaussian is the product of one along the rows and one across them."""
    rows, shifts = len(across), len(along)
    spread, smoothed = np.empty_like(totals), np.empty_like(totals)
    for kind in range(shifts):
        for source in range(shifts):
            theta = strengths(along[kind, source], decay, reach)
            for row in range(source, rows, shifts):
                np.dot(theta, totals[row], spread[row])
        theta = strengths(across[kind::shifts], decay, reach)
        np.dot(theta, spread.reshape(rows, -1), smoothed.reshape(rows, -1)[: len(theta)])
        for row in range(kind, rows, shifts):
            set_row(weights, label_weights, row, smoothed[row // shifts])


@jit
def update_by_rows(
    weights: Array,
    label_weights: Array,
    totals: Array,
    across: Array,
    along: Array,
    decay: float,
    reach: float,
) -> None:
    """For a neighbourhood of any shape."""
    rows, shifts = len(across), len(along)
    for row in range(rows):
        smoothed = np.zeros(totals.shape[1:])
        for source in range(rows):
            if across[row, source] <= reach:
                squared = across[row, source] + along[row % shifts, source % shifts]
                smoothed += strengths(squared, decay, reach) @ totals[source]
        set_row(weights, label_weights, row, smoothed)
