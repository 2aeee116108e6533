"""What `cogloop fit` can minimise."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import attrs
import numpy as np

from cogloop import (
    Array,
    Arrays,
    InputError,
    Label,
    Layout,
    Score,
    Scorer,
    ValueObjective,
    component,
    label_text,
    located,
    parameter,
    safe_name,
    unknown_name,
)
from cogloop_basics.table_scores import Counts, Rows, Squares
from cogloop_basics.tables.cells import as_label
from cogloop_basics.tables.reading import TableFormat

if TYPE_CHECKING:
    import pandas as pd


@attrs.frozen
class _Mean(Scorer):
    sign: int

    def score(self, values: Array) -> Score:
        return Score(self.sign * float(values.mean()))


@component
class Value(ValueObjective):
    """The mean of any value in the trace, such as accuracy on a validation part."""

    goal: Literal["min", "max"] = parameter(
        help="whether to minimise or maximise it; to maximise, the loss is minus the value"
    )

    def scorer(self, labels: Arrays, case: Mapping[str, Label]) -> Scorer:
        return _Mean(1 if self.goal == "min" else -1)


@component
class TableObjective(TableFormat, ValueObjective):
    """An objective against a table. A row's prediction is the mean of the values it matches."""

    path: Path = parameter(help="a table of people's data, with a row for each observation")
    column: str = parameter(help="the table's column of observed values")
    match: dict[str, str] = parameter(
        help="pairs each column that identifies a row, such as its block, with the trace's "
        "coordinate for the same thing"
    )

    @property
    def coordinates(self) -> list[str]:
        return [safe_name(name) for name in self.match.values()]

    @cached_property
    def table(self) -> pd.DataFrame:
        columns = [*self.match, *self.number_columns]
        return self.read(self.path, [*self.match], numbers=self.number_columns, required=columns)

    @property
    def number_columns(self) -> list[str]:
        return [self.column]

    def check(self, layout: Layout) -> None:
        super().check(layout)
        _ = self.table

    def lined_up(self, labels: Arrays, case: Mapping[str, Label]) -> tuple[pd.DataFrame, Rows]:
        """The table's rows that are about this case, and which values each of them matches."""
        import pandas as pd

        table, matched = self.table, dict(zip(self.match, self.coordinates, strict=True))
        for column, name in matched.items():
            if name in case:
                table = table[_spellings(as_label(table[column])) == _spelling(case[name])]
        if table.empty:
            raise InputError(
                f"{self.path.name} has no row for "
                f"{', '.join(f'{k} = {v}' for k, v in case.items())}"
            )
        cells = len(next(iter(labels.values()), ()))
        # Values and rows are numbered together, by the labels that they have in common.
        group = np.zeros(cells + len(table), dtype=np.int64)
        for column, name in matched.items():
            ours, theirs = _spellings(labels[name]), _spellings(as_label(table[column]))
            codes, distinct = pd.factorize(np.concatenate([ours, theirs]))
            if len(strange := theirs[codes[cells:] > codes[:cells].max(initial=-1)]):
                with located(f"match.{column}"):
                    raise InputError(
                        unknown_name(
                            name, strange[0], distinct[: codes[:cells].max(initial=-1) + 1]
                        )
                    )
            group = pd.factorize(group * len(distinct) + codes)[0]
        about = {name: as_label(table[column]) for column, name in matched.items()}
        rows = Rows(group[:cells] if matched else None, group[cells:], about)
        if len(unmatched := table.index[rows.of_row > group[:cells].max(initial=0)]):
            raise InputError(f"the model has no value for line {unmatched[0]} of {self.path.name}")
        return table, rows


@component
class SquaredError(TableObjective):
    """The summed squared error against a table. AIC and BIC assume errors of one normal spread."""

    def scorer(self, labels: Arrays, case: Mapping[str, Label]) -> Scorer:
        table, rows = self.lined_up(labels, case)
        return Squares(rows, table[self.column].to_numpy(float))


@component
class Likelihood(TableObjective):
    """Minus the multinomial log-likelihood of a table's counts or shares of choices.

    Rows that differ only in the option, which is the coordinate `target`, are one set of choices.
    Any options that have no row count together as "something else".
    """

    trials: int | str | None = parameter(
        default=None,
        at_least=1,
        help="how many choices each share rests on, as a number or a column; without it, the "
        "values are read as counts, and every option needs a row",
    )
    option: str = parameter(default="target", help="the coordinate that names the options")

    @property
    def number_columns(self) -> list[str]:
        return [self.column, self.trials] if isinstance(self.trials, str) else [self.column]

    def check(self, layout: Layout) -> None:
        super().check(layout)
        values = self.table[self.column]
        if self.trials is None and (
            safe_name(self.option) not in self.coordinates or (values % 1).any()
        ):
            problem = (
                "is missing: say how many choices each share rests on, "
                f"or give whole counts and match a column to {self.option!r}"
            )
            raise InputError(problem, "trials")
        if values.min() < 0 or (
            self.trials and (values.max() > 1 or self._trials(self.table).min() <= 0)
        ):
            raise InputError(f"{self.path.name} needs shares from 0 to 1, of at least one trial")

    def scorer(self, labels: Arrays, case: Mapping[str, Label]) -> Scorer:
        import pandas as pd

        table, rows = self.lined_up(labels, case)
        choice: Array = np.arange(len(table))
        options = 2
        if (option := safe_name(self.option)) in rows.about:
            # A set of labels that comes again, as for another group of people, is a new set.
            about = pd.DataFrame(rows.about)
            about[option] = about.groupby(list(about)).cumcount()
            choice, options = (
                about.groupby(list(about)).ngroup().to_numpy(),
                len(np.unique(labels[option])),
            )
        values, whole = table[self.column].to_numpy(float), np.bincount(choice) == options
        if self.trials is None:
            if not whole.all():
                raise InputError(
                    f"line {table.index[~whole[choice]][0]} of {self.path.name} needs rows for "
                    "the other options too, or `trials`"
                )
            return Counts(rows, values, choice, np.bincount(choice, values), options)
        shares, trials = (
            np.bincount(choice, values),
            np.bincount(choice, self._trials(table)) / np.bincount(choice),
        )
        if len(wrong := table.index[((shares > 1.05) | (whole & (shares < 0.95)))[choice]]):
            raise InputError(
                f"the shares of the options on line {wrong[0]} of {self.path.name} do not sum to 1"
            )
        # Shares are often rounded, so that they do not quite sum to 1.
        values = values / np.where(whole | (shares > 1), shares, 1)[choice]
        return Counts(rows, values * trials[choice], choice, trials, options)

    def _trials(self, table: pd.DataFrame) -> Array:
        given = table[self.trials].to_numpy(float) if isinstance(self.trials, str) else self.trials
        return np.broadcast_to(np.asarray(given, float), len(table))


def _spelling(label: Label) -> str:
    return f"{label:.12g}" if isinstance(label, float) else label_text(label)


def _spellings(labels: Array) -> Array:
    distinct, codes = np.unique(labels, return_inverse=True)
    spelt: Array = np.array([_spelling(each) for each in distinct.tolist()], dtype=object)[codes]
    return spelt
