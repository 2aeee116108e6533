"""The batch update (5.5), from each unit's totals, with no matrix of units by units.

`across` and `along` are the lattice's two tables of squared distances.
"""

import math

import numpy as np

from cogloop import Array, jit


@jit
def strengths(squared: Array, decay: float, reach: float) -> Array:
    """Θ for a table of squared distances (5.3)."""
    theta = np.zeros(squared.shape)
    for i, j in np.ndindex(squared.shape):
        if squared[i, j] <= reach:
            theta[i, j] = math.exp(-decay * squared[i, j])
    return theta


@jit
def smooth_by_axes(grid: Array, across: Array, along: Array, decay: float, reach: float) -> Array:
    """A Gaussian is the product of one along the rows and one across them."""
    rows, shifts = len(across), len(along)
    spread, smoothed = np.empty_like(grid), np.zeros_like(grid)
    for kind in range(shifts):
        for source in range(shifts):
            theta = strengths(along[kind, source], decay, reach)
            for row in range(source, rows, shifts):
                np.dot(theta, grid[row], spread[row])
        mixed = strengths(across[kind::shifts], decay, reach) @ spread.reshape(rows, -1)
        for row in range(kind, rows, shifts):
            add(mixed[row // shifts], smoothed[row].ravel())
    return smoothed


@jit
def smooth_by_rows(grid: Array, across: Array, along: Array, decay: float, reach: float) -> Array:
    smoothed, shifts = np.zeros_like(grid), len(along)
    for row, source in np.ndindex(across.shape):
        if across[row, source] <= reach:
            squared = across[row, source] + along[row % shifts, source % shifts]
            add((strengths(squared, decay, reach) @ grid[source]).ravel(), smoothed[row].ravel())
    return smoothed


@jit
def add(source: Array, target: Array) -> None:
    for i in range(len(source)):
        target[i] += source[i]


@jit
def update(
    weights: Array,
    label_weights: Array,
    totals: Array,
    across: Array,
    along: Array,
    decay: float,
    reach: float,
    separable: bool,
) -> None:
    """w = Σ Θ x / Σ Θ. A row of totals is a unit's wins, their sum, and their number a class."""
    (units, features), grid = weights.shape, totals.reshape(len(across), -1, totals.shape[1])
    if separable:
        smoothed = smooth_by_axes(grid, across, along, decay, reach).reshape(totals.shape)
    else:
        smoothed = smooth_by_rows(grid, across, along, decay, reach).reshape(totals.shape)
    for unit in range(units):
        mass = smoothed[unit, 0]
        if mass > 0:
            for i in range(features):
                weights[unit, i] = smoothed[unit, 1 + i] / mass
            for i in range(totals.shape[1] - 1 - features):
                label_weights[unit, i] = smoothed[unit, 1 + features + i] / mass
