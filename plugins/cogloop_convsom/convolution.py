"""The convolutional layer and the winnowing layer (thesis sections 5.4.1 and 5.4.2)."""

from typing import Any, Literal

import numpy as np

from cogloop import Array, Arrays, Block, InputError, Variable, Variables, component, parameter
from cogloop_convsom.layers import TINY, Shape, Tensor, as_vectors
from cogloop_convsom.maps import HITS, LearningLayer, MapLayer, Sample
from cogloop_convsom.patches import PatchLayer
from cogloop_som import Engine

FLAT = 1e-5
"""Contrast below this is rounding, which scaling must not blow up."""
FAINT = 0.1
"""A patch is learned from only if it has this share of its image's highest contrast."""
WINNOWING_SAMPLE = 50_000


@component
class Convolutional(PatchLayer, MapLayer):
    """One map that learns from patches. Its output is every unit's activity at every position."""

    normalise: bool = parameter(
        default=True,
        help="take each patch's mean away, scale it to unit length, and learn from no faint one",
    )
    activity: Literal["posterior", "gaussian", "rectified"] = parameter(
        default="posterior",
        help="gaussian is exp(-sensitivity d²); posterior is that, normalised over units and times "
        "the patch's contrast; rectified is how far the cosine passes a threshold, times contrast",
    )
    sensitivity: float = parameter(default=12.0, above=0, help="β, or the thesis's -c")
    threshold: float = parameter(
        default=0.2, at_least=-1, at_most=0.99, help="rectified: the cosine below which it is 0"
    )
    squared: bool = parameter(default=False, help="rectified: whether the activity is squared")
    sampled: bool = parameter(
        default=False, help="a control: each unit copies one patch at random, and learns no more"
    )

    def shape_above(self, below: Shape) -> Shape:
        positions, features = self.positions(below), self.patch_size(below)
        if features == 1 and (self.normalise or self.activity != "gaussian"):
            raise InputError(
                'a patch of one value has no contrast; set normalise = false, activity = "gaussian"'
            )
        self.lattice.check_weights(features)
        return Shape(self.lattice.units, *positions)

    def declare(self) -> Variables:
        weights = Variable("unit", "channel", "dy", "dx", help="each unit's patch")
        return {"weights": weights, "hits": HITS}

    def start(self, below: Shape, classes: int, rng: np.random.Generator) -> Arrays:
        units, patch = self.lattice.units, (below.channels, self.window, self.window)
        weights, _ = self._prepared(np, rng.random((units, np.prod(patch), 1)))
        return {"weights": weights.reshape(units, *patch), "hits": np.zeros(units, np.int64)}

    def up(self, ops: Any, own: Arrays, below: Tensor) -> Tensor:
        patches, contrast = self._prepared(ops, self.cut(ops, below))
        weights = own["weights"].reshape(self.lattice.units, -1)
        if self.activity == "rectified":
            activity = self._rectified(ops, weights, patches, contrast)
        elif self.activity == "gaussian":
            activity = ops.exp(self._score(ops, weights, patches))
        else:  # What all units share cancels, so take away whatever keeps exp in range.
            score = self._score(ops, weights, patches)
            score -= ops.max(score, axis=1, keepdims=True)
            activity = ops.exp(score)
            activity *= contrast / ops.sum(activity, axis=1, keepdims=True)
        return ops.reshape(activity, (-1, *self.shape_above(Shape(*below.shape[1:]))))

    def _score(self, ops: Any, weights: Array, patches: Tensor) -> Tensor:
        """-β d², over (image, unit, position). A posterior may lack a term that all units share."""
        beta = self.sensitivity
        if self.distance != "euclidean":
            return -beta * self.costs(ops, weights, patches)
        # -β d² = 2β w·x - β |w|² - β |x|²
        score = ops.matmul(_single(2 * beta * weights), patches)
        score -= _single(beta * (weights**2).sum(axis=1, keepdims=True))
        if self.activity == "gaussian":
            score -= beta * ops.sum(patches * patches, axis=1, keepdims=True)
        return score

    def _rectified(self, ops: Any, weights: Array, patches: Tensor, contrast: Tensor) -> Tensor:
        """max(0, w·x / |w| - θ |x|), with |x| as one more input, so that it is one product."""
        if self.normalise:
            patches, length = patches * contrast, contrast
        else:
            length = ops.sqrt(ops.sum(patches * patches, axis=1, keepdims=True))
        directions = as_vectors(np, _single(weights), unit_length=True)
        directions = np.insert(directions, directions.shape[1], -self.threshold, axis=1)
        excess = ops.matmul(directions, ops.concatenate([patches, length], axis=1))
        excess = ops.maximum(excess, 0.0)
        return excess * excess if self.squared else excess

    def down(self, own: Arrays, activity: Array, below: Shape) -> Array:
        """Each position's expected patch (5.11), averaged where patches overlap."""
        if not self.normalise:  # Otherwise the activity's sum is the contrast to restore.
            activity = activity / (activity.sum(axis=1, keepdims=True) + TINY)
        return self.stitched(activity, own["weights"], below)

    def stage_length(self, epochs: int | None) -> int:
        length = super().stage_length(epochs)
        return min(length, 1) if self.sampled else length

    def eligible(self, tokens: Array) -> Array:
        if not self.normalise:
            return super().eligible(tokens)
        contrast = self._prepared(np, tokens.swapaxes(1, 2))[1][:, 0]
        return np.asarray(contrast > FLAT + FAINT * contrast.max(axis=1, keepdims=True))

    def learn(self, own: Arrays, block: Block, engine: Engine) -> None:
        som = self.map(own, engine)
        if self.sampled:
            few = len(block.tokens) < self.lattice.units
            rows = block.rng.choice(len(block.tokens), self.lattice.units, replace=few)
            som.weights[:] = block.tokens[rows]
        else:
            self.organise(som, block, block.stage.epochs)

    def recoded(self, sample: Array) -> Array:
        return np.asarray(self._prepared(np, sample)[0])

    def _prepared(self, ops: Any, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Patches as the map sees them, and each one's contrast if it is needed."""
        if not self.normalise and self.activity == "gaussian":
            return patches, None
        centred = patches - ops.mean(patches, axis=1, keepdims=True)
        contrast = ops.sqrt(ops.sum(centred * centred, axis=1, keepdims=True))
        return centred / (contrast + FLAT) if self.normalise else patches, contrast


def _single(values: Array) -> Array:
    return values.astype(np.float32)


@component
class Winnowing(LearningLayer):
    """Passes on only the half of the units below it that win most often."""

    def shape_above(self, below: Shape) -> Shape:
        return below._replace(channels=-(-below.channels // 2))

    def declare(self) -> Variables:
        return {"hits": Variable("channel", help="how often each unit below is the most active")}

    def start(self, below: Shape, classes: int, rng: np.random.Generator) -> Arrays:
        return {"hits": np.zeros(below.channels, np.int64)}

    def up(self, ops: Any, own: Arrays, below: Tensor) -> Tensor:
        return ops.take(below, self.kept(own), axis=1)

    def down(self, own: Arrays, activity: Array, below: Shape) -> Array:
        whole = np.zeros((len(activity), below.channels, *activity.shape[2:]))
        whole[:, self.kept(own)] = activity
        return whole

    def kept(self, own: Arrays) -> Array:
        """The units with at least the median of hits. The lower number wins a tie for a place."""
        hits = own["hits"]
        return np.sort(np.argsort(-hits, kind="stable")[: -(-len(hits) // 2)])

    def stage_length(self, epochs: int | None) -> int:
        return int(epochs != 0)

    def choose(self, images: Array, places: int, rng: np.random.Generator) -> Sample:
        return Sample.drawn(WINNOWING_SAMPLE, images, places, rng)

    def sample_cells(self, below: Shape, images: int) -> int:
        return min(WINNOWING_SAMPLE * below.channels, images * below.size)

    def tokens(self, ops: Any, below: Tensor) -> Tensor:
        return ops.swapaxes(ops.reshape(below, (*below.shape[:2], -1)), 1, 2)

    def eligible(self, tokens: Array) -> Array:
        return np.asarray(tokens.any(axis=2))

    def learn(self, own: Arrays, block: Block, engine: Engine) -> None:
        own["hits"][:] = np.bincount(block.tokens.argmax(axis=1), minlength=len(own["hits"]))
