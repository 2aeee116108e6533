"""Choosing each token's winners from its scores, and from exact costs where those leave doubt."""

from typing import NamedTuple, TypeAlias

import numpy as np

from cogloop import Array, jit, tight
from cogloop_som.costs import cost
from cogloop_som.search.screen import Contest, Screen, slack, token_vectors

Index: TypeAlias = int | np.int64
"""Indices of any other type would have a function compiled once more."""
HIGHEST = 1e38
"""Above every score, but for the infinity that marks a unit which has already been ranked."""


class Scored(NamedTuple):
    """Some tokens, and what the screen makes of them."""

    tokens: Array
    targets: Array
    vectors: Array
    squares: Array
    scores: Array
    """Over (unit, item)."""


class Lead(NamedTuple):
    """For each token: the unit of the lowest score, that score, and the next lowest."""

    unit: Array
    lowest: Array
    second: Array


@jit
def search(
    tokens: Array, targets: Array, contest: Contest, screen: Screen, step: int, winners: Array
) -> bool:
    """Fill `winners`, over (item, rank), for `step` tokens at a time.

    A token with a gap has no score, and gets -1. The result says whether any did.
    """
    gaps = False
    for first in range(0, len(tokens), step):
        some, classes = tokens[first : first + step], targets[first : first + step]
        vectors, squares = token_vectors(some, classes, screen)
        scored = Scored(some, classes, vectors, squares, product(screen.vectors, vectors))
        found = winners[first : first + step]
        for nth in range(winners.shape[1]):
            lead = leaders(scored.scores)
            decide(scored, contest, doubts(scored, contest, screen, lead), lead)
            for item in range(len(some)):
                unit = np.uint32(lead.unit[item])
                found[item, nth], scored.scores[unit, item] = unit, np.inf
        for item in range(len(some)):
            if np.isnan(squares[item]):
                found[item, 0], gaps = -1, True
    return gaps


@jit
def product(units: Array, tokens: Array) -> Array:
    """Over (unit, item). BLAS reads its left side the faster, which counts if units are few."""
    few = 4 * len(units) < units.shape[1]
    left, right = (tokens, units) if few else (units, tokens)
    scores = np.empty((len(left), len(right)), np.float32)
    np.dot(left, right.T, scores)
    return scores.T.copy() if few else scores


@jit
def leaders(scores: Array) -> Lead:
    count = scores.shape[1]
    leader, lows = np.empty(count, np.int32), np.empty((2, count), np.float32)
    lowest, second = lows[0], lows[1]
    for item in range(count):
        leader[item], lowest[item], second[item] = 0, np.inf, np.inf
    for unit in range(len(scores)):
        # No branches, and all in 32 bits, so that each instruction takes eight or more tokens.
        for item in range(count):
            score, low, runner_up = scores[unit, item], lowest[item], second[item]
            beaten = low if score < low else score
            leader[item] = max(leader[item], np.int32(unit * (score < low)))
            lowest[item] = score if score < low else low
            second[item] = beaten if beaten < runner_up else runner_up
    return Lead(leader, lowest, second)


@jit
def doubts(scored: Scored, contest: Contest, screen: Screen, lead: Lead) -> tuple[Array, Array]:
    """The tokens for which several units contend, and the highest score that does so."""
    doubtful, limits, count = np.empty(len(lead.unit), np.uint32), np.empty_like(lead.lowest), 0
    for item in range(len(lead.unit)):
        margin = screen.rounding**2 * scored.squares[item]  # Exact costs are rounded too.
        target, unit = scored.targets[item], np.int64(lead.unit[item])
        limit = lead.lowest[item] + slack(screen, scored.vectors, item, target, unit)
        if lead.second[item] <= limit + margin:
            to_beat = screen.space.zoom * abs(exact(scored, item, contest, unit))
            limit = min(HIGHEST, to_beat - scored.squares[item] + margin)
            if lead.second[item] <= limit:
                doubtful[count], limits[count] = item, limit
                count += 1
    return doubtful[:count], limits[:count]


@jit
def decide(scored: Scored, contest: Contest, doubted: tuple[Array, Array], lead: Lead) -> None:
    """Units come in order, so the lowest number wins a tie."""
    doubtful, limits = doubted
    least = np.empty(len(limits))
    least.fill(np.inf)
    for unit in range(len(scored.scores)):
        for doubt in range(len(doubtful)):
            item = doubtful[doubt]
            if scored.scores[unit, item] <= limits[doubt]:
                found = exact(scored, np.int64(item), contest, unit)
                if found < least[doubt]:
                    lead.unit[item], least[doubt] = unit, found


@tight
def exact(scored: Scored, item: Index, contest: Contest, unit: Index) -> float:
    apart = cost(scored.tokens[item], contest.weights[unit], contest.gains, contest.order)
    return float(apart + contest.label_costs[scored.targets[item], unit])
