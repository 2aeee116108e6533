"""Random dot patterns and their distortions."""

import numpy as np

from cogloop import InputError, Items, Stimulus, component, parameter

MOST_DOTS = 100_000_000


@component
class DotPatterns(Stimulus):
    """Distortions of random dot patterns, after Posner and Keele (1968).

    The features are the dots' x and y, from 0 to 1. The label `pattern` is "old" for the training
    part, and "new" or "prototype" for the test part. Each dot is displaced by Gaussian noise, in
    place of the original's table of distances.
    """

    categories: int = parameter(
        default=3, at_least=1, help="the number of categories, each with a prototype"
    )
    dots: int = parameter(default=9, at_least=1, help="the number of dots in each pattern")
    distortion: float = parameter(
        default=0.1,
        at_least=0,
        help="the noise's standard deviation, as a share of the field's width",
    )
    old: int = parameter(
        default=4, at_least=1, help="the number of distortions of each prototype for training"
    )
    new: int = parameter(
        default=10, at_least=0, help="the number of distortions of each prototype for the test"
    )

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
