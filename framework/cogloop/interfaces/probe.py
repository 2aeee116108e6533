"""Probes observe a learner on a schedule; stopping rules act on what they see."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np

from cogloop.arrays import Array, Arrays, Variables
from cogloop.errors import InputError
from cogloop.interfaces.learner import Learner
from cogloop.items import Items, Part
from cogloop.names import Where
from cogloop.spec import Component, component, parameter

if TYPE_CHECKING:
    from cogloop.model import Model


@attrs.frozen(eq=False)
class Trials:
    """A block's trials as they happened, for a probe that follows them."""

    learner: Learner
    responses: Arrays
    items: Items
    """The items of the phase."""
    source: Array
    """Each trial's item, as an index into `items`."""
    numbers: Array
    """Each trial's place in the run, from 1."""
    epoch: int
    phase: str

    def coordinates(self) -> Arrays:
        """When each trial was, and the name and labels of its item."""
        when = {"epoch": self.epoch, "phase": self.phase}
        return {
            "trial": self.numbers,
            **{name: np.full(len(self.source), value) for name, value in when.items()},
            **{name: values[self.source] for name, values in self.items.coordinates.items()},
        }


@attrs.frozen(eq=False)
class Moment:
    """All that a probe can see when it takes a sample."""

    model: Model
    items: Items
    """The items that the probe's `part` and `where` pick."""
    all_items: Items
    notes: Arrays
    """What `note` gave for the trials since the last sample, end to end."""
    rng: np.random.Generator


@component
class Probe(Component, ABC):
    """Observes a learner without changing it.

    Dimensions named `item` and `feature` get their names and labels from the probe's items.
    """

    family = "probe"
    usual_part: ClassVar[Part] = "all"
    """The part when none is given. "test" falls back to all items if none is held out."""

    every: int | None = parameter(
        default=None, at_least=1, help="epochs between samples; left out, once at the end"
    )
    every_trials: int | None = parameter(default=None, at_least=1, help="trials between samples")
    at: tuple[int, ...] = parameter(
        default=(), at_least=0, help="epochs after which to sample; 0 is before any learning"
    )
    phases: tuple[str, ...] = parameter(default=(), help="the phases to observe; left out, all")
    part: Part | None = parameter(default=None, help="the items to present")
    where: Where = parameter(default={}, help="label values that pick among those items")
    first_seeds: int | None = parameter(
        default=None,
        at_least=1,
        help="record only so many seeds, to keep a fine-grained probe small",
    )

    @abstractmethod
    def declare(self, learner: Learner, items: Items) -> Variables:
        """The arrays of one sample. Raise InputError if this learner or these items will not do."""

    @abstractmethod
    def observe(self, moment: Moment) -> Mapping[str, Any]:
        """Take one sample."""

    def sizes(self, trials: int) -> Mapping[str, int]:
        """The lengths of its own dimensions after so many trials, to estimate a trace's size."""
        return {}

    def follows(self) -> tuple[str, ...]:
        """The responses that it needs from every trial."""
        return ()

    def note(self, trials: Trials) -> Arrays:
        """Boil trials down to what `observe` needs, a row a trial."""
        return {name: trials.responses[name] for name in self.follows()}

    def validate(self) -> None:
        if self.every_trials and (self.every or self.at):
            raise InputError("sample by epochs (every, at) or by trials (every_trials), not both")

    @property
    def axis(self) -> str | None:
        """The dimension along which its samples lie."""
        if self.every_trials:
            return "trial"
        if self.every or self.at:
            return "epoch"
        return "phase" if len(self.phases) > 1 else None

    def select(self, items: Items) -> Items:
        usual = "all" if self.usual_part == "test" and not items.held_out.any() else self.usual_part
        return items.select(self.part or usual, self.where)


@component
class StoppingRule(Component, ABC):
    """Ends a phase early. It is asked each time that its probe takes a sample."""

    family = "stopping"

    value: str = parameter(help='a number that a probe records on a schedule, as "PROBE/VARIABLE"')

    @abstractmethod
    def met(self, history: Sequence[float]) -> bool:
        """Whether to stop, given the value's samples in this phase so far."""
