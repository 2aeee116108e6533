"""Bomba and Siqueland (1983): infants form the prototype of a dot pattern."""

from typing import Any

import numpy as np

from cogloop import Array, component, parameter
from cogloop_people.infants.looking import METHOD, Pictures, familiarised, finding, thermometer
from cogloop_people.models import Familiarisation

COORDINATES, PLACES, DISTORTION = 18, 10, 1.5


@component
class DistortedDots(Pictures):
    """Distortions of a pattern of nine dots. The test sets the first six against the pattern."""

    distortions: int = parameter(default=12, at_least=6, at_most=1000, help="how many are shown")

    def draw(self, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        prototype = rng.integers(2, PLACES - 1, (1, COORDINATES))
        moved = prototype + rng.normal(0, DISTORTION, (self.distortions, COORDINATES))
        seen = thermometer(moved, PLACES)
        return seen, seen[:6], thermometer(prototype, PLACES)


@component
class UnseenPrototype(Familiarisation):
    """An unseen prototype looks familiar after 12 items, not 6 (Bomba and Siqueland 1983)."""

    def tables(self) -> dict[str, Any]:
        source, many = "Bomba and Siqueland 1983", {"stimulus_distortions": 12}
        return familiarised("distorted-dots") | {
            "title": "Does a prototype that was never seen come to look familiar?",
            "description": "A learner sees 6 or 12 distortions of a dot pattern. The thesis words "
            "the preference the other way round, but concludes that a prototype formed. " + METHOD,
            "sweep": {"stimulus.distortions": [6, 12]},
            "claims": [
                finding(
                    "after 12, a seen item draws more looking than the prototype", source, many
                ),
                finding(
                    "it does so more after 12 than 6", source, many, {"stimulus_distortions": 6}
                ),
            ],
        }
