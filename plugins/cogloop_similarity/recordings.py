"""The representations in a trace: one for each run, and for each sample that a probe took."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from cogloop import InputError, Layout, Where, find, located, masked, split_value
from cogloop_basics.figures.style import allowed
from cogloop_similarity.arrays import MATRIX_DIMS, Named, condensed, flattened
from cogloop_similarity.geometry import Distance, Undefined

if TYPE_CHECKING:
    import xarray as xr

Place = Mapping[str, int]


def run_dims(dims: tuple[str, ...], value: str) -> tuple[str, ...]:
    """The dimensions along which a recorded value holds different representations."""
    for place, dim in enumerate(dims):
        if dim in ("item", MATRIX_DIMS[0]):
            return dims[:place]
    raise InputError(
        f"{value} has no value for each item; record it with the probe distances or response"
    )


def declared_run_dims(layout: Layout, value: str, key: str) -> tuple[str, ...]:
    with located(key):
        return run_dims(find(layout, value).dims, value)


def selected(trace: xr.DataTree, value: str, where: Where) -> xr.DataArray:
    """A value with the labels given, along those of the dimensions that it has."""
    return masked(trace, value, allowed(_group(trace, value), where))


def _group(trace: xr.DataTree, value: str) -> xr.Dataset:
    return trace.children[split_value(value)[0]].to_dataset()


def places(sizes: Mapping[str, int]) -> Iterator[Place]:
    for index in np.ndindex(*sizes.values()):
        yield dict(zip(sizes, index, strict=True))


class Recording:
    """A value that a `distances` or `response` probe has recorded."""

    def __init__(self, trace: xr.DataTree, value: str, where: Where, distance: Distance) -> None:
        self.value, self.distance = value, distance
        self.values = selected(trace, value, where)
        self.dims = run_dims(tuple(map(str, self.values.dims)), value)
        self.item_dim = str(self.values.dims[len(self.dims)])
        self.reasons = _group(trace, value).get("reason")

    def labels(self, place: Place) -> dict[str, object]:
        return {dim: self.values.indexes[dim][place[dim]] for dim in self.dims}

    def title(self, place: Place) -> str:
        labels = ", ".join(f"{dim} = {label}" for dim, label in self.labels(place).items())
        return f"{self.value} ({labels})"

    def at(self, place: Place) -> Named:
        """One representation, without its padding."""
        values = self.values.to_numpy()[tuple(place[dim] for dim in self.dims)]
        values = values.reshape(len(values), -1)
        blank = np.isnan(values)
        if blank.all():
            reason = "" if self.reasons is None else self.reasons.sel(self.labels(place)).item()
            raise Undefined(reason or "nothing was recorded")
        rows, columns = ~blank.all(axis=1), ~blank.all(axis=0)
        values = values[np.ix_(rows, columns)] if blank.any() else values
        if not np.isfinite(values).all():
            raise Undefined("some of its values are NaN or infinite")
        ready = self.item_dim != "item"
        representation = condensed(values) if ready else flattened(values, self.distance)
        return Named(representation, self.values[self.item_dim].values[rows].tolist())
