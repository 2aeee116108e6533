"""Trials: which item is shown when, with what feedback. Items are referred to by index."""

from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from cogloop.data.convert import as_items
from cogloop.data.names import as_names, is_blank
from cogloop.data.variables import Array, read_only
from cogloop.errors import InputError

NO_CLASS = -1
"""In place of a class's index, on a trial without feedback or without a response."""


@attrs.frozen(eq=False, slots=False)
class Inputs:
    """The items as a learner sees them. Of all their labels, only the one it is taught is here."""

    values: Array
    targets: Array | None
    """Each row's class, as an index into `classes`."""
    classes: Array
    source: Array
    """The item that each row comes from."""

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def distinct(self) -> Array:
        """The distinct rows as floats, sorted: the exemplars of an exemplar model."""
        return read_only(np.unique(self.values, axis=0).astype(float))

    def derive(self, values: Array, rows: Array | slice = slice(None)) -> "Inputs":
        """Inputs made from some of these rows, such as their patches or a layer's activity."""
        targets = None if self.targets is None else self.targets[rows]
        return Inputs(values, targets, self.classes, self.source[rows])


class Stage(NamedTuple):
    """A part of a learning phase. A layered learner has one for each layer."""

    epochs: int
    name: str = ""
    batch: int | Literal["epoch"] | None = None
    """Trials to an update: each block is then one batch. None lets blocks be cut anywhere."""
    shuffled: bool = True
    """False if the order of trials cannot matter, which saves copying them."""


@attrs.define(eq=False, slots=False, kw_only=True)
class Trials:
    """Trials in the order shown, as columns with a value for each."""

    inputs: Inputs
    rows: Array | slice
    """The row of `inputs` that each trial shows."""
    feedback: Array | None = None
    """The class that each trial teaches, or NO_CLASS. None stands for that of its row."""
    learning: Array | bool = True
    restart: Array | None = None
    """Which trials a fresh learner begins with."""
    stage: Stage = Stage(epochs=1)
    epoch: int = 0
    """Epochs of this stage before this one."""
    start: int = 0
    """Trials of this epoch before the first of these."""
    epoch_length: int = 0

    @staticmethod
    def of(
        items: Any, *, feedback: ArrayLike | None = None, restart: ArrayLike | None = None
    ) -> "Trials":
        """Trials from an array with a row a trial, in which None or "" is no feedback.

        The classes are the values of `feedback`, sorted.
        """
        values = as_items(items, allow_missing=True).values
        classes, codes = np.arange(0), None
        if feedback is not None:
            labels = np.asarray(feedback, dtype=object)
            given = ~is_blank(as_names(labels))
            codes = np.full(len(labels), NO_CLASS)
            classes, codes[given] = np.unique(as_names(labels[given]), return_inverse=True)
        fresh = None if restart is None else np.asarray(restart, dtype=bool)
        if any(each is not None and each.shape != values.shape[:1] for each in (codes, fresh)):
            raise InputError(f"feedback and restart need a value for each of {len(values)} trials")
        rows = np.arange(len(values))
        inputs = Inputs(values, None, classes, rows)
        return Trials(
            inputs=inputs, rows=rows, feedback=codes, restart=fresh, epoch_length=len(rows)
        )

    def __len__(self) -> int:
        rows = self.rows
        return len(range(len(self.inputs))[rows]) if isinstance(rows, slice) else len(rows)

    def between(self, first: int, stop: int) -> Self:
        """The trials from `first` up to `stop`."""
        if first == 0 and stop >= len(self):
            return self
        rows: Array | slice = self.rows
        if isinstance(rows, slice):
            shown = range(len(self.inputs))[rows][first:stop]
            rows = slice(shown.start, shown.stop)
        else:
            rows = rows[first:stop]
        columns: dict[str, Any] = {
            name: column[first:stop]
            for name in ("feedback", "learning", "restart")
            if isinstance(column := getattr(self, name), np.ndarray)
        }
        return attrs.evolve(self, rows=rows, start=self.start + first, **columns)

    @property
    def by_learner(self) -> list[Self]:
        """The trials cut at each restart. Each part counts as an epoch."""
        return [self] if self.restart is None else self._between_restarts

    @cached_property
    def _between_restarts(self) -> list[Self]:
        assert self.restart is not None
        edges = [0, *(np.flatnonzero(self.restart[1:]) + 1).tolist(), len(self)]
        return [
            attrs.evolve(self.between(first, stop), start=0, epoch_length=stop - first)
            for first, stop in pairwise(edges)
        ]

    @cached_property
    def taught(self) -> Inputs:
        """What a fresh learner is about to meet: the items with feedback, or all if none has it."""
        targets = self.targets
        told = slice(None) if targets is None or targets.max() < 0 else targets != NO_CLASS
        rows, first = np.unique(self.indices[told], return_index=True)
        targets = None if targets is None else targets[told][first]
        inputs = self.inputs
        return Inputs(read_only(inputs.values[rows]), targets, inputs.classes, inputs.source[rows])

    @property
    def indices(self) -> Array:
        """`rows` as an array, for a learner that would not copy `tokens`."""
        rows = self.rows
        return np.arange(*rows.indices(len(self.inputs))) if isinstance(rows, slice) else rows

    @cached_property
    def tokens(self) -> Array:
        """Each trial's item."""
        values, rows = self.inputs.values, self.rows
        return read_only(values[rows] if isinstance(rows, slice) else values.take(rows, axis=0))

    @property
    def targets(self) -> Array | None:
        """The class that each trial teaches, as an index into the classes."""
        if self.feedback is not None or self.inputs.targets is None:
            return self.feedback
        targets: Array = self.inputs.targets[self.rows]
        return targets

    @cached_property
    def source(self) -> Array:
        """The item that each trial comes from."""
        source: Array = self.inputs.source[self.rows]
        return source
