"""Scoring a model against the published results of a group."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from cogloop import Arrays, InputError, Label, Scorer, ValueObjective, component
from cogloop_basics.table_scores import Rows, Squares

if TYPE_CHECKING:
    import pandas as pd


@component
class GroupResults(ValueObjective):
    """The summed squared error against a group's results."""

    @abstractmethod
    def results(self) -> pd.DataFrame:
        """The column `observed`, and one for each coordinate that says what a row is about."""

    def described(self, labels: Arrays) -> Arrays:
        """The model's labels in the terms of the results."""
        return labels

    @property
    def about(self) -> list[str]:
        return self.results().columns.drop("observed").tolist()

    @property
    def coordinates(self) -> list[str]:
        return self.about

    def scorer(self, labels: Arrays, case: Mapping[str, Label]) -> Scorer:
        import pandas as pd

        table, about, labels = self.results(), self.about, self.described(labels)
        for name in case.keys() & set(about):
            table = table[table[name] == case[name]]
        cells = pd.MultiIndex.from_arrays([labels[name] for name in about])
        # Values that no row is about go in a group of their own, after the last row's.
        row = pd.MultiIndex.from_frame(table[about]).get_indexer(cells) % (len(table) + 1)
        if len(lacking := table.iloc[np.setdiff1d(range(len(table)), row)]):
            raise InputError(f"the model has no value for {lacking[about].iloc[0].to_dict()}")
        columns = {name: np.array(table[name].tolist()) for name in about}
        return Squares(Rows(row, np.arange(len(table)), columns), table["observed"].to_numpy(float))
