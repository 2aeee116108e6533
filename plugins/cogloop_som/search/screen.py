"""Lower bounds on many tokens' costs at every unit, from one product in single precision.

Let a token x and a unit w have the coordinates p and q in some orthonormal basis, and let x⊥ and
w⊥ be what the basis leaves out. With a label's cost l, and a bound ε on relative rounding,

    cost - |x|²  =  |w|² + l - 2 x·w
                 ≥  [p, |x⊥|, |x|, one-hot label] · [-2 q, -2 |w⊥|, -2 ε |q|, (1 - ε) (|w|² + l)].

The right side is the unit's score. Without a basis, p and q are x and w, and nothing is left out.
"""

import math
from typing import NamedTuple

import numpy as np

from cogloop import Array, jit, tight
from cogloop_som.costs import cost
from cogloop_som.metric import COSINE

SINGLE, DOUBLE = 1.05 * 2.0**-24, 2.0**-50
"""Bounds on the rounding that each term adds to a sum, as far as `MOST_ROUNDING` in all."""
MOST_ROUNDING = 0.01
MOST_DIRECTIONS = 256
FAR, FAINT = 1e30, 1e-30
"""Single precision holds the numbers between these with room to spare."""
TINY = 1e-280
CANDIDATE_CENTRES = 9


class Contest(NamedTuple):
    weights: Array
    gains: Array
    order: float
    label_costs: Array
    """Over (class, unit). Without labels, there is one class that costs nothing."""


class Space(NamedTuple):
    """Where a cost is a squared distance, and the map lies within 1 of the origin."""

    centre: Array
    scale: Array
    cosine: bool
    zoom: float
    """A squared distance here, over the cost that it stands for."""
    noise: float
    """A squared distance that rounding may hide, however small the vectors are."""


class Screen(NamedTuple):
    space: Space
    basis: Array
    """Over (feature, direction). It may have no directions."""
    vectors: Array
    """The units' side of the product."""
    rounding: float
    blind: bool
    """Whether no product can bound this cost, so that every unit contends."""


@tight
def shrinkage(vector: Array, scale: Array) -> float:
    """What takes a scaled vector to length 1. It is 0 for a vector of zeros."""
    squared = 0.0
    for i in range(len(vector)):
        squared += (scale[i] * vector[i]) ** 2
    return 1 / math.sqrt(squared) if squared else 0.0


@tight
def place(vectors: Array, space: Space, placed: Array, squares: Array) -> None:
    """Write vectors into the space, and note their squared lengths there."""
    centre, scale, stretch = space.centre, space.scale, math.sqrt(space.zoom)
    for row in range(len(vectors)):
        shrink, squared = shrinkage(vectors[row], scale) if space.cosine else 1.0, 0.0
        for i in range(vectors.shape[1]):
            coordinate = stretch * scale[i] * (shrink * vectors[row, i] - centre[i])
            placed[row, i] = coordinate
            squared += coordinate * coordinate
        # Under the cosine, zeros cost 1 more than their place at the origin would say.
        squares[row] = squared + (space.zoom if shrink == 0 else 0.0)


@jit
def space_for(contest: Contest) -> Space:
    """Rounding grows with distance from the origin. A medoid keeps to the bulk of the units."""
    weights, gains, order, label_costs = contest
    cosine, step = order == COSINE, max(1, len(weights) // CANDIDATE_CENTRES)
    order, medoid, least = COSINE if cosine else 2.0, 0, np.inf
    for unit in range(0, len(weights), step):
        total = 0.0
        for other in range(0, len(weights), step):
            total += math.sqrt(cost(weights[unit], weights[other], gains, order))
        if total < least:
            medoid, least = unit, total
    noise = DOUBLE * (len(gains) + 4) if cosine else TINY
    reach = noise
    for unit in range(len(weights)):
        apart = cost(weights[unit], weights[medoid], gains, order)
        for label in range(len(label_costs)):
            reach = max(reach, apart + label_costs[label, unit])
    scale = np.sqrt(gains)
    shrink = shrinkage(weights[medoid], scale) if cosine else 1.0
    return Space(shrink * weights[medoid], scale, cosine, 1 / reach, FAINT + noise / reach)


@jit
def screen_for(contest: Contest) -> Screen:
    """The screen without a basis."""
    (units, features), classes = contest.weights.shape, len(contest.label_costs)
    space, squares = space_for(contest), np.empty(units)
    vectors = np.empty((units, features + 2 + classes), np.float32)
    rounding = SINGLE * (features + min(features, MOST_DIRECTIONS) + classes + 8)
    place(contest.weights, space, vectors, squares)
    for unit in range(units):
        for i in range(features):
            vectors[unit, i] *= np.float32(-2)
        vectors[unit, features] = 0
        vectors[unit, features + 1] = -2 * rounding * math.sqrt(squares[unit]) - FAINT
        for label in range(classes):
            fixed = squares[unit] + space.zoom * contest.label_costs[label, unit]
            vectors[unit, features + 2 + label] = (1 - rounding) * fixed - space.noise
    blind = rounding > MOST_ROUNDING or (contest.order != 2 and contest.order != COSINE)
    return Screen(space, np.empty((features, 0), np.float32), vectors, rounding, blind)


def pruned(whole: Screen, rank: int) -> Screen:
    """The screen in a basis of the weights' principal directions, from the one without."""
    features, rounding = len(whole.basis), whole.rounding
    single = whole.vectors[:, :features]
    w = single.astype(np.float64)  # With their factor of -2, as is all that follows from them.
    some = np.random.default_rng(0).permutation(len(w))[:rank]
    basis = np.linalg.qr((single[some] @ single.T @ w).T).Q  # One round of subspace iteration.
    q = w @ basis
    left_out = np.sqrt((1 + DOUBLE * basis.size) * np.vecdot(w, w) - np.vecdot(q, q))
    # Each of a token's coordinates is now a rounded sum, and their errors may add up.
    size = np.abs(q).sum(axis=1) + left_out
    allowances = np.column_stack([(1 + rounding) * left_out, rounding * size + FAINT])
    vectors = np.hstack([q, -allowances, whole.vectors[:, features + 2 :]], dtype=np.float32)
    return whole._replace(basis=np.ascontiguousarray(basis, np.float32), vectors=vectors)


@jit
def token_vectors(tokens: Array, targets: Array, screen: Screen) -> tuple[Array, Array]:
    """The tokens' side of the product, and their squared lengths."""
    (count, features), rank = tokens.shape, screen.basis.shape[1] or tokens.shape[1]
    vectors, squares = np.empty((count, screen.vectors.shape[1]), np.float32), np.empty(count)
    placed = np.empty((count, features), np.float32) if screen.basis.size else vectors
    place(tokens, screen.space, placed, squares)
    projected = np.empty((count, screen.basis.shape[1]), np.float32)
    if screen.basis.size:
        np.dot(placed, screen.basis, projected)
    inflation = (1 + 2 * screen.rounding * math.sqrt(rank)) ** 2
    for item in range(count):
        left_out = 0.0
        if screen.basis.size:
            left_out = inflation * squares[item] + FAINT
            for i in range(rank):
                vectors[item, i] = projected[item, i]
                left_out -= np.float64(projected[item, i]) ** 2
        vectors[item, rank] = math.sqrt(left_out)
        vectors[item, rank + 1] = math.sqrt(squares[item])
        for label in range(vectors.shape[1] - rank - 2):
            vectors[item, rank + 2 + label] = label == targets[item]
        if screen.blind or not squares[item] < FAR:
            # All units then score alike. A NaN stays, to show that the token has a gap.
            squares[item] = np.nan if math.isnan(squares[item]) else 0
            for i in range(vectors.shape[1]):
                vectors[item, i] = 0
    return vectors, squares


@tight
def slack(screen: Screen, vectors: Array, item: int, target: int, unit: np.int64) -> float:
    """How far above its score a unit's cost - |x|² may lie."""
    rank, units = screen.basis.shape[1] or len(screen.basis), screen.vectors
    lowered = screen.rounding * abs(units[unit, rank + 2 + target]) + screen.space.noise
    lowered -= vectors[item, rank] * units[unit, rank]
    lowered -= vectors[item, rank + 1] * units[unit, rank + 1]
    return float(2 * lowered / (1 - MOST_ROUNDING))
