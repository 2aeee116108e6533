"""Lewandowsky (2011): 113 people each learn all six types."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cogloop import component
from cogloop_people.models import SEARCH, CategoryLearning
from cogloop_people.replays import GUESSING, SixTypesTrials
from cogloop_people.sources import SIX_PROBLEMS, DataFile

if TYPE_CHECKING:
    import pandas as pd


@component
class LewandowskyTrials(SixTypesTrials):
    """78,672 trials of 113 people on the six types, from Lewandowsky (2011)."""

    file = DataFile(
        SIX_PROBLEMS,
        "lewan11tld.rda",
        "17a099e559f3a139e1c7bf5231b2c19f1509aa2db3476872432dffaaa1f2e1b1",
    )

    def real_trials(self) -> pd.DataFrame:
        table = self.file.table().dropna(subset="RT")  # Invented trials have a response, no time.
        corner = table["logstim"].map(lambda digits: int(digits, 2))
        return table.assign(corner=corner, category=table["logcat"])


@component
class SixTypesPeople(CategoryLearning):
    """Each of 113 people's responses on the six types, trial by trial (Lewandowsky 2011)."""

    def tables(self) -> dict[str, Any]:
        types = [{"type": number} for number in range(1, 7)]
        return {
            "title": "Which models predict each person's responses on the six types?",
            "description": "A model meets each person's own trials, with values fitted to that "
            "person. These people found type II no easier than III and IV. The control is each "
            "problem's first trial, before any feedback.",
            "seeds": 1,
            "trials": {"kind": "lewandowsky-2011"},
            "choice": GUESSING,
            "fit": SEARCH | {"each": "participant"},
            "claims": [
                {
                    "claim": "errors rise in the order I < II, III, IV, V < VI",
                    "source": "the data of Lewandowsky 2011, up to each person's criterion",
                    "published": ".111 < .207, .189, .205, .237 < .277",
                    "origin": "published",
                    "value": "trials/error",
                    "increasing": [types[0], types[1:5], types[5]],
                    "control": {"step": 1},
                }
            ],
        }
