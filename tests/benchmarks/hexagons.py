"""The batch SOM on hexagons, beside XPySom, the only fast peer that has them."""

from functools import partial

from som import batch
from som_work import Shape, clusters, mnist_pixels

SHAPES = [
    Shape(clusters, 533, 12, 13, 9, 100, "hex"),
    Shape(clusters, 20_000, 64, 19, 19, 10, "hex"),
    Shape(clusters, 2_000, 30, 45, 60, 10, "hex"),
    Shape(mnist_pixels, 10_000, 784, 23, 24, 10, "hex"),
]


def cases(options):
    for shape in SHAPES:
        yield f"batch, {shape}", partial(batch, shape, {})
