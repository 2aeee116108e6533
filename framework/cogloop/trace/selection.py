"""Selecting values from a trace by their coordinates, for claims, figures and objectives."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cogloop.data.layout import pair_of
from cogloop.data.names import Where, has_label
from cogloop.data.variables import safe_name
from cogloop.errors import InputError, unknown_name
from cogloop.trace.reading import recorded, runs_of

if TYPE_CHECKING:
    import xarray as xr

SAMPLE_DIMS = ("epoch", "trial")


def selected(trace: xr.DataTree, value: str, where: Where) -> xr.DataArray:
    """The values that `where` allows, as floats with NaN for the rest. Nothing is averaged."""
    values, valid = selection_of(trace, value, where)
    for name in SAMPLE_DIMS:
        if where.get(name) == "last" and name in values.dims:  # It may differ between runs.
            return values.astype(float).where(valid).max(name)
    return values.astype(float).where(valid)


def selection_of(trace: xr.DataTree, value: str, where: Where) -> tuple[xr.DataArray, xr.DataArray]:
    """The values that a selection touches, and which of them count."""
    import xarray as xr

    where = {safe_name(name): wanted for name, wanted in where.items()}
    values, valid = recorded(trace, value)
    if values.dtype.kind not in "biuf":
        raise InputError(f"{value} is text, not numbers")
    lasts = [name for name in SAMPLE_DIMS if where.get(name) == "last"]
    for name in where:
        if name not in values.coords:
            raise InputError(unknown_name("coordinate", name, values.coords))
    # Those along one dimension first: they cut down what has to be read.
    matches = {n: has_label(values[n].values, v, n) for n, v in where.items() if n not in lasts}
    chosen = {name: xr.Variable(values[name].dims, each) for name, each in matches.items()}
    along = {dim: [m.values for m in chosen.values() if m.dims == (dim,)] for dim in values.dims}
    rows = {dim: np.flatnonzero(np.all(masks, axis=0)) for dim, masks in along.items() if masks}
    values, valid = values.isel(rows).load(), valid.isel(rows).load()
    for mask in chosen.values():
        valid = valid & mask.isel(rows, missing_dims="ignore")
    if set(pair := pair_of("seed")) <= set(values.dims):  # Equal seeds share every stream.
        valid = valid & (values[pair[0]] != values[pair[1]])
    for name in lasts:
        valid = valid & (values[name] == values[name].where(valid).max(values[name].dims[-1:]))
    return values, valid


def require_runs(trace: xr.DataTree, where: Where) -> None:
    """Refuse a selection in which a run failed, since the rest would be a biased sample."""
    where = {safe_name(name): wanted for name, wanted in where.items()}
    status = runs_of(trace)["status"]
    failed = status != "finished"
    for dim in map(str, status.dims):
        if (wanted := where.get(dim)) is not None:
            failed = failed.isel({dim: has_label(status[dim].values, wanted, dim)})
    if failed.any():
        raise InputError(f"{int(failed.sum())} of its runs failed")
