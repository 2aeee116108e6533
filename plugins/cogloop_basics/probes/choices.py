"""Probes of the probabilities of choices."""

from typing import Any

import numpy as np

from cogloop import (
    Array,
    Arrays,
    Choice,
    InputError,
    Items,
    Learner,
    Model,
    Moment,
    Presented,
    Probe,
    ScheduledObserver,
    Variable,
    Variables,
    component,
    parameter,
    sample,
)
from cogloop_basics.choice_rules import Softmax
from cogloop_basics.probes.recording import pick


@component
class _OfChoices(ScheduledObserver):
    variable: str = parameter(
        default="strengths", help="the response that holds the learner's evidence for each option"
    )
    rule: Choice | None = parameter(
        default=None,
        help="the choice rule that turns that evidence into probabilities; by default, the "
        "scenario's [choice]",
    )

    def options(self, learner: Learner) -> str:
        """The dimension along which the options lie."""
        dims = pick(self.variable, learner.declare_responses(), "response")[self.variable].dims
        if len(dims) != 1:
            raise InputError(f"{self.variable} must have one value for each option", "variable")
        return dims[0]

    def probabilities(self, model: Model, strengths: Array) -> Array:
        usual = model.choice_rule if self.variable == "strengths" else model.choice or Softmax()
        names = model.axes.get(self.options(model.learner))
        return (self.rule or usual).probabilities(strengths, names)


@component
class Choices(_OfChoices, Probe):
    """Presents items without learning, and records the probability of each choice."""

    def declare(self, learner: Learner, items: Items) -> Variables:
        return {
            "probability": Variable(
                "item", self.options(learner), help="the probability of each choice"
            ),
            "choice": Variable("item", help="an option drawn with those probabilities"),
        }

    def observe(self, moment: Moment) -> Arrays:
        model = moment.model
        strengths = model.responses(moment.items.values, [self.variable])[self.variable]
        probability = self.probabilities(model, strengths)
        names = model.axes.get(self.options(model.learner), np.arange(probability.shape[1]))
        return {"probability": probability, "choice": names[sample(probability, moment.rng)]}


@component
class ErrorRate(_OfChoices):
    """The mean probability of choosing a wrong class, over the trials since the last sample.

    Trials on which no response is right are left out.
    """

    def declare(self, learner: Learner, items: Items) -> Variables:
        if self.options(learner) != "target" or not learner.taught_label:
            raise InputError(
                "must have a value for each class, so the learner needs a target", "variable"
            )
        return {"error": Variable(help="mean probability of a wrong choice")}

    def follows(self) -> tuple[str, ...]:
        return (self.variable,)

    def error_rule(self, usual: Choice) -> Choice | None:
        if self.every != 1:
            return None
        if self.rule:
            return self.rule.changed(variable=self.variable)
        return usual if self.variable == usual.variable == "strengths" else None

    def note(self, presented: Presented) -> Arrays:
        return {**super().note(presented), "correct": np.asarray(presented.correct)}

    def observe(self, moment: Moment) -> dict[str, Any]:
        probabilities = self.probabilities(moment.model, moment.notes[self.variable])
        correct = moment.notes["correct"]
        wrong = correct[:, np.newaxis] != np.arange(len(moment.model.classes))
        errors = (probabilities * wrong).sum(axis=1)[correct >= 0]
        return {"error": errors.mean() if len(errors) else np.nan}
