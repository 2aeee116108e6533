"""EXIT (Kruschke 2001): attention shifts away from cues that cause errors, and stays away."""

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
from cogloop_classics.base import StandardModel
from cogloop_classics.features import require_cues
from cogloop_classics.space import log_similarity

SHIFTS = 10
MOST_LOG_GAIN = 50.0
"""Keeps a gain from overflowing, or from rounding to 0."""


@component
class Exit(StandardModel):
    """Associates cues with classes, and learns which cues to attend to in each pattern.

    Its exemplars are the distinct items that it is first taught. It adds a bias cue, which is
    always present and comes last.
    """

    takes_missing = True
    fits_choice = False

    specificity: float = parameter(
        default=2.87, above=0, fit=(0.01, 20), help="c: how fast similarity falls with distance"
    )
    capacity: float = parameter(
        default=2.48, at_least=1, fit=(1, 20), help="P: higher lets it attend to more cues at once"
    )
    decisiveness: float = parameter(
        default=4.42, above=0, fit=(0.1, 20), help="φ: how firmly it chooses the strongest class"
    )
    shift_rate: float = parameter(
        default=4.42, at_least=0, fit=(0.01, 20), help="λg: how fast attention shifts in a trial"
    )
    weight_rate: float = parameter(
        default=0.222, at_least=0, fit=(0.001, 1), help="λw: the learning rate of the weights"
    )
    attention_rate: float = parameter(
        default=1.13, at_least=0, fit=(0.001, 10), help="λx: how fast exemplars learn those shifts"
    )
    bias_salience: float = parameter(
        default=0.401, at_least=0, fit=(0.001, 1), help="σ of the bias cue; the other cues have 1"
    )

    def declare_state(self) -> Variables:
        return {
            "exemplars": Variable("exemplar", "cue", help="E: the patterns of cues"),
            "attention": Variable("exemplar", "cue", help="V: from each exemplar to each gain"),
            "weights": Variable("target", "cue", help="W: from each cue to each class"),
        }

    def declare_responses(self) -> Variables:
        return self.responses(
            strengths="φ times each class's output",
            mismatch="1 minus the similarity of the nearest exemplar",
        )

    def sizes(self, items: Items) -> dict[str, int]:
        return {"exemplar": len(items), "cue": len(items.features) + 1}

    def derived_orders(self, state: Arrays, orders: Arrays) -> Arrays:
        return {"cue": np.append(orders["feature"], len(orders["feature"]))}

    def check(self, items: Items) -> None:
        super().check(items)
        require_cues(items, "EXIT")

    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        exemplars = np.column_stack([inputs.distinct == 1, np.ones(len(inputs.distinct))])
        return {
            "exemplars": exemplars,
            "attention": np.zeros(exemplars.shape),
            "weights": np.zeros((len(inputs.classes), exemplars.shape[1])),
        }

    @compiled
    def trial(self, state: Arrays, trial: Trial) -> dict[str, Any]:
        e, v, w = state["exemplars"], state["attention"], state["weights"]
        x = np.ones(e.shape[1])
        for i, cue in enumerate(trial.token):
            x[i] = cue == 1
        a = np.exp(log_similarity(x, e, np.ones(len(x)), self.specificity, (1, 1)))
        g0 = x * np.exp(np.minimum(np.maximum(a @ v, -MOST_LOG_GAIN), MOST_LOG_GAIN))
        g0[-1] *= self.bias_salience
        alpha, slope, y = np.zeros(len(x)), np.zeros(len(x)), np.zeros(len(w))
        total = attend(g0, w, self.capacity, alpha, slope, y)
        strengths = self.decisiveness * y
        if trial.learning and total:
            g, shifted = g0.copy(), np.zeros(len(x))
            for _ in range(SHIFTS):
                for i in range(len(x)):
                    gradient = 0.0
                    for k in range(len(y)):
                        gradient += (int(k == trial.target) - y[k]) * (w[k, i] - slope[i] * y[k])
                    shifted[i] = x[i] * max(0.0, g[i] + self.shift_rate * gradient / total)
                if not shifted.sum():  # It cannot attend to nothing.
                    break
                g, shifted = shifted, g
                total = attend(g, w, self.capacity, alpha, slope, y)
            for i in range(len(x)):
                for k in range(len(y)):
                    w[k, i] += self.weight_rate * (int(k == trial.target) - y[k]) * alpha[i]
                for j in range(len(e)):
                    v[j, i] += self.attention_rate * (g[i] - g0[i]) * g0[i] * a[j] * e[j, i]
        return {"strengths": strengths, "prediction": strengths.argmax(), "mismatch": 1 - a.max()}


def attend(g: Array, w: Array, p: float, alpha: Array, slope: Array, y: Array) -> float:
    """Give G = (Σ g^P)^(1/P), and fill in α = g / G, the slope α^(P-1) and the outputs W α."""
    largest, total = 0.0, 0.0
    for i in range(len(g)):
        largest = max(largest, g[i])
    if not largest:
        return 0.0
    for i in range(len(g)):  # Gains are measured against the largest, so no power overflows.
        alpha[i] = g[i] / largest
        slope[i] = power(alpha[i], p - 1) if 0 < alpha[i] < 1 else alpha[i]
        total += slope[i] * alpha[i]
    norm = power(total, 1 / p)
    for i in range(len(g)):
        alpha[i] /= norm
        slope[i] *= norm / total
    for k in range(len(y)):
        y[k] = 0.0
        for i in range(len(g)):
            y[k] += w[k, i] * alpha[i]
    return largest * norm


def power(base: float, exponent: float) -> float:
    """Quicker than `**`, on which a trial would spend most of its time."""
    return math.exp(exponent * math.log(base))
