"""What a layer is, and the layers that learn nothing.

Activity is over (image, channel, y, x), in single precision. On the way up it is written in the
engine's `ops`, so that one text runs on NumPy and on an accelerator.
"""

import math
from abc import ABC, abstractmethod
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from cogloop import Array, Arrays, Component, InputError, component, parameter, unknown_name

Tensor: TypeAlias = Any

TINY = 1e-30


class Shape(NamedTuple):
    channels: int
    height: int
    width: int

    @property
    def size(self) -> int:
        return math.prod(self)

    def __str__(self) -> str:
        return f"{self.height} x {self.width} x {self.channels}"


@component
class Layer(Component, ABC):
    """One step of a ConvSOM. `own` holds the arrays that it has learned, if any."""

    family = "layer"
    images_at_once: ClassVar[int] = 1
    """More than 1 if reading its weights takes longer than using them on one image."""

    name: str = parameter(
        default="",
        help="the name of its stage, arrays and activity; by default, its kind and a number",
    )

    @abstractmethod
    def shape_above(self, below: Shape) -> Shape:
        """The shape of its activity. Raise InputError if it cannot take this input."""

    @abstractmethod
    def up(self, ops: Any, own: Arrays, below: Tensor) -> Tensor:
        """Its activity."""

    @abstractmethod
    def down(self, own: Arrays, activity: Array, below: Shape) -> Array:
        """The input that this activity stands for, as far as its windows cover it."""


@component
class Pooling(Layer):
    """Sums each channel over overlapping regions, and takes the square root."""

    window: int | None = parameter(
        default=None, at_least=1, help="the side of a region; by default, the whole image is one"
    )
    stride: int | None = parameter(
        default=None, at_least=1, help="the step between regions; by default, half the window"
    )
    taper: bool = parameter(
        default=True, help="whether a region's middle counts more than its edges, as in a Gaussian"
    )
    root: bool = parameter(default=True, help="whether the square root is taken")

    def shape_above(self, below: Shape) -> Shape:
        return Shape(below.channels, *(len(self._regions(length)) for length in below[1:]))

    def up(self, ops: Any, own: Arrays, below: Tensor) -> Tensor:
        images, channels, height, width = below.shape
        rows, columns = self._regions(height), self._regions(width)
        # Each product is of one image, so its rounding does not depend on the others.
        across = ops.matmul(ops.reshape(below, (images, channels * height, width)), columns.T)
        sums = ops.matmul(rows, ops.reshape(across, (images, channels, height, len(columns))))
        return ops.sqrt(ops.maximum(sums, 0.0)) if self.root else sums

    def down(self, own: Arrays, activity: Array, below: Shape) -> Array:
        sums = activity.clip(min=0) ** 2 if self.root else activity
        rows, columns = (
            self._regions(self._covered(count, length))
            for count, length in zip(sums.shape[2:], below[1:], strict=True)
        )
        rows, columns = (each / each.sum(axis=1, keepdims=True) for each in (rows, columns))
        return np.asarray(rows.T @ sums @ columns)

    def _covered(self, regions: int, length: int) -> int:
        whole = regions == len(self._regions(length))
        return length if whole else (regions - 1) * self._stride + (self.window or 0)

    @property
    def _stride(self) -> int:
        return self.stride or -(-(self.window or 1) // 2)

    def _regions(self, length: int) -> Array:
        if self.window is None:
            return np.ones((1, length), np.float32)
        return _regions(length, self.window, self._stride, self.taper)


@lru_cache(maxsize=64)
def _regions(length: int, window: int, stride: int, taper: bool) -> Array:
    """How much each position counts in each region, over (region, position)."""
    middles = np.arange(windows_in(length, window, stride)) * stride + (window - 1) / 2
    apart = abs(np.arange(length) - middles[:, None]) / window
    # The Gaussian has about the spread of the plain window, whose deviation is 0.29 of its side.
    return np.asarray(np.exp(-0.5 * (apart / 0.3) ** 2) if taper else apart < 0.5, np.float32)


@component
class Brightness(Layer):
    """Keeps each pixel's brightest channel, so that the layers above are blind to colour."""

    def shape_above(self, below: Shape) -> Shape:
        return below._replace(channels=1)

    def up(self, ops: Any, own: Arrays, below: Tensor) -> Tensor:
        return ops.max(below, axis=1, keepdims=True)

    def down(self, own: Arrays, activity: Array, below: Shape) -> Array:
        return activity.repeat(below.channels, axis=1)


@component
class Mirroring(Layer):
    """Makes the layers above blind to left and right, as suits most photographs but not letters.

    The layers below see both the image and its mirror image. It gives the mean of the two
    activities and then, as further channels, half of their absolute difference.
    """

    def joined(self, ops: Any, plain: Tensor, mirrored: Tensor) -> Tensor:
        return ops.concatenate([plain + mirrored, ops.abs(plain - mirrored)], axis=1) / 2

    def shape_above(self, below: Shape) -> Shape:
        return below._replace(channels=2 * below.channels)

    def up(self, ops: Any, own: Arrays, below: Tensor) -> Tensor:
        return below  # Its input is `joined`.

    def down(self, own: Arrays, activity: Array, below: Shape) -> Array:
        return activity[:, : below.channels]


@component
class Columns(Layer):
    """Stacks of layers side by side. Each one's activity is scaled to unit length, and joined."""

    columns: dict[str, tuple[Layer, ...]] = parameter(help="each column's name and layers")
    lengths: dict[str, float] = parameter(
        default={}, help="by a column's name, a length other than 1, to make it count more or less"
    )

    def validate(self) -> None:
        if not self.columns:
            raise InputError("needs at least one column", "columns")
        for name, length in self.lengths.items():
            if name not in self.columns:
                raise InputError(unknown_name("column", name, self.columns), "lengths")
            if length <= 0:
                raise InputError(f"must be above 0, not {length:g}", f"lengths.{name}")

    @property
    def names(self) -> list[str]:
        """In the order in which they are joined."""
        return sorted(self.columns)

    def joined(self, ops: Any, activities: list[Tensor]) -> Tensor:
        rows = [
            self.lengths.get(name, 1.0) * as_vectors(ops, activity, unit_length=True)
            for name, activity in zip(self.names, activities, strict=True)
        ]
        return ops.concatenate(rows, axis=1)[:, :, None, None]

    # Its input is `joined`, so nothing is left to do.
    def shape_above(self, below: Shape) -> Shape:
        return below

    def up(self, ops: Any, own: Arrays, below: Tensor) -> Tensor:
        return below

    def down(self, own: Arrays, activity: Array, below: Shape) -> Array:
        return activity


def windows_in(length: int, window: int, stride: int) -> int:
    if window > length:
        raise InputError(f"{window} is more than its input's side of {length}", "window")
    return (length - window) // stride + 1


def as_vectors(ops: Any, activity: Tensor, *, unit_length: bool) -> Tensor:
    """Each image's activity as one row. A row of zeros stays as it is."""
    rows = ops.reshape(activity, (activity.shape[0], -1))
    if not unit_length:
        return rows
    return rows / ops.sqrt(ops.sum(rows * rows, axis=1, keepdims=True) + TINY)
