"""Stimuli give items."""

from abc import ABC, abstractmethod
from typing import ClassVar

import attrs
import numpy as np

from cogloop.components.parameters import Component, component, parameter
from cogloop.data.items import Items
from cogloop.data.names import Where
from cogloop.data.streams import stream
from cogloop.data.variables import Array
from cogloop.errors import InputError, located
from cogloop.interfaces.transform import Transform, fit_and_recode


@component
class Stimulus(Component, ABC):
    """Gives the items of an experiment."""

    family = "stimulus"
    random: ClassVar[bool] = True
    """Whether `generate` draws from its stream. If not, its items serve every seed."""

    transforms: tuple[Transform, ...] = parameter(
        default=(), help="recodings, applied in order and fitted on the training part"
    )
    hold_out: float | Where | None = parameter(
        default=None,
        above=0,
        at_most=1,
        help="the test part: a share drawn at random, or a table of label values",
    )
    seed: int | None = parameter(
        default=None,
        at_least=0,
        help="pins the data, so that only the learner varies with the seed",
    )

    @abstractmethod
    def generate(self, rng: np.random.Generator) -> Items:
        """Make or read the items."""

    def order(self, items: Items, rows: Array, epoch: int, rng: np.random.Generator) -> Array:
        """Arrange an epoch's trials, as indices into `rows`, which index `items`."""
        return rng.permutation(len(rows))

    def data_seed(self, seed: int) -> int:
        """The seed of the items in a run with this seed."""
        if self.seed is not None:
            return self.seed
        return seed if self.random or isinstance(self.hold_out, float) else 0

    def items(self, seed: int = 0) -> Items:
        """The checked items of a run with this seed, split and transformed."""
        seed = self.data_seed(seed)
        items = self.generate(stream(seed, "stimulus"))
        items.check(allow_missing=True)
        with located("hold_out"):
            items = self._split(items, stream(seed, "hold out"))
        return fit_and_recode(items, self.transforms)

    def _split(self, items: Items, rng: np.random.Generator) -> Items:
        if self.hold_out is None:
            return items
        if items.held_out.any():
            raise InputError("this stimulus has a test part already")
        if isinstance(self.hold_out, float):
            held_out = rng.permutation(len(items)) < round(self.hold_out * len(items))
        else:
            held_out = items.matching(self.hold_out)
        if held_out.all() or not held_out.any():
            raise InputError(f"holds out {held_out.sum()} of {len(items)} items")
        return attrs.evolve(items, held_out=held_out)
