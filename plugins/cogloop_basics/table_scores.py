"""Scoring a model's values against the rows of a table."""

from typing import NamedTuple

import attrs
import numpy as np

from cogloop import (
    LEAST_PROBABILITY,
    Array,
    Arrays,
    InputError,
    Score,
    Scorer,
    in_fold,
    normal_log_likelihood,
)


class Rows(NamedTuple):
    """Which of a model's values each row of a table is about: those in the same group."""

    of_value: Array | None
    """None if every row is about them all."""
    of_row: Array
    about: Arrays

    def predictions(self, values: Array) -> Array:
        if self.of_value is None:
            return np.full(len(self.of_row), values.mean())
        means: Array = np.bincount(self.of_value, values) / np.bincount(self.of_value)
        return np.asarray(means[self.of_row])

    def take(self, kept: Array) -> "Rows":
        return Rows(self.of_value, self.of_row[kept], {n: v[kept] for n, v in self.about.items()})

    def identities(self, *numbers: Array) -> Array:
        import pandas as pd

        columns = pd.DataFrame(dict(enumerate([*self.about.values(), *numbers]))).astype(str)
        return np.asarray(pd.util.hash_pandas_object(columns, index=False))


@attrs.frozen
class Squares(Scorer):
    rows: Rows
    observed: Array

    def score(self, values: Array) -> Score:
        return self._of(self.rows.predictions(values) - self.observed)

    def guess(self) -> Score:
        return self._of(self.observed.mean() - self.observed)

    def part(self, fold: int, folds: int, *, held_out: bool) -> "Squares":
        kept = in_fold(len(self.observed), fold, folds) == held_out
        return Squares(self.rows.take(kept), self.observed[kept])

    def observations(self, values: Array) -> Arrays:
        return {
            **self.rows.about,
            "observed": self.observed,
            "predicted": self.rows.predictions(values),
        }

    def identities(self) -> Array:
        return self.rows.identities(self.observed)

    def _of(self, errors: Array) -> Score:
        total, count = float(errors @ errors), len(errors)
        return Score(total, errors, normal_log_likelihood(total, count), count, nuisance=1)


@attrs.frozen
class Counts(Scorer):
    rows: Rows
    counts: Array
    choice: Array
    """The set of choices that each row belongs to."""
    trials: Array
    """The size of each set."""
    options: int

    def score(self, values: Array) -> Score:
        predicted = self.rows.predictions(values)
        if (
            predicted.min(initial=0) < -1e-9
            or np.bincount(self.choice, predicted).max(initial=0) > 1 + 1e-6
        ):
            raise InputError("is not a probability; use a probe such as `choices`", "value")
        return self._of(predicted)

    def guess(self) -> Score:
        return self._of(np.full(len(self.counts), 1 / self.options))

    def part(self, fold: int, folds: int, *, held_out: bool) -> "Counts":
        sets = in_fold(len(self.trials), fold, folds) == held_out
        kept = sets[self.choice]
        choice = (sets.cumsum() - 1)[self.choice[kept]]
        return Counts(
            self.rows.take(kept), self.counts[kept], choice, self.trials[sets], self.options
        )

    def observations(self, values: Array) -> Arrays:
        observed = self.counts / np.maximum(self.trials, 1)[self.choice]
        return {**self.rows.about, "observed": observed, "predicted": self.rows.predictions(values)}

    def identities(self) -> Array:
        return self.rows.identities(self.counts, self.trials[self.choice])

    def _of(self, predicted: Array) -> Score:
        from scipy.special import gammaln

        # What is left of each set's trials, and of its probability, is one more option.
        counts = np.append(
            self.counts, (self.trials - np.bincount(self.choice, self.counts)).round(9).clip(0)
        )
        chances = np.append(predicted, 1 - np.bincount(self.choice, predicted)).clip(
            LEAST_PROBABILITY
        )
        ways = gammaln(self.trials + 1).sum() - gammaln(counts + 1).sum()
        likelihood = float(ways + counts @ np.log(chances))
        return Score(-likelihood, None, likelihood, round(self.trials.sum()))
