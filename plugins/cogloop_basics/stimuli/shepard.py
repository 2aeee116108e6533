"""The six classification problems of Shepard, Hovland and Jenkins."""

import itertools

import numpy as np

from cogloop import Array, Items, Stimulus, component, parameter

# The corners of the cube in category A, each as the binary number of its three features.
SHEPARD_TYPES = {
    1: (0b000, 0b001, 0b010, 0b011),
    2: (0b000, 0b001, 0b110, 0b111),
    3: (0b000, 0b001, 0b010, 0b101),
    4: (0b000, 0b001, 0b010, 0b100),
    5: (0b000, 0b001, 0b010, 0b111),
    6: (0b000, 0b011, 0b101, 0b110),
}


@component
class Shepard(Stimulus):
    """The six problems of Shepard, Hovland and Jenkins (1961): eight items in two categories.

    With `repeats`, the first epoch shows all eight before any comes again, as in Nosofsky et al.
    (1994).
    """

    random = False

    type: int = parameter(default=1, at_least=1, at_most=6, help="which of the problems, I to VI")

    def generate(self, rng: np.random.Generator) -> Items:
        return Items(
            list(itertools.product((0.0, 1.0), repeat=3)),
            names=[f"{corner:03b}" for corner in range(8)],
            features=["first", "second", "third"],
            labels={"category": np.where(np.isin(range(8), SHEPARD_TYPES[self.type]), "A", "B")},
        )

    def order(self, items: Items, rows: Array, epoch: int, rng: np.random.Generator) -> Array:
        order = super().order(items, rows, epoch, rng)
        return order if epoch else order[np.argsort(order // len(items), kind="stable")]
