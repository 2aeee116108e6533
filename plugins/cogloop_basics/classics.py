"""Stimuli of classic experiments on category learning."""

import itertools

import numpy as np

from cogloop import Array, InputError, Items, Stimulus, component, parameter

# The corners of the cube in category A, each as the binary number of its three features.
SHEPARD_TYPES = {
    1: (0b000, 0b001, 0b010, 0b011),
    2: (0b000, 0b001, 0b110, 0b111),
    3: (0b000, 0b001, 0b010, 0b101),
    4: (0b000, 0b001, 0b010, 0b100),
    5: (0b000, 0b001, 0b010, 0b111),
    6: (0b000, 0b011, 0b101, 0b110),
}
MOST_DOTS = 100_000_000


@component
class Shepard(Stimulus):
    """The six problems of Shepard, Hovland and Jenkins (1961): eight items in two categories.

    With `repeats`, the first epoch shows all eight before any comes again, as in Nosofsky et al.
    (1994).
    """

    random = False

    type: int = parameter(default=1, at_least=1, at_most=6, help="the problem, I to VI")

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


@component
class DotPatterns(Stimulus):
    """Distortions of random dot patterns, after Posner and Keele (1968).

    The features are the dots' x and y, from 0 to 1. The label `pattern` is "old" for the training
    part, and "new" or "prototype" for the test part. Each dot is displaced by Gaussian noise, in
    place of the original's table of distances.
    """

    categories: int = parameter(default=3, at_least=1, help="prototypes")
    dots: int = parameter(default=9, at_least=1, help="in each pattern")
    distortion: float = parameter(
        default=0.1, at_least=0, help="the noise's standard deviation, as a share of the field"
    )
    old: int = parameter(default=4, at_least=1, help="distortions of each prototype to learn")
    new: int = parameter(default=10, at_least=0, help="distortions of each prototype to test")

    def validate(self) -> None:
        if (dots := self.categories * (self.old + self.new + 1) * self.dots) > MOST_DOTS:
            raise InputError(f"would have {dots:,} dots; the limit is {MOST_DOTS:,}")

    def generate(self, rng: np.random.Generator) -> Items:
        # Prototypes keep to the middle 30 of 50 cells, which leaves room for distortion.
        prototypes = rng.uniform(0.2, 0.8, (self.categories, 2 * self.dots))
        kinds = np.repeat(["old", "new", "prototype"], [self.old, self.new, 1])
        category = np.repeat(np.arange(self.categories), len(kinds))
        pattern = np.tile(kinds, self.categories)
        noise = rng.normal(0, self.distortion, (len(pattern), 2 * self.dots))
        return Items(
            (prototypes[category] + noise * (pattern != "prototype")[:, np.newaxis]).clip(0, 1),
            features=[f"{axis}{dot + 1}" for dot in range(self.dots) for axis in "xy"],
            labels={"category": category + 1, "pattern": pattern},
            held_out=pattern != "old",
        )
