"""Naming the units of a learner that is told no labels, by a vote of the items that each wins."""

import numpy as np

from cogloop import Array

CHUNK_CELLS = 1 << 22


class Votes:
    """Gives each scored item the chance that its unit is named after its class.

    That is 1 or 0 unless classes tie, when each of them is taken to be as likely.
    """

    def __init__(self, winners: Array, classes: Array, weights: Array | None) -> None:
        self.units, self.counts = np.unique(winners), contingency(winners, classes)
        self.weights = weights

    def on_new(self, winners: Array, classes: Array) -> Array:
        """For items that did not vote."""
        units, unit = np.unique(winners, return_inverse=True)
        votes = self._of(units, np.isin(units, self.units))
        leading = votes == votes.max(axis=1, keepdims=True)
        chance: Array = leading[unit, classes] / leading.sum(axis=1)[unit]
        return chance

    def on_voters(self, winners: Array, classes: Array) -> Array:
        """For items that voted: each is left out, along with a random item of every other class.

        Leaving out the item alone would tip each close vote against it: a unit that wins 30 dogs
        and 30 cats would get all 60 wrong. The average over the random items is worked out exactly.
        """
        units, unit = np.unique(winners, return_inverse=True)
        has_others = self.counts.sum(axis=1)[self.units.searchsorted(units)] > 1
        votes, sizes = self._of(units, has_others), self.counts.sum(axis=0)
        cases, case = np.unique(np.stack([unit, classes], axis=1), axis=0, return_inverse=True)
        chances = []
        for row, own in cases.tolist():
            rivals = (sizes > 0) & (np.arange(len(sizes)) != own)
            own_votes = votes[row, own] - has_others[row]
            chances.append(_chance_of_winning(own_votes, votes[row, rivals], sizes[rivals]))
        return np.array(chances)[case.ravel()]

    def _of(self, units: Array, has_votes: Array) -> Array:
        """Each unit's votes by class. One with none takes those of the unit most like it.

        Where units cannot be compared, it keeps none, so that all classes tie and it guesses.
        """
        votes = np.zeros((len(units), self.counts.shape[1]), dtype=int)
        votes[has_votes] = self.counts[self.units.searchsorted(units[has_votes])]
        if self.weights is not None and not has_votes.all():
            votes[~has_votes] = self.counts[_nearest(self.weights, units[~has_votes], self.units)]
        return votes


def contingency(groups: Array, codes: Array) -> Array:
    """How many items of each class (columns) are in each distinct group (rows, sorted)."""
    distinct, rows = np.unique(groups, return_inverse=True)
    classes = codes.max() + 1
    return np.bincount(rows * classes + codes, minlength=len(distinct) * classes).reshape(
        -1, classes
    )


def _chance_of_winning(own: int, rivals: Array, sizes: Array) -> float:
    """The chance that `own` votes win, once each rival class has lost one of its `sizes` items."""
    if (rivals > own + 1).any():
        return 0.0
    close = rivals >= own
    ahead, loses_one = rivals[close] > own, rivals[close] / sizes[close]
    behind, level = np.where(ahead, 0, loses_one), np.where(ahead, loses_one, 1 - loses_one)
    ties = np.ones(1)  # The chances that no rival is ahead, and that 0, 1, 2... are level.
    for rival in np.stack([behind, level], axis=1)[behind > 0]:
        ties = np.convolve(ties, rival)
    sharing = 1 + (behind == 0).sum() + np.arange(len(ties))
    return float(level[behind == 0].prod() * (ties / sharing).sum())


def _nearest(weights: Array, units: Array, others: Array) -> Array:
    """For each unit, the place among `others` of the other unit whose weights are nearest."""
    weights = weights - weights.mean(axis=0, dtype=np.float64)
    candidates, nearest = weights[others], []
    lengths = (candidates**2).sum(axis=1)
    for chunk in np.array_split(units, 1 + len(units) * len(others) // CHUNK_CELLS):
        distances = lengths - 2 * weights[chunk] @ candidates.T
        nearest.append(np.where(chunk[:, None] == others, np.inf, distances).argmin(axis=1))
    return np.concatenate(nearest)
