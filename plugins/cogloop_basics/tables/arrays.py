"""Tables that are stored as arrays: npy, netCDF and MATLAB files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import attrs
import numpy as np

from cogloop import InputError, Items, as_items, list_names, unless_damaged
from cogloop_basics.tables.reading import index_of

if TYPE_CHECKING:
    import xarray as xr

SUFFIXES = (".npy", ".nc", ".nc4", ".cdf", ".mat")


def read_array(path: Path, variable: str | None, item: str | None, labels: Sequence[str]) -> Items:
    """The items of one of a file's variables. `item` and `labels` name others."""
    named = [*filter(None, [item]), *labels]
    if path.suffix.casefold() == ".npy":
        if named:
            raise InputError("an npy file has no names, so it takes no item or labels")
        with unless_damaged("is damaged, or is not an array of numbers in npy format"):
            # Mapped first, so that a header cannot ask for more memory than the file has bytes.
            return Items(np.array(np.lib.format.open_memmap(path, mode="r")))
    import xarray as xr

    with unless_damaged(f"is damaged, or is not a {path.suffix} file"):
        dataset = _matlab(path) if path.suffix.casefold() == ".mat" else xr.load_dataset(path)
    tables = [str(name) for name, each in dataset.data_vars.items() if each.ndim >= 2]
    if not tables:
        raise InputError(
            "has no matrix of numbers as a variable of its own, outside any struct or cell array"
        )
    if variable is None and len(tables) > 1:
        raise InputError(f'has the tables {list_names(tables)}; choose with variable = "NAME"')
    array = dataset[tables[index_of(variable, tables, "variable") if variable else 0]]
    names = [str(name) for name in dataset.variables]
    vectors = {name: dataset[names[index_of(name, names, "coordinate")]] for name in named}
    if item and set(vectors[item].dims) <= set(array.dims):
        array = array.transpose(*vectors[item].dims, ...)
    for name, vector in vectors.items():
        if vector.dims != array.dims[:1]:
            raise InputError(f"{name} does not have one value for each row of {array.name}")
    items = as_items(array)
    return attrs.evolve(
        items,
        names=vectors[item].values if item else items.names,
        labels={name: vectors[name].values for name in labels},
    )


def _matlab(path: Path) -> xr.Dataset:
    """A file's matrices of numbers, and its vectors, which run along the rows of their length."""
    import xarray as xr
    from scipy import io, sparse

    if io.matlab.matfile_version(path)[0] == 2:
        raise InputError("is in MATLAB's format 7.3, which is not read; save it with '-v7'")
    dataset = xr.Dataset()
    for name, stored in io.loadmat(path, squeeze_me=True).items():
        array = stored.toarray() if sparse.issparse(stored) else np.asarray(stored)
        if array.ndim == 2 and array.dtype.kind in "biuf":
            dataset[name] = (f"rows_{len(array)}", "feature_" + name), array
        elif array.ndim == 1 and array.dtype.kind in "biufUO" and not name.startswith("__"):
            if array.dtype.kind in "UO":
                array = np.char.strip(np.array([str(each) for each in array], dtype=str))
            elif not (array % 1).any():  # MATLAB stores class numbers as fractions.
                array = array.astype(np.int64)
            dataset[name] = f"rows_{len(array)}", array
    return dataset
