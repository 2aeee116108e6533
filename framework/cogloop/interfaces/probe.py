"""Probes watch a learner without changing it.

An `Observer` has only a measure. A `ScheduledObserver` adds a choice of when to sample, and a
`Probe` a choice of which items to present.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import attrs
import numpy as np

from cogloop.components.parameters import Component, component, parameter
from cogloop.data.items import Items, Part
from cogloop.data.names import Where
from cogloop.data.variables import Array, Arrays, Variables
from cogloop.errors import InputError
from cogloop.interfaces.choice import Choice
from cogloop.interfaces.learner import Learner

if TYPE_CHECKING:
    from cogloop.simulation.model import Model


@attrs.frozen(eq=False, kw_only=True)
class Presented:
    """Some trials as they happened, for a probe that follows them."""

    responses: Arrays
    items: Items
    source: Array
    """Each trial's item, as an index into `items`."""
    numbers: Array
    """Each trial's place in the run, from 1."""
    correct: Array | None
    """Each trial's right class as an index, or -1; None if the learner has no target."""
    responded: Array | None = None
    """In a replay, the person's response in the same form."""
    columns: Arrays = attrs.field(factory=dict)
    """In a replay, the labels of each trial."""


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


class Schedule(NamedTuple):
    """When a probe takes its samples."""

    phases: tuple[str, ...]
    every: int | None = None
    every_trials: int | None = None
    at: tuple[int, ...] = ()

    @property
    def axis(self) -> str | None:
        """The dimension along which the samples lie."""
        if self.every_trials:
            return "trial"
        if self.every or self.at:
            return "epoch"
        return "phase" if len(self.phases) > 1 else None


@component
class Observer(Component, ABC):
    """Observes a learner without changing it.

    Dimensions named `item` and `feature` get their names and labels from the probe's items.
    """

    family = "probe"
    by_trial: ClassVar[bool] = False
    """Whether its arrays have a row for each trial, which is then labelled with its item."""
    follows_choices: ClassVar[bool] = False
    """Whether its notes are to hold, as `strengths`, the output that the choice rule reads."""

    phases: tuple[str, ...] = parameter(default=(), help="the phases to observe; by default, all")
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

    def check_classes(self, learner: Learner, items: Items, classes: Array) -> None:
        """Raise InputError if it cannot score its items, given the classes that are taught."""

    def sizes(self, trials: int) -> Mapping[str, int]:
        """The lengths of its own dimensions after so many trials, to estimate a trace's size."""
        return {}

    def follows(self) -> tuple[str, ...]:
        """The responses that it needs from every trial."""
        return ()

    def note(self, presented: Presented) -> Arrays:
        """Boil trials down to what `observe` needs, a row a trial."""
        return {name: presented.responses[name] for name in self.follows()}

    def error_rule(self, usual: Choice) -> Choice | None:
        """The choice rule, if its `error` is the mean chance of a wrong choice in each epoch.

        A fit can then work that out from the trials alone, without making a trace.
        """
        return None

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.phases)

    def select(self, items: Items) -> Items:
        return items


@component
class ScheduledObserver(Observer):
    """An observer that samples when the scenario says."""

    every: int | None = parameter(
        default=None, at_least=1, help="epochs between samples; by default, once at the end"
    )
    every_trials: int | None = parameter(default=None, at_least=1, help="trials between samples")
    at: tuple[int, ...] = parameter(
        default=(), at_least=0, help="epochs after which to sample; 0 is before any learning"
    )

    def validate(self) -> None:
        if self.every_trials and (self.every or self.at):
            raise InputError("sample by epochs (every, at) or by trials (every_trials), not both")

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.phases, self.every, self.every_trials, self.at)


@component
class Probe(ScheduledObserver):
    """An observer that also presents items of the scenario's choosing."""

    usual_part: ClassVar[Part] = "all"
    """The part when none is given. "test" falls back to all items if none is held out."""

    part: Part | None = parameter(default=None, help="the items to present")
    where: Where = parameter(default={}, help="label values that pick among those items")

    def select(self, items: Items) -> Items:
        usual = "all" if self.usual_part == "test" and not items.held_out.any() else self.usual_part
        return items.select(self.part or usual, self.where)
