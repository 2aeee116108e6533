"""Nosofsky, Gluck, Palmeri, McKinley and Glauthier (1994): the six types of problem."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cogloop import component
from cogloop_people.groups import GroupResults
from cogloop_people.models import CHOICES, SEARCH, CategoryLearning
from cogloop_people.sources import CATLEARN, DataFile

if TYPE_CHECKING:
    import pandas as pd

DATA = DataFile(
    CATLEARN, "nosof94.RData", "4c9959b80d0311b5db13942665948a34ce5eee6559eb4ca8e5b66c10462670a0"
)


@component
class LearningCurves(GroupResults):
    """Error rates on the six types in 16 blocks, from Nosofsky et al. (1994)."""

    def results(self) -> pd.DataFrame:
        names = {"type": "stimulus_type", "block": "epoch", "error": "observed"}
        return DATA.table().rename(columns=names)


@component
class SixTypes(CategoryLearning):
    """The order of difficulty of six ways to split eight items (Nosofsky et al. 1994)."""

    def tables(self) -> dict[str, Any]:
        types = [{"stimulus_type": number} for number in range(1, 7)]
        return {
            "title": "Which models order the six types of problem as people do?",
            "description": "Eight items with three binary features are split into two categories "
            "in six ways. Each is taught for 16 blocks of 16 trials. The data are 96 error rates, "
            "as catlearn has them. The control is the first trial, before any feedback.",
            "seeds": 10,
            "stimulus": {"kind": "shepard"},
            "training": {"epochs": 16, "repeats": 2},
            "probes": CHOICES,
            "sweep": {"stimulus.type": [1, 2, 3, 4, 5, 6]},
            "fit": SEARCH | {"objective": {"kind": "nosofsky-1994", "value": "choices/error"}},
            "claims": [
                {
                    "claim": "errors rise in the order I < II < III, IV, V < VI",
                    "source": "Nosofsky et al. 1994",
                    "published": ".015 < .051 < .092, .102, .111 < .195",
                    "origin": "published",
                    "value": "choices/error",
                    "increasing": [types[0], types[1], types[2:5], types[5]],
                    "control": {"trial": 1},
                }
            ],
        }
