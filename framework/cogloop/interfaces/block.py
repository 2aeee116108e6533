"""What a learner is shown. Of all the labels, only its target is here."""

from functools import cached_property
from typing import Any, NamedTuple

import attrs
import numpy as np

from cogloop.arrays import Array, Arrays, read_only
from cogloop.interfaces.inhibition import Inhibition


@attrs.frozen(eq=False)
class Inputs:
    """All that a stage learns from."""

    values: Array
    targets: Array | None
    """Each row's class, as an index into `classes`."""
    classes: Array
    source: Array
    """The item that each row comes from."""

    def __len__(self) -> int:
        return len(self.values)

    def derive(self, values: Array, rows: Array | slice = slice(None)) -> "Inputs":
        """Inputs made from some of these rows, such as their patches or a layer's activity."""
        targets = None if self.targets is None else self.targets[rows]
        return Inputs(values, targets, self.classes, self.source[rows])


class Stage(NamedTuple):
    """A stretch of a learning phase. A layered learner has one for each layer."""

    epochs: int
    name: str = ""
    batch: int | None = None
    """Trials to an update: each block is then one batch. None lets blocks be cut anywhere."""
    shuffled: bool = True
    """False if the order of trials cannot matter, which saves copying them."""


class Trial(NamedTuple):
    token: Array
    target: int | None
    learning: bool
    block: "Block"


@attrs.define(eq=False, slots=False, kw_only=True)
class Block:
    """Consecutive trials of one epoch: the unit of the simulation loop."""

    inputs: Inputs
    rows: Array | slice
    inhibition: Inhibition
    memory: Arrays
    """What the inhibition has prepared."""
    wanted: frozenset[str]
    """The responses that someone will read. Costly ones that are not here may be left out."""
    rng: np.random.Generator
    """Draw from it trial by trial, so that cutting blocks elsewhere changes nothing."""
    stage: Stage = Stage(epochs=1)
    epoch: int = 0
    """Epochs of this stage before this one."""
    start: int = 0
    """Trials of this epoch before this block."""
    epoch_length: int = 0
    scratch: dict[str, Any] = attrs.field(factory=dict)
    """Where a learner may keep work from one block of a stage to the next. It is never saved."""

    def __len__(self) -> int:
        return len(self.source)

    @property
    def indices(self) -> Array:
        """The row of `inputs` that each trial shows, for a learner that would not copy `tokens`."""
        rows = self.rows
        return np.arange(*rows.indices(len(self.inputs))) if isinstance(rows, slice) else rows

    @cached_property
    def tokens(self) -> Array:
        values, rows = self.inputs.values, self.rows
        return read_only(values[rows] if isinstance(rows, slice) else values.take(rows, axis=0))

    @property
    def targets(self) -> Array | None:
        return None if self.inputs.targets is None else self.inputs.targets[self.rows]

    @cached_property
    def source(self) -> Array:
        """The item that each trial comes from."""
        return self.inputs.source[self.rows]
