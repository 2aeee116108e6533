"""The multiplicative prototype model (Smith and Minda 1998): one average for each class."""

import math
from typing import Any

import numpy as np

from cogloop import Arrays, Inputs, Trial, Variable, Variables, compiled, component
from cogloop_classics.space import SimilarityModel, log_similarity


@component
class Prototype(SimilarityModel):
    """Compares an item with each class's prototype, the mean of the members that it has seen.

    Until a class has a member, its prototype lies at the centre of the items.
    """

    fits_choice = False

    def declare_state(self) -> Variables:
        return {
            "prototypes": Variable("target", "feature", help="each class's mean"),
            "seen": Variable("target", "feature", help="how many values each mean is of"),
            "attention": Variable("feature", help="how much each feature counts in a distance"),
        }

    def declare_responses(self) -> Variables:
        return self.responses(
            strengths="the logarithm of the similarity to each prototype",
            mismatch="1 minus the similarity of the nearest prototype",
        )

    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        items, classes = inputs.distinct, len(inputs.classes)
        centre = np.nansum(items, axis=0) / np.maximum(1, np.isfinite(items).sum(axis=0))
        return {
            "prototypes": np.tile(centre, (classes, 1)),
            "seen": np.zeros((classes, len(centre))),
            "attention": self.shares(len(centre)),
        }

    @compiled
    def trial(self, state: Arrays, trial: Trial) -> dict[str, Any]:
        x, prototypes = trial.token, state["prototypes"]
        log_s = log_similarity(x, prototypes, state["attention"], self.specificity, self.powers)
        if trial.learning and trial.target is not None:
            mean, seen = prototypes[trial.target], state["seen"][trial.target]
            for i in range(len(x)):
                if not math.isnan(x[i]):
                    seen[i] += 1
                    mean[i] += (x[i] - mean[i]) / seen[i]
        return {
            "strengths": log_s,
            "prediction": log_s.argmax(),
            "mismatch": 1 - math.exp(log_s.max()),
        }
