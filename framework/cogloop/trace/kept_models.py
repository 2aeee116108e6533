"""The group of a trace that holds each run's trained model, and loading one from it.

`content` has the runs' files end to end, and `start` and `stop` say where each lies.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cogloop.data.names import Label, has_label, label_text
from cogloop.data.variables import Array, safe_name
from cogloop.errors import InputError, list_names, located, unknown_name
from cogloop.files import migration, storage
from cogloop.files.packing import unpack
from cogloop.files.storage import KEPT_MODELS
from cogloop.simulation.model import Model
from cogloop.trace.netcdf import TRACE, open_trace
from cogloop.trace.reading import runs_of

if TYPE_CHECKING:
    import h5netcdf
    import xarray as xr

    from cogloop.execution.store import MemoryStore

ABOUT = {"description": "the trained models, which cogloop.load reads"}


class KeptModels:
    """Moves the models from a store into a trace, given each run's key and the sweep's labels."""

    def __init__(self, store: MemoryStore, keys: Array, labels: Mapping[str, Array]) -> None:
        self.store, self.keys, self.labels = store, keys, labels
        self.lengths = np.array([len(each) for each in self._files()])

    def skeleton(self) -> xr.Dataset:
        import xarray as xr

        stop = self.lengths.cumsum()
        ends = {"start": stop - self.lengths, "stop": stop}
        dims, shape = list(self.labels), self.keys.shape
        about = {"description": "of the run's bytes in content"}
        return xr.Dataset(
            {n: (dims, v.reshape(shape), about) for n, v in ends.items()}, self.labels
        )

    def whole(self) -> xr.Dataset:
        return self.skeleton().assign(content=("byte", np.concatenate([*self._files()]), ABOUT))

    def write(self, group: h5netcdf.Group) -> None:
        group.dimensions["byte"] = int(self.lengths.sum())
        content = group.create_variable("content", ("byte",), np.uint8)
        content.attrs.update(ABOUT)
        for stop, file in zip(self.lengths.cumsum(), self._files(), strict=True):
            if len(file):
                content[stop - len(file) : stop] = file

    def _files(self) -> Iterator[Array]:
        for key in self.keys.flat:
            file = unpack(self.store.source(key), storage.MODELS_PART)
            yield np.zeros(0, np.uint8) if file is None else file


def load(
    path: str | PathLike[str] | xr.DataTree,
    labels: Mapping[str, Label] | None = None,
    **more_labels: Label,
) -> Model:
    """Read a saved model, the one in a checkpoint, or one that a run has kept.

    For a run, give its folder or its trace, and pick the model by `seed`, by the dimensions of the
    sweep and, in a replay, by `participant`. Nothing in the file is run as code.
    """
    import h5py

    wanted = {safe_name(name): each for name, each in {**(labels or {}), **more_labels}.items()}
    if not isinstance(path, str | PathLike):
        return _from_trace(path, wanted)
    file = Path(path, TRACE) if Path(path).is_dir() else Path(path)
    with located(file=str(path)):
        if h5py.is_hdf5(file):
            with open_trace(file) as trace:
                return _from_trace(trace, wanted)
        if wanted:
            raise InputError(f"holds one model, so there is no {list_names(wanted)} to choose")
        return Model.from_plain(storage.read_model(file))


def _from_trace(trace: xr.DataTree, wanted: dict[str, Label]) -> Model:
    if "runs" not in getattr(trace, "children", ()):
        raise InputError("load needs a file, a results folder or a whole trace")
    if KEPT_MODELS not in trace.children:
        raise InputError(f"the run did not keep its models; {storage.HOW_TO_KEEP}")
    runs, kept = runs_of(trace), trace.children[KEPT_MODELS].to_dataset()
    dims = [str(dim) for dim in kept["start"].dims]
    for name in wanted.keys() - {*dims, "participant"}:
        raise InputError(unknown_name("dimension", name, dims))
    place = {dim: _index(kept[dim].values, wanted, dim) for dim in dims}
    start, stop = (int(kept[name].isel(place)) for name in ("start", "stop"))
    if start == stop:
        raise InputError(f"that run left no model: {runs['reason'].isel(place).item()}")
    file, number = kept.variables["content"][start:stop].values.tobytes(), 0
    if (participants := unpack(file, "participants")) is not None:
        number = _index(np.array(participants), wanted, "participant")
    elif "participant" in wanted and "participant" not in dims:
        raise InputError("the run replayed nobody's trials, so there is no participant to choose")
    storage.check_stamp(saved := unpack(file, str(number)), "model", Path(TRACE))
    return Model.from_plain(migration.model(saved))


def _index(labels: Array, wanted: Mapping[str, Any], dim: str) -> int:
    """Where the label that was asked for is. With only one to choose from, it may be left out."""
    matches = has_label(labels, wanted[dim], dim) if dim in wanted else np.ones(len(labels), bool)
    if matches.sum() != 1:
        choices = list_names([label_text(each) for each in labels.tolist()])
        raise InputError(f"there is a model for each {dim}; choose one of {choices} with {dim}=...")
    return int(matches.argmax())
