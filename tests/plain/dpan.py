"""DPAN as section 3.2.2 of the thesis describes it, with subtraction as its inhibition."""

from collections import deque

import numpy as np


class Unit:
    def __init__(self, weights):
        self.wins, self.frozen = 0, False
        self.past = deque([weights.copy()], maxlen=101)
        self.changes = deque(maxlen=3)


def flat_gradient(unit, tau=1e-6):
    """The sizes of its last three updates lie on a line."""
    if unit.wins <= 5:
        return False
    first, second, third = unit.changes
    return abs(third - 2 * second + first) / 2 <= tau


def no_drift(unit):
    """At a hundredth win, its weights are about where they were at the one before."""
    if unit.frozen or unit.wins % 100:
        return unit.frozen
    return np.abs(unit.past[-1] - unit.past[0]).mean() <= 0.03


def dpan(start, tokens, settled=flat_gradient, rate=0.02, max_winners=None):
    """The weights after an episode for each token, and which units are frozen."""
    weights, units = start.copy(), [Unit(row) for row in start]
    for token in tokens:
        cue, won = token, []
        while len(won) < (max_winners or len(units)):
            activity = weights @ cue
            activity[won] = -np.inf
            won.append(activity.argmax())
            unit, own = units[won[-1]], weights[won[-1]]
            change = (0 if unit.frozen else rate) * (token - own)
            own += change
            unit.wins += 1
            unit.past.append(own.copy())
            unit.changes.append(np.abs(change).sum())
            if not settled(unit):
                break
            unit.frozen = True
            cue = np.maximum(token - own, 0)
            if cue.max() < 0.5:
                break
    return weights, np.array([unit.frozen for unit in units])
