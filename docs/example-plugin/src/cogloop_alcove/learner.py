"""ALCOVE (Kruschke 1992): an exemplar model that learns which dimensions to attend to."""

from typing import Any

import numpy as np

import cogloop
from cogloop import Arrays, Variable, Variables, component, parameter


@component
class Alcove(cogloop.SupervisedLearner):
    """Learns classes from exemplars, and attention to the dimensions that tell them apart.

    Its hidden units are the distinct items of the first learning phase.
    """

    specificity: float = parameter(default=6.0, above=0, help="c: how fast similarity falls")
    weight_rate: float = parameter(default=0.05, at_least=0, help="learning rate of the weights")
    attention_rate: float = parameter(default=0.5, at_least=0, help="learning rate of attention")

    def declare_state(self) -> Variables:
        return {
            "exemplars": Variable("exemplar", "feature"),
            "attention": Variable("feature"),
            "weights": Variable("target", "exemplar"),
        }

    def declare_responses(self) -> Variables:
        return {
            "output": Variable("target", help="each class's activity, for a response rule"),
            "prediction": Variable(help="the most active class"),
            "mismatch": Variable(help="1 minus the similarity of the nearest exemplar"),
        }

    def start(self, inputs: cogloop.Inputs, rng: np.random.Generator) -> Arrays:
        exemplars = np.unique(inputs.values, axis=0).astype(float)
        return {
            "exemplars": exemplars,
            "attention": np.full(exemplars.shape[1], 1 / exemplars.shape[1]),
            "weights": np.zeros((len(inputs.classes), len(exemplars))),
        }

    def trial(self, state: Arrays, trial: cogloop.Trial) -> dict[str, Any]:
        attention, weights = state["attention"], state["weights"]
        distances = abs(state["exemplars"] - trial.token)
        hidden = np.exp(-self.specificity * (distances @ attention))
        output = weights @ hidden
        if trial.learning:
            # The teacher is humble: an output beyond ±1 on the right side is no error.
            teacher = np.minimum(-1, output)
            teacher[trial.target] = max(1, output[trial.target])
            error = teacher - output
            blame = (error @ weights) * hidden * self.specificity
            weights += self.weight_rate * error[:, np.newaxis] * hidden
            attention[:] = np.maximum(0, attention - self.attention_rate * (blame @ distances))
        return {"output": output, "prediction": output.argmax(), "mismatch": 1 - hidden.max()}
