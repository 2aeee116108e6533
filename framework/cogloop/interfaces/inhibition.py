"""Inhibition of return: what the next competition sees, once an answer has been given."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple, TypeAlias

import numpy as np

from cogloop.components.parameters import Component, component
from cogloop.data.variables import Array, Arrays, Variables

if TYPE_CHECKING:
    from cogloop.simulation.model import Model

Channel: TypeAlias = str
"""What an inhibition changes: "cue", "gains", "barred", or a channel of some learner's own."""


class Episode(NamedTuple):
    """The workspace in which a learner and an inhibition take turns over one token.

    The learner fills the first three arrays; the inhibition writes into the last three.
    """

    token: Array
    """The item that is attended to (feature)."""
    prototype: Array
    """The answer just given, as an input: the winner's weights, or the attractor (feature)."""
    activity: Array
    """Each unit's net input when that answer was given; a winner has the largest (unit)."""
    cue: Array
    """What the next competition sees; at first, the token (feature)."""
    gains: Array
    """How much each feature counts in it; at first, 1 (feature)."""
    barred: Array
    """The units that may not take part in it (unit)."""

    @staticmethod
    def blank(features: int, units: int) -> Episode:
        token, prototype, cue = (np.zeros(features) for _ in range(3))
        gains, barred = np.ones(features), np.zeros(units, dtype=bool)
        return Episode(token, prototype, np.zeros(units), cue, gains, barred)


@component
class Inhibition(Component, ABC):
    """Turns attention from the answer just given to what it leaves unexplained."""

    family = "inhibition"
    acts_on: ClassVar[tuple[Channel, ...]] = ("cue",)
    """What it changes. A learner that does not attend to all of these is refused."""

    @abstractmethod
    def inhibit(self, episode: Episode, memory: Arrays) -> bool:
        """Write what the next competition sees, and say whether anything is left to attend to."""

    def modulate(self, activity: Array, episode: Episode, memory: Arrays) -> Array:
        """Transform the activity at each step, for a learner that reaches its answer in steps."""
        return activity

    def declare_memory(self) -> Variables:
        return {}

    def prepare(self, model: Model, tokens: Array) -> Arrays:
        """Make the memory from a learner that has just been trained on `tokens`.

        It is empty until the first learning phase ends, and is saved with the model.
        """
        return {}


@component
class CompiledInhibition(Inhibition):
    """An inhibition whose rule numba can compile, so that it runs at the learner's speed."""

    @staticmethod
    @abstractmethod
    def rule(episode: Episode, settings: Array) -> bool:
        """`inhibit`, with its parameters in an array of floats."""

    def settings(self, memory: Arrays) -> Sequence[float] | Array:
        return ()

    def inhibit(self, episode: Episode, memory: Arrays) -> bool:
        return self.rule(episode, np.array(self.settings(memory), dtype=np.float64))


@component
class NoInhibition(CompiledInhibition):
    """The control: every episode ends with its first answer."""

    acts_on = ()

    @staticmethod
    def rule(episode: Episode, settings: Array) -> bool:
        return False
