"""What `cogloop fit` can minimise."""

from __future__ import annotations

import math
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from cogloop import (
    Array,
    InputError,
    Items,
    Layout,
    Objective,
    Score,
    Where,
    check_selection,
    component,
    has_label,
    located,
    parameter,
    safe_name,
    selection_of,
)
from cogloop_basics.tables.reading import TableFormat
from cogloop_basics.tables.table import Table

if TYPE_CHECKING:
    import xarray as xr

CERTAINTY = 1e-12
"""Predicted probabilities are kept this far from 0 and 1, where one slip would cost infinitely."""


@component
class _OnValue(Objective):
    value: str = parameter(help='the model\'s values, as "GROUP/VARIABLE"')
    where: Where = parameter(default={}, help="coordinates that select among them")

    def check(self, layout: Layout) -> None:
        check_selection(layout, self.value, self.where)


@component
class Value(_OnValue):
    """The mean of any value in the trace, such as accuracy on a validation part."""

    goal: Literal["min", "max"] = parameter(
        help="which way is better; a maximum's loss is negative"
    )

    def score(self, trace: xr.DataTree) -> Score:
        values, valid = selection_of(trace, self.value, self.where)
        mean = values.values[valid.transpose(*values.dims).values].mean()
        return Score(float(mean if self.goal == "min" else -mean))


@component
class _AgainstTable(TableFormat, _OnValue):
    path: Path = parameter(help="a table of people's data, with a row an observation")
    column: str = parameter(help="its column of observed values")
    match: dict[str, str] = parameter(
        help="for each column that says what a row is about, the trace's coordinate"
    )

    def check(self, layout: Layout) -> None:
        super().check(layout)
        with located("match"):
            check_selection(layout, self.value, dict.fromkeys(self.match.values(), 0))
        self.data.check()

    @cached_property
    def data(self) -> Items:
        form = {name: getattr(self, name) for name in TableFormat.__annotations__}
        table = Table(path=self.path, labels=tuple(self.match), features=self._columns(), **form)
        return table.items()

    def predictions(self, trace: xr.DataTree) -> Array:
        """For each row, the model's mean over seeds and all else that the row leaves open."""
        values, valid = selection_of(trace, self.value, self.where)
        coordinates = [
            values[safe_name(name)].broadcast_like(values) for name in self.match.values()
        ]
        counted = valid.transpose(*values.dims).values
        numbers, labels = values.values[counted], [each.values[counted] for each in coordinates]
        rows = np.ones((len(self.data), len(numbers)), dtype=bool)
        for (column, name), each in zip(self.match.items(), labels, strict=True):
            classes, codes = self.data.classes(column)
            with located(f"match.{column}"):
                rows &= np.array([has_label(each, wanted, name) for wanted in classes.tolist()])[
                    codes
                ]
        if not rows.any(axis=1).all():
            raise InputError(
                f"the trace has nothing for row {rows.any(axis=1).argmin() + 1} of {self.path.name}"
            )
        return np.array([numbers[row].mean() for row in rows])

    def _columns(self) -> tuple[str, ...]:
        return (self.column,)


@component
class SquaredError(_AgainstTable):
    """The summed squared error against a table. AIC and BIC assume errors of one normal spread."""

    def score(self, trace: xr.DataTree) -> Score:
        errors = self.predictions(trace) - self.data.values[:, 0]
        total, count = float(errors @ errors), len(errors)
        likelihood = -count / 2 * (math.log(2 * math.pi * total / count) + 1) if total > 0 else None
        return Score(total, errors, likelihood, count, nuisance=1)


@component
class Likelihood(_AgainstTable):
    """Minus the log-likelihood of observed shares, as binomial with the predicted probabilities."""

    trials: int | str = parameter(
        at_least=1, help="the choices behind each share: a number or a column"
    )

    def check(self, layout: Layout) -> None:
        super().check(layout)
        shares = self.data.values[:, 0]
        if shares.min() < 0 or shares.max() > 1 or self._trials().min() <= 0:
            raise InputError(f"{self.path.name} needs shares from 0 to 1, of at least one trial")

    def score(self, trace: xr.DataTree) -> Score:
        from scipy.special import gammaln, rel_entr

        predicted, observed, trials = (
            self.predictions(trace),
            self.data.values[:, 0],
            self._trials(),
        )
        if predicted.min() < -CERTAINTY or predicted.max() > 1 + CERTAINTY:
            raise InputError(f"{self.value} is not a probability", "value")
        predicted = predicted.clip(CERTAINTY, 1 - CERTAINTY)
        yes, no = observed * trials, (1 - observed) * trials
        ways = gammaln(trials + 1) - gammaln(yes + 1) - gammaln(no + 1)
        likelihood = float((ways + yes * np.log(predicted) + no * np.log1p(-predicted)).sum())
        deviance = (
            2 * trials * (rel_entr(observed, predicted) + rel_entr(1 - observed, 1 - predicted))
        )
        residuals = np.sign(predicted - observed) * np.sqrt(deviance.clip(0))
        return Score(-likelihood, residuals, likelihood, round(trials.sum()))

    def _columns(self) -> tuple[str, ...]:
        return (self.column, self.trials) if isinstance(self.trials, str) else (self.column,)

    def _trials(self) -> Array:
        given = self.data.values[:, -1] if isinstance(self.trials, str) else self.trials
        return np.broadcast_to(given, len(self.data))
