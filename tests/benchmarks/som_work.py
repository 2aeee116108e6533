"""What the SOM's benchmarks work on, and how each library is made to train in the same way."""

import contextlib
import io
import math
from functools import cache
from typing import NamedTuple

import numpy as np

import cogloop
from cogloop_basics import MNIST
from cogloop_som import SOM

LAST_SIGMA = 0.5


class Shape(NamedTuple):
    make: object
    items: int
    features: int
    rows: int
    cols: int
    epochs: int = 10
    lattice: str = "rect"

    def __str__(self):
        kind = self.make.__name__.replace("_", " ")
        size = f"{self.items:,} x {self.features:,}, {self.rows}x{self.cols} {self.lattice}"
        return f"{kind}, {size}" + f", {self.epochs} epochs" * (self.epochs > 1)

    @property
    def products(self):
        return self.items * self.features * self.rows * self.cols * self.epochs

    @property
    def first_sigma(self):
        return max(self.rows, self.cols) / 4

    def data(self):
        """The items, and starting weights drawn from them."""
        items, units = self.make(self.items, self.features), self.rows * self.cols
        drawn = np.random.default_rng(1).choice(len(items), units, replace=units > len(items))
        return items, items[drawn]


def clusters(items, features):
    """Twenty overlapping Gaussian clusters, made without a temporary as large as they are."""
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((20, features), dtype=np.float32)
    values = rng.standard_normal((items, features), dtype=np.float32)
    for part in np.array_split(values, 100):
        part += centres[rng.integers(20, size=len(part))]
    return values


def uniform_noise(items, features):
    return np.random.default_rng(0).random((items, features), dtype=np.float32)


def cauchy_noise(items, features):
    return np.random.default_rng(0).standard_cauchy((items, features)).astype(np.float32)


@cache
def digits():
    return MNIST().generate(np.random.default_rng(0))


def mnist_pixels(items, features):
    return np.array(digits().values[:items], np.float32).reshape(items, features)


def mnist_patches(items, features):
    side, rng = math.isqrt(features), np.random.default_rng(0)
    images = mnist_pixels(10_000, 784).reshape(-1, 28, 28)
    windows = np.lib.stride_tricks.sliding_window_view(images, (side, side), axis=(1, 2))
    return windows[tuple(rng.integers(windows.shape[:3], size=(items, 3)).T)].reshape(items, -1)


def labelled_mnist(items, features):
    """Of unit length, as a ConvSOM's top map sees its features."""
    pixels = mnist_pixels(items, features)
    return pixels / np.linalg.norm(pixels, axis=1, keepdims=True)


def sigma_beyond(shape):
    """Two peers would reach their last radius one epoch after their last."""
    first = shape.first_sigma
    return first * (LAST_SIGMA / first) ** (shape.epochs / (shape.epochs - 1))


def train_ours(shape, items, start, engine="cpu"):
    radii = {"sigma_start": shape.first_sigma, "sigma_end": LAST_SIGMA}
    som = SOM(
        rows=shape.rows,
        cols=shape.cols,
        lattice=shape.lattice,
        init="sample",
        engine=engine,
        **radii,
    )
    model = cogloop.train(som, items, epochs=shape.epochs, start={"weights": start})
    return model.arrays["weights"]


def train_fastersom(shape, items, start, device="cpu"):
    from fastersom import SOM

    course = shape.epochs, shape.first_sigma, sigma_beyond(shape)
    return SOM(shape.rows, shape.cols, *course, init=start, device=device).fit(items).weights_


def train_xpysom(shape, items, start):
    with contextlib.redirect_stdout(io.StringIO()):
        from xpysom import XPySom

    topology = {"rect": "rectangular", "hex": "hexagonal"}[shape.lattice]
    size, radii = (shape.cols, shape.rows, shape.features), (shape.first_sigma, sigma_beyond(shape))
    som = XPySom(*size, *radii, std_coeff=1, topology=topology)
    som.get_weights()[:] = start.reshape(shape.rows, shape.cols, -1).swapaxes(0, 1)
    if shape.lattice == "hex":
        som._yy *= 0.75**0.5  # Its rows of hexagons would be 1 apart.
    with np.errstate(invalid="ignore"):
        som.train(items, shape.epochs)
    return som.get_weights().reshape(start.shape)


def train_python_som(shape, items, start):
    from python_som import SOM

    radius = {
        "neighborhood_radius": shape.first_sigma,
        "neighborhood_radius_decay": lambda first, t, n: np.geomspace(first, LAST_SIGMA, n)[t],
    }
    som = SOM(shape.rows, shape.cols, shape.features, **radius)
    som.get_weights()[:] = start.reshape(shape.rows, shape.cols, -1)
    # Its `train` would go on to work out an error, item by item.
    som._train_batch(items, shape.epochs, verbose=False)
    return som.get_weights().reshape(start.shape)
