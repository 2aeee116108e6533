"""Nosofsky, Gluck, Palmeri, McKinley and Glauthier (1994), trial by trial."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cogloop import component
from cogloop_people.models import SEARCH, CategoryLearning
from cogloop_people.replays import GUESSING, SixTypesTrials
from cogloop_people.sources import SIX_PROBLEMS, DataFile

if TYPE_CHECKING:
    import pandas as pd


@component
class NosofskyTrials(SixTypesTrials):
    """28,040 trials from Nosofsky et al. (1994). A `participant` is one run of one type."""

    file = DataFile(
        SIX_PROBLEMS,
        "nosof94tld.rda",
        "a323b65b041746a684271b5de8398012d89b056c8142a71c2a6d846818cc6639",
    )

    def real_trials(self) -> pd.DataFrame:
        table = self.file.table().dropna(subset="resp")  # Invented trials have no response.
        return table.assign(corner=table["logstim"] - 1, category=table["cat"])


@component
class SixTypesRuns(CategoryLearning):
    """The responses in 240 runs of the six types, trial by trial (Nosofsky et al. 1994)."""

    def tables(self) -> dict[str, Any]:
        types = [{"type": number} for number in range(1, 7)]
        return {
            "title": "Which models predict the responses in single runs of the six types?",
            "description": "A model meets each run's own trials. Half of the runs have no more "
            "than 88 trials, which is too few to fit, so one set of values serves them all. The "
            "control is each run's first trial, before any feedback.",
            "seeds": 1,
            "trials": {"kind": "nosofsky-1994"},
            "choice": GUESSING,
            "fit": SEARCH,
            "claims": [
                {
                    "claim": "errors rise in the order I < II < III, IV, V < VI",
                    "source": "the data of Nosofsky et al. 1994, up to each run's criterion",
                    "published": ".087 < .152 < .200, .205, .224 < .306",
                    "origin": "published",
                    "value": "trials/error",
                    "increasing": [types[0], types[1], types[2:5], types[5]],
                    "control": {"step": 1},
                }
            ],
        }
