"""The trace: all the runs of a sweep, and its analyses, as one labelled tree."""

import json
import platform
from collections.abc import Iterator
from math import prod
from pathlib import Path

import h5netcdf
import h5py
import numpy as np
import xarray as xr

from cogloop.components.registry import registry
from cogloop.data.padding import CommonAxes, Recorded
from cogloop.data.variables import safe_name
from cogloop.errors import failure
from cogloop.execution.runner import job_of
from cogloop.execution.store import MemoryStore
from cogloop.files import storage
from cogloop.machine.threads import one_blas_thread
from cogloop.scenario.plan import Plan
from cogloop.trace import netcdf
from cogloop.trace.kept_models import KeptModels

SLAB_BYTES = 8 << 20


class Group:
    """One probe's samples from every run, or the group `runs`, read from the store in slabs."""

    def __init__(self, name: str, plan: Plan, store: MemoryStore, keys: np.ndarray) -> None:
        self.name, self.plan, self.store = name, plan, store
        seeds = plan.seeds[: plan.seeds_recorded(name)]
        self.keys = keys[..., : len(seeds)]
        self.outer = {axis.name: np.array(list(axis.levels)) for axis in plan.axes}
        self.outer["seed"] = np.array(seeds)
        self.common = CommonAxes(self._recordings(self.keys))

    def skeleton(self, filled: Recorded | None = None) -> xr.Dataset:
        """The group without the variables that each run has its own of, unless they are given."""
        data, coordinates = _variables(self.common.shared)
        coordinates |= {dim: xr.Variable(dim, labels) for dim, labels in self.outer.items()}
        about = {}
        if self.name == "runs":
            settings = np.array([each.settings for each in self.plan.conditions], dtype=object)
            data["settings"] = xr.Variable(
                list(self.outer)[:-1],
                settings.reshape(self.keys.shape[:-1]),
                {"description": "every parameter of the condition, as JSON"},
            )
        else:
            about["probe"] = registry().kind_of(type(self.plan.probes[self.name][0]))
        own_data, own_coordinates = _variables(filled or Recorded())
        return xr.Dataset(data | own_data, coordinates | own_coordinates, about)

    def slab(self, index: tuple[slice, ...] = ()) -> Recorded:
        """Those variables, for a block of the runs."""
        keys = self.keys[index]
        sizes = dict(zip(self.outer, keys.shape, strict=True))
        return self.common.fill(self._recordings(keys), sizes)

    def bytes_a_run(self) -> int:
        common = self.common
        return sum(
            prod(common.shape(name)) * (common.dtype(name).itemsize + common.has_mask(name))
            for name in common.stacked
        )

    def _recordings(self, keys: np.ndarray) -> Iterator[Recorded | None]:
        return (self.store.recorded(key, self.name) for key in keys.flat)


def groups(plan: Plan, store: MemoryStore) -> list[Group]:
    places = range(len(plan.seeds))
    keys = np.array(
        [[job_of(plan, each, p).key for p in places] for each in plan.conditions], object
    )
    keys = keys.reshape([*(len(axis.levels) for axis in plan.axes), len(places)])
    return [Group(name, plan, store, keys) for name in ("runs", *plan.probes)]


def in_memory(plan: Plan, store: MemoryStore) -> xr.DataTree:
    every = groups(plan, store)
    trace = xr.DataTree(xr.Dataset(attrs=_provenance(plan)))
    trace.children = {group.name: xr.DataTree(group.skeleton(group.slab())) for group in every}
    if plan.study.keep_models:
        trace[storage.KEPT_MODELS] = KeptModels(store, every[0].keys, every[0].outer).whole()
    _analyse(plan, trace)
    return trace


def write(plan: Plan, store: MemoryStore, path: Path, **more: xr.Dataset) -> None:
    """Write the trace while holding no more than a slab of it."""
    every = groups(plan, store)
    size = sum(each.bytes_a_run() * each.keys.size for each in every)
    models = KeptModels(store, every[0].keys, every[0].outer) if plan.study.keep_models else None
    if models:
        size, more[storage.KEPT_MODELS] = size + models.lengths.sum(), models.skeleton()
    storage.require_space(path.parent, size)
    skeletons = {"/": xr.Dataset(attrs=_provenance(plan))} | {g.name: g.skeleton() for g in every}
    with netcdf.writing(path) as draft:
        xr.DataTree.from_dict(skeletons | more).to_netcdf(draft, engine="h5netcdf")
        draft.require_room()
        with h5netcdf.File(draft, "r+") as file:
            for group in every:
                for index in _slabs(group.keys.shape, group.bytes_a_run()):
                    slab = xr.Dataset(*_variables(group.slab(index)))
                    _write_slab(file[group.name], slab, index)
                    draft.require_room()
            if models:
                models.write(file[storage.KEPT_MODELS])
        draft.require_room()
        if plan.study.analyses:
            with xr.open_datatree(draft, engine="h5netcdf", cache=False) as trace:
                results = {name: trace[name].to_dataset().load() for name in _analyse(plan, trace)}
            for name, dataset in results.items():
                dataset.drop_encoding().to_netcdf(draft, mode="a", group=name, engine="h5netcdf")
                draft.require_room()


def _variables(recorded: Recorded) -> tuple[dict[str, xr.Variable], dict[str, xr.Variable]]:
    """Its data and its coordinates."""
    data: dict[str, xr.Variable] = {}
    coordinates: dict[str, xr.Variable] = {}
    for name, declared in recorded.variables.items():
        variable = xr.Variable(declared.dims, recorded.arrays[name], storage.described(declared))
        (coordinates if declared.coordinate else data)[name] = variable
        if name in recorded.masks:
            variable.attrs["mask"] = f"{name}_valid"
            about = {"description": f"false where {name} is padding"}
            data[f"{name}_valid"] = xr.Variable(declared.dims, recorded.masks[name], about)
    return data, coordinates


def _slabs(shape: tuple[int, ...], cell_bytes: int) -> Iterator[tuple[slice, ...]]:
    """Cover an array with blocks of up to SLAB_BYTES, or of one cell if that is larger."""
    row_bytes = cell_bytes * prod(shape[1:])
    rows = max(1, SLAB_BYTES // max(1, row_bytes))
    for start in range(0, shape[0], rows):
        inner = _slabs(shape[1:], cell_bytes) if row_bytes > SLAB_BYTES and shape[1:] else [()]
        yield from ((slice(start, start + rows), *rest) for rest in inner)


def _write_slab(group: h5netcdf.Group, slab: xr.Dataset, index: tuple[slice, ...]) -> None:
    """Write with the conventions by which xarray restores booleans, text and coordinates."""
    for name, variable in slab.variables.items():
        values, about = variable.values, dict(variable.attrs)
        if values.dtype.kind == "b":
            values, about["dtype"] = values.view(np.int8), "bool"
        elif values.dtype.kind == "U":
            values = values.astype(h5py.string_dtype())
        if name not in group.variables:
            group.create_variable(name, variable.dims, values.dtype).attrs.update(about)
            if name in slab.coords:
                group.attrs["coordinates"] = f"{group.attrs.get('coordinates', '')} {name}".strip()
        if values.size:
            group.variables[name][index] = values


def _analyse(plan: Plan, trace: xr.DataTree) -> list[str]:
    """Add the analyses to a trace, and give the names of their groups."""
    for name, analysis in plan.study.analyses.items():
        try:
            with one_blas_thread():
                results = analysis.analyse(trace)
        except Exception as error:  # The runs are worth keeping whatever an analysis does.
            results = xr.Dataset(attrs={"error": failure(error)})
        trace[safe_name(name)] = results.assign_attrs(analysis=registry().kind_of(type(analysis)))
    return [safe_name(name) for name in plan.study.analyses]


def _provenance(plan: Plan) -> dict[str, object]:
    return {
        **storage.stamp("trace"),
        "title": plan.title,
        "scenario": json.dumps(plan.resolved, ensure_ascii=False),
        "versions": json.dumps({"python": platform.python_version(), **plan.versions}),
        "input_sha256": json.dumps(plan.input_hashes(), ensure_ascii=False),
    }
