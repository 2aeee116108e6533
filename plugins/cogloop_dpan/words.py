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
from cogloop_basics.residuals import left_over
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
    lacks: bool = parameter(
        default=False, help="whether to name what an item most lacks of its prototype too"
    )

    def declare(self, learner: Learner, items: Items) -> Variables:
        require_dpan(learner)
        with located("nouns"):
            for label in self.nouns:
                items.label(label)
        return {"sentence": Variable("item", help="the episode in words")}

    def observe(self, moment: Moment) -> dict[str, list[str]]:
        said = _say(moment.model, moment.items, moment.all_items, self.nouns, self.lacks)
        return {"sentence": said}


def sentences(
    model: Model, items: Any, known: Any = None, nouns: Sequence[str] = (), *, lacks: bool = False
) -> xr.DataArray:
    """Each item's episode in words.

    Units are named after the prototypes of the `known` items (by default, `items`), or after the
    values of their labels, or of those in `nouns`. With neither, they are named by number.
    With `lacks`, a sentence also names what the item most lacks of its prototype.
    """
    import xarray as xr

    require_dpan(model.learner)
    items = model.accept(items)
    known = items if known is None else model.accept(known)
    said = _say(model, items, known, tuple(nouns), lacks)
    labels = {name: ("item", values) for name, values in items.coordinates.items()}
    return xr.DataArray(said, dims="item", coords=labels, name="sentence")


def _say(
    model: Model, items: Items, known: Items, labels: tuple[str, ...], lacks: bool
) -> list[str]:
    nouns = dict(enumerate(_name_units(model.arrays["weights"], known, labels)))
    responses = model.responses(items.values, ["answers", "residual"])
    episodes = responses["answers"].tolist(), responses["residual"]
    lacked = _lacked(model, items, responses["answers"][:, 0]) if lacks else [""] * len(items)
    said = []
    for answers, residual, lack in zip(*episodes, lacked, strict=True):
        subject, predicate = (nouns.get(unit) for unit in (*answers, -1)[:2])
        if subject is None:
            said.append(UNKNOWN)
            continue
        strongest = residual.argmax()
        sentence, remarks = f"That is {subject.with_article}", [f"lacks: {lack}"] if lack else []
        if residual.any():
            if predicate and predicate.narrows(subject) and predicate.properties[strongest]:
                sentence = f"That {subject.name} is {predicate.with_article}"
            else:
                remarks.insert(0, f"unusual: {_feature(model, strongest)}")
        said.append(f"{sentence} ({'; '.join(remarks)})" if remarks else sentence)
    return said


def _lacked(model: Model, items: Items, winners: Array) -> list[str]:
    """What most remains of each prototype when its item is inhibited, if the unit has settled."""
    residuals, anything_left = left_over(model, model.arrays["weights"][winners], items.values)
    anything_left &= (model.arrays["rate"][winners] == 0) & residuals.any(axis=1)
    strongest = zip(residuals.argmax(axis=1), anything_left, strict=True)
    return [_feature(model, feature) if named else "" for feature, named in strongest]


def _feature(model: Model, index: int) -> str:
    name = model.features[index]
    return str(name) if model.features.dtype.kind == "U" else f"feature {name}"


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
