"""Mather and Plunkett (2011): the order of the items decides whether a category forms."""

import itertools
from functools import cache
from typing import Any, Literal

import numpy as np

from cogloop import Array, component, parameter
from cogloop_people.infants.looking import METHOD, Pictures, familiarised, finding, thermometer
from cogloop_people.models import Familiarisation

FEATURES, LEVELS = 4, 5
VALUES = (1, 1, 2, 2, 4, 4, 5, 5)


@component
class OrderedAnimals(Pictures):
    """Eight animals with four quantities. The test sets two extreme ones against their average."""

    steps: Literal["far", "close"] = parameter(
        default="far", help="the order in which successive animals differ most, or least"
    )

    def draw(self, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        animals = rng.permuted(np.tile(VALUES, (FEATURES, 1)), axis=1).T
        apart, orders = np.linalg.norm(animals[:, np.newaxis] - animals, axis=2), _orders()
        lengths = apart[orders[:, :-1], orders[:, 1:]].sum(axis=1)
        order = orders[lengths.argmax() if self.steps == "far" else lengths.argmin()]
        tested = thermometer(np.repeat([[1], [5], [3]], FEATURES, axis=1), LEVELS)
        return thermometer(animals[order], LEVELS), tested[:2], tested[2:]


@cache
def _orders() -> Array:
    return np.array(list(itertools.permutations(range(len(VALUES)))))


@component
class ItemOrder(Familiarisation):
    """A category forms when successive items are far apart (Mather and Plunkett 2011)."""

    def tables(self) -> dict[str, Any]:
        source, far = "Mather and Plunkett 2011", {"stimulus_steps": "far"}
        return familiarised("ordered-animals") | {
            "title": "Does a category form better when successive items are far apart?",
            "description": "The same eight items come in one of two orders. A category has formed "
            "if their unseen average looks more familiar than extreme items. " + METHOD,
            "sweep": {"stimulus.steps": ["far", "close"]},
            "claims": [
                finding("after far steps, extreme items draw more looking", source, far),
                finding(
                    "they do so more than after close ones",
                    source,
                    far,
                    {"stimulus_steps": "close"},
                ),
            ],
        }
