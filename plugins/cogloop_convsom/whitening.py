"""Layers that even out how much the directions of their input count. None sees a label."""

from typing import Any

import numpy as np

from cogloop import Array, Arrays, Block, InputError, Variable, Variables, component, parameter
from cogloop_convsom.layers import TINY, Shape, Tensor, as_vectors
from cogloop_convsom.maps import LearningLayer, Sample
from cogloop_convsom.patches import PatchLayer
from cogloop_som import Engine

IMAGES = 10_000
MOST_INPUTS = 10_000
FLOOR = 1e-6
"""Of the largest variance: added to each, so that rounding noise is not blown up."""
FAINT_VARIANCE = 1.5e-4
"""Of a patch's pixels, about three grey levels in 255: below it, scaling would show only noise."""
POWER_ITERATIONS = 2


@component
class _WholeImage(LearningLayer):
    """Learns the principal components of whole images' activity, at unit length."""

    def declare(self) -> Variables:
        return {
            "mean": Variable("feature", help="the mean of its input", itemsize=4),
            "weights": Variable("unit", "feature", help="each component, scaled", itemsize=4),
        }

    def stage_length(self, epochs: int | None) -> int:
        return int(epochs != 0)

    def tokens(self, ops: Any, below: Tensor) -> Tensor:
        return as_vectors(ops, below, unit_length=True)[:, None]

    def choose(self, images: Array, places: int, rng: np.random.Generator) -> Sample:
        return Sample.drawn(IMAGES, images, places, rng)

    def sample_cells(self, below: Shape, images: int) -> int:
        return min(IMAGES, images) * below.size


@component
class Whitening(_WholeImage):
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

    def start(self, below: Shape, classes: int, rng: np.random.Generator) -> Arrays:
        weights = np.eye(self.shape_above(below).channels, below.size, dtype=np.float32)
        return {"mean": np.zeros(below.size, np.float32), "weights": weights}

    def up(self, ops: Any, own: Arrays, below: Tensor) -> Tensor:
        centred = as_vectors(ops, below, unit_length=True) - own["mean"]
        return ops.matmul(own["weights"], centred[:, :, None])[..., None]

    def down(self, own: Arrays, activity: Array, below: Shape) -> Array:
        inverse = _inverse(own["weights"])
        return np.asarray(own["mean"] + activity[:, :, 0, 0] @ inverse).reshape(-1, *below)

    def learn(self, own: Arrays, block: Block, engine: Engine) -> None:
        kept = len(own["weights"])
        variances, directions = _principal_components(_centred(own, block))
        deviations = np.sqrt(variances[:kept] / max(variances[0], TINY) + FLOOR)
        own["weights"][:] = directions[:kept] / deviations[:, None] ** self.power


@component
class Damping(_WholeImage):
    """Shrinks an image's largest principal components, and passes all the others on.

    It does the work of whitening where the input has too many values to find all its components,
    and too much lies in the small ones to drop them.
    """

    images_at_once = 64

    components: int = parameter(
        default=600,
        at_least=1,
        at_most=MOST_INPUTS,
        help="the most that it shrinks; no more than one for every four training images",
    )
    power: float = parameter(
        default=0.8,
        at_least=0,
        at_most=1,
        help="0 keeps their sizes, and 1 makes each as small as the last of them",
    )

    def shape_above(self, below: Shape) -> Shape:
        return Shape(below.size, 1, 1)

    def declare(self) -> Variables:
        weights = Variable("component", "feature", help="each component, scaled", itemsize=4)
        return {**super().declare(), "weights": weights}

    def start(self, below: Shape, classes: int, rng: np.random.Generator) -> Arrays:
        weights = np.zeros((min(self.components, below.size), below.size), np.float32)
        return {"mean": np.zeros(below.size, np.float32), "weights": weights}

    def up(self, ops: Any, own: Arrays, below: Tensor) -> Tensor:
        """x - WᵀW x, where a row of W has the length √(1 - the share of its component to keep)."""
        centred = as_vectors(ops, below, unit_length=True) - own["mean"]
        excess = ops.matmul(ops.matmul(centred, own["weights"].T), own["weights"])
        return (centred - excess)[..., None, None]

    def down(self, own: Arrays, activity: Array, below: Shape) -> Array:
        weights, damped = own["weights"], activity[:, :, 0, 0]
        excess = (damped @ weights.T / (1 - (weights**2).sum(axis=1))) @ weights
        return np.asarray(own["mean"] + damped + excess).reshape(-1, *below)

    def learn(self, own: Arrays, block: Block, engine: Engine) -> None:
        centred = _centred(own, block)
        count = min(len(own["weights"]), -(-len(centred) // 4))
        basis = _leading_subspace(centred, count, block.rng)
        variances, directions = _principal_components(centred @ basis)
        variances += FLOOR * variances[0] + TINY
        share = (variances[-1] / variances) ** (self.power / 2)
        own["weights"][:] = 0
        own["weights"][:count] = np.sqrt(1 - share)[:, None] * directions @ basis.T


@component
class PatchWhitening(PatchLayer):
    """Gives the principal components of the patch at each position, made about equal in size.

    Neighbouring pixels are so alike that a map of raw patches learns little but smooth shading.
    Put this below a convolutional layer whose window is 1.
    """

    components: int = parameter(default=200, at_least=1, help="the most that it keeps")
    power: float = parameter(
        default=1.0, at_least=0, at_most=1, help="0 keeps their sizes, and 1 makes them all equal"
    )
    floor: float = parameter(
        default=0.1,
        above=0,
        help="added to each variance, as a share of their mean, so that noise is not blown up",
    )
    normalise: bool = parameter(
        default=True, help="first take each patch's mean away, and divide it by its deviation"
    )

    def shape_above(self, below: Shape) -> Shape:
        if (size := self.patch_size(below)) > MOST_INPUTS:
            raise InputError(f"a patch would have more than {MOST_INPUTS:,} values", "window")
        if size == 1 and self.normalise:
            raise InputError("a patch of one value has no contrast; set normalise = false")
        return Shape(min(self.components, size), *self.positions(below))

    def declare(self) -> Variables:
        return {
            "mean": Variable("feature", help="the mean of its patches", itemsize=4),
            "weights": Variable("unit", "feature", help="each component, scaled", itemsize=4),
        }

    def start(self, below: Shape, classes: int, rng: np.random.Generator) -> Arrays:
        size = self.patch_size(below)
        weights = np.eye(self.shape_above(below).channels, size, dtype=np.float32)
        return {"mean": np.zeros(size, np.float32), "weights": weights}

    def stage_length(self, epochs: int | None) -> int:
        return int(epochs != 0)

    def recoded(self, sample: Array) -> Array:
        return np.asarray(self._prepared(np, sample))

    def up(self, ops: Any, own: Arrays, below: Tensor) -> Tensor:
        centred = self._prepared(ops, self.cut(ops, below)) - own["mean"][:, None]
        shape = self.shape_above(Shape(*below.shape[1:]))
        return ops.reshape(ops.matmul(own["weights"], centred), (-1, *shape))

    def down(self, own: Arrays, activity: Array, below: Shape) -> Array:
        """The difference from the mean patch."""
        patterns = _inverse(own["weights"]).reshape(-1, below.channels, self.window, self.window)
        return self.stitched(activity, patterns, below)

    def learn(self, own: Arrays, block: Block, engine: Engine) -> None:
        kept = len(own["weights"])
        variances, directions = _principal_components(_centred(own, block))
        deviations = np.sqrt(variances[:kept] / (variances.mean() + TINY) + self.floor)
        own["weights"][:] = directions[:kept] / deviations[:, None] ** self.power

    def _prepared(self, ops: Any, patches: Tensor) -> Tensor:
        if not self.normalise:
            return patches
        centred = patches - ops.mean(patches, axis=1, keepdims=True)
        variance = ops.mean(centred * centred, axis=1, keepdims=True)
        return centred / ops.sqrt(variance + FAINT_VARIANCE)


def _centred(own: Arrays, block: Block) -> Array:
    """The tokens less their mean, which the layer keeps."""
    tokens = np.asarray(block.tokens)
    own["mean"][:] = tokens.mean(axis=0, dtype=np.float64)
    return np.asarray(tokens - own["mean"])


def _principal_components(centred: Array) -> tuple[Array, Array]:
    """Their sums of squares, largest first, and their directions, over (component, feature)."""
    variances, directions = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    return variances[::-1].clip(min=0), directions.T[::-1]


def _leading_subspace(centred: Array, count: int, rng: np.random.Generator) -> Array:
    """Orthonormal columns that about span the largest components, by subspace iteration."""
    basis = centred.T @ rng.standard_normal((len(centred), count), np.float32)
    for _ in range(POWER_ITERATIONS):
        basis = centred.T @ (centred @ np.linalg.qr(basis)[0])
    return np.asarray(np.linalg.qr(basis)[0])


def _inverse(weights: Array) -> Array:
    """What each output stands for, given that the rows are orthogonal."""
    return np.asarray(weights / (weights**2).sum(axis=1, keepdims=True))
