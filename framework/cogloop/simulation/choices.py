"""Probes of the choice on every trial. Replays record them unasked, and fits score them."""

import numpy as np

from cogloop.components.parameters import component
from cogloop.data.items import Items
from cogloop.data.trials import NO_CLASS
from cogloop.data.variables import Array, Arrays, Variable, Variables
from cogloop.errors import InputError
from cogloop.interfaces.choice import sample
from cogloop.interfaces.learner import Learner
from cogloop.interfaces.probe import Moment, Observer, Presented


@component
class TrialChoices(Observer):
    """Records the probability of each response on every trial, from before its feedback."""

    by_trial = True
    follows_choices = True

    def declare(self, learner: Learner, items: Items) -> Variables:
        if learner.taught_label is None:
            raise InputError(f"{type(learner).__name__} has no target, so it makes no choices")
        return {
            "probability": Variable("trial", "target", help="the probability of each response"),
            "error": Variable("trial", help="that of a wrong one; NaN if none is right"),
            "choice": Variable("trial", help="a response drawn with those probabilities"),
        }

    def note(self, presented: Presented) -> Arrays:
        assert presented.correct is not None
        return {"correct": presented.correct}

    def observe(self, moment: Moment) -> Arrays:
        probability = moment.model.probabilities(moment.notes["strengths"])
        return {
            "probability": probability,
            "error": 1 - probability_of(moment.notes["correct"], probability),
            "choice": moment.model.classes[sample(probability, moment.rng)],
        }


@component
class ReplayedChoices(TrialChoices):
    """Records the probability of each response on every trial, beside what the person did."""

    def declare(self, learner: Learner, items: Items) -> Variables:
        return {
            **super().declare(learner, items),
            "likelihood": Variable("trial", help="the probability of the person's response"),
            "observed": Variable("trial", "target", help="1 for the person's response, else 0"),
            "residual": Variable("trial", "target", help="observed minus probability"),
        }

    def note(self, presented: Presented) -> Arrays:
        if presented.responded is None:
            raise InputError("needs the responses of people, from a [trials] table")
        return super().note(presented) | {"responded": presented.responded}

    def observe(self, moment: Moment) -> Arrays:
        seen, responded = super().observe(moment), moment.notes["responded"][:, np.newaxis]
        options = np.arange(len(moment.model.classes))
        observed = np.where(responded == NO_CLASS, np.nan, responded == options)
        return seen | {
            "likelihood": probability_of(responded[:, 0], seen["probability"]),
            "observed": observed,
            "residual": observed - seen["probability"],
        }


def probability_of(options: Array, probabilities: Array) -> Array:
    """On each trial, the probability of one option; NaN where that is NO_CLASS."""
    return np.where(options == NO_CLASS, np.nan, probabilities[np.arange(len(options)), options])
