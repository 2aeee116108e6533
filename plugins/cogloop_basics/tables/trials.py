"""People's trials, from a table with a row for each."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cogloop import (
    NO_CLASS,
    Array,
    InputError,
    Items,
    TrialRecords,
    TrialSource,
    Where,
    component,
    has_label,
    list_names,
    located,
    parameter,
    safe_name,
    unknown_name,
)
from cogloop_basics.tables.cells import GAPS, as_label
from cogloop_basics.tables.reading import TableFormat, named_file

if TYPE_CHECKING:
    import pandas as pd

NO_ANSWER = (*GAPS, "none", "timeout")
TAKEN = ("seed", "participant", "trial", "epoch", "item", "target", "feedback", "response")
TAKEN_BY_CHOICES = ("probability", "error", "choice", "likelihood", "observed", "residual")


@component
class TrialTable(TableFormat, TrialSource):
    """People's trials, from a CSV, TSV or xlsx file with a row for each, in the order shown.

    Say what was shown in one of three ways: `features`, `cues` or `item`. Columns that are not
    named are not read. A row with neither an item nor feedback, such as a page of instructions, is
    no trial.
    """

    path: Path = parameter(help="the file, relative to the scenario")
    features: tuple[str, ...] = parameter(
        default=(), help="columns of numbers; a blank cell is a feature that was not shown"
    )
    cues: tuple[str, ...] = parameter(
        default=(), help="columns that name what was present; each name becomes a feature of 0 or 1"
    )
    cue_separator: str | None = parameter(
        default=None, help='what separates several cues in one cell; "" makes each letter a cue'
    )
    item: str | None = parameter(
        default=None, help="a column that names the items of the [stimulus]"
    )
    participant: str | None = parameter(
        default=None, help="the column that says whose trial it is; each has a learner of their own"
    )
    restart: tuple[str, ...] = parameter(
        default=(), help="columns, such as the problem, whose change starts a fresh learner"
    )
    feedback: str | None = parameter(
        default=None, help="the column of the right class; a blank cell is a trial without feedback"
    )
    response: str | None = parameter(
        default=None,
        help="the column of responses; a trial with a blank one is shown but not scored",
    )
    no_response: tuple[int | str, ...] = parameter(
        default=(), help="further values that stand for no response"
    )
    options: tuple[int | str, ...] = parameter(
        default=(), help="the possible responses, if some of them are never the feedback"
    )
    test: Where = parameter(
        default={}, help="values of columns that mark the trials on which nothing is learned"
    )
    labels: tuple[str, ...] = parameter(
        default=(), help="further columns, such as the block, to label each trial in the trace"
    )

    def validate(self) -> None:
        if sum(map(bool, (self.features, self.cues, self.item))) != 1:
            raise InputError("needs exactly one of features, cues and item, to say what was shown")

    @property
    def has_feedback(self) -> bool:
        return self.feedback is not None

    def load(self, items: Items | None) -> TrialRecords:
        if items is None and self.item:
            raise InputError(
                "`item` names the items of a [stimulus], and the scenario has none. Add one, or "
                "describe each trial's item with `features` or `cues`"
            )
        if items is not None and not self.item:
            raise InputError(
                "the scenario has a [stimulus], so give the column that names its items as `item`"
            )
        table = self._rows()
        with named_file(self.path):
            items, item = self._items(table, items)
            classes = self._classes(table)
            feedback, response = (
                self._indices(table, key, classes) for key in ("feedback", "response")
            )
            tested = np.full(len(table), bool(self.test))
            for column, wanted in self.test.items():
                with located("test"):
                    tested &= has_label(as_label(table[column]), wanted, column)
        whose = (
            as_label(table[self.participant]) if self.participant else np.full(len(table), "all")
        )
        restart = np.zeros(len(table), dtype=bool)
        for column in self.restart:
            problem = table[column].dropna().astype(str).reindex(table.index).groupby(whose).ffill()
            before = problem.groupby(whose).shift()
            restart |= (before.notna() & (problem != before)).to_numpy(bool)
        return TrialRecords(
            items=items,
            classes=classes,
            participant=whose,
            item=item,
            feedback=feedback,
            response=response,
            restart=restart,
            learning=~tested,
            labels={
                _label_name(each): as_label(table[each]) for each in (*self.restart, *self.labels)
            },
            files=(self.path,),
        )

    def _rows(self) -> pd.DataFrame:
        shown = [*self.features, *self.cues, *filter(None, [self.item, self.feedback])]
        others = [self.participant, self.feedback, self.response, *self.restart, *self.labels]
        table = self.read(
            self.path,
            [*filter(None, others), *self.test],
            numbers=self.features,
            text=[*self.cues, *filter(None, [self.item])],
        )
        table = table.dropna(how="all", subset=shown)
        with named_file(self.path):
            if table.empty:
                raise InputError("has no trials")
            for column in filter(None, (self.participant, self.item)):
                if len(blank := table.index[table[column].isna()]):
                    raise InputError(f"line {blank[0]} has nothing under {column!r}")
        return table

    def _items(self, table: pd.DataFrame, stimulus: Items | None) -> tuple[Items, Array]:
        """The distinct items, and each trial's index among them."""
        if stimulus is not None:
            names = {str(name): row for row, name in enumerate(stimulus.names.tolist())}
            shown = table[str(self.item)]
            for line in shown.index[~shown.isin(list(names))]:
                raise InputError(f"line {line} has the {unknown_name('item', shown[line], names)}")
            return stimulus, shown.map(names).to_numpy(np.int64)
        columns = self._cues(table) if self.cues else table[list(self.features)]
        item = columns.groupby(list(columns), dropna=False).ngroup().to_numpy()
        values = columns.to_numpy(float)[np.unique(item, return_index=True)[1]]
        if self.cues:
            titles = ["+".join(columns.columns[row > 0]) or "nothing" for row in values]
        else:
            titles = [
                " ".join(f"{value!r}".removesuffix(".0") for value in row)
                for row in values.tolist()
            ]
        return Items(
            values, names=titles, features=np.array(columns.columns), files=(self.path,)
        ), item

    def _cues(self, table: pd.DataFrame) -> pd.DataFrame:
        import pandas as pd

        named = pd.concat([table[column] for column in self.cues]).dropna()
        if self.cue_separator is not None:
            mark = self.cue_separator
            named = (
                named.map(lambda cell: cell.split(mark) if mark else [*cell]).explode().str.strip()
            )
        named = named[~named.str.casefold().isin(GAPS)]
        return pd.get_dummies(named).groupby(level=0).max().reindex(table.index, fill_value=False)

    def _classes(self, table: pd.DataFrame) -> Array:
        """Sorted, so that they do not depend on whose trials come first."""
        if self.options:
            return np.array(self.options)
        given = table[self.feedback].dropna() if self.feedback else table.iloc[:0, 0]
        return np.unique(as_label(given[~given.astype(str).str.casefold().isin(GAPS)]))

    def _indices(self, table: pd.DataFrame, key: str, classes: Array) -> Array:
        if (column := getattr(self, key)) is None:
            return np.full(len(table), NO_CLASS)
        codes, distinct = table[column].factorize()
        index = dict.fromkeys(map(_spelling, (*NO_ANSWER, *self.no_response)), NO_CLASS)
        index |= {_spelling(each): number for number, each in enumerate(classes.tolist())}
        index |= {str(each): number for number, each in enumerate(classes.tolist())}
        found = [index.get(str(each), index.get(_spelling(each))) for each in distinct]
        if None in found:
            stray = found.index(None)
            raise InputError(
                f"line {table.index[codes == stray][0]} has {str(distinct[stray])!r} under "
                f"{column!r}, which is none of the classes ({list_names(classes)}); list it in "
                "no_response if it stands for none, or list all the possible responses in options"
            )
        indices: Array = np.array([*found, NO_CLASS])[codes]
        return indices


def _spelling(value: Any) -> str:
    return str(value).casefold().removesuffix(".0")


def _label_name(column: str) -> str:
    """A column that is named like a dimension or a result gets a suffix."""
    name = safe_name(column)
    return f"{name}_column" if name in (*TAKEN, *TAKEN_BY_CHOICES) else name
