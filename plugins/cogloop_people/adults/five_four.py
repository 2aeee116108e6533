"""Medin and Schaffer (1978), experiment 2: the 5-4 structure."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cogloop import Items, Stimulus, component
from cogloop_people.groups import GroupResults
from cogloop_people.models import CategoryLearning, Models, between_tests, configural_bounds
from cogloop_people.sources import VISUAL_CATEGORIZATION, DataFile

if TYPE_CHECKING:
    import pandas as pd

DATA = DataFile(
    f"{VISUAL_CATEGORIZATION}/medin1978",
    "observed_probabilities.csv",
    "5dae0bba8c6158c3fb8b2335a671e230149e007680bd054a465d58455d6260f3",
    prefix="medin1978_",
)
ITEMS = {
    "A": ("1110", "1010", "1011", "1101", "0111"),
    "B": ("1100", "0110", "0001", "0000"),
    "": ("1001", "1000", "1111", "0010", "0101", "0011", "0100"),
}
"""In the order of the data. The last seven are shown only in the test."""
NAMES = [name for names in ITEMS.values() for name in names]


@component
class FiveFourItems(Stimulus):
    """Five items in A, four in B and seven to test, from Medin and Schaffer (1978)."""

    random = False

    def generate(self, rng: np.random.Generator) -> Items:
        category = np.array([label for label, names in ITEMS.items() for _ in names])
        values = [[*map(float, name)] for name in NAMES]
        return Items(values, names=NAMES, labels={"category": category}, held_out=category == "")


@component
class FiveFourChoices(GroupResults):
    """How often 32 people called each item A, from Medin and Schaffer (1978)."""

    def results(self) -> pd.DataFrame:
        return DATA.table().set_axis(["observed"], axis=1).assign(item=NAMES, target="A")


@component
class FiveFour(CategoryLearning):
    """Similar exemplars count for more than the prototype (Medin and Schaffer 1978)."""

    def adjustments(self) -> Models:
        return configural_bounds(features=4)

    def tables(self) -> dict[str, Any]:
        return between_tests({"epochs": 16}, "medin-schaffer-1978") | {
            "title": "Which models favour an item that is like other members of its category?",
            "description": "Nine items are taught for 16 blocks, the most that people were given, "
            "and all 16 items are then tested. 1110 is nearer to A's prototype than 1010 is, but "
            "1010 is like more members of A. The control is the same test before learning.",
            "seeds": 20,
            "claims": [
                {
                    "claim": "1010 is called A more often than 1110 (the difference)",
                    "source": "Medin and Schaffer 1978, experiment 2",
                    "published": ".88 - .78",
                    "origin": "published",
                    "value": "choices/probability",
                    "where": {"phase": "test", "target": "A", "item": "1010"},
                    "minus": {"item": "1110"},
                    "at_least": 0.01,
                    "control": {"phase": "untrained"},
                }
            ],
        }
