"""One probe's samples within one run."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import attrs
import numpy as np

from cogloop.data.items import Items
from cogloop.data.padding import Recorded, join, series
from cogloop.data.variables import Array, Arrays, Variable, Variables, as_declared
from cogloop.interfaces.learner import Learner
from cogloop.interfaces.probe import Moment, Observer, Presented
from cogloop.simulation.model import Model

Coordinates = dict[str, tuple[tuple[str, ...], Array]]


@attrs.define
class Clock:
    """How far a run has come. Epochs and trials count on through all its phases."""

    epoch: int = 0
    trial: int = 0
    phase: str = ""
    stage: str = ""
    phase_epoch: int = 0
    phase_trial: int = 0


class Stamp(NamedTuple):
    """When a sample was taken. The fields become its coordinates."""

    epoch: int
    trial: int
    phase: str
    training_stage: str


def declaration(
    probe: Observer, learner: Learner, items: Items, columns: Iterable[str]
) -> Variables:
    """The arrays of a probe's sample, with the labels of each trial if it records them all."""
    labels = ("trial", "epoch", "phase", *items.coordinates, *columns) if probe.by_trial else ()
    return {
        **probe.declare(learner, items),
        **dict.fromkeys(labels, Variable("trial", coordinate=True)),
    }


def trial_labels(presented: Presented, clock: Clock) -> Arrays:
    """When each trial was, and the name and labels of its item."""
    count = len(presented.source)
    return {
        "trial": presented.numbers,
        "epoch": np.full(count, clock.epoch),
        "phase": np.full(count, clock.phase),
        **{name: values[presented.source] for name, values in presented.items.coordinates.items()},
        **presented.columns,
    }


def stamps_along(axis: str | None) -> tuple[str, ...]:
    """The coordinates that say when the samples along an axis were taken."""
    if axis == "trial":
        return Stamp._fields
    return ("epoch", "phase", "training_stage") if axis == "epoch" else ("phase",)


class Recording:
    def __init__(
        self,
        name: str,
        probe: Observer,
        model: Model,
        items: Items,
        columns: Iterable[str],
        rng: np.random.Generator,
    ) -> None:
        self.name, self.probe, self.model, self.all_items = name, probe, model, items
        self.items, self.schedule, self.rng = probe.select(items), probe.schedule, rng
        self.variables = dict(declaration(probe, model.learner, self.items, columns))
        self.strengths = model.choice_rule.variable if probe.follows_choices else None
        self.follows = {*probe.follows(), *filter(None, [self.strengths])}
        self.notes: list[Arrays] = []
        self.samples: list[Arrays] = []
        self.stamps: list[Stamp] = []

    def progress(self) -> dict[str, Any]:
        recorded = {"notes": self.notes, "samples": self.samples, "stamps": self.stamps}
        return {"stream": self.rng.bit_generator.state, **recorded}

    def restore(self, progress: dict[str, Any]) -> None:
        self.rng.bit_generator.state = progress["stream"]
        self.notes, self.samples = progress["notes"], progress["samples"]
        self.stamps = [Stamp(*stamp) for stamp in progress["stamps"]]

    def observes(self, phase: str) -> bool:
        return not self.schedule.phases or phase in self.schedule.phases

    def trials_until_due(self, clock: Clock) -> int | None:
        every = self.schedule.every_trials
        return every - clock.phase_trial % every if every else None

    def epochs_until_due(self, clock: Clock) -> float:
        """How many epochs can pass before it needs to look, at the trials or at the model."""
        if self.follows or self.schedule.every_trials:
            return 1
        every = self.schedule.every
        ahead = [epoch - clock.epoch for epoch in self.schedule.at if epoch > clock.epoch]
        return min([every - clock.phase_epoch % every if every else math.inf, *ahead])

    def after_trials(self, clock: Clock, count: int, presented: Presented | None) -> None:
        if self.follows and presented:
            notes = trial_labels(presented, clock) if self.probe.by_trial else {}
            if self.strengths:
                notes["strengths"] = presented.responses[self.strengths]
            self.notes.append(notes | self.probe.note(presented))
        # A batch is never cut, so a sample that falls due inside one is taken at its end.
        every = self.schedule.every_trials
        if every and clock.phase_trial % every < count:
            self.sample(clock)

    def after_epoch(self, clock: Clock) -> None:
        every = self.schedule.every
        if (every and clock.phase_epoch % every == 0) or clock.epoch in self.schedule.at:
            self.sample(clock)

    def after_phase(self, clock: Clock, *, last: bool) -> None:
        if self.schedule.every or self.schedule.every_trials:
            if not self.stamps or self.stamps[-1].trial < clock.trial:
                self.sample(clock)
        elif not self.schedule.at and (self.schedule.phases or last):
            self.sample(clock)

    def sample(self, clock: Clock) -> None:
        if self.follows and not self.notes:
            return
        notes, self.notes = join(self.notes), []
        moment = Moment(self.model.view(), self.items, self.all_items, notes, self.rng)
        sample = {**(notes if self.probe.by_trial else {}), **self.probe.observe(moment)}
        self.samples.append(as_declared(sample, self.variables, f"the probe {self.name!r}"))
        self.stamps.append(Stamp(clock.epoch, clock.trial, clock.phase, clock.stage))

    def recorded(self) -> Recorded | None:
        """All the samples, labelled."""
        if not self.samples:
            return None
        variables, axis = dict(self.variables), self.schedule.axis
        recorded = (
            series(variables, self.samples, axis) if axis else Recorded(variables, self.samples[0])
        )
        for name, (dims, values) in self._coordinates(recorded.axes()).items():
            if name not in self.variables:
                recorded.label(name, dims, values)
        return recorded

    def _coordinates(self, axes: Arrays) -> Coordinates:
        axis = self.schedule.axis
        coordinates: Coordinates = {}
        for name in stamps_along(axis):
            values = [getattr(stamp, name) for stamp in self.stamps]
            if name != "training_stage" or any(values):
                coordinates[name] = (axis,) if axis else (), np.array(values if axis else values[0])
        if "item" in axes:
            coordinates |= {
                name: (("item",), each) for name, each in self.items.coordinates.items()
            }
        for dim, labels in (("feature", self.model.features), ("target", self.model.classes)):
            if dim in axes and len(axes[dim]) == len(labels):
                coordinates[dim] = (dim,), labels
        return coordinates
