"""A map's weights before it learns."""

from typing import Literal, TypeAlias

import numpy as np

from cogloop import Array
from cogloop_som.gaps import mean_of_present
from cogloop_som.lattice import Lattice

Start: TypeAlias = Literal["pca", "sample", "uniform"]

PCA_DRAWS = 1024
PCA_DIRECTIONS = 8
PCA_ROUNDS = 3


def starting_weights(
    start: Start,
    lattice: Lattice,
    tokens: Array,
    rng: np.random.Generator,
    gains: Array | float = 1.0,
) -> Array:
    """Over (unit, feature)."""
    units = lattice.units
    if start == "uniform":
        low, high = (np.nan_to_num(end.reduce(tokens).astype(float)) for end in (np.fmin, np.fmax))
        return rng.uniform(low, high, (units, tokens.shape[1]))
    if start == "sample":
        weights = _drawn(tokens, rng.choice(len(tokens), units, replace=units > len(tokens)))
    else:
        drawn = _drawn(tokens, rng.integers(len(tokens), size=PCA_DRAWS))
        weights = _in_principal_plane(lattice, drawn, np.sqrt(gains), rng)
    return np.ascontiguousarray(weights, dtype=np.float64)


def starting_label_weights(
    start: Start, units: int, classes: int, rng: np.random.Generator
) -> Array:
    """Over (unit, class): uniform within a one-hot column's range, or else undecided."""
    shape = (units, classes)
    return rng.random(shape) if start == "uniform" else np.full(shape, 1 / classes)


def _drawn(tokens: Array, rows: Array) -> Array:
    """Some tokens, with each feature's mean in their gaps."""
    drawn: Array = tokens[rows].astype(np.float64)
    if np.isnan(drawn.min()):
        return np.where(np.isnan(drawn), np.nan_to_num(mean_of_present(tokens, axis=0)), drawn)
    return drawn


def _in_principal_plane(
    lattice: Lattice, tokens: Array, scale: Array, rng: np.random.Generator
) -> Array:
    """The lattice with the tokens' mean and spread, its longer side along their first component."""
    mean = tokens.mean(axis=0)
    centred = tokens - mean
    components = _leading_scores(centred * scale, rng).T @ centred / len(tokens) ** 0.5
    places = lattice.positions - lattice.positions.mean(axis=0)
    spread = places.std(axis=0)
    places = (places / np.where(spread > 0, spread, 1))[:, np.argsort(-spread, kind="stable")]
    weights: Array = mean + places[:, : len(components)] @ components
    return weights


def _leading_scores(centred: Array, rng: np.random.Generator) -> Array:
    """The first two left singular vectors, by subspace iteration: linear in the features."""
    directions = rng.standard_normal((centred.shape[1], PCA_DIRECTIONS))
    for _ in range(PCA_ROUNDS):
        directions = np.linalg.qr(centred.T @ (centred @ directions)).Q
    return np.linalg.svd(centred @ directions, full_matrices=False).U[:, :2]
