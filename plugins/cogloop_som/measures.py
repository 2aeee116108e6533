"""A trained map's measures: as probes for a scenario, and as a function for a model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cogloop import (
    InputError,
    Items,
    Learner,
    Model,
    Moment,
    Probe,
    Variable,
    Variables,
    component,
    one_blas_thread,
    parameter,
)
from cogloop_som.gaps import blank_rows
from cogloop_som.learner import SOM
from cogloop_som.map import Map
from cogloop_som.unit_clusters import check_clusters, cluster_units

if TYPE_CHECKING:
    import xarray as xr

ERRORS = {
    "quantisation_error": Variable(help="mean distance from an item to its winner"),
    "topographic_error": Variable(help="share of items whose two nearest units are not adjacent"),
}
CLUSTERS = {
    "unit_cluster": Variable("unit", help="the cluster that the unit is in, from 0"),
    "item_cluster": Variable("item", help="the cluster of the item's winner"),
}


def as_som(learner: Learner) -> SOM:
    if not isinstance(learner, SOM):
        raise InputError(f"needs a SOM, not {type(learner).__name__}")
    return learner


def map_of(model: Model) -> Map:
    """A model's map, for work on plain arrays."""
    return as_som(model.learner).map(model.arrays)


@component
class Errors(Probe):
    """How closely a SOM fits the items (quantisation error), and how folded it is (topographic).

    The first is an item's mean distance from its winner. The second is the share of items whose
    two nearest units are not adjacent.
    """

    def declare(self, learner: Learner, items: Items) -> Variables:
        as_som(learner)
        return ERRORS

    def observe(self, moment: Moment) -> dict[str, float]:
        return map_of(moment.model).errors(moment.items.values)


@component
class Survey(Probe):
    """Records what a SOM's figures draw: its weights, U-matrix, errors and each item's winner."""

    clusters: int | None = parameter(
        default=None,
        at_least=1,
        help="if given, the units are grouped into this many clusters by Ward's method",
    )

    def declare(self, learner: Learner, items: Items) -> Variables:
        if self.clusters:
            check_clusters(as_som(learner).grid.units, self.clusters)
        return {
            **as_som(learner).declare_state(),
            "hits": Variable("unit", help="how many of the items each unit wins"),
            "winner": Variable("item", help="the nearest unit, or -1 for an item with no values"),
            "u_matrix": Variable("unit", help="mean distance from the adjacent units' weights"),
            "valleys": Variable(help="connected areas in which the U-matrix is below its mean"),
            "sides": Variable("unit", help="the unit has 4 sides, or 6", coordinate=True),
            **ERRORS,
            **(CLUSTERS if self.clusters else {}),
        }

    def observe(self, moment: Moment) -> dict[str, Any]:
        return _surveyed(moment.model, moment.items, self.clusters)


def survey(model: Model, items: Any, *, clusters: int | None = None) -> xr.Dataset:
    """What the probe `som-map` records, for a model and some items."""
    items = model.accept(items)
    declared = Survey(clusters=clusters).declare(model.learner, items)
    if taken := [name for name in items.labels if name in declared]:
        raise InputError(f"the label {taken[0]} has the name of a result; rename it")
    with one_blas_thread():
        found = _surveyed(model, items, clusters)
    results = {
        name: (variable.dims, found[name], {"description": variable.help})
        for name, variable in declared.items()
        if name == "hits" or name not in model.arrays
    }
    labels = {name: ("item", values) for name, values in items.coordinates.items()}
    return model.state.assign(results).set_coords("sides").assign_coords(labels)


def _surveyed(model: Model, items: Items, clusters: int | None) -> dict[str, Any]:
    som = map_of(model)
    nearest, heights = som.nearest(items.values, 2), som.u_matrix()
    # The margin keeps rounding from digging valleys in a flat U-matrix.
    low = heights < heights.mean() * (1 - 1e-9)
    winners = nearest[:, 0].copy()
    winners[blank_rows(items.values)] = -1
    found = {
        **model.arrays,
        **som.errors(items.values, nearest),
        "hits": np.bincount(winners[winners >= 0], minlength=som.lattice.units),
        "winner": winners,
        "u_matrix": heights,
        "valleys": som.lattice.areas(low),
        "sides": np.full(som.lattice.units, 6 if som.lattice.hexagonal else 4),
    }
    if clusters:
        found["unit_cluster"] = of_unit = cluster_units(som, clusters)
        found["item_cluster"] = np.where(winners >= 0, of_unit[winners], -1)
    return found
