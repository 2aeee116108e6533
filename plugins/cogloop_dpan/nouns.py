"""Naming units after the categories of known items. Names play no part in learning."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cogloop import Array, Items, Model, is_blank
from cogloop_dpan.learner import DOMINANT
from cogloop_dpan.naming import require_dpan, tree_of


class Noun(NamedTuple):
    name: str
    properties: Array
    members: Array | None = None
    """Which of the known items it is true of, if that is known."""

    def narrows(self, other: Noun) -> bool:
        if self.members is None or other.members is None:
            return self.name != other.name
        return bool((self.members <= other.members).all() and (self.members < other.members).any())

    @property
    def with_article(self) -> str:
        return f"{'an' if self.name.lower().startswith(tuple('aeiou')) else 'a'} {self.name}"


def by_prototypes(model: Model, prototypes: Items | None) -> dict[int, Noun]:
    """The noun of each unit that has exactly the properties of a category in a taxonomy."""
    tree = tree_of(prototypes)
    within = tree.above | np.eye(len(tree.names), dtype=bool)
    return {
        unit: Noun(str(tree.names[each]), tree.properties[each], within[each])
        for unit, each in enumerate(tree.category(model.arrays["weights"] > DOMINANT))
        if each >= 0
    }


def by_labels(model: Model, known: Items, labels: tuple[str, ...]) -> dict[int, Noun]:
    """The noun of each unit that has learned anything; its number, if no label fits it.

    Each label offers its commonest value among the items that the unit answers. Of those, the unit
    takes the one whose items' mean is nearest to its weights.
    """
    weights, (nouns, label, means, members) = model.arrays["weights"], _categories(known, labels)
    answers = model.responses(known.values, ["answers"])["answers"]
    is_single, named = members.sum(axis=1) == 1, {}
    for unit in np.flatnonzero(_has_learned(model)).tolist():
        # A unit for a subtype may only ever answer second.
        own = answers[:, 0] == unit
        own = own if own.any() else (answers[:, :2] == unit).any(axis=1)
        votes, most = members[:, own].sum(axis=1), np.zeros(len(nouns), dtype=int)
        # A name that is true of one item is no name for a unit that answers others.
        fits = ~is_single | (votes == 1) & (own.sum() == 1)
        np.maximum.at(most, label[fits], votes[fits])
        fits &= (votes == most[label]) & ((votes > 0) | ~own.any())
        if len(offered := np.flatnonzero(fits)):
            distances = ((means[offered] - weights[unit]) ** 2).sum(axis=1)
            named[unit] = nouns[offered[distances.argmin()]]
        else:
            named[unit] = Noun(f"type {unit}", _properties(weights[unit], known))
    return named


def _has_learned(model: Model) -> Array:
    """Which units have won, or were given weights that no unit starts with."""
    moved = np.abs(model.arrays["weights"] - 0.5) > require_dpan(model.learner).spread
    learned: Array = (model.arrays["wins"] > 0) | moved.any(axis=1)
    return learned


def _properties(values: Array, known: Items) -> Array:
    return values > DOMINANT * known.span[1]


@lru_cache(maxsize=1)
def _categories(known: Items, labels: tuple[str, ...]) -> tuple[list[Noun], Array, Array, Array]:
    """A noun for each value of the labels, with the number of its label, its mean and its items."""
    nouns, numbers, means = [], [], []
    for number, label in enumerate(
        labels or [each for each in known.labels if _groups(known, each)]
    ):
        classes, codes = known.classes(label)
        for code in np.flatnonzero(~is_blank(classes)):
            means.append(known.values[codes == code].mean(axis=0))
            nouns.append(Noun(str(classes[code]), _properties(means[-1], known), codes == code))
            numbers.append(number)
    members = np.array([noun.members for noun in nouns], dtype=bool).reshape(-1, len(known))
    return nouns, np.array(numbers, dtype=int), np.array(means), members


def _groups(known: Items, label: str) -> bool:
    """Whether a label is text that names categories, rather than most items one by one."""
    classes, codes = known.classes(label)
    sizes = np.bincount(codes)[~is_blank(classes)]
    return classes.dtype.kind == "U" and 2 * (sizes == 1).sum() <= sizes.sum()
