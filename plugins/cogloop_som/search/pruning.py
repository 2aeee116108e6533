"""Choosing how many principal directions a screen has.

Work is counted in the time that one multiplication takes within a matrix product.
"""

import numpy as np

from cogloop import Array
from cogloop_som.search.screen import MOST_DIRECTIONS, Screen, pruned, token_vectors
from cogloop_som.tiling import plain

RANKS = (16, 32, 56, 96, 160, MOST_DIRECTIONS)
PILOT_TOKENS = 32
STAKE = 0.08
"""The share of a search that may go on trying bases that show no promise."""
PROMISE = 0.6
"""A basis that leaves at most this share of the contenders earns the next one its trial."""
EXACT_FEATURE, SCANNED_UNIT, PYTHON = 14, 45, 8e6
"""The work of one feature of an exact cost, of asking whether a unit contends, and of a trial."""


def quickest(whole: Screen, tokens: Array, targets: Array, count: int) -> Screen:
    """Try ever larger bases on a few of the tokens, for as long as one might pay for itself."""
    units, features = len(whole.vectors), tokens.shape[1]
    chosen, least, pilot = whole, float(len(tokens) * units * features), None
    stake, promising, before = STAKE * least, False, float(units)
    for rank in RANKS:
        trial = PYTHON + features * (7 * units * (rank + 6) + 22 * rank**2)  # Products, and QR.
        products = len(tokens) * (rank + 8) * (units + features)
        stake -= trial
        if whole.blind or (stake < 0 and not promising) or trial + products >= least:
            break
        pilot = pilot or Pilot(whole, tokens, targets, count)
        screen = pruned(whole, rank)
        contenders = pilot.contenders(screen)
        deciding = SCANNED_UNIT * units + EXACT_FEATURE * features * (contenders + count)
        work = products + len(tokens) * np.mean(deciding * (contenders > count))
        if work < least:
            chosen, least = screen, work
        promising, before = contenders.mean() < PROMISE * before, contenders.mean()
    return chosen


class Pilot:
    """A few tokens, and the score that a unit needs to be among their `count` winners."""

    def __init__(self, whole: Screen, tokens: Array, targets: Array, count: int) -> None:
        rows = np.linspace(0, len(tokens) - 1, PILOT_TOKENS, dtype=int)
        self.tokens, self.targets = plain(tokens[rows]), targets[rows]
        self.needed = np.partition(self.scores(whole), count - 1)[:, count - 1, None]

    def scores(self, screen: Screen) -> Array:
        scores: Array = token_vectors(self.tokens, self.targets, screen)[0] @ screen.vectors.T
        return scores

    def contenders(self, screen: Screen) -> Array:
        return np.asarray((self.scores(screen) <= self.needed).sum(axis=1))
