"""t-tests of a mean over subjects, which may generalise to other subjects, other items or both."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from cogloop import Array
from cogloop_basics.analyses.permutations import ROUNDING, Alternative

Over: TypeAlias = Literal["subjects", "items", "both"]
Correction: TypeAlias = Literal["holm", "fdr", "none"]


class Estimate(NamedTuple):
    mean: Array
    error: Array
    freedom: Array

    @classmethod
    def of(
        cls,
        observed: Array,
        resampled: Array,
        over: Over,
        items: int,
        influence: Array | float = 0.0,
    ) -> "Estimate":
        """From values over (..., subject), and the same in each bootstrap sample of the items.

        Subjects need no drawing: the variance of a mean over samples of them is known exactly.
        Over both, this is the corrected two-factor bootstrap, as in rsatoolbox. `influence`
        is what each subject adds to the values of the others.
        """
        from cogloop_similarity.inference import mostly_defined

        mean, subjects = np.nanmean(observed, axis=-1), np.isfinite(observed).sum(axis=-1)
        of_subjects = np.nanvar(observed + influence, axis=-1, ddof=1) / subjects
        if over == "subjects":
            return cls(mean, np.sqrt(of_subjects), subjects - 1)
        means, unbiased = np.nanmean(resampled, axis=-1), items / (items - 1)
        of_items = unbiased * np.where(
            mostly_defined(means), np.nanvar(means, axis=0, ddof=1), np.nan
        )
        if over == "items":
            return cls(mean, np.sqrt(of_items), np.full(mean.shape, items - 1))
        # Measurement noise is part of both variances. It shows as the amount by which the
        # subjects differ more in samples of the items, and is taken off so that it counts once.
        before, after = (np.nanvar(each, axis=-1, ddof=1) for each in (observed, resampled))
        noise = unbiased * (np.nanmean(after, axis=0) - before) / subjects
        noise = np.clip(noise, 0, np.minimum(of_subjects, of_items))
        return cls(mean, np.sqrt(of_subjects + of_items - noise), np.minimum(subjects, items) - 1)

    def p(self, alternative: Alternative) -> Array:
        from scipy.special import stdtr

        t = self.mean / np.maximum(self.error, np.finfo(float).tiny)
        t = np.where((np.abs(self.mean) < ROUNDING) & ~np.isnan(t), 0, t)
        tail = {"greater": -t, "less": t, "two-sided": -np.abs(t)}[alternative]
        p: Array = stdtr(self.freedom, tail) * (2 if alternative == "two-sided" else 1)
        return p

    def interval(self, confidence: float) -> tuple[Array, Array]:
        from scipy.special import stdtrit

        reach = stdtrit(self.freedom, (1 + confidence) / 2) * self.error
        return np.maximum(self.mean - reach, -1), np.minimum(self.mean + reach, 1)


def corrected(p: Array, correction: Correction) -> Array:
    """p-values adjusted for their number. NaN is no test, so does not count."""
    adjusted, tested = p.copy(), ~np.isnan(p)
    if correction == "fdr" and tested.any():
        from scipy.stats import false_discovery_control

        adjusted[tested] = false_discovery_control(p[tested])
    elif correction == "holm":
        order = p[tested].argsort()
        steps = np.maximum.accumulate(p[tested][order] * np.arange(len(order), 0, -1))
        adjusted[tested] = np.minimum(steps, 1)[order.argsort()]
    return adjusted
