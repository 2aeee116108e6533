"""Mandler and Bauer (1988): children tell dogs from cars before they tell them from horses."""

from typing import Any, Literal

import numpy as np

from cogloop import Array, component, parameter
from cogloop_people.infants.looking import METHOD, Pictures, familiarised, finding
from cogloop_people.models import Familiarisation

# Each kind's features: eight for being an animal or a vehicle, and four of its own.
KINDS = {"dog": (1, 0, 1, 0, 0), "horse": (1, 0, 0, 1, 0), "car": (0, 1, 0, 0, 1)}
WIDTHS = (8, 8, 4, 4, 4)
FLIPPED = 0.1


@component
class AnimalsAndVehicles(Pictures):
    """Eight dogs, then six new dogs and six of another kind. A tenth of features are flipped."""

    other: Literal["car", "horse"] = parameter(default="car", help="the kind set against dogs")

    def draw(self, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        def members(kind: str, count: int) -> Array:
            flips = rng.random((count, sum(WIDTHS))) < FLIPPED
            return np.asarray(np.repeat(KINDS[kind], WIDTHS) ^ flips)

        return members("dog", 8), members(self.other, 6), members("dog", 6)


@component
class BroadBeforeFine(Familiarisation):
    """Broad categories come before fine ones (Mandler and Bauer 1988)."""

    def tables(self) -> dict[str, Any]:
        source, horses = "Mandler and Bauer 1988", {"stimulus_other": "horse"}
        early = {"stimulus_other": "car", "stimulus_looks": 1}
        late = horses | {"stimulus_looks": 20}
        return familiarised("animals-and-vehicles") | {
            "title": "Are dogs told from cars before they are told from horses?",
            "description": "A learner sees dogs, briefly or for long, and then new dogs with cars "
            "or with horses. The amount of learning stands in for age. " + METHOD,
            "sweep": {"stimulus.other": ["car", "horse"], "stimulus.looks": [1, 20]},
            "claims": [
                finding("early on, dogs exclude cars", source, early),
                finding("they do so more than they exclude horses", source, early, horses),
                finding("with more learning, they exclude horses", source, late),
                finding("they do so more than early on", source, late, {"stimulus_looks": 1}),
            ],
        }
