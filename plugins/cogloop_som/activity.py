"""A map's distributed response (thesis section 5.2.3), and what follows from it."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from cogloop import Array, Component, InputError, component, parameter
from cogloop_som.map import Map


@component
class Activity(Component, ABC):
    """How active each unit of a map is when it sees an item."""

    family = "activity"

    @abstractmethod
    def logarithm(self, som: Map, tokens: Array) -> Array:
        """Over (item, unit). Activities may all round to zero; their logarithms do not."""

    def reported(self, logarithm: Array) -> Array:
        """The response `activity`."""
        return np.asarray(np.exp(logarithm))

    @property
    def reports_posterior(self) -> bool:
        """Whether that is the normalised activity, which need then be worked out only once."""
        return False


@component
class DistanceActivity(Activity):
    """A unit's activity falls with its distance d from the item, as exp(-sensitivity * d²).

    These are equations 5.6 to 5.8 of Gorman's thesis, whose c is minus the sensitivity.
    """

    sensitivity: float | None = parameter(
        default=None,
        above=0,
        help="how steeply activity falls; by default, 1 over the mean squared distance between "
        "adjacent units' weights",
    )
    priors: bool = parameter(
        default=False,
        help="whether a unit's activity is weighted by its share of the latest epoch's wins",
    )
    normalise: bool = parameter(
        default=True, help="whether the activities for an item are scaled to sum to 1"
    )

    def logarithm(self, som: Map, tokens: Array) -> Array:
        logarithm: Array = -(self.sensitivity or _fitting(som)) * som.distances(tokens) ** 2
        if self.priors and som.hits.any():
            with np.errstate(divide="ignore"):
                logarithm += np.log(som.hits / som.hits.sum())
        return logarithm

    def reported(self, logarithm: Array) -> Array:
        return posterior(logarithm) if self.normalise else super().reported(logarithm)

    @property
    def reports_posterior(self) -> bool:
        return self.normalise


@component
class LatticeActivity(Activity):
    """A unit's activity falls with its distance d from the winner on the map's grid.

    It is exp(-d² / 2 radius²), as in Raitio et al.
    """

    radius: float | None = parameter(
        default=None,
        at_least=0.001,
        help="how far activity spreads; by default, a tenth of the map's shorter side",
    )

    def logarithm(self, som: Map, tokens: Array) -> Array:
        return self.round_winners(som, som.winners(tokens))

    def round_winners(self, som: Map, winners: Array) -> Array:
        """The logarithm, for which the winners are enough."""
        lattice = som.lattice
        radius = self.radius or min(lattice.rows, lattice.cols) / 10
        winners, each = np.unique(winners, return_inverse=True)
        squared = lattice.squared_distance(winners[:, None], np.arange(lattice.units))
        logarithm: Array = (squared / (-2 * radius**2))[each]
        return logarithm


def posterior(logarithm: Array) -> Array:
    """ŷ = y / Σ y (5.7), from log y."""
    shares: Array = np.exp(logarithm - logarithm.max(axis=-1, keepdims=True))
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def entropy(activity: Any) -> Any:
    """-Σ ŷ log ŷ, to the base of the number of units (5.9): 0 for one unit, 1 for all alike."""
    from scipy.special import entr

    return _over_units(entr(_shares(activity)))


def divergence(p: Any, q: Any) -> Any:
    """Kullback and Leibler's Σ p log(p / q), to the base of the number of units (5.10).

    Activities are arrays with units last, or DataArrays, and are normalised first.
    """
    from scipy.special import rel_entr

    return _over_units(rel_entr(_shares(p), _shares(q)))


def _shares(activity: Any) -> Any:
    labelled = hasattr(activity, "dims")
    activity = activity if labelled else np.asarray(activity)
    total = activity.sum("unit") if labelled else activity.sum(axis=-1, keepdims=True)
    if (activity < 0).any() or not (total > 0).all():
        raise InputError("activities must not be negative, nor all zero")
    return activity / total


def _over_units(terms: Any) -> Any:
    axis = terms.get_axis_num("unit") if hasattr(terms, "dims") else -1
    return terms.sum(axis=axis) / np.log(max(2, terms.shape[axis]))


def _fitting(som: Map) -> float:
    """A sensitivity that suits the data's scale, whatever that is."""
    lengths = som.edge_lengths()
    total = float((lengths**2).sum())
    return len(lengths) / total if total else 1.0
