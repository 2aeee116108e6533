"""People's own sequences of trials on the six types."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from cogloop import InputError, Items, TrialRecords, TrialSource, component
from cogloop_basics.stimuli.shepard import Shepard
from cogloop_people.sources import DataFile

if TYPE_CHECKING:
    import pandas as pd

GUESSING = {"guessing": 0.01}
"""Without it, one slip after perfect learning would outweigh all the other trials."""


@component
class SixTypesTrials(TrialSource):
    """Trials on the corners of a cube. A learner starts afresh with each type."""

    file: ClassVar[DataFile]

    @abstractmethod
    def real_trials(self) -> pd.DataFrame:
        """With the columns subj, type, block, corner, category and resp.

        The files pad each run with invented trials after the person reached criterion, and these
        must be left out.
        """

    def load(self, items: Items | None) -> TrialRecords:
        if items is not None:
            raise InputError("has items of its own, so leave out [stimulus]")
        table, cube = self.real_trials(), Shepard().items()
        column = {
            name: table[name].to_numpy(np.int64)
            for name in ("subj", "type", "block", "corner", "category", "resp")
        }
        return TrialRecords(
            items=Items(cube.values, names=cube.names, features=cube.features),
            classes=np.array(["A", "B"]),
            participant=column["subj"],
            item=column["corner"],
            feedback=column["category"],
            response=column["resp"],
            restart=np.diff(column["type"], prepend=0) != 0,
            learning=np.ones(len(table), dtype=bool),
            labels={
                "type": column["type"],
                "block": column["block"],
                "step": table.groupby(["subj", "type"]).cumcount().to_numpy() + 1,
            },
            files=(self.file.path(),),
        )
