"""The convolutional layer and the winnowing layer (thesis sections 5.4.1 and 5.4.2)."""

from functools import lru_cache
from typing import Any, Literal

import numpy as np

from cogloop import Array, Arrays, Block, InputError, Variable, Variables, component, parameter
from cogloop_convsom.layers import TINY, Shape, Tensor, windows_in
from cogloop_convsom.maps import HITS, LearningLayer, MapLayer, Sample
from cogloop_som import Engine

FLAT = 1e-5
"""Contrast below this is rounding, which scaling must not blow up."""
FAINT = 0.1
"""A patch is learned from only if it has this share of its image's highest contrast."""
WINNOWING_SAMPLE = 50_000


@component
class Convolutional(MapLayer):
    """One map that learns from patches. Its output is every unit's activity at every position."""

    window: int = parameter(default=5, at_least=1, help="the side of a patch")
    stride: int = parameter(default=1, at_least=1, help="the step between patches")
    patches: int = parameter(
        default=100_000, at_least=1, at_most=10_000_000, help="the most patches that it learns from"
    )
    normalise: bool = parameter(
        default=True,
        help="take each patch's mean away, scale it to unit length, and learn from no faint one",
    )
    activity: Literal["posterior", "gaussian"] = parameter(
        default="posterior",
        help="exp(-sensitivity d²), normalised over units and times the patch's contrast, or as is",
    )
    sensitivity: float = parameter(default=12.0, above=0, help="β, or the thesis's -c")

    def shape_above(self, below: Shape) -> Shape:
        places = [windows_in(length, self.window, self.stride) for length in below[1:]]
        features = below.channels * self.window**2
        if features == 1 and (self.normalise or self.activity == "posterior"):
            raise InputError(
                'a patch of one value has no contrast; set normalise = false, activity = "gaussian"'
            )
        self.lattice.check_weights(features)
        return Shape(self.lattice.units, *places)

    def declare(self) -> Variables:
        weights = Variable("unit", "channel", "dy", "dx", help="each unit's patch")
        return {"weights": weights, "hits": HITS}

    def start(self, below: Shape, classes: int, rng: np.random.Generator) -> Arrays:
        units, patch = self.lattice.units, (below.channels, self.window, self.window)
        weights, _ = self._prepared(np, rng.random((units, np.prod(patch), 1)))
        return {"weights": weights.reshape(units, *patch), "hits": np.zeros(units, np.int64)}

    def up(self, ops: Any, own: Arrays, below: Tensor) -> Tensor:
        patches, contrast = self._prepared(ops, self._patches(ops, below))
        weights, beta = own["weights"].reshape(self.lattice.units, -1), self.sensitivity
        # -β d² = 2β w·x - β |w|² - β |x|², over (image, unit, position).
        score = ops.matmul(_single(2 * beta * weights), patches)
        score -= _single(beta * (weights**2).sum(axis=1, keepdims=True))
        if self.activity == "gaussian":
            score -= beta * ops.sum(patches * patches, axis=1, keepdims=True)
            activity = ops.exp(score)
        else:  # What all units share cancels, so take away whatever keeps exp in range.
            score -= ops.max(score, axis=1, keepdims=True)
            activity = ops.exp(score)
            activity *= contrast / ops.sum(activity, axis=1, keepdims=True)
        return ops.reshape(activity, (-1, *self.shape_above(Shape(*below.shape[1:]))))

    def down(self, own: Arrays, activity: Array, below: Shape) -> Array:
        """Each position's expected patch (5.11), averaged where patches overlap."""
        if not self.normalise:  # Otherwise the activity's sum is the contrast to restore.
            activity = activity / (activity.sum(axis=1, keepdims=True) + TINY)
        expected = np.einsum("iuyx,ucvw->vwicyx", activity, own["weights"], optimize=True)
        reach = [(places - 1) * self.stride + 1 for places in activity.shape[2:]]
        total = np.zeros((len(activity), below.channels, *(n + self.window - 1 for n in reach)))
        overlaps = np.zeros(total.shape[2:])
        for dy, dx in np.ndindex(self.window, self.window):
            at = np.s_[..., dy : dy + reach[0] : self.stride, dx : dx + reach[1] : self.stride]
            total[at] += expected[dy, dx]
            overlaps[at] += 1
        return np.asarray(total / overlaps.clip(min=1))

    def choose(self, images: Array, places: int, rng: np.random.Generator) -> Sample:
        return Sample.drawn(self.patches, images, places, rng)

    def sample_cells(self, below: Shape, images: int) -> int:
        _, height, width = self.shape_above(below)
        return min(self.patches, images * height * width) * below.channels * self.window**2

    def tokens(self, ops: Any, below: Tensor) -> Tensor:
        return ops.swapaxes(self._patches(ops, below), 1, 2)

    def eligible(self, tokens: Array) -> Array:
        if not self.normalise:
            return super().eligible(tokens)
        contrast = self._prepared(np, tokens.swapaxes(1, 2))[1][:, 0]
        return np.asarray(contrast > FLAT + FAINT * contrast.max(axis=1, keepdims=True))

    def learn(self, own: Arrays, block: Block, engine: Engine) -> None:
        neighbourhood = self.neighbourhood(block, block.stage.epochs)
        self.map(own, engine).learn_batch(block.tokens, neighbourhood)

    def recoded(self, sample: Array) -> Array:
        return np.asarray(self._prepared(np, sample)[0])

    def _patches(self, ops: Any, below: Tensor) -> Tensor:
        """Over (image, feature, position), so that sums over a patch run along whole rows."""
        images, channels, height, width = below.shape
        places = _pixels_of_patches(height, width, self.window, self.stride)
        pixels = ops.reshape(below, (images, channels, height * width))
        return ops.reshape(ops.take(pixels, places, axis=2), (images, -1, places.shape[1]))

    def _prepared(self, ops: Any, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Patches as the map sees them, and each one's contrast if it is needed."""
        if not self.normalise and self.activity == "gaussian":
            return patches, None
        centred = patches - ops.mean(patches, axis=1, keepdims=True)
        contrast = ops.sqrt(ops.sum(centred * centred, axis=1, keepdims=True))
        return centred / (contrast + FLAT) if self.normalise else patches, contrast


@lru_cache(maxsize=64)
def _pixels_of_patches(height: int, width: int, window: int, stride: int) -> Array:
    """Over (place within a patch, position)."""
    pixels = np.arange(height * width).reshape(height, width)
    patches = np.lib.stride_tricks.sliding_window_view(pixels, (window, window))[::stride, ::stride]
    return np.ascontiguousarray(patches.reshape(-1, window**2).T)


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
