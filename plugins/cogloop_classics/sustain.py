"""SUSTAIN (Love, Medin and Gureckis 2004): a surprising item starts a new cluster."""

import math
import sys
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
from cogloop_classics.base import TIED, StandardModel, strongest, with_row
from cogloop_classics.features import UNSEEN, encode, require_nominal

TINY = sys.float_info.min


@component
class Sustain(StandardModel):
    """Groups items into clusters, and tunes its attention to the features on which they are tight.

    With feedback it recruits a cluster when it errs. Without, it does so for an unfamiliar item.
    """

    takes_missing = True
    needs_target = False
    needs_feedback = False
    fits_choice = False
    grows = ("cluster", "level")

    focus: float = parameter(
        default=9.01245, at_least=0, fit=(0.1, 20), help="r: how far the best tuned feature rules"
    )
    competition: float = parameter(
        default=1.252233, at_least=0, fit=(0.1, 10), help="β: higher spares the winning cluster"
    )
    decisiveness: float = parameter(
        default=16.924073, above=0, fit=(0.1, 40), help="d: how firmly it chooses"
    )
    rate: float = parameter(
        default=0.092327, at_least=0, at_most=1, fit=(0.005, 1), help="η: the learning rate"
    )
    threshold: float = parameter(
        default=0.5,
        at_least=0,
        at_most=1,
        help="τ: without feedback, a cluster is recruited if none is this active",
    )
    max_clusters: int = parameter(
        default=10_000, at_least=1, at_most=10**9, help="it recruits no more than this many"
    )

    def declare_state(self) -> Variables:
        return {
            "levels": Variable("level", help="the values that features have had"),
            "positions": Variable("cluster", "feature", "level", help="H: each value's share"),
            "tunings": Variable("feature", help="λ: the attention to each feature"),
            "weights": Variable("cluster", "target", help="W: from each cluster to each class"),
        }

    def declare_responses(self) -> Variables:
        return self.responses(
            strengths="d times each class's output", mismatch="1 minus the winner's activation"
        ) | {"winner": Variable(help="the most active cluster, or -1 before there is one")}

    def sizes(self, items: Items) -> dict[str, int]:
        return {"cluster": min(len(items), self.max_clusters)}

    def check(self, items: Items) -> None:
        super().check(items)
        require_nominal(items, "SUSTAIN")

    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        features = inputs.values.shape[1]
        return {
            "levels": np.zeros(0),
            "positions": np.zeros((0, features, 0)),
            "tunings": np.ones(features),
            "weights": np.zeros((0, len(inputs.classes))),
        }

    @compiled
    def trial(self, state: Arrays, trial: Trial) -> dict[str, Any]:
        x, levels, h = encode(trial.token, state["levels"], state["positions"])
        tunings, w = state["tunings"], state["weights"]
        a = activations(x, h, tunings, self.focus)
        winner = learner = strongest(a >= TIED * a.max()) if len(a) else -1
        familiarity, o = (a[winner], output(a, winner, self.competition)) if len(a) else (0.0, 0.0)
        c = w[winner] * o if len(a) else np.zeros(w.shape[1])
        if trial.learning and x.max() != UNSEEN:
            if trial.target is None:
                surprised = familiarity < self.threshold
            else:
                surprised = (c >= c[trial.target]).sum() > 1
            # An activation of 1 means that the item is a cluster already.
            if not len(a) or (surprised and familiarity < 1 and len(a) < self.max_clusters):
                learner, h, w = len(a), with_row(h), with_row(w)
                move(h[learner], x, 1.0)
                o = output(activations(x, h, tunings, self.focus), learner, self.competition)
            for i in range(len(x)):
                if x[i] != UNSEEN:
                    reach = tunings[i] * (1 - h[learner, i, x[i]])
                    tunings[i] += self.rate * math.exp(-reach) * (1 - reach)
            move(h[learner], x, self.rate)
            if trial.target is not None:
                for k in range(len(c)):  # As in catlearn, c is still that of the first winner.
                    teacher = max(c[k], 1) if k == trial.target else min(c[k], 0)
                    w[learner, k] += self.rate * (teacher - c[k]) * o
            state["levels"], state["positions"], state["weights"] = levels, h, w
        return {
            "strengths": self.decisiveness * c,
            "prediction": strongest(c),
            "mismatch": 1 - familiarity,
            "winner": winner,
        }


def activations(x: Array, positions: Array, tunings: Array, focus: float) -> Array:
    """A = Σ λ^r exp(-λ μ) / Σ λ^r, over the features that are seen.

    The distance μ is 1 minus the share that a cluster gives the item's value.
    """
    a, total, sharpest = np.zeros(len(positions)), TINY, tunings.max()
    for i in range(len(x)):
        if x[i] != UNSEEN:
            weight = (tunings[i] / sharpest) ** focus
            total += weight
            for j in range(len(a)):
                a[j] += weight * math.exp(-tunings[i] * (1 - positions[j, i, x[i]]))
    return a / total


def output(a: Array, winner: int, competition: float) -> float:
    """O = A_w^(β + 1) / Σ A^β: the winner's activation, inhibited by the others'."""
    return float(a[winner] / ((a / a[winner]) ** competition).sum()) if a[winner] else 0.0


def move(position: Array, x: Array, rate: float) -> None:
    """H += η (x - H), where x is 1 for the item's value of a feature and 0 for the others."""
    for i in range(len(x)):
        if x[i] != UNSEEN:
            for level in range(position.shape[1]):
                position[i, level] += rate * (int(level == x[i]) - position[i, level])
