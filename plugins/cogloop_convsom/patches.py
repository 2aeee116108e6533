"""Cutting activity into patches, and putting patches together again."""

from functools import lru_cache
from typing import Any

import numpy as np

from cogloop import Array, InputError, component, parameter
from cogloop_convsom.layers import Shape, Tensor, windows_in
from cogloop_convsom.maps import LearningLayer, Sample


@component
class PatchLayer(LearningLayer):
    """A layer that treats the patch at every position alike, and learns from a sample of them."""

    window: int = parameter(default=5, at_least=1, help="the side of a patch")
    stride: int = parameter(default=1, at_least=1, help="the step between patches")
    padding: int = parameter(
        default=0, at_least=0, at_most=1000, help="rows and columns of zeros added on each side"
    )
    patches: int = parameter(
        default=100_000, at_least=1, at_most=10_000_000, help="the most patches that it learns from"
    )

    def positions(self, below: Shape) -> tuple[int, int]:
        if self.padding >= self.window:
            raise InputError(f"must be less than the window of {self.window}", "padding")
        height, width = (
            windows_in(length + 2 * self.padding, self.window, self.stride) for length in below[1:]
        )
        return height, width

    def patch_size(self, below: Shape) -> int:
        return below.channels * self.window**2

    def choose(self, images: Array, places: int, rng: np.random.Generator) -> Sample:
        return Sample.drawn(self.patches, images, places, rng)

    def sample_cells(self, below: Shape, images: int) -> int:
        height, width = self.positions(below)
        return min(self.patches, images * height * width) * self.patch_size(below)

    def tokens(self, ops: Any, below: Tensor) -> Tensor:
        return ops.swapaxes(self.cut(ops, below), 1, 2)

    def cut(self, ops: Any, below: Tensor) -> Tensor:
        """Over (image, feature, position), so that sums over a patch run along whole rows."""
        if self.padding:
            below = ops.pad(below, [(0, 0)] * 2 + [(self.padding, self.padding)] * 2)
        images, channels, height, width = below.shape
        pixels = ops.reshape(below, (images, channels, height * width))
        if self.window == self.stride == 1:
            return pixels
        places = _pixels_of_patches(height, width, self.window, self.stride)
        return ops.reshape(ops.take(pixels, places, axis=2), (images, -1, places.shape[1]))

    def stitched(self, activity: Array, patterns: Array, below: Shape) -> Array:
        """Each position's sum of patterns, weighted by activity and averaged where they overlap.

        Patterns are over (unit, channel, dy, dx).
        """
        expected = np.einsum("iuyx,ucvw->vwicyx", activity, patterns, optimize=True)
        reach = [(places - 1) * self.stride + 1 for places in activity.shape[2:]]
        total = np.zeros((len(activity), below.channels, *(n + self.window - 1 for n in reach)))
        overlaps = np.zeros(total.shape[2:])
        for dy, dx in np.ndindex(self.window, self.window):
            at = np.s_[..., dy : dy + reach[0] : self.stride, dx : dx + reach[1] : self.stride]
            total[at] += expected[dy, dx]
            overlaps[at] += 1
        edge = self.padding if activity.shape[2:] == self.positions(below) else 0
        whole = np.asarray(total / overlaps.clip(min=1))
        return whole[..., edge : edge + below.height, edge : edge + below.width]


@lru_cache(maxsize=64)
def _pixels_of_patches(height: int, width: int, window: int, stride: int) -> Array:
    """Over (place within a patch, position)."""
    pixels = np.arange(height * width).reshape(height, width)
    patches = np.lib.stride_tricks.sliding_window_view(pixels, (window, window))[::stride, ::stride]
    return np.ascontiguousarray(patches.reshape(-1, window**2).T)
