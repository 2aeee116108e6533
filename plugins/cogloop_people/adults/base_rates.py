"""Kruschke (1996), experiment 1: the inverse base-rate effect.

I is a symptom of both a common disease C and a rare one R. PC is a symptom of C alone, and PR of R
alone. There are two such sets, and "o" marks a symptom or a disease of the other set.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cogloop import Arrays, Items, Stimulus, component
from cogloop_people.groups import GroupResults
from cogloop_people.models import CategoryLearning, Models, between_tests, configural_bounds
from cogloop_people.sources import CATLEARN, DataFile

if TYPE_CHECKING:
    import pandas as pd

DATA = DataFile(
    CATLEARN, "krus96.RData", "b3b9b9e8e2d74957e2552bb966162604f829df2a8a575eaab50dbbfe10532d89"
)
SYMPTOMS = ("I1", "PC1", "PR1", "I2", "PC2", "PR2")
TAUGHT = {"I+PC": ("C", 3), "I+PR": ("R", 1)}
"""Each pattern's disease, and how often it comes in a block."""
TESTED = ("I", "PC", "PR", "PC+PR", "I+PC+PR", "I+PCo", "I+PRo", "PC+PRo", "I+PC+PRo")


@component
class Symptoms(Stimulus):
    """Symptoms of two common and two rare diseases, from Kruschke (1996)."""

    random = False

    def generate(self, rng: np.random.Generator) -> Items:
        rows = [(pattern, own) for pattern in (*TAUGHT, *TESTED) for own in (1, 2)]
        patterns, sets = zip(*rows, strict=True)
        shown = [
            [f"{s[:-1]}{3 - own}" if s.endswith("o") else f"{s}{own}" for s in pattern.split("+")]
            for pattern, own in rows
        ]
        category = [f"{TAUGHT[p][0]}{own}" if p in TAUGHT else "" for p, own in rows]
        count = [TAUGHT[p][1] if p in TAUGHT else 1 for p in patterns]
        return Items(
            np.array([np.isin(SYMPTOMS, each) for each in shown], dtype=float),
            names=["+".join(each) for each in shown],
            features=SYMPTOMS,
            labels={"category": category, "pattern": patterns, "set": sets, "count": count},
            held_out=np.isin(patterns, TESTED),
        )


@component
class Diagnoses(GroupResults):
    """56 people's diagnoses of nine new patterns of symptoms, from Kruschke (1996)."""

    @property
    def coordinates(self) -> list[str]:
        return [*self.about, "set"]

    def results(self) -> pd.DataFrame:
        names = {"symptom": "pattern", "disease": "target", "prop": "observed"}
        return DATA.table().astype({"symptom": str, "disease": str}).rename(columns=names)

    def described(self, labels: Arrays) -> Arrays:
        is_own = np.char.endswith(
            labels["target"].astype(str), labels["set"].astype(int).astype(str)
        )
        disease = np.char.add(labels["target"].astype("U1"), np.where(is_own, "", "o"))
        return labels | {"target": disease}


@component
class BaseRates(CategoryLearning):
    """Conflicting symptoms suggest the rare disease (Kruschke 1996)."""

    def adjustments(self) -> Models:
        return configural_bounds(features=len(SYMPTOMS))

    def tables(self) -> dict[str, Any]:
        findings = [
            ("I alone draws the common disease", ".746 - .174", "I", "C", "R"),
            ("PC with PR draws the rare disease", ".612 - .353", "PC+PR", "R", "C"),
        ]
        return between_tests({"epochs": 15, "frequency": "count"}, "kruschke-1996") | {
            "title": "Which models show the inverse base-rate effect?",
            "description": "The symptoms I and PC mean a common disease, and I and PR a disease "
            "that is a third as common. After 15 blocks with two such pairs, new patterns are "
            "tested. The data are 36 shares, as catlearn has them. The control is the same test "
            "before learning.",
            "seeds": 28,
            "claims": [
                {
                    "claim": f"{finding} in set {own} (its lead over the other)",
                    "source": "Kruschke 1996, experiment 1",
                    "published": published,
                    "origin": "published",
                    "value": "choices/probability",
                    "where": {
                        "phase": "test",
                        "pattern": pattern,
                        "set": own,
                        "target": f"{drawn}{own}",
                    },
                    "minus": {"target": f"{other}{own}"},
                    "at_least": 0.05,
                    "control": {"phase": "untrained"},
                }
                for finding, published, pattern, drawn, other in findings
                for own in (1, 2)  # Fitted attention can make the two sets differ.
            ],
        }
