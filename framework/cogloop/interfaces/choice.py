"""Choice rules: from a learner's strengths to the probability of each response."""

from abc import ABC, abstractmethod

import numpy as np

from cogloop.components.parameters import Component, component, parameter
from cogloop.components.registry import registry
from cogloop.data.names import label_text
from cogloop.data.variables import Array
from cogloop.errors import InputError, unknown_name
from cogloop.interfaces.learner import Learner


@component
class Choice(Component, ABC):
    """Turns the strengths of some responses into the probability of choosing each."""

    family = "choice"

    guessing: float = parameter(
        default=0.0, at_least=0, at_most=1, help="the share of choices that are made at random"
    )
    bias: dict[str, float] = parameter(
        default={}, help="for some responses by name, a factor on their odds; the others have 1"
    )
    variable: str = parameter(
        default="strengths", help="the learner's output that holds a strength for each response"
    )

    @abstractmethod
    def weights(self, strengths: Array) -> Array:
        """What the probabilities are proportional to. Options are rows, and trials columns."""

    def validate(self) -> None:
        if min(self.bias.values(), default=1) <= 0:
            raise InputError("must be above 0 for every response", "bias")

    def probabilities(self, strengths: Array, options: Array | None = None) -> Array:
        """Each option's probability, along the last axis. `options` are their names."""
        # NumPy sums over a short last axis ten times more slowly than over the first.
        weights = self.weights(np.ascontiguousarray(np.transpose(strengths), np.float64)).T
        if self.bias:
            weights = weights * self.biases(
                np.arange(weights.shape[-1]) if options is None else options
            )
        chosen: Array = weights * ((1 - self.guessing) / weights.sum(axis=-1, keepdims=True))
        chosen += self.guessing / weights.shape[-1]
        return chosen

    def biases(self, options: Array) -> Array:
        names = [label_text(each) for each in options.tolist()]
        for name in self.bias.keys() - set(names):
            raise InputError(unknown_name("response", name, names), "bias")
        return np.array([self.bias.get(name, 1.0) for name in names])


def usual_choice(learner: Learner) -> Choice:
    """The choice rule of a learner whose scenario names none."""
    rule: Choice = registry().load(Choice.family, learner.usual_choice)()
    return rule


def sample(probabilities: Array, rng: np.random.Generator) -> Array:
    """For each row of probabilities, the index of an option that is drawn with them."""
    passed = rng.random((len(probabilities), 1)) >= probabilities.cumsum(axis=1)[:, :-1]
    choices: Array = passed.sum(axis=1)
    return choices
