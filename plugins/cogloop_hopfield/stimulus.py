"""Prototypes and their noisy tokens (thesis section 4.2.1)."""

import math
from typing import Literal

import numpy as np

from cogloop import Array, InputError, Items, Stimulus, component, parameter

MOST_CELLS = 100_000_000


@component
class Prototypes(Stimulus):
    """Tokens of -1 and +1, each a mutated copy of a prototype that is never shown.

    With `subclasses`, each prototype has mutated copies as prototypes of a lower level, and the
    tokens come from the lowest. The labels are category, subcategory, subsubcategory and so on.
    """

    units: int = parameter(default=100, at_least=1, help="the number of features in a pattern")
    classes: int = parameter(default=1, at_least=1, help="the number of top-level prototypes")
    tokens: int = parameter(
        default=50, at_least=1, help="the number of training tokens for each lowest-level prototype"
    )
    new_tokens: int = parameter(default=0, at_least=0, help="the number of test tokens for each")
    shape: Literal["windowed", "independent"] = parameter(
        default="windowed",
        help="whether a prototype's features cluster in a Gaussian window, or are on at random",
    )
    mutation: float = parameter(
        default=0.2,
        at_least=0,
        at_most=1,
        help="the share of a token's features that is drawn to be flipped",
    )
    mutation_spread: float = parameter(
        default=0.0,
        at_least=0,
        at_most=1,
        help="how far the mutation varies between tokens; 1 lets it range from none to double",
    )
    flips: Literal["toggle", "exact"] = parameter(
        default="toggle",
        help="toggle draws features with replacement, so some flip back; exact draws without",
    )
    subclasses: tuple[int, ...] = parameter(
        default=(),
        at_least=1,
        help="for each lower level, how many prototypes lie under each one of the level above",
    )
    subclass_mutation: float = parameter(
        default=0.1, at_least=0, at_most=1, help="the mutation from one level to the next"
    )

    def validate(self) -> None:
        if self.shape == "windowed" and self.classes > self.units:
            raise InputError(
                f"{self.units} units are too few to give each class its own window", "classes"
            )
        if self.mutation * (1 + self.mutation_spread) > 1:
            raise InputError("would take some tokens' mutation above 1", "mutation_spread")
        sizes = (self.classes, *self.subclasses, self.tokens + self.new_tokens, self.units)
        if (cells := math.prod(sizes)) > MOST_CELLS:
            raise InputError(f"would have {cells:,} cells; the limit is {MOST_CELLS:,}")

    def generate(self, rng: np.random.Generator) -> Items:
        patterns = self._windowed(rng) if self.shape == "windowed" else self._independent(rng)
        levels = [patterns]
        paths: list[list[tuple[int, ...]]] = [[(n + 1,) for n in range(self.classes)]]
        for branching in self.subclasses:
            parents = np.repeat(levels[-1], branching, axis=0)
            levels.append(
                self._mutated(parents, np.full(len(parents), self.subclass_mutation), rng)
            )
            paths.append([(*path, n + 1) for path in paths[-1] for n in range(branching)])
        every = [path for level in paths for path in level]
        labels = {
            "sub" * depth + "category": [
                _name(path[: depth + 1]) if depth < len(path) else "" for path in every
            ]
            for depth in range(len(levels))
        }
        prototypes = Items(np.concatenate(levels), names=list(map(_name, every)), labels=labels)

        # Drawn last, the test part leaves the training tokens as they would be without it.
        lowest = np.arange(len(every) - len(paths[-1]), len(every))
        parts = [np.repeat(lowest, count) for count in (self.tokens, self.new_tokens)]
        source = np.concatenate(parts)
        return Items(
            np.concatenate([self._tokens(prototypes.values[part], rng) for part in parts]),
            labels={name: values[source] for name, values in prototypes.labels.items()},
            held_out=np.arange(len(source)) >= len(parts[0]),
            prototypes=prototypes,
        )

    def _windowed(self, rng: np.random.Generator) -> Array:
        window, position = self.units / self.classes, np.arange(self.units)
        free, chances = position, []
        for _ in range(self.classes):
            centre = rng.choice(free)
            free = free[np.abs(free - centre) > window / 4]
            chances.append(np.exp(-((position - centre) ** 2) / (2 * (window / 10) ** 2)))
        return np.where(rng.random((self.classes, self.units)) < chances, 1, -1).astype(np.int8)

    def _independent(self, rng: np.random.Generator) -> Array:
        return rng.choice(np.array([-1, 1], dtype=np.int8), (self.classes, self.units))

    def _tokens(self, prototypes: Array, rng: np.random.Generator) -> Array:
        spread = self.mutation_spread * rng.uniform(-1, 1, len(prototypes))
        return self._mutated(prototypes, self.mutation * (1 + spread), rng)

    def _mutated(self, patterns: Array, shares: Array, rng: np.random.Generator) -> Array:
        draws, place = np.rint(shares * self.units).astype(int), np.arange(self.units)
        if self.flips == "exact":
            toggles = rng.permuted(place < draws[:, None], axis=1)
        else:
            row = np.repeat(np.arange(len(patterns)), draws)
            toggles = np.zeros(patterns.shape, dtype=bool)
            np.logical_xor.at(toggles, (row, rng.integers(self.units, size=len(row))), True)
        return np.where(toggles, -patterns, patterns)


def _name(path: tuple[int, ...]) -> str:
    return "prototype " + ".".join(map(str, path))
