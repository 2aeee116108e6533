"""ALCOVE (Kruschke 1992): an exemplar model that learns which dimensions to attend to."""

import math
from typing import Any, Literal

import numpy as np

from cogloop import (
    Arrays,
    Inputs,
    Trial,
    Variable,
    Variables,
    compiled,
    component,
    parameter,
)
from cogloop_classics.base import StandardModel


@component
class Alcove(StandardModel):
    """Learns classes from exemplars, and attention to the dimensions that tell them apart.

    Its hidden units are the distinct items that it is first taught.
    """

    specificity: float = parameter(
        default=6.0, above=0, fit=(0.1, 20), help="c: how fast similarity falls with distance"
    )
    weight_rate: float = parameter(
        default=0.05, at_least=0, fit=(0.001, 1), help="λw: the learning rate of the weights"
    )
    attention_rate: float = parameter(
        default=0.5, at_least=0, fit=(0.001, 1), help="λα: the learning rate of attention"
    )
    distance: Literal["city-block", "euclidean"] = parameter(
        default="city-block", help="the metric: r = 1, or r = 2"
    )
    background_noise: bool = parameter(
        default=False,
        help="the form of Nosofsky et al. (1994): teachers are 0 and 1, attention sums to 1, and "
        "the usual choice rule is background-noise",
    )

    @property
    def usual_choice(self) -> str:  # type: ignore[override]
        return "background-noise" if self.background_noise else "softmax"

    @property
    def euclidean(self) -> bool:
        return self.distance == "euclidean"

    def declare_state(self) -> Variables:
        return {
            "exemplars": Variable("exemplar", "feature", help="the hidden units' positions"),
            "attention": Variable("feature", help="how much each feature counts in a distance"),
            "weights": Variable("target", "exemplar", help="from each exemplar to each class"),
        }

    def declare_responses(self) -> Variables:
        return self.responses(
            strengths="each class's activity, for a choice rule",
            mismatch="1 minus the similarity of the nearest exemplar",
        ) | {"output": Variable("target", help="the strengths, under Kruschke's name")}

    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        exemplars, features = inputs.distinct.shape
        return {
            "exemplars": inputs.distinct,
            "attention": np.full(features, 1 / features),
            "weights": np.zeros((len(inputs.classes), exemplars)),
        }

    @compiled
    def trial(self, state: Arrays, trial: Trial) -> dict[str, Any]:
        x, e, a, w = trial.token, state["exemplars"], state["attention"], state["weights"]
        hidden, output = np.empty(len(e)), np.zeros(len(w))
        for j in range(len(e)):
            distance = 0.0
            for i in range(len(x)):
                distance += a[i] * (
                    (e[j, i] - x[i]) ** 2 if self.euclidean else abs(e[j, i] - x[i])
                )
            if self.euclidean:
                distance = math.sqrt(distance)
            hidden[j] = math.exp(-self.specificity * distance)
            for k in range(len(w)):
                output[k] += w[k, j] * hidden[j]
        if trial.learning:
            absent = 0.0 if self.background_noise else -1.0
            for j in range(len(e)):
                blame = 0.0
                for k in range(len(w)):
                    # The teacher is humble: an output beyond it, on the right side, is no error.
                    teacher = max(1, output[k]) if k == trial.target else min(absent, output[k])
                    blame += (teacher - output[k]) * w[k, j] * hidden[j] * self.specificity
                    w[k, j] += self.weight_rate * (teacher - output[k]) * hidden[j]
                for i in range(len(x)):
                    a[i] -= self.attention_rate * blame * abs(e[j, i] - x[i])
            for i in range(len(x)):
                a[i] = max(0, a[i])
            if self.background_noise and a.any():
                a /= a.sum()
        return {
            "strengths": output,
            "output": output,
            "prediction": output.argmax(),
            "mismatch": 1 - hidden.max(),
        }
