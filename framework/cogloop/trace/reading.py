"""Reading a trace: helpers for claims, analyses, figures and users."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from cogloop.data.layout import split_value
from cogloop.data.names import label_text
from cogloop.errors import InputError, unknown_name
from cogloop.files import migration

if TYPE_CHECKING:
    import xarray as xr


def recorded(trace: xr.DataTree, value: str) -> tuple[xr.DataArray, xr.DataArray]:
    """The values of "GROUP/VARIABLE" as stored, and which of them are not padding."""
    group, name = split_value(value)
    if group not in trace.children:
        raise InputError(unknown_name("group", group, trace.children))
    dataset = trace[group].to_dataset()
    if name not in dataset:
        raise InputError(
            dataset.attrs.get("error") or unknown_name("variable", name, dataset.data_vars)
        )
    values = dataset[name]
    mask = values.attrs.get("mask")
    return values, dataset[mask] if mask else values.copy(
        deep=False, data=np.broadcast_to(True, values.shape)
    )


def masked(trace: xr.DataTree, value: str, labels: Mapping[str, Any] | None = None) -> xr.DataArray:
    """The values of "GROUP/VARIABLE" as floats, with NaN for padding, so that means skip it.

    `labels` are selected first, so that no more of a large trace is read.
    """
    values, valid = (each.sel(labels or {}) for each in recorded(trace, value))
    return values.astype(float).where(valid)


def runs_of(trace: xr.DataTree) -> xr.Dataset:
    """Each run's status and length."""
    return trace.children["runs"].to_dataset()


def sweep_dims(trace: xr.DataTree) -> list[str]:
    """The dimensions that the scenario's sweep gave the trace."""
    return [str(dim) for dim in runs_of(trace)["status"].dims if dim != "seed"]


def conditions(trace: xr.DataTree) -> dict[str, dict[str, object]]:
    """Each point of the sweep: a title, and the labels that `sel` takes."""
    dims = sweep_dims(trace)
    points = itertools.product(*(runs_of(trace)[dim].values.tolist() for dim in dims))
    return {
        ", ".join(f"{dim} = {label_text(label)}" for dim, label in point.items()): dict(point)
        for point in (dict(zip(dims, labels, strict=True)) for labels in points)
    }


def groups_of(trace: xr.DataTree, kind: str) -> list[str]:
    """The groups that probes or analyses of this kind have filled."""
    return [
        name
        for name, group in trace.children.items()
        if kind in (group.attrs.get("probe"), group.attrs.get("analysis")) and group.data_vars
    ]


def problems(trace: xr.DataTree) -> list[str]:
    """A line for each run or analysis that failed."""
    runs, lines = runs_of(trace), []
    if (runs["status"] != "finished").any():
        for title, labels in conditions(trace).items():
            reasons = runs["reason"].sel(labels)
            for seed, reason in zip(runs["seed"].values, reasons.values, strict=True):
                if reason:
                    lines.append(f"{title + ', ' if title else ''}seed {seed}: {reason}")
    errors = {name: group.attrs.get("error") for name, group in trace.children.items()}
    return lines + [f"analysis {name}: {error}" for name, error in errors.items() if error]


def scenario_of(trace: xr.DataTree) -> dict[str, Any]:
    """The resolved scenario, which `cogloop.run` can run again."""
    return migration.scenario(trace.attrs)
