"""The online SOM beside MiniSom and numbasom."""

import contextlib
import io
import math
from functools import partial

import numpy as np
from harness import race, release, versus
from som import as_good
from som_work import Shape, clusters, mnist_pixels

import cogloop
from cogloop_som import SOM

ONLINE = [
    Shape(clusters, 533, 12, 13, 9, 20),
    Shape(clusters, 10_000, 3, 30, 30, 2),
    Shape(clusters, 10_000, 64, 19, 19, 1),
    Shape(mnist_pixels, 2_000, 784, 24, 24, 1),
    Shape(clusters, 500, 2_500, 4, 4, 2),
]


def beside_minisom(shape):
    """MiniSom's radius falls in a line to 1, and its rate to 0."""
    from minisom import MiniSom

    (items, start), size = shape.data(), {"rows": shape.rows, "cols": shape.cols}
    falling = {"sigma_start": shape.first_sigma, "sigma_end": 1, "rate_end": 1e-6}
    som = SOM(**size, training="online", init="sample", schedule="linear", **falling)
    decay = {
        "decay_function": "linear_decay_to_zero",
        "sigma_decay_function": "linear_decay_to_one",
    }

    def train():
        model = cogloop.train(som, items, epochs=shape.epochs, start={"weights": start})
        return model.arrays["weights"]

    def peer():
        mini = MiniSom(*size.values(), shape.features, shape.first_sigma, random_seed=0, **decay)
        mini.get_weights()[:] = start.reshape(shape.rows, shape.cols, -1)
        mini.train(items, shape.epochs * len(items), random_order=True)
        return mini.get_weights().reshape(start.shape)

    train()
    ours, peer = race({"cogloop": train, release("MiniSom"): peer}, turns=2, warm_up=False)
    return versus(ours, peer, check=as_good(items, ours, peer, 0.03), target=10)


def beside_numbasom(shape):
    """Its schedule is fixed. It starts at random, and its neighbourhood is cut at the radius."""
    import numbasom

    items, size = shape.data()[0], {"rows": shape.rows, "cols": shape.cols}
    start = np.random.default_rng(1).random((shape.rows * shape.cols, shape.features))
    radii = {"sigma_start": 2 * shape.first_sigma, "sigma_end": 1, "neighbourhood": "cut-gaussian"}
    rates = {"rate_start": 0.1, "rate_end": 0.1 / math.e}
    som = SOM(**size, training="online", init="sample", **radii, **rates)

    def train():
        model = cogloop.train(som, items, epochs=shape.epochs, start={"weights": start})
        return model.arrays["weights"]

    def peer():
        with contextlib.redirect_stdout(io.StringIO()):
            grid = numbasom.SOM((shape.rows, shape.cols)).train(items, shape.epochs * len(items))
        return grid.reshape(start.shape)

    ours, peer = race({"cogloop": train, release("numbasom"): peer}, turns=3, seconds=0.5)
    return versus(ours, peer, check=as_good(items, ours, peer, 0.1), target=2)


def cases(options):
    for name, beside in (("Gaussian", beside_minisom), ("cut Gaussian", beside_numbasom)):
        for shape in ONLINE:
            yield f"{name}, {shape}", partial(beside, shape)
