"""Nosofsky (1989): attention goes to the dimension that tells the categories apart."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from cogloop import Items, Stimulus, component, parameter
from cogloop_people.groups import GroupResults
from cogloop_people.models import CategoryLearning, Models, between_tests, in_continuous_space
from cogloop_people.sources import COGNITIVE_MODELS, DataFile

if TYPE_CHECKING:
    import pandas as pd

DATA = DataFile(
    COGNITIVE_MODELS,
    "nosofsky1989.RData",
    "9390cdc5c4b43a99781b660af8365c31ee1d2385037436bc0b6e51c1544bfbef",
)


@component
class Semicircles(Stimulus):
    """16 semicircles that vary in size and in the angle of a line, from Nosofsky (1989)."""

    random = False

    structure: Literal["size", "angle", "criss", "diag"] = parameter(
        default="size", help="the categories differ in size, in angle, criss-cross or diagonally"
    )

    def generate(self, rng: np.random.Generator) -> Items:
        table = DATA.table()
        table = table[table["condition"] == self.structure]
        category = table["true_cat"].map({0: "A", 1: "B"}).fillna("").to_numpy(str)
        return Items(
            table[["angle", "size"]].to_numpy(float),
            names=table["stim_id"].to_numpy(int),
            features=["angle", "size"],
            labels={"category": category},
            held_out=category == "",
            files=(DATA.path(),),
        )


@component
class SemicircleChoices(GroupResults):
    """How often people called each semicircle B under each structure, from Nosofsky (1989)."""

    def results(self) -> pd.DataFrame:
        names = {"condition": "stimulus_structure", "stim_id": "item", "pobs": "observed"}
        table = DATA.table()[list(names)].astype({"stim_id": int})
        return table.rename(columns=names).assign(target="B")


@component
class Attention(CategoryLearning):
    """Attention goes to the dimension that matters (Nosofsky 1989)."""

    def adjustments(self) -> Models:
        return in_continuous_space(similarity="gaussian")

    def tables(self) -> dict[str, Any]:
        tables = between_tests({"epochs": 20}, "nosofsky-1989")
        tables["fit"] |= {"each": "stimulus_structure", "keys": {"choice.bias.B": [0.25, 4]}}
        return tables | {
            "title": "Which models attend to the dimension that matters?",
            "description": "Some of 16 items are taught, for 20 blocks (our number), and all are "
            "tested. As in the paper, each of the four structures has its own values, and a bias "
            "towards one response. When size matters, the new item 9 has B's size, but its nearest "
            "taught item is an A. When angle matters, the new item 14 has A's angle, but its "
            "nearest is a B. The control is the same test before learning.",
            "seeds": 10,
            "sweep": {"stimulus.structure": ["size", "angle", "criss", "diag"]},
            "claims": [
                {
                    "claim": "new items follow the dimension that matters, not their nearest "
                    "neighbours (the share of B for item 9, minus that for item 14)",
                    "source": "the data of Nosofsky 1989",
                    "published": ".69 - .43",
                    "origin": "ours",
                    "tuned": "we chose the two items",
                    "value": "choices/probability",
                    "where": {
                        "phase": "test",
                        "target": "B",
                        "stimulus_structure": "size",
                        "item": 9,
                    },
                    "minus": {"stimulus_structure": "angle", "item": 14},
                    "at_least": 0.1,
                    "control": {"phase": "untrained"},
                }
            ],
        }
