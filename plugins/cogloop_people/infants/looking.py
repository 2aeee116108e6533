"""The method that the five experiments share: familiarise, then compare two looking times."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cogloop import (
    Array,
    InputError,
    Items,
    Learner,
    Moment,
    Observer,
    Stimulus,
    Variable,
    Variables,
    Where,
    component,
    parameter,
)

Labels = dict[str, Any]

LEAST_PREFERENCE, LEAST_DIFFERENCE = 0.55, 0.02
METHOD = (
    "The stimuli are ours, and only the ordering is compared with infants'. Looking time is a "
    "learner's mismatch, and a preference is the share of looking that goes to one kind of item. "
    "The control is the same test before familiarisation."
)


@component
class Preference(Observer):
    """Records the share of looking time (mismatch) that goes to one of two kinds of item."""

    towards: Where = parameter(help="label values that pick the items of one kind")
    against: Where = parameter(help="those that pick the other kind")

    def declare(self, learner: Learner, items: Items) -> Variables:
        if "mismatch" not in learner.declare_responses():
            name = type(learner).__name__
            raise InputError(f"{name} has no response `mismatch`, to stand for looking time")
        for where in (self.towards, self.against):
            items.select("all", where)
        return {"preference": Variable(help="0.5 is none")}

    def observe(self, moment: Moment) -> dict[str, float]:
        kinds = (moment.items.select("all", where) for where in (self.towards, self.against))
        one, other = (
            moment.model.responses(each.values, ["mismatch"])["mismatch"].mean() for each in kinds
        )
        return {"preference": one / (one + other) if one + other else 0.5}


@component
class Pictures(Stimulus):
    """Pictures to become familiar with, in the order shown, and two kinds of picture to test."""

    looks: int = parameter(
        default=10, at_least=1, at_most=10_000, help="trials in a row on each familiar picture"
    )

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        """The familiar pictures, those that should draw longer looks, and shorter ones."""

    def generate(self, rng: np.random.Generator) -> Items:
        kinds = self.draw(rng)
        role = np.repeat(["familiar", "longer", "shorter"], [len(each) for each in kinds])
        labels = {"role": role, "looks": np.full(len(role), self.looks)}
        return Items(np.vstack(kinds).astype(float), labels=labels, held_out=role != "familiar")


def thermometer(quantities: ArrayLike, levels: int) -> Array:
    """A quantity q becomes q features that are on, which suits learners of binary features too."""
    on: Array = np.asarray(quantities)[..., np.newaxis] > np.arange(levels) + 0.5
    return on.reshape(len(on), -1)


def familiarised(stimulus: str) -> dict[str, Any]:
    """The tables that the experiments have in common."""
    probe = {"kind": "preference", "towards": {"role": "longer"}, "against": {"role": "shorter"}}
    return {
        "seeds": 40,
        "stimulus": {"kind": stimulus},
        "phases": {
            # Nothing is shown. A learner that starts within its items' range then favours none.
            "start": {"epochs": 0, "part": "all"},
            "familiarise": {"epochs": 1, "order": "fixed", "frequency": "looks"},
        },
        "probes": {
            "before": probe | {"phases": ["start"]},
            "after": probe | {"phases": ["familiarise"]},
        },
    }


def finding(
    claim: str, source: str, where: Labels | None = None, minus: Labels | None = None
) -> dict[str, Any]:
    """A claim that there is a preference or, with `minus`, a greater one than there."""
    test = {"minus": minus, "at_least": LEAST_DIFFERENCE} if minus else {}
    return {
        "claim": f"{claim} (on stimuli of ours)",
        "source": f"{source}, as section 2.1.1.2 of Gorman's thesis reports it",
        "published": "an ordering",
        "origin": "published",
        "value": "after/preference",
        "where": where or {},
        "control": {"value": "before/preference"},
        "at_least": LEAST_PREFERENCE,
    } | test
