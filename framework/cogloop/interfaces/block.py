"""What a learner is handed: a block of trials, or one trial of it."""

from typing import Any, NamedTuple

import attrs
import numpy as np

from cogloop.data.trials import Trials
from cogloop.data.variables import Array, Arrays
from cogloop.interfaces.inhibition import Inhibition


@attrs.define(eq=False, slots=False, kw_only=True)
class Block(Trials):
    """Consecutive trials that a learner takes in one call, with all that it needs to run them."""

    inhibition: Inhibition
    memory: Arrays
    """What the inhibition has prepared."""
    wanted: frozenset[str]
    """The responses that someone will read. Costly ones that are not here may be left out."""
    rng: np.random.Generator
    """Draw from it trial by trial, so that cutting blocks elsewhere changes nothing."""
    scratch: dict[str, Any] = attrs.field(factory=dict)
    """Where a learner may keep work from one block of a stage to the next. It is never saved."""


class Trial(NamedTuple):
    """One trial, as a learner's `trial` gets it."""

    token: Array
    """The item's features."""
    target: int | None
    """The class that the feedback names, as an index; None if there is no feedback."""
    learning: bool
    block: Block

    @property
    def rng(self) -> np.random.Generator:
        return self.block.rng
