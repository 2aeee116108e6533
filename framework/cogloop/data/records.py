"""People's trials as they were recorded, participant by participant."""

from functools import cached_property
from pathlib import Path

import attrs
import numpy as np

from cogloop.data.items import Items
from cogloop.data.names import Label, label_text
from cogloop.data.trials import NO_CLASS, Inputs, Trials
from cogloop.data.variables import Array, Arrays, factorise


@attrs.frozen(eq=False, repr=False, slots=False, kw_only=True)
class TrialRecords:
    """Columns with a value for each trial, in the order in which each participant met them."""

    items: Items
    classes: Array
    participant: Array
    item: Array
    """An index into `items`."""
    feedback: Array
    response: Array
    """Indices into `classes`, or -1 where there was none."""
    restart: Array
    """Which trials a fresh learner begins with, besides each participant's first."""
    learning: Array
    labels: Arrays = attrs.field(factory=dict)
    """Further columns, such as the block, which become coordinates in the trace."""
    files: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        told, scored = ((each != NO_CLASS).sum() for each in (self.feedback, self.response))
        return (
            f"{len(self.item):,} trials of {len(self.rows):,} participants; {told:,} with feedback "
            f"and {scored:,} with a response"
        )

    @cached_property
    def rows(self) -> dict[Label, Array]:
        """Each participant's trials."""
        names, codes = factorise(self.participant)
        groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
        return dict(zip(names.tolist(), groups, strict=True))

    @cached_property
    def coordinates(self) -> Arrays:
        """What labels each trial in a trace. A column with blanks is text."""
        with_blank = np.array([*map(label_text, self.classes.tolist()), ""])
        return {
            name: (with_blank if NO_CLASS in column else self.classes)[column]
            for name, column in (("feedback", self.feedback), ("response", self.response))
        } | self.labels

    def of(self, participant: Label) -> "TrialRecords":
        rows = self.rows[participant]
        columns = ("participant", "item", "feedback", "response", "restart", "learning")
        own = {name: getattr(self, name)[rows] for name in columns}
        own["restart"][0] = True
        labels = {name: values[rows] for name, values in self.coordinates.items()}
        return attrs.evolve(self, labels=labels, **own)

    def trials(self, *, with_feedback: bool) -> Trials:
        """What a learner is shown of one participant's records."""
        return Trials(
            inputs=Inputs(self.items.values, None, self.classes, np.arange(len(self.items))),
            rows=self.item,
            feedback=self.feedback if with_feedback else None,
            learning=self.learning,
            restart=self.restart,
        )
