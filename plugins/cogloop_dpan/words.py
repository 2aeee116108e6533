"""Putting an episode into words (thesis section 3.4.1)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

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
from cogloop_dpan.naming import has_tree, require_dpan
from cogloop_dpan.nouns import by_labels, by_prototypes

if TYPE_CHECKING:
    import xarray as xr

UNKNOWN = "That is something new"


@component
class Sentences(Probe):
    """Puts DPAN's answers to each item into words, such as "That dog is a pug"."""

    nouns: tuple[str, ...] = parameter(
        default=(),
        help='the labels (or "item") whose values name the units; by default, the categories of a '
        "taxonomy, or else every text label that groups the items",
    )
    lacks: bool = parameter(
        default=False, help="whether to say, too, which feature of its category an item most lacks"
    )

    def declare(self, learner: Learner, items: Items) -> Variables:
        require_dpan(learner)
        with located("nouns"):
            for label in self.nouns:
                items.label(label)
        return {"sentence": Variable("item", help="the answers, in words")}

    def observe(self, moment: Moment) -> dict[str, list[str]]:
        said = _say(moment.model, moment.items, moment.all_items, self.nouns, self.lacks)
        return {"sentence": said}


def sentences(
    model: Model, items: Any, known: Any = None, nouns: Sequence[str] = (), *, lacks: bool = False
) -> xr.DataArray:
    """DPAN's answers to each item, in words.

    Units are named after the prototypes of the `known` items (by default, `items`), or after the
    categories that their labels give, or the labels in `nouns`. With neither, they are numbered.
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
    responses = model.responses(items.values, ["answers", "residual"])
    known = known if known.held_out.all() else known.select("train")
    if labels or not has_tree(known.prototypes):
        subjects = predicates = by_labels(model, known, labels)
    else:
        subjects = predicates = by_prototypes(model, known.prototypes)
        if set(responses["answers"][:, 0].tolist()) - subjects.keys():
            # A unit between two categories is still no stranger to the items that it learned.
            inexact = by_labels(model, known, labels).items()
            subjects = {unit: noun._replace(members=None) for unit, noun in inexact} | subjects
    episodes = responses["answers"].tolist(), responses["residual"]
    lacked = _lacked(model, items, responses["answers"][:, 0]) if lacks else [""] * len(items)
    said = []
    for answers, residual, lack in zip(*episodes, lacked, strict=True):
        subject, predicate = subjects.get(answers[0]), predicates.get((*answers, -1)[1])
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
    from cogloop_basics.inhibitions.left_over import left_over

    weights = model.arrays["weights"]
    residuals, anything_left = left_over(
        model.inhibition, model.memory, weights[winners], items.values, len(weights)
    )
    anything_left &= (model.arrays["rate"][winners] == 0) & residuals.any(axis=1)
    strongest = zip(residuals.argmax(axis=1), anything_left, strict=True)
    return [_feature(model, feature) if named else "" for feature, named in strongest]


def _feature(model: Model, index: int) -> str:
    name = model.features[index]
    return str(name) if model.features.dtype.kind == "U" else f"feature {name}"
