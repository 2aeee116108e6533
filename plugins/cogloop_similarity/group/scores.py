"""Each model's correlation with each subject, and the noise ceiling."""

from typing import NamedTuple

import numpy as np

from cogloop import Array, map_tiles
from cogloop_similarity.compiled.correlations import rank, standardise
from cogloop_similarity.compiled.pairs import reorder
from cogloop_similarity.geometry import Undefined, pair_count
from cogloop_similarity.inference import item_sample
from cogloop_similarity.methods import Pearson

FEWEST_PAIRS = 3
MOST_OTHERS = 50
"""A subject's influence is measured on at most so many others, which stand for the rest."""
NOTHING_LEFT = 1e-7
"""A signature has length 1. If the covariates leave less of it than this, that is rounding."""


class Distances(NamedTuple):
    """Condensed distances, a row each. Only the subjects' have gaps, which are NaN."""

    runs: Array
    subjects: Array
    covariates: Array

    def of_pairs(self, pairs: Array) -> "Distances":
        return Distances(*(rows.take(pairs, axis=1) for rows in self))


class Group:
    """The subjects, each of whom is compared with others on the pairs that they rated."""

    def __init__(self, method: Pearson, distances: Distances) -> None:
        self.method, self.distances = method, distances
        self.rated = ~np.isnan(distances.subjects)
        self.scores = np.zeros(distances.subjects.shape)
        """Each subject's distances on a scale that all share, and 0 for a gap."""
        for own, rated, scores in zip(distances.subjects, self.rated, self.scores, strict=True):
            if (scaled := self._on_common_scale(own[rated])) is None:
                rated[:] = False
            else:
                scores[rated] = scaled
        self.total, self.raters = self.scores.sum(axis=0), self.rated.sum(axis=0)

    def with_runs(self) -> Array:
        """r over (run, subject)."""
        alike: dict[bytes, list[int]] = {}
        for subject, rated in enumerate(self.rated):
            alike.setdefault(rated.tobytes(), []).append(subject)
        r = np.empty((len(self.distances.runs), len(self.rated)))
        for subjects in alike.values():
            r[:, subjects] = self._r(self.distances.runs, subjects, self.rated[subjects[0]])
        return r

    def lower_ceiling(self) -> Array:
        """Each subject's r with the mean of the others."""
        return np.array([self._with_others(subject) for subject in range(len(self.rated))])

    def influence(self, lower_ceiling: Array) -> Array:
        """How much each subject adds to the others' lower ceilings, found by leaving them out.

        Added to the subject's own value, this gives the jackknife's pseudo-value. Without it, the
        ceiling would seem to vary less between studies than it does.
        """
        scored = np.flatnonzero(~np.isnan(lower_ceiling))
        added = np.full(len(lower_ceiling), np.nan)
        for place, absent in enumerate(scored.tolist()):
            if others := np.roll(scored, -place)[1 : MOST_OTHERS + 1].tolist():
                without = [self._with_others(subject, absent) for subject in others]
                added[absent] = np.nanmean(lower_ceiling[others] - without) * (len(scored) - 1)
        return added

    def upper_ceiling(self) -> Array:
        """Each subject's r with the mean of all, themselves included."""
        mean = (self.total / np.maximum(self.raters, 1))[None]
        return np.array([self._r(mean, [n], rated).item() for n, rated in enumerate(self.rated)])

    def _with_others(self, subject: int, *absent: int) -> float:
        total, raters = self.total, self.raters
        for each in (subject, *absent):
            total, raters = total - self.scores[each], raters - self.rated[each]
        mean = (total / np.maximum(raters, 1))[None]
        return float(self._r(mean, [subject], self.rated[subject] & (raters > 0)).item())

    def _on_common_scale(self, values: Array) -> Array | None:
        """Ranks or z-scores. They lie round 1, since ties are judged relative to a value's size."""
        if len(values) < FEWEST_PAIRS:
            return None
        if self.method.ranked:
            rank(values)
            return (values + 0.5) / len(values) + 0.5 if np.ptp(values) else None
        return values * np.sqrt(len(values)) + 1 if standardise(values) else None

    def _r(self, predictions: Array, subjects: list[int], pairs: Array) -> Array:
        if np.count_nonzero(pairs) < FEWEST_PAIRS:
            return np.full((len(predictions), len(subjects)), np.nan)
        xs, ys = (
            self._signed(predictions, pairs),
            self._signed(self.distances.subjects[subjects], pairs),
        )
        if len(self.distances.covariates):
            covariates = np.nan_to_num(self._signed(self.distances.covariates, pairs))
            xs, ys = _residuals(xs, covariates), _residuals(ys, covariates)
        return self.method.table(xs, ys)

    def _signed(self, rows: Array, pairs: Array) -> Array:
        signatures = rows.copy() if pairs.all() else rows.compress(pairs, axis=1)
        for signature in signatures:
            try:
                self.method.sign(signature)
            except Undefined:
                signature[:] = np.nan
        return signatures


def _residuals(signatures: Array, covariates: Array) -> Array:
    """What regression on the covariates leaves of each signature, again of length 1."""
    left = signatures - signatures @ np.linalg.pinv(covariates, NOTHING_LEFT) @ covariates
    lengths = np.linalg.norm(left, axis=1, keepdims=True)
    residuals: Array = left / np.where(lengths > NOTHING_LEFT, lengths, np.nan)
    return residuals


def _ranks(rows: Array) -> Array:
    ranks = rows.copy()
    for row in ranks:
        if len(present := row[~np.isnan(row)]):
            rank(present)
            row[~np.isnan(row)] = present
    return ranks


def resampled(method: Pearson, distances: Distances, resamples: int, seed: int) -> Array:
    """r over (sample of the items, run and then lower ceiling, subject)."""
    if method.ranked:  # Ranks are quicker than distances to rank again in each sample.
        distances = Distances(*map(_ranks, distances))
    numbers = np.arange(pair_count(method.items), dtype=np.float64)

    def scores(number: int) -> Array:
        pairs = reorder(numbers, method.items, item_sample(method.items, seed, number))
        group = Group(method, distances.of_pairs(pairs[~np.isnan(pairs)].astype(np.intp)))
        return np.vstack([group.with_runs(), group.lower_ceiling()])

    return np.stack(list(map_tiles(scores, range(resamples))))
