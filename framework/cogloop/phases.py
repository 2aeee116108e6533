"""Phases: which items are shown, in what order, for how long, and whether they are learned."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from cogloop.arrays import Array
from cogloop.errors import InputError, located
from cogloop.interfaces.block import Stage
from cogloop.interfaces.learner import Learner
from cogloop.interfaces.probe import StoppingRule
from cogloop.items import Items, Part
from cogloop.names import Where, is_blank
from cogloop.spec import Spec, component, parameter

MOST_EPOCHS = 1_000_000_000
MOST_TRIALS = 500_000_000
"""Of one epoch, whose order is held in memory."""

Order = Literal["stimulus", "shuffled", "fixed", "blocked"]


@component
class Phase(Spec):
    """A stretch of an experiment."""

    epochs: int | None = parameter(
        default=None,
        at_least=0,
        at_most=MOST_EPOCHS,
        help="passes over the items, at most; left out, the learner's usual number, or 1 in a test",
    )
    learn: bool = parameter(default=True, help="false makes it a test, which changes nothing")
    part: Part | None = parameter(
        default=None, help="the items to show; left out, the training part, or all in a test"
    )
    where: Where = parameter(default={}, help="label values that pick among those items")
    order: Order = parameter(
        default="stimulus", help="the order of trials; the stimulus's own is usually shuffled"
    )
    blocked_by: str | None = parameter(
        default=None, help='for order = "blocked": the label whose values come one after another'
    )
    repeats: int = parameter(
        default=1, at_least=1, at_most=1_000_000, help="times that each item is shown an epoch"
    )
    until: StoppingRule | None = parameter(default=None, help="a rule that ends the phase early")

    def validate(self) -> None:
        if (self.order == "blocked") != (self.blocked_by is not None):
            raise InputError('order = "blocked" and blocked_by go together')
        if self.until and self.epochs is None:
            raise InputError("a phase with `until` needs `epochs` too, as its limit")

    def select(self, items: Items) -> Items:
        chosen = items.select(self.part or ("train" if self.learn else "all"), self.where)
        if self.blocked_by:
            with located("blocked_by"):
                chosen.label(self.blocked_by)
        return chosen

    def stages(self, learner: Learner, shown: Items) -> tuple[Stage, ...]:
        if (trials := len(shown) * self.repeats) > MOST_TRIALS:
            problem = f"makes an epoch of {trials:,} trials; the limit is {MOST_TRIALS:,}"
            raise InputError(problem, "repeats")
        if self.learn:
            return learner.stages(self.epochs, trials)
        return (Stage(1 if self.epochs is None else self.epochs),)

    def arrange(self, items: Items, rows: Array, rng: np.random.Generator) -> Array:
        """Shuffle an epoch's trials, within blocks if it has them, as indices into `rows`."""
        order = rng.permutation(len(rows))
        if self.blocked_by:
            _, blocks = items.classes(self.blocked_by)
            order = order[np.argsort(blocks[rows[order]], kind="stable")]
        return order


def taught_classes(items: Items, target: str, phases: Iterable[Phase]) -> Array:
    """The values of a label that some phase teaches, in the order in which the items have them."""
    taught = [phase.select(items) for phase in phases if phase.learn] or [items.select("train")]
    for shown in taught:
        if (blank := is_blank(shown.label(target))).any():
            raise InputError(
                f"item {shown.names[blank][0].item()!r} has no {target}, so it cannot be taught; "
                f'give it one, or keep it for a test with hold_out = {{ {target} = "" }}'
            )
    classes, _ = items.classes(target)
    return classes[np.isin(classes, np.concatenate([each.classes(target)[0] for each in taught]))]
