"""Younger and Cohen (1986): infants notice which features go together."""

import itertools
from typing import Any

import numpy as np

from cogloop import Array, component
from cogloop_people.infants.looking import METHOD, Pictures, familiarised, finding
from cogloop_people.models import Familiarisation


@component
class CorrelatedAnimals(Pictures):
    """Eight animals with five parts of two forms each. The first two parts always go together.

    Each test animal is new, and differs from a familiar one in one part.
    """

    def draw(self, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        free = np.array(list(itertools.product((0, 1), repeat=4)))
        animals, is_even = free[:, [0, 0, 1, 2, 3]], free.sum(axis=1) % 2 == 0
        familiar = rng.permutation(animals[is_even])
        broken = familiar ^ np.array([0, 1, 0, 0, 0])
        return _forms(familiar), _forms(broken), _forms(animals[~is_even])


def _forms(animals: Array) -> Array:
    """A feature for each form of each part."""
    return np.hstack([animals, 1 - animals])


@component
class CorrelatedFeatures(Familiarisation):
    """Breaking a correlation between features draws longer looks (Younger and Cohen 1986)."""

    def tables(self) -> dict[str, Any]:
        claim = "a new item draws more looking if it breaks the correlation"
        return familiarised("correlated-animals") | {
            "title": "Does a learner notice that two features go together?",
            "description": "All features are equally frequent, and two are correlated. New animals "
            "then keep the correlation or break it. " + METHOD,
            "claims": [finding(claim, "Younger and Cohen 1986")],
        }
