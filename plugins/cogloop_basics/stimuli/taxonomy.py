"""Binary tokens of a tree of categories."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cogloop import InputError, Items, Spec, Stimulus, component, parameter

MOST_CELLS = 500_000_000


@component
class Level(Spec):
    """One level of a taxonomy."""

    label: str = parameter(help="the name of the label that holds an item's category at this level")
    branching: int = parameter(
        default=2, at_least=1, help="the number of categories under each parent"
    )
    features: int = parameter(
        default=2, at_least=1, help="the number of features that each category adds"
    )
    overlap: int = parameter(
        default=0, at_least=0, help="how many of those it shares with its next sibling"
    )
    names: tuple[str, ...] = parameter(default=(), help="a name for each category of the level")

    def validate(self) -> None:
        if self.overlap >= self.features:
            raise InputError(f"must be less than the {self.features} features", "overlap")

    @property
    def width(self) -> int:
        """The features of one family of siblings."""
        return self.branching * (self.features - self.overlap) + self.overlap


BREEDS = ("pug", "beagle", "spaniel", "corgi", "tabby", "maine coon", "siamese", "persian")
DOGS_AND_CATS = (
    Level(label="species", branching=2, features=9, overlap=3, names=("dog", "cat")),
    Level(label="breed", branching=4, features=2, names=BREEDS),
)


class Category(NamedTuple):
    path: tuple[str, ...]
    own: range
    features: tuple[int, ...]


@component
class Taxonomy(Stimulus):
    """Items with binary features, from a tree of categories such as species and breeds.

    An item has the features of every category that it belongs to, and some random ones. Each of the
    `levels` is a table with a label, branching, features, overlap and names. By default they are
    the dogs and cats of Gorman's thesis (section 3.3.1): 2 species of 9 features, 3 of them shared,
    with 4 breeds of 2 features each.
    """

    levels: tuple[Level, ...] = parameter(
        default=DOGS_AND_CATS, help="the levels of the tree, from the top"
    )
    coins: int = parameter(
        default=5, at_least=0, help="the number of random features, each decided by a fair coin"
    )
    tokens: int = parameter(
        default=625, at_least=1, help="the number of items in each category of the lowest level"
    )
    flip: float = parameter(
        default=0.0, at_least=0, at_most=1, help="the chance that any other feature is flipped"
    )

    def validate(self) -> None:
        labels = [level.label for level in self.levels]
        if not labels or len(set(labels)) < len(labels):
            raise InputError("needs at least one level, and a different label for each", "levels")
        categories, width = 1, self.coins
        for number, level in enumerate(self.levels):
            width += categories * level.width
            categories *= level.branching
            if level.names and len(level.names) != categories:
                problem = f"has {len(level.names)} names for {categories} categories"
                raise InputError(problem, f"levels.{number}.names")
        if (cells := math.prod((categories, self.tokens, width))) > MOST_CELLS:
            raise InputError(f"would have {cells:,} cells; the limit is {MOST_CELLS:,}")

    def generate(self, rng: np.random.Generator) -> Items:
        categories = list(self._categories())
        prototypes = self._prototypes(categories)
        leaves = [n for n, each in enumerate(categories) if len(each.path) == len(self.levels)]
        leaf = np.repeat(leaves, self.tokens)
        values = prototypes.values[leaf]
        fixed = values.shape[1] - self.coins
        values[:, fixed:] = rng.integers(2, size=(len(leaf), self.coins))
        if self.flip:
            flipped = rng.random((len(leaf), fixed)) < self.flip
            values[:, :fixed] = values[:, :fixed] != flipped
        labels = {name: each[leaf] for name, each in prototypes.labels.items()}
        return Items(values, features=prototypes.features, labels=labels, prototypes=prototypes)

    def _categories(self) -> Iterator[Category]:
        parents, first = [Category((), range(0), ())], 0
        for level in self.levels:
            children: list[Category] = []
            for parent in parents:
                for sibling in range(level.branching):
                    number = len(children)
                    name = level.names[number] if level.names else f"{level.label} {number + 1}"
                    start = first + sibling * (level.features - level.overlap)
                    own = range(start, start + level.features)
                    children.append(Category((*parent.path, name), own, (*parent.features, *own)))
                first += level.width
            yield from children
            parents = children

    def _prototypes(self, categories: list[Category]) -> Items:
        """One for each category of every level, with all coins at 0."""
        owners: dict[int, list[str]] = {}
        for category in categories:
            for feature in category.own:
                owners.setdefault(feature, []).append(category.path[-1])
        values = np.zeros((len(categories), len(owners) + self.coins))
        for row, category in zip(values, categories, strict=True):
            row[list(category.features)] = 1
        stems = [" and ".join(names) for names in owners.values()] + ["coin"] * self.coins
        counts = dict.fromkeys(stems, 0)
        features = []
        for stem in stems:
            counts[stem] += 1
            features.append(f"{stem} #{counts[stem]}")
        prototypes = Items(
            values,
            names=[category.path[-1] for category in categories],
            features=features,
            labels={
                level.label: ["".join(each.path[depth : depth + 1]) for each in categories]
                for depth, level in enumerate(self.levels)
            },
        )
        prototypes.check()
        return prototypes
