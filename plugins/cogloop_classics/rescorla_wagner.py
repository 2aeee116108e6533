"""The Rescorla-Wagner rule (1972), and the configural-cue model of Gluck and Bower (1988)."""

import math
from typing import Any

import numpy as np

from cogloop import (
    Array,
    Arrays,
    InputError,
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

MOST_CONFIGURAL_FEATURES = 12


@component
class RescorlaWagner(StandardModel):
    """The delta rule: the cues that are present share the blame for each error of prediction."""

    takes_missing = True
    fits_choice = False

    rate: float = parameter(default=0.05, at_least=0, fit=(0.001, 0.25), help="β: learning rate")
    decisiveness: float = parameter(
        default=3.5, above=0, fit=(0.1, 20), help="θ: how firmly it chooses the strongest class"
    )
    configural: bool = parameter(
        default=False, help="whether there is a cue for every value of every set of features"
    )
    context: float = parameter(
        default=1.0,
        at_least=0,
        help="the intensity of a cue that is always present; configural cues have no such cue",
    )

    def declare_state(self) -> Variables:
        return {"weights": Variable("cue", "target", help="each cue's associative strengths")}

    def declare_responses(self) -> Variables:
        return self.responses(
            strengths="θ times the output", mismatch="how far the largest output is from 1"
        ) | {"output": Variable("target", help="y: the cues' summed associative strengths")}

    def sizes(self, items: Items) -> dict[str, int]:
        return {"cue": self._cues(len(items.features))}

    def derived_orders(self, state: Arrays, orders: Arrays) -> Arrays:
        order = orders["feature"]
        if not self.configural:
            return {"cue": np.append(order, len(order))}
        # A cue's number has a digit for each feature, as `configurations` explains.
        digits = np.arange(1, 3 ** len(order))[:, None] // 3 ** np.arange(len(order)) % 3
        return {"cue": digits @ 3**order - 1}

    def check(self, items: Items) -> None:
        super().check(items)
        if self.configural:
            require_cues(items, "the configural-cue model")
            if (features := len(items.features)) > MOST_CONFIGURAL_FEATURES:
                raise InputError(
                    f"configural cues take at most {MOST_CONFIGURAL_FEATURES} features, not "
                    f"{features:,}, since each feature triples their number"
                )

    def check_learning(self, items: Items) -> None:
        squares = np.nansum(np.square(items.values, dtype=float), axis=1).max() + self.context**2
        squares = 2 ** len(items.features) - 1 if self.configural else squares
        if self.rate * squares >= 2:
            problem = f"must be below {2 / squares:.3g} for these items, or the weights diverge"
            raise InputError(problem, "rate")

    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        return {"weights": np.zeros((self._cues(inputs.values.shape[1]), len(inputs.classes)))}

    @compiled
    def trial(self, state: Arrays, trial: Trial) -> dict[str, Any]:
        token, w = trial.token, state["weights"]
        cues, x = configurations(token) if self.configural else elements(token, self.context)
        y = np.zeros(w.shape[1])
        for k in range(len(y)):
            for i, cue in enumerate(cues):
                y[k] += w[cue, k] * x[i]
            if trial.learning:
                for i, cue in enumerate(cues):
                    w[cue, k] += self.rate * (int(k == trial.target) - y[k]) * x[i]
        return {
            "strengths": self.decisiveness * y,
            "output": y,
            "prediction": y.argmax(),
            "mismatch": abs(1 - y.max()),
        }

    def _cues(self, features: int) -> int:
        return int(3**features) - 1 if self.configural else features + 1


def elements(token: Array, context: float) -> tuple[Array, Array]:
    """The cues and their intensities: each feature, at 0 if it is unseen, and then the context."""
    x = np.full(len(token) + 1, context)
    for i, value in enumerate(token):
        x[i] = 0.0 if math.isnan(value) else value
    return np.arange(len(x)), x


def configurations(token: Array) -> tuple[Array, Array]:
    """The cues that an item turns on, and their intensities.

    A cue's number plus 1, in base 3, has a digit for each feature, the first feature's last: 0 if
    the cue ignores that feature, and otherwise 1 more than the value that it asks for.
    """
    numbers, count = np.zeros(2 ** len(token), np.int64), 1
    for i, value in enumerate(token):
        if not math.isnan(value):
            for j in range(count):
                numbers[count + j] = numbers[j] + (int(value) + 1) * 3**i
            count *= 2
    return numbers[1:count] - 1, np.ones(count - 1)
