"""What a property map says of each item, and whether it is right."""

from collections import Counter, defaultdict
from itertools import takewhile
from typing import Any

import attrs
import numpy as np

from cogloop import (
    InputError,
    Items,
    Learner,
    Moment,
    Probe,
    Variable,
    Variables,
    component,
    located,
    parameter,
)
from cogloop_convsom.property_map import OWN, PropertyMap

STEPS = ("token", "prototype", "residual")


@component
class Sentences(Probe):
    """Puts a property map's answers into words, such as "The square is green", and scores them.

    Each unit is named after the commonest odd property, or the lack of one, among the training
    items that it wins first. Items with several odd properties take no part in that. A sentence
    ends at the first unit that stands for nothing odd.
    """

    usual_part = "test"

    label: str = parameter(default="odd", help="each item's odd properties; empty if it has none")
    separator: str = parameter(default=" + ", help="what stands between two of them")

    def validate(self) -> None:
        super().validate()
        if not self.separator:
            raise InputError("must not be empty", "separator")

    def declare(self, learner: Learner, items: Items) -> Variables:
        if not isinstance(learner, PropertyMap):
            raise InputError('needs a learner of the kind "property-map"')
        with located("label"):
            items.label(self.label)
        return {
            "sentence": Variable("item", help="what it says", itemsize=40),
            "category_right": Variable("item", help="1 if it names the right category"),
            "properties_right": Variable(
                "item", help="1 if it gives just the item's odd properties"
            ),
            "sentence_right": Variable("item", help="1 if both of those are right"),
            "remarks": Variable("item", help="1 if it gives any property"),
        }

    def observe(self, moment: Moment) -> dict[str, Any]:
        model, items = moment.model, moment.items
        assert isinstance(model.learner, PropertyMap)
        given = model.responses(items.values, ["category", "properties"])
        names = self._unit_names(moment)
        said = [
            list(dict.fromkeys(takewhile(bool, (names.get(unit, "") for unit in units))))
            for units in given["properties"].tolist()
        ]
        named = model.learner.categories(model.classes)[0][given["category"]]
        categories, codes = model.learner.categories(items.label(str(model.learner.target)))
        truth = [set(each.split(self.separator)) - {""} for each in self._odd(items)]
        category_right = named == categories[codes]
        properties_right = np.array([set(a) == b for a, b in zip(said, truth, strict=True)])
        return {
            "sentence": [
                f"The {category} is {' and '.join(words)}" if words else f"That is a {category}"
                for category, words in zip(named, said, strict=True)
            ],
            "category_right": category_right.astype(float),
            "properties_right": properties_right.astype(float),
            "sentence_right": (category_right & properties_right).astype(float),
            "remarks": np.array([bool(words) for words in said], float),
        }

    def _unit_names(self, moment: Moment) -> dict[int, str]:
        training = moment.all_items.select("train")
        winners = moment.model.responses(training.values, ["properties"])["properties"][:, 0]
        votes: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for unit, odd in zip(winners.tolist(), self._odd(training), strict=True):
            if unit >= 0 and self.separator not in odd:
                votes[unit][odd] += 1
        return {unit: counts.most_common(1)[0][0] for unit, counts in votes.items()}

    def _odd(self, items: Items) -> list[str]:
        return [str(each) for each in items.label(self.label)]


@component
class Examples(Sentences):
    """Records a few images with their tokens, prototypes, residuals and sentences, for a figure."""

    by: str = parameter(default="case", help="the label whose values each get some examples")
    count: int = parameter(
        default=2, at_least=1, at_most=20, help="examples of each, drawn at random"
    )

    def declare(self, learner: Learner, items: Items) -> Variables:
        sentence = super().declare(learner, items)["sentence"]
        items.require_images("this probe")
        with located("by"):
            items.label(self.by)
        return {
            "image": Variable("example", "y", "x", "channel", help="the item", itemsize=4),
            **{name: OWN[name].over("example") for name in STEPS},
            "layer": Variable("attended", help="the layer that each value comes from"),
            "sentence": Variable("example", help=sentence.help),
        }

    def observe(self, moment: Moment) -> dict[str, Any]:
        groups, codes = moment.items.classes(self.by)
        each = (moment.rng.permutation(np.flatnonzero(codes == n)) for n in range(len(groups)))
        items = moment.items.take(np.concatenate([rows[: self.count] for rows in each]))
        assert isinstance(moment.model.learner, PropertyMap)
        layers = moment.model.learner.layers
        activity = moment.model.responses(items.values[:1], layers)
        return {
            "layer": np.repeat(layers, [activity[name].size for name in layers]),
            "image": items.values.reshape(*items.values.shape[:3], -1),
            **moment.model.responses(items.values, STEPS),
            "sentence": super().observe(attrs.evolve(moment, items=items))["sentence"],
        }
