"""Top-down reconstruction: from a label or a unit back to an image (thesis section 5.4.3)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cogloop import (
    Array,
    InputError,
    Items,
    Learner,
    Model,
    Moment,
    Probe,
    Variable,
    Variables,
    component,
    unknown_name,
)
from cogloop_convsom.learner import ConvSOM
from cogloop_convsom.maps import MapLayer
from cogloop_convsom.property_map import PropertyMap

if TYPE_CHECKING:
    import xarray as xr

AT_A_TIME = 16


def reconstruct(model: Model, layer: str | None = None) -> xr.DataArray:
    """The image that each label stands for or, given a layer's name, each of that map's units.

    A unit's image is as large as the part that it sees. Where patches are normalised, it shows
    differences from the local mean, in arbitrary units.
    """
    import xarray as xr

    if layer is None:
        dims = "target", "y", "x", "channel"
        return xr.DataArray(of_labels(model), {"target": model.classes}, dims)
    return xr.DataArray(of_units(model, layer), dims=("unit", "y", "x", "channel"))


def of_labels(model: Model) -> Array:
    learner = convsom_in(model.learner)
    name, top = learner.top
    own = learner.network(model.shape).own(model.arrays, name)
    return _images(model, name, top.evoked_by_labels(own)[..., None, None])


def of_units(model: Model, name: str) -> Array:
    maps = maps_in(model.learner)
    if name not in maps:
        raise InputError(unknown_name("map", name, maps))
    return _images(model, name, np.eye(maps[name].lattice.units)[..., None, None])


def convsom_in(learner: Learner) -> ConvSOM:
    found = learner.namer if isinstance(learner, PropertyMap) else learner
    if not isinstance(found, ConvSOM):
        raise InputError(f"needs a ConvSOM, not {type(found).__name__}")
    return found


def maps_in(learner: Learner) -> dict[str, MapLayer]:
    layers = convsom_in(learner).learning_layers
    return {name: layer for name, layer in layers.items() if isinstance(layer, MapLayer)}


def _images(model: Model, name: str, activity: Array) -> Array:
    network = convsom_in(model.learner).network(model.shape)
    parts = np.split(activity, range(AT_A_TIME, len(activity), AT_A_TIME))
    images = [network.down(model.arrays, name, part).astype(np.float32) for part in parts]
    return np.moveaxis(np.concatenate(images), 1, -1)


@component
class Reconstructions(Probe):
    """Records the image that each label stands for, and each unit of each of a ConvSOM's maps."""

    def declare(self, learner: Learner, items: Items) -> Variables:
        variables = {"labels": Variable("target", "y", "x", "channel", help="each label's image")}
        for name in maps_in(learner):
            dims = (f"{name}_{dim}" for dim in ("row", "column", "y", "x"))
            variables[name] = Variable(*dims, "channel", help="each unit's image", itemsize=4)
        return variables

    def observe(self, moment: Moment) -> dict[str, Any]:
        sample = {"labels": of_labels(moment.model)}
        for name, layer in maps_in(moment.model.learner).items():
            images = of_units(moment.model, name)
            sample[name] = images.reshape(layer.rows, layer.cols, *images.shape[1:])
        return sample
