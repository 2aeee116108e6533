"""DIVA (Kurtz 2007): an item belongs to the class whose decoder reconstructs it best."""

from typing import Any

import numpy as np

import cogloop
from cogloop import Array, Arrays, Variable, Variables, compiled, component, parameter

SMALLEST_ERROR = 1e-7


@component
class Diva(cogloop.SupervisedLearner):
    """A divergent autoencoder: one hidden layer, and a decoder for each class.

    Only the right class's decoder learns. The choice rule is Conaway's, in proportion to 1 / error.
    """

    takes_images = False
    input_range = cogloop.InputRange(0, 1, transform="min-max")
    usual_choice = "luce"

    hidden: int = parameter(default=7, at_least=1, at_most=10_000, help="the hidden units")
    rate: float = parameter(default=0.15, at_least=0, fit=(0.01, 2), help="the learning rate")
    focus: float = parameter(
        default=5.0,
        at_least=0,
        fit=(0.1, 50),
        help="β: how much more a feature counts if the decoders disagree about it",
    )
    spread: float = parameter(default=1.0, at_least=0, help="weights start within ± this")

    def declare_state(self) -> Variables:
        return {
            "encoder": Variable("hidden", "input", help="from each feature, then from a bias"),
            "decoders": Variable("target", "feature", "code", help="from each hidden unit, too"),
        }

    def declare_responses(self) -> Variables:
        return {
            "strengths": Variable("target", help="1 over each decoder's error"),
            "prediction": Variable(help="the class with the best reconstruction"),
            "mismatch": Variable(help="the error of that reconstruction"),
        }

    def start(self, inputs: cogloop.Inputs, rng: np.random.Generator) -> Arrays:
        features, classes = inputs.values.shape[1], len(inputs.classes)
        return {
            "encoder": self.spread * rng.uniform(-1, 1, (self.hidden, features + 1)),
            "decoders": self.spread * rng.uniform(-1, 1, (classes, features, self.hidden + 1)),
        }

    @compiled
    def trial(self, state: Arrays, trial: cogloop.Trial) -> dict[str, Any]:
        z, u, v = trial.token, state["encoder"], state["decoders"]
        x = np.append(2 * z - 1, 1.0)
        h = np.append(logistic(u @ x), 1.0)
        o = logistic(v.reshape(-1, len(h)) @ h).reshape(len(v), len(z))
        error = np.maximum((o - z) ** 2, SMALLEST_ERROR) @ focusing(o, self.focus)
        if trial.learning and trial.target is not None:
            decoder, delta = v[trial.target], 2 * (o[trial.target] - z)
            u -= self.rate * np.outer(((delta @ decoder) * h * (1 - h))[:-1], x)
            decoder -= self.rate * np.outer(delta, h)
        return {"strengths": 1 / error, "prediction": error.argmin(), "mismatch": error.min()}


def logistic(x: Array) -> Array:
    activity: Array = 1 / (1 + np.exp(-x))
    return activity


def focusing(outputs: Array, focus: float) -> Array:
    """Each feature's share of the error, from how far pairs of decoders differ on it."""
    classes, features = outputs.shape
    diversity = np.zeros(features)
    for one in range(classes):
        for other in range(one):
            diversity += np.abs(outputs[one] - outputs[other]) / (classes * (classes - 1) / 2)
    shares: Array = np.exp(focus * (diversity - diversity.max()))
    shares /= shares.sum()
    return shares
