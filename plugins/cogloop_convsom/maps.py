"""Layers that learn, each in a stage of its own from the frozen layers below it."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, Literal, NamedTuple

import attrs
import numpy as np

from cogloop import Array, Arrays, Block, InputError, Variable, Variables, component, parameter
from cogloop_convsom.layers import Layer, Shape, Tensor
from cogloop_som import CPU, Engine, Lattice, Map, Metric, Neighbourhood, Schedule, order_of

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
    epochs: int = parameter(
        default=10, at_least=0, help="the epochs of its stage; 0 leaves it untrained"
    )
    schedule: Literal["geometric", "linear"] = parameter(
        default="geometric", help="how the radius falls, from a quarter of the longer side"
    )
    sigma_end: float = parameter(default=0.3, at_least=0.001, help="the last radius")
    minibatch: int | None = parameter(
        default=None,
        at_least=1,
        help="replace the weights after every so many tokens, as the thesis's Appendix C does; "
        "by default, once an epoch",
    )
    distance: Literal["euclidean", "cosine", "minkowski"] = parameter(
        default="euclidean", help="between its input and its weights"
    )
    order: float | None = parameter(
        default=None,
        at_least=0.05,
        at_most=10,
        help="the order of the Minkowski distance; by default, 1",
    )

    def validate(self) -> None:
        if self.order is not None and self.distance != "minkowski":
            raise InputError('goes with distance = "minkowski"', "order")

    @cached_property
    def lattice(self) -> Lattice:
        return Lattice(self.rows, self.cols)

    def stage_length(self, epochs: int | None) -> int:
        return self.epochs and (self.epochs if epochs is None else epochs)

    def map(self, own: Arrays, engine: Engine) -> Map:
        """The map that its arrays make up. It shares their memory."""
        weights = own["weights"].reshape(self.lattice.units, -1)
        metric = self._metric(weights)
        return Map(
            lattice=self.lattice, weights=weights, hits=own["hits"], metric=metric, engine=engine
        )

    def costs(self, ops: Any, weights: Array, tokens: Tensor) -> Tensor:
        """Σ |x - w|^order, or 2 (1 - cos), from tokens over (image, feature, position).

        They are over (image, unit, position). No root is taken, so no order overflows.
        """
        images, features, positions = tokens.shape
        rows = np.asarray(tokens).swapaxes(1, 2).reshape(-1, features)
        costs = CPU().costs(rows, weights, self._metric(weights))
        return ops.array(costs.reshape(images, positions, -1).swapaxes(1, 2).astype(np.float32))

    def _metric(self, weights: Array) -> Metric:
        return Metric(np.ones(weights.shape[1]), order_of(self.distance, self.order))

    def organise(self, som: Map, block: Block, epochs: int, targets: Array | None = None) -> None:
        """One epoch of the batch rule, if the radius falls over so many epochs."""
        neighbourhood = self.neighbourhood(block, epochs)
        if self.minibatch is None:
            som.learn_batch(block.tokens, neighbourhood, targets)
            return
        order, hits = block.rng.permutation(len(block.tokens)), np.zeros_like(som.hits)
        for rows in np.array_split(order, max(1, len(order) // self.minibatch)):
            taught = None if targets is None else targets[rows]
            som.learn_batch(np.asarray(block.tokens)[rows], neighbourhood, taught)
            hits += som.hits
        som.hits[:] = hits

    def neighbourhood(self, block: Block, epochs: int) -> Neighbourhood:
        """The neighbourhood for this block, if the radius falls over so many epochs."""
        first = max(self.sigma_end, max(self.rows, self.cols) / 4)
        schedule = Schedule(
            lattice=self.lattice, course=self.schedule, sigma_start=first, sigma_end=self.sigma_end
        )
        within = attrs.evolve(block, stage=block.stage._replace(epochs=epochs))
        return Neighbourhood.of("gaussian", schedule.sigma(within))
