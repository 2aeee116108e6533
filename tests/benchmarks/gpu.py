"""The TensorFlow engine beside fastersom, both on a GPU. KERAS_BACKEND=jax runs ours on JAX."""

import sys
import time
from functools import partial

from harness import race, release, versus
from som import as_good
from som_work import Shape, clusters, train_fastersom, train_ours

SHAPES = [
    Shape(clusters, 2_000_000, 64, 19, 19, 30),
    Shape(clusters, 60_000, 784, 24, 24, 30),
    Shape(clusters, 60_000, 784, 100, 100, 30),
]


def batch(shape, device="cuda"):
    items, start = shape.data()
    runs = {
        "cogloop": partial(train_ours, shape, items, start, "tensorflow"),
        release("fastersom"): partial(train_fastersom, shape, items, start, device),
    }
    ours, peer = race(runs, clock=time.perf_counter)
    return versus(ours, peer, check=as_good(items, ours, peer), target=2)


def cases(options):
    import torch

    if not torch.cuda.is_available():
        print("Left out: the rows that need a GPU.", file=sys.stderr)
        return
    for shape in SHAPES:
        yield f"batch, {shape}", partial(batch, shape)
