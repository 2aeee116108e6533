"""Nosofsky (1988), experiment 1: an item that comes more often is classed better."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cogloop import Items, Stimulus, component, parameter
from cogloop_people.groups import GroupResults
from cogloop_people.models import CategoryLearning, Models, between_tests, in_continuous_space
from cogloop_people.sources import CATLEARN, DataFile

if TYPE_CHECKING:
    import pandas as pd

DATA = DataFile(
    CATLEARN, "nosof88.RData", "cf3fd9801a30863c9aaf444045f1a6b6afe7a42c381b7604a452658a621fafdd"
)
COLOURS = (
    (-2.543, 2.641), (0.943, 4.341), (-1.092, 1.848), (1.558, 2.902), (-2.258, 0.430),
    (0.194, 0.572), (2.806, 0.202), (-1.177, -1.038), (1.543, -1.040), (-2.775, -3.149),
    (0.528, -3.766), (1.709, -3.773),
)  # fmt: skip
CATEGORIES = "ABBBABBABAAA"
FREQUENT = {2: 2, 3: 7}
"""The colour that comes five times as often, by condition."""


@component
class Colours(Stimulus):
    """12 colours in two categories, from Nosofsky (1988). `count` is how often a block has each."""

    random = False

    condition: int = parameter(
        default=1, at_least=1, at_most=3, help="in 2, colour 2 is frequent; in 3, colour 7"
    )

    def generate(self, rng: np.random.Generator) -> Items:
        names = np.arange(len(COLOURS)) + 1
        count = np.where(names == FREQUENT.get(self.condition, 0), 20, 4)
        return Items(COLOURS, names=names, labels={"category": [*CATEGORIES], "count": count})


@component
class ColourChoices(GroupResults):
    """How often people called each colour B while they learned, from Nosofsky (1988)."""

    def results(self) -> pd.DataFrame:
        names = {"cond": "stimulus_condition", "stim": "item", "c2acc": "observed"}
        return DATA.table().astype({"cond": int}).rename(columns=names).assign(target="B")


@component
class Frequency(CategoryLearning):
    """A frequent item is classed better (Nosofsky 1988)."""

    def adjustments(self) -> Models:
        return in_continuous_space(similarity="exponential")

    def tables(self) -> dict[str, Any]:
        training = {"epochs": 3, "frequency": "count"}
        published = {2: ".974 - .877", 7: ".961 - .870"}
        return between_tests(training, "nosofsky-1988", phase="training") | {
            "title": "Which models class a frequent item better?",
            "description": "Twelve colours are taught in three blocks, each colour four times a "
            "block. In two further conditions, one colour comes 20 times. The data are shares of "
            "all the training trials, as catlearn has them. The control is a test before learning.",
            "seeds": 20,
            "sweep": {"stimulus.condition": [1, 2, 3]},
            "claims": [
                {
                    "claim": f"colour {colour} is classed better when it is frequent (the gain)",
                    "source": "Nosofsky 1988, experiment 1",
                    "published": published[colour],
                    "origin": "published",
                    "value": "choices/probability",
                    "where": {
                        "phase": "training",
                        "target": "B",
                        "item": colour,
                        "stimulus_condition": condition,
                    },
                    "minus": {"stimulus_condition": 1},
                    "at_least": 0.01,
                    "control": {"phase": "untrained"},
                }
                for condition, colour in FREQUENT.items()
            ],
        }
