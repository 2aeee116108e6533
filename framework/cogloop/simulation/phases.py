"""Phases generate trials: which items are shown, how often, in what order, with what feedback."""

from collections.abc import Iterable, Mapping
from typing import Literal

import attrs
import numpy as np

from cogloop.components.parameters import Spec, component, parameter
from cogloop.data.items import Items, Part
from cogloop.data.names import Where, has_label, is_blank
from cogloop.data.trials import NO_CLASS, Inputs, Stage, Trials
from cogloop.data.variables import Array, Arrays
from cogloop.errors import InputError, located
from cogloop.interfaces.learner import Learner
from cogloop.interfaces.probe import Presented
from cogloop.interfaces.stimulus import Stimulus
from cogloop.interfaces.stopping import StoppingRule

MOST_EPOCHS = 1_000_000_000
MOST_TRIALS = 500_000_000
"""Of one epoch, whose order is held in memory."""

Order = Literal["stimulus", "shuffled", "fixed", "blocked"]


@component
class Phase(Spec):
    """A stretch of an experiment, such as training or a test."""

    epochs: int | None = parameter(
        default=None,
        at_least=0,
        at_most=MOST_EPOCHS,
        help="passes over the items, at most; by default, the learner's usual number, or 1 in a "
        "test",
    )
    learn: bool = parameter(default=True, help="false makes it a test, which changes nothing")
    part: Part | None = parameter(
        default=None, help="the items to show; by default, the training part, or all in a test"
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
    frequency: str | dict[str, int] | None = parameter(
        default=None,
        help="shows some items more often: a label that holds each item's count, or a table of "
        "counts by item name, in which an item that is not listed has 1",
    )
    feedback: bool | Where | None = parameter(
        default=None, help="false withholds the class; label values give it for those items only"
    )
    absent: tuple[str, ...] | None = parameter(
        default=None, help="features that are not shown, for a learner that takes missing values"
    )
    until: StoppingRule | None = parameter(default=None, help="a rule that ends the phase early")

    def validate(self) -> None:
        if (self.order == "blocked") != (self.blocked_by is not None):
            raise InputError('order = "blocked" and blocked_by go together')
        if self.until and self.epochs is None:
            raise InputError("a phase with `until` needs `epochs` too, as its limit")
        for name, values in self.where.items():
            if isinstance(values, tuple) and len(set(values)) < len(values):
                problem = "lists a value twice; to show an item more often, give its `frequency`"
                raise InputError(problem, f"where.{name}")

    def select(self, items: Items) -> Items:
        """The items that it shows."""
        shown = items.select(self.part or ("train" if self.learn else "all"), self.where)
        if self.blocked_by:
            with located("blocked_by"):
                shown.label(self.blocked_by)
        if self.absent:
            with located("absent"):
                absent = has_label(shown.features, self.absent, "feature")
            shown = attrs.evolve(shown, values=np.where(absent, np.nan, shown.values))
        return shown

    def counts(self, shown: Items) -> Array:
        """How often each item comes in one repeat."""
        with located("frequency"):
            counts = np.ones(len(shown), dtype=np.int64)
            if isinstance(self.frequency, str):
                counts = shown.label(self.frequency)
            for name, count in self.frequency.items() if isinstance(self.frequency, dict) else ():
                counts[has_label(shown.names.astype(str), name, "item")] = min(
                    count, MOST_TRIALS + 1
                )
            if (
                counts.dtype.kind == "U"
                or (counts % 1).any()
                or counts.min() < 0
                or not counts.any()
            ):
                raise InputError("needs whole numbers of at least 0, which are not all 0")
        return counts

    def with_feedback(self, shown: Items) -> Array:
        """Which items come with their class."""
        if isinstance(self.feedback, dict) and self.learn:
            with located("feedback"):
                return shown.matching(self.feedback)
        return np.full(len(shown), self.learn and self.feedback is not False)

    def epoch_length(self, shown: Items) -> int:
        trials = int(self.counts(shown).sum() if self.frequency else len(shown)) * self.repeats
        if trials > MOST_TRIALS:
            problem = f"makes an epoch of {trials:,} trials; the limit is {MOST_TRIALS:,}"
            raise InputError(problem, "frequency" if self.frequency else "repeats")
        return trials

    def stages(self, learner: Learner, shown: Items) -> tuple[Stage, ...]:
        trials = self.epoch_length(shown)
        if self.learn:
            return learner.stages(self.epochs, trials)
        return (Stage(1 if self.epochs is None else self.epochs),)


class PhaseTrials:
    """Generates a phase's trials, an epoch at a time."""

    def __init__(
        self,
        phase: Phase,
        items: Items,
        target: str | None,
        classes: Array,
        stimulus: Stimulus | None,
    ) -> None:
        self.phase, self.stimulus, self.shown = phase, stimulus, phase.select(items)
        self.counts = phase.counts(self.shown).astype(np.int64) if phase.frequency else None
        self.correct = class_indices(self.shown, target, classes) if target else None
        """Each item's class, whether or not the learner is told it."""
        told, targets = phase.with_feedback(self.shown), None
        if self.correct is not None and phase.learn:
            targets = np.where(told, self.correct, NO_CLASS)
        self.withholds = targets is not None and not told.all()
        self.inputs = Inputs(self.shown.values, targets, classes, np.arange(len(self.shown)))

    def epoch(self, stage: Stage, inputs: Inputs, epoch: int, rng: np.random.Generator) -> Trials:
        """`inputs` are what the stage learns from, which may be derived from the items."""
        rows = self._rows(stage, inputs, epoch, rng)
        return Trials(
            inputs=inputs,
            rows=rows,
            feedback=inputs.targets[rows]
            if self.withholds and inputs.targets is not None
            else None,
            learning=self.phase.learn,
            stage=stage,
            epoch=epoch,
            epoch_length=len(inputs) if isinstance(rows, slice) else len(rows),
        )

    @property
    def epochs_are_alike(self) -> bool:
        """In length and in feedback. A stimulus's own order may leave out or repeat trials."""
        own_order = self.stimulus is not None and type(self.stimulus).order is not Stimulus.order
        return not (self.withholds or (own_order and self.phase.order == "stimulus"))

    def epochs(self, first: Trials, count: int, rng: np.random.Generator) -> Trials:
        """An epoch and those after it, `count` in all, laid end to end."""
        rows = self._repeated(first.inputs)
        later = np.tile(np.arange(len(first.inputs)) if rows is None else rows, (count - 1, 1))
        if self._shuffles(first.stage):
            # This draws just what a call of `permutation` for each epoch would.
            later = self._blocked(rng.permuted(later, axis=1), first.inputs)
        return attrs.evolve(first, rows=np.concatenate([first.indices, later.ravel()]))

    def describe(self, trials: Trials, responses: Arrays, numbers: Array) -> Presented:
        correct = None if self.correct is None else self.correct[trials.source]
        return Presented(
            responses=responses,
            items=self.shown,
            source=trials.source,
            numbers=numbers,
            correct=correct,
        )

    def _rows(
        self, stage: Stage, inputs: Inputs, epoch: int, rng: np.random.Generator
    ) -> Array | slice:
        rows = self._repeated(inputs)
        if not self._shuffles(stage):
            return slice(0, len(inputs)) if rows is None else rows
        source = inputs.source if rows is None else inputs.source[rows]
        if self.stimulus and self.phase.order == "stimulus":
            order = self.stimulus.order(self.shown, source, epoch, rng)
        else:
            order = rng.permutation(len(source))
        return self._blocked(order if rows is None else rows[order], inputs)

    def _shuffles(self, stage: Stage) -> bool:
        return stage.shuffled if self.phase.order == "stimulus" else self.phase.order != "fixed"

    def _repeated(self, inputs: Inputs) -> Array | None:
        """An epoch's rows before any shuffling, or None if each comes once."""
        if self.counts is None and self.phase.repeats == 1:
            return None
        counts = 1 if self.counts is None else self.counts[inputs.source]
        return np.tile(np.arange(len(inputs)).repeat(counts), self.phase.repeats)

    def _blocked(self, rows: Array, inputs: Inputs) -> Array:
        """The rows of one epoch, or of several, with those of a block brought together."""
        if not self.phase.blocked_by:
            return rows
        _, groups = self.shown.classes(self.phase.blocked_by)
        return np.take_along_axis(rows, groups[inputs.source[rows]].argsort(kind="stable"), -1)


def taught_classes(items: Items, target: str | None, phases: Iterable[Phase]) -> Array:
    """The values of a label that some phase teaches, in the order in which the items have them."""
    if target is None:
        return np.arange(0)
    taught = []
    for phase in phases:
        shown = phase.select(items)
        labels, told = shown.label(target), phase.with_feedback(shown)
        if (blank := told & is_blank(labels)).any():
            raise InputError(
                f"item {shown.names[blank][0].item()!r} has no {target}, so it cannot be taught; "
                f'give it one, keep it for a test with hold_out = {{ {target} = "" }}, or name '
                "the items that get `feedback`"
            )
        taught.append(labels[told])
    classes, _ = items.classes(target)
    known = np.isin(classes, np.concatenate(taught))
    return classes[known if known.any() else ~is_blank(classes)]


def class_indices(items: Items, target: str, classes: Array) -> Array:
    """Each item's index among the classes, or NO_CLASS."""
    present, codes = items.classes(target)
    index = {value: number for number, value in enumerate(classes.tolist())}
    indices: Array = np.array([index.get(value, NO_CLASS) for value in present.tolist()])[codes]
    return indices


def first_taught(phases: Mapping[str, PhaseTrials]) -> Inputs:
    """What a learner starts from: the items with feedback in the first learning phase."""
    first = next(
        (each for each in phases.values() if each.phase.learn), next(iter(phases.values()))
    )
    if not first.withholds:
        return first.inputs
    return Trials(inputs=first.inputs, rows=slice(None)).taught
