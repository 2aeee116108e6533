"""Layers that learn, each in a stage of its own from the frozen layers below it."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, Literal, NamedTuple

import attrs
import numpy as np

from cogloop import Array, Arrays, Block, Variable, Variables, component, parameter
from cogloop_convsom.layers import Layer, Shape, Tensor
from cogloop_som import Engine, Lattice, Map, Neighbourhood, Schedule

IMAGES_SAMPLED = 2000
"""Enough for variety. Each must pass through all the layers below."""
HITS = Variable("unit", help="competitions won in the latest epoch")


class Sample(NamedTuple):
    images: Array
    rows: Array
    """The training image that each one is, or is a copy of."""
    tokens: int
    """The most tokens to take from them."""

    @staticmethod
    def drawn(tokens: int, images: Array, places: int, rng: np.random.Generator) -> "Sample":
        rows = rng.permutation(len(images))[: max(IMAGES_SAMPLED, -(-tokens // places))]
        return Sample(images[rows], rows, min(tokens, places * len(rows)))


@component
class LearningLayer(Layer):
    """A layer with arrays of its own. Their names and dimensions get the layer's name in front."""

    @abstractmethod
    def declare(self) -> Variables: ...

    @abstractmethod
    def start(self, below: Shape, classes: int, rng: np.random.Generator) -> Arrays: ...

    @abstractmethod
    def stage_length(self, epochs: int | None) -> int:
        """The epochs of its stage, in a phase that asks for so many."""

    @abstractmethod
    def tokens(self, ops: Any, below: Tensor) -> Tensor:
        """What it could learn from each image, over (image, token, feature)."""

    @abstractmethod
    def choose(self, images: Array, places: int, rng: np.random.Generator) -> Sample:
        """What to learn from, given that each image has so many tokens."""

    @abstractmethod
    def sample_cells(self, below: Shape, images: int) -> int:
        """The most values that those tokens can take up."""

    def eligible(self, tokens: Array) -> Array:
        """Which tokens may be in the sample, over (image, token)."""
        return np.ones(tokens.shape[:2], dtype=bool)

    def recoded(self, sample: Array) -> Array:
        """The sample as it is learned, over (token, feature)."""
        return sample

    @abstractmethod
    def learn(self, own: Arrays, block: Block, engine: Engine) -> None:
        """One epoch, on all its tokens at once."""


@component
class MapLayer(LearningLayer):
    """A layer that is one self-organising map, trained in batches (5.5)."""

    rows: int = parameter(default=10, at_least=1, at_most=1000, help="rows of units")
    cols: int = parameter(default=10, at_least=1, at_most=1000, help="units in a row")
    epochs: int = parameter(default=10, at_least=0, help="of its stage; 0 leaves it untrained")
    schedule: Literal["geometric", "linear"] = parameter(
        default="geometric", help="how the radius falls, from a quarter of the longer side"
    )
    sigma_end: float = parameter(default=0.3, at_least=0.001, help="the last radius")

    @cached_property
    def lattice(self) -> Lattice:
        return Lattice(self.rows, self.cols)

    def stage_length(self, epochs: int | None) -> int:
        return self.epochs and (self.epochs if epochs is None else epochs)

    def map(self, own: Arrays, engine: Engine) -> Map:
        """The map that its arrays make up. It shares their memory."""
        weights = own["weights"].reshape(self.lattice.units, -1)
        return Map(lattice=self.lattice, weights=weights, hits=own["hits"], engine=engine)

    def neighbourhood(self, block: Block, epochs: int) -> Neighbourhood:
        """The neighbourhood for this block, if the radius falls over so many epochs."""
        first = max(self.sigma_end, max(self.rows, self.cols) / 4)
        schedule = Schedule(
            lattice=self.lattice, course=self.schedule, sigma_start=first, sigma_end=self.sigma_end
        )
        within = attrs.evolve(block, stage=block.stage._replace(epochs=epochs))
        return Neighbourhood.of("gaussian", schedule.sigma(within))
