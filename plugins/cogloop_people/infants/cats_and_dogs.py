"""Quinn, and Furrer and Younger (2005): a narrow category excludes a broad one first."""

from typing import Any, Literal

import numpy as np

from cogloop import Array, component, parameter
from cogloop_people.infants.looking import METHOD, Pictures, familiarised, finding, thermometer
from cogloop_people.models import Familiarisation

FEATURES, LEVELS = 10, 12
RANGES = {"cats": (4, 8), "dogs": (0, 12)}


@component
class NarrowAndBroad(Pictures):
    """Twelve cats or dogs, then six new ones of each. Cats lie within the range of dogs."""

    familiar: Literal["cats", "dogs"] = parameter(default="cats", help="which are shown first")

    def draw(self, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        def animals(kind: str, count: int) -> Array:
            return thermometer(rng.uniform(*RANGES[kind], (count, FEATURES)), LEVELS)

        (other,) = RANGES.keys() - {self.familiar}
        return animals(self.familiar, 12), animals(other, 6), animals(self.familiar, 6)


@component
class CatsAndDogs(Familiarisation):
    """Cats exclude dogs, but dogs at first include cats (Furrer and Younger 2005)."""

    def tables(self) -> dict[str, Any]:
        source, dogs = "Furrer and Younger 2005", {"stimulus_familiar": "dogs"}
        early = {"stimulus_familiar": "cats", "stimulus_looks": 5}
        return familiarised("narrow-and-broad") | {
            "title": "Do cats exclude dogs before dogs exclude cats?",
            "description": "A learner sees twelve cats or twelve dogs, briefly or for long, and "
            "then new animals of both kinds. Dogs vary three times as much as cats. " + METHOD,
            "sweep": {"stimulus.familiar": ["cats", "dogs"], "stimulus.looks": [5, 50]},
            "claims": [
                finding("early on, cats exclude dogs", source, early),
                finding("they do so more than dogs exclude cats", source, early, dogs),
                finding(
                    "with more learning, each excludes the other", source, {"stimulus_looks": 50}
                ),
            ],
        }
