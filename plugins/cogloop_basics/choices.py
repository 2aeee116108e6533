"""Response rules, which turn a learner's output into the probabilities of choices."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from cogloop import (
    Array,
    Arrays,
    Component,
    InputError,
    Items,
    Learner,
    Moment,
    Probe,
    RunError,
    SupervisedLearner,
    Trials,
    Variable,
    Variables,
    component,
    parameter,
)
from cogloop_basics.probes import pick


@component
class ResponseRule(Component, ABC):
    """Turns the strengths of some options into the probability of choosing each."""

    family = "rule"

    guessing: float = parameter(
        default=0.0, at_least=0, at_most=1, help="the share of random choices"
    )

    @abstractmethod
    def weights(self, strengths: Array) -> Array:
        """What the probabilities are proportional to, along the last axis."""

    def probabilities(self, strengths: Array) -> Array:
        weights = self.weights(np.asarray(strengths, dtype=np.float64))
        chosen = weights / weights.sum(axis=-1, keepdims=True)
        return np.asarray((1 - self.guessing) * chosen + self.guessing / weights.shape[-1])


@component
class Luce(ResponseRule):
    """Luce's choice rule: in proportion to a power of the strengths, or evenly if all are 0."""

    power: float = parameter(default=1.0, above=0, help="above 1, choices are more decided")

    def weights(self, strengths: Array) -> Array:
        if (strengths < 0).any():
            raise RunError('the rule "luce" needs strengths of at least 0; "softmax" takes any')
        largest = strengths.max(axis=-1, keepdims=True)
        shares: Array = np.divide(
            strengths, largest, out=np.ones_like(strengths), where=largest > 0
        )
        return shares**self.power


@component
class Softmax(ResponseRule):
    """In proportion to exp(scale * strength)."""

    scale: float = parameter(default=1.0, help="negative for distances, where less is better")

    def weights(self, strengths: Array) -> Array:
        scaled = self.scale * strengths
        weights: Array = np.exp(scaled - scaled.max(axis=-1, keepdims=True))
        return weights


@component
class Choices(Probe):
    """Presents items without learning, and records the probability of each choice."""

    variable: str = parameter(help="a response with a strength for each option")
    rule: ResponseRule = parameter(default=Softmax(), help="how strengths become probabilities")

    def declare(self, learner: Learner, items: Items) -> Variables:
        return {
            "probability": Variable("item", _options(self.variable, learner), help="of each choice")
        }

    def observe(self, moment: Moment) -> Arrays:
        strengths = moment.model.responses(moment.items.values, [self.variable])[self.variable]
        return {"probability": self.rule.probabilities(strengths)}


@component
class ErrorRate(Probe):
    """The mean probability of choosing a wrong class, over the trials since the last sample."""

    variable: str = parameter(help="a response with a strength for each class")
    rule: ResponseRule = parameter(default=Softmax(), help="how strengths become probabilities")

    def declare(self, learner: Learner, items: Items) -> Variables:
        if _options(self.variable, learner) != "target" or not _target(learner):
            raise InputError("must lie over the classes of the learner's target", "variable")
        if self.part or self.where:
            raise InputError("follows the trials that a phase shows, so takes no part or where")
        return {"error": Variable(help="mean probability of a wrong choice")}

    def follows(self) -> tuple[str, ...]:
        return (self.variable,)

    def note(self, trials: Trials) -> Arrays:
        return {
            **super().note(trials),
            "right": trials.items.label(_target(trials.learner))[trials.source],
        }

    def observe(self, moment: Moment) -> dict[str, Any]:
        probabilities = self.rule.probabilities(moment.notes[self.variable])
        wrong = moment.notes["right"][:, np.newaxis] != moment.model.classes
        return {"error": (probabilities * wrong).sum(axis=1).mean()}


def _options(name: str, learner: Learner) -> str:
    dims = pick(name, learner.declare_responses(), "response")[name].dims
    if len(dims) != 1:
        raise InputError(f"{name} must have one value for each option", "variable")
    return dims[0]


def _target(learner: Learner) -> str:
    return (learner.target if isinstance(learner, SupervisedLearner) else None) or ""
