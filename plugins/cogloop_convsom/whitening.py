"""A layer that evens out how much the directions of an image's activity count."""

from typing import Any

import numpy as np

from cogloop import Array, Arrays, Block, InputError, Variable, Variables, component, parameter
from cogloop_convsom.layers import TINY, Shape, Tensor, as_vectors
from cogloop_convsom.maps import LearningLayer, Sample
from cogloop_som import Engine

IMAGES = 10_000
MOST_INPUTS = 10_000
FLOOR = 1e-6
"""Of the largest variance: added to each, so that rounding noise is not blown up."""


@component
class Whitening(LearningLayer):
    """Gives an image's principal components, each divided by a power of its deviation.

    It learns without labels, from the activity below it at unit length. A few large components,
    such as slant and thickness, then no longer decide which unit above is nearest.
    """

    components: int = parameter(default=400, at_least=1, help="the most that it keeps")
    power: float = parameter(
        default=0.5, at_least=0, at_most=1, help="0 keeps their sizes, and 1 makes them all equal"
    )

    def shape_above(self, below: Shape) -> Shape:
        if below.size > MOST_INPUTS:
            raise InputError(f"that is more than {MOST_INPUTS:,} values; pool below it")
        return Shape(min(self.components, below.size), 1, 1)

    def declare(self) -> Variables:
        return {
            "mean": Variable("feature", help="of its input", itemsize=4),
            "weights": Variable("unit", "feature", help="each component, scaled", itemsize=4),
        }

    def start(self, below: Shape, classes: int, rng: np.random.Generator) -> Arrays:
        weights = np.eye(self.shape_above(below).channels, below.size, dtype=np.float32)
        return {"mean": np.zeros(below.size, np.float32), "weights": weights}

    def up(self, ops: Any, own: Arrays, below: Tensor) -> Tensor:
        centred = as_vectors(ops, below, unit_length=True) - own["mean"]
        return ops.matmul(own["weights"], centred[:, :, None])[..., None]

    def down(self, own: Arrays, activity: Array, below: Shape) -> Array:
        weights = own["weights"]
        inverse = weights / (weights**2).sum(axis=1, keepdims=True)  # Its rows are orthogonal.
        return np.asarray(own["mean"] + activity[:, :, 0, 0] @ inverse).reshape(-1, *below)

    def stage_length(self, epochs: int | None) -> int:
        return int(epochs != 0)

    def tokens(self, ops: Any, below: Tensor) -> Tensor:
        return as_vectors(ops, below, unit_length=True)[:, None]

    def choose(self, images: Array, places: int, rng: np.random.Generator) -> Sample:
        return Sample.drawn(IMAGES, images, places, rng)

    def sample_cells(self, below: Shape, images: int) -> int:
        return min(IMAGES, images) * below.size

    def learn(self, own: Arrays, block: Block, engine: Engine) -> None:
        tokens, kept = np.asarray(block.tokens), len(own["weights"])
        own["mean"][:] = tokens.mean(axis=0, dtype=np.float64)
        centred = tokens - own["mean"]
        variances, directions = np.linalg.eigh((centred.T @ centred).astype(np.float64))
        variances, directions = variances[::-1][:kept], directions.T[::-1][:kept]
        deviations = np.sqrt(variances.clip(min=0) / max(variances[0], TINY) + FLOOR)
        own["weights"][:] = directions / deviations[:, None] ** self.power
