"""The trace: all the runs of a sweep, and its analyses, as one labelled tree."""

import hashlib
import json
import platform
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import numpy as np
import xarray as xr

from cogloop import storage
from cogloop.arrays import Array, safe_name
from cogloop.panel import Panel, stack
from cogloop.registry import registry
from cogloop.runner import Record, failure
from cogloop.scenario.plan import Plan
from cogloop.spec import to_table
from cogloop.threads import one_blas_thread

LIBRARIES = ("cogloop", "numba", "numpy", "pandas", "scipy", "xarray")


def assemble(plan: Plan, records: Iterable[Record]) -> xr.DataTree:
    runs = {(record.condition, record.seed): record for record in records}
    files = dict.fromkeys(file for record in runs.values() for file in record.files)
    trace = xr.DataTree(xr.Dataset(attrs=_provenance(plan, files)))
    sweep = {axis.name: np.array(list(axis.levels)) for axis in plan.axes}
    conditions = range(len(plan.conditions))
    probes = {safe_name(n): p for c in plan.conditions for n, p in c.experiment.probes.items()}
    for group in ("runs", *probes):
        kept = [
            probe.first_seeds or len(plan.seeds)
            for condition in plan.conditions
            for name, probe in condition.experiment.probes.items()
            if safe_name(name) == group
        ]
        seeds = plan.seeds[: max(kept, default=None)]
        panels = [runs[each, seed].groups.get(group) for each in conditions for seed in seeds]
        dataset = _dataset(panels, {**sweep, "seed": np.array(seeds)})
        if group in probes:
            dataset.attrs["probe"] = registry().kind_of(type(probes[group]))
        trace[group] = dataset
    folder = plan.scenario.origin.folder
    settings = np.array([json.dumps(to_table(each.experiment, folder)) for each in plan.conditions])
    trace["runs"]["settings"] = xr.Variable(
        list(sweep),
        settings.astype(object).reshape([len(labels) for labels in sweep.values()]),
        {"description": "every parameter of the condition, as JSON"},
    )
    _analyse(plan, trace)
    return trace


def _dataset(panels: list[Panel | None], outer: dict[str, Array]) -> xr.Dataset:
    panel = stack(panels, {dim: len(labels) for dim, labels in outer.items()})
    data: dict[str, xr.Variable] = {}
    coordinates = {dim: xr.Variable(dim, labels) for dim, labels in outer.items()}
    for name, declared in panel.variables.items():
        variable = xr.Variable(declared.dims, panel.arrays[name], storage.described(declared))
        (coordinates if declared.coordinate else data)[name] = variable
        if name in panel.masks:
            variable.attrs["mask"] = f"{name}_valid"
            about = {"description": f"false where {name} is padding"}
            data[f"{name}_valid"] = xr.Variable(declared.dims, panel.masks[name], about)
    return xr.Dataset(data, coordinates)


def _analyse(plan: Plan, trace: xr.DataTree) -> None:
    for name, analysis in plan.study.analyses.items():
        try:
            with one_blas_thread():
                results = analysis.analyse(trace)
        except Exception as error:  # The runs are worth keeping whatever an analysis does.
            results = xr.Dataset(attrs={"error": failure(error)})
        trace[safe_name(name)] = results.assign_attrs(analysis=registry().kind_of(type(analysis)))


def _provenance(plan: Plan, files: Iterable[Path]) -> dict[str, object]:
    plugins = {e.package: e.version for entries in registry().entries.values() for e in entries}
    versions = {
        "python": platform.python_version(),
        **{package: number for package, number in plugins.items() if number},
        **{library: version(library) for library in LIBRARIES},
    }
    folder, hashes = plan.scenario.origin.folder, {}
    for file in files:
        # A path outside the scenario's folder would only give away the user's disk.
        name = to_table(file, folder) if file.is_relative_to(folder) else file.name
        with file.open("rb") as opened:
            digest = hashlib.file_digest(opened, "sha256").hexdigest()
        hashes[name if name not in hashes else file.as_posix()] = digest
    return {
        **storage.stamp("trace"),
        "title": plan.title,
        "scenario": json.dumps(plan.resolved, ensure_ascii=False),
        "versions": json.dumps(versions),
        "input_sha256": json.dumps(hashes, ensure_ascii=False),
    }
