"""The generalized context model (Nosofsky 1986): an item is compared with every exemplar."""

import math
from typing import Any

import numpy as np

from cogloop import (
    Array,
    Arrays,
    Inputs,
    Items,
    Trial,
    Variable,
    Variables,
    compiled,
    component,
    parameter,
)
from cogloop_classics.base import with_row
from cogloop_classics.space import SimilarityModel, log_similarity


@component
class GCM(SimilarityModel):
    """Stores each item that it is taught, and sums an item's similarity to each class's members.

    The choice rule's power is γ, and its bias is b.
    """

    usual_choice = "luce"
    grows = ("exemplar",)

    background: float = parameter(
        default=0.5,
        at_least=0,
        fit=(0.001, 20),
        help="B: added to each class's summed similarity, so that early choices are unsure",
    )

    def declare_state(self) -> Variables:
        return {
            "exemplars": Variable("exemplar", "feature", help="the distinct items that it stored"),
            "unseen": Variable("exemplar", "feature", help="1 for a feature that was not shown"),
            "memory": Variable("exemplar", "target", help="m: how often each came with a class"),
            "attention": Variable("feature", help="how much each feature counts in a distance"),
        }

    def declare_responses(self) -> Variables:
        return self.responses(
            strengths="each class's share of the summed similarity",
            mismatch="1 minus the mean similarity to the items that it stored",
        )

    def sizes(self, items: Items) -> dict[str, int]:
        return {"exemplar": len(items)}

    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        features = inputs.values.shape[1]
        return {
            "exemplars": np.zeros((0, features)),
            "unseen": np.zeros((0, features)),
            "memory": np.zeros((0, len(inputs.classes))),
            "attention": self.shares(features),
        }

    @compiled
    def trial(self, state: Arrays, trial: Trial) -> dict[str, Any]:
        x, e, m = trial.token, with_gaps(state["exemplars"], state["unseen"]), state["memory"]
        log_s = log_similarity(x, e, state["attention"], self.specificity, self.powers)
        # Terms are measured against the largest, so that they cannot all round to 0.
        log_b = math.log(self.background) if self.background else -np.inf
        largest = max(log_s.max(), log_b) if len(e) else 0.0
        summed = np.exp(log_s - largest) @ m
        evidence = summed + (math.exp(log_b - largest) if len(e) else 1.0)
        familiarity = summed.sum() * math.exp(largest) / max(1.0, m.sum())
        if trial.learning and trial.target is not None:
            j = place_of(x, e)
            if j == len(e):
                state["exemplars"] = with_row(state["exemplars"])
                state["unseen"], state["memory"] = with_row(state["unseen"]), with_row(m)
                for i, value in enumerate(x):
                    state["unseen"][j, i] = math.isnan(value)
                    state["exemplars"][j, i] = 0.0 if math.isnan(value) else value
            state["memory"][j, trial.target] += 1
        return {
            "strengths": evidence / evidence.sum(),
            "prediction": evidence.argmax(),
            "mismatch": 1 - familiarity,
        }


def with_gaps(exemplars: Array, unseen: Array) -> Array:
    """The exemplars with NaN for each unseen feature. A state may hold only numbers."""
    e = exemplars.copy()
    for j in range(len(e)):
        for i in range(e.shape[1]):
            if unseen[j, i]:
                e[j, i] = np.nan
    return e


def place_of(x: Array, exemplars: Array) -> int:
    """The row that equals x, gaps and all, or else the one after the last."""
    for j, e in enumerate(exemplars):
        for i in range(len(x)):
            if x[i] != e[i] and not (math.isnan(x[i]) and math.isnan(e[i])):
                break
        else:
            return j
    return len(exemplars)
