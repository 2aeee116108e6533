"""One probe's schedule and samples within one run."""

from typing import Any, NamedTuple

import attrs
import numpy as np

from cogloop.arrays import Array, Arrays, as_declared, join
from cogloop.interfaces.probe import Moment, Probe, Trials
from cogloop.items import Items
from cogloop.model import Model
from cogloop.panel import Panel, series
from cogloop.streams import stream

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


class Sampler:
    def __init__(self, name: str, probe: Probe, model: Model, items: Items) -> None:
        self.name, self.probe, self.model, self.all_items = name, probe, model, items
        self.items = probe.select(items)
        self.variables = dict(probe.declare(model.learner, self.items))
        self.follows = probe.follows()
        self.rng = stream(model.seed, "probe", name)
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
        return not self.probe.phases or phase in self.probe.phases

    def trials_until_due(self, clock: Clock) -> int | None:
        every = self.probe.every_trials
        return every - clock.phase_trial % every if every else None

    def after_block(self, clock: Clock, trials: Trials) -> None:
        if self.follows:
            self.notes.append(self.probe.note(trials))
        # A batch is never cut, so a sample that falls due inside one is taken at its end.
        every = self.probe.every_trials
        if every and clock.phase_trial % every < len(trials.numbers):
            self.sample(clock)

    def after_epoch(self, clock: Clock) -> None:
        every = self.probe.every
        if (every and clock.phase_epoch % every == 0) or clock.epoch in self.probe.at:
            self.sample(clock)

    def after_phase(self, clock: Clock, *, last: bool) -> None:
        if self.probe.every or self.probe.every_trials:
            if not self.stamps or self.stamps[-1].trial < clock.trial:
                self.sample(clock)
        elif not self.probe.at and (self.probe.phases or last):
            self.sample(clock)

    def sample(self, clock: Clock) -> None:
        if self.follows and not self.notes:
            return
        moment = Moment(self.model.view(), self.items, self.all_items, join(self.notes), self.rng)
        self.notes = []
        sample = self.probe.observe(moment)
        self.samples.append(as_declared(sample, self.variables, f"the probe {self.name!r}"))
        self.stamps.append(Stamp(clock.epoch, clock.trial, clock.phase, clock.stage))

    def panel(self) -> Panel | None:
        """All the samples, labelled."""
        if not self.samples:
            return None
        variables, axis = dict(self.variables), self.probe.axis
        panel = series(variables, self.samples, axis) if axis else Panel(variables, self.samples[0])
        for name, (dims, values) in self._coordinates(panel.axes()).items():
            if name not in self.variables:
                panel.label(name, dims, values)
        return panel

    def _coordinates(self, axes: Arrays) -> Coordinates:
        axis = self.probe.axis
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


def stamps_along(axis: str | None) -> tuple[str, ...]:
    """The coordinates that say when the samples along an axis were taken."""
    if axis == "trial":
        return Stamp._fields
    return ("epoch", "phase", "training_stage") if axis == "epoch" else ("phase",)
