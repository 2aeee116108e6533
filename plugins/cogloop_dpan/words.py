"""Putting an episode into words (thesis section 3.4.1)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cogloop import (
    Array,
    Items,
    Learner,
    Model,
    Moment,
    Probe,
    Variable,
    Variables,
    component,
    located,
    parameter,
)
from cogloop_dpan.learner import DOMINANT
from cogloop_dpan.naming import require_dpan, tree_of

if TYPE_CHECKING:
    import xarray as xr

UNKNOWN = "That is something new"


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


@component
class Sentences(Probe):
    """Puts each item's episode into words, such as "That dog is a pug"."""

    nouns: tuple[str, ...] = parameter(
        default=(),
        help='labels (or "item") that name the units; left out, the prototypes or the text labels',
    )

    def declare(self, learner: Learner, items: Items) -> Variables:
        require_dpan(learner)
        with located("nouns"):
            for label in self.nouns:
                items.label(label)
        return {"sentence": Variable("item", help="the episode in words")}

    def observe(self, moment: Moment) -> dict[str, list[str]]:
        return {"sentence": _say(moment.model, moment.items, moment.all_items, self.nouns)}


def sentences(
    model: Model, items: Any, known: Any = None, nouns: Sequence[str] = ()
) -> xr.DataArray:
    """Each item's episode in words.

    Units are named after the prototypes of the `known` items (by default, `items`), or after the
    values of their labels, or of those in `nouns`. With neither, they are named by number.
    """
    import xarray as xr

    require_dpan(model.learner)
    items = model.accept(items)
    said = _say(model, items, items if known is None else model.accept(known), tuple(nouns))
    labels = {name: ("item", values) for name, values in items.coordinates.items()}
    return xr.DataArray(said, dims="item", coords=labels, name="sentence")


def _say(model: Model, items: Items, known: Items, labels: tuple[str, ...]) -> list[str]:
    nouns = dict(enumerate(_name_units(model.arrays["weights"], known, labels)))
    responses = model.responses(items.values, ["answers", "residual"])
    said = []
    for answers, residual in zip(responses["answers"].tolist(), responses["residual"], strict=True):
        subject, predicate = (nouns.get(unit) for unit in (*answers, -1)[:2])
        strongest = residual.argmax()
        if subject is None:
            said.append(UNKNOWN)
        elif not residual.any():
            said.append(f"That is {subject.with_article}")
        elif predicate and predicate.narrows(subject) and predicate.properties[strongest]:
            said.append(f"That {subject.name} is {predicate.with_article}")
        else:
            feature = model.features[strongest]
            feature = feature if model.features.dtype.kind == "U" else f"feature {feature}"
            said.append(f"That is {subject.with_article} (unusual: {feature})")
    return said


def _name_units(weights: Array, known: Items, labels: tuple[str, ...]) -> list[Noun | None]:
    """Each unit's noun. A unit that has learned no property has none."""
    properties = weights > DOMINANT
    if known.prototypes is not None and not labels:
        tree = tree_of(known.prototypes)
        within = tree.above | np.eye(len(tree.names), dtype=bool)
        return [
            Noun(str(tree.names[each]), tree.properties[each], within[each]) if each >= 0 else None
            for each in tree.category(properties)
        ]
    nouns, means = _label_nouns(known, labels)
    if nouns:
        nearest = ((means**2).sum(axis=1) - 2 * weights @ means.T).argmin(axis=1)
        named = [nouns[each] for each in nearest]
    else:
        named = [Noun(f"type {unit}", own) for unit, own in enumerate(properties)]
    return [noun if own.any() else None for noun, own in zip(named, properties, strict=True)]


@lru_cache(maxsize=1)
def _label_nouns(known: Items, labels: tuple[str, ...]) -> tuple[list[Noun], Array]:
    """A noun for each value of the labels, and the mean of the items that have it."""
    nouns, means = [], []
    for label in labels or [name for name, each in known.labels.items() if each.dtype.kind == "U"]:
        classes, codes = known.classes(label)
        for code, name in enumerate(classes):
            means.append(known.values[codes == code].mean(axis=0))
            nouns.append(Noun(str(name), means[-1] > DOMINANT, codes == code))
    return nouns, np.array(means)
