"""Traces and models on disk: netCDF with a format version, written whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cogloop.arrays import Array, Variable
from cogloop.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1
COMPRESSED_FROM_BYTES = 1 << 16


def stamp(what: str) -> dict[str, Any]:
    return {"format": f"cogloop {what}", "format_version": FORMAT_VERSION}


def described(variable: Variable) -> dict[str, str]:
    return {"description": variable.help} if variable.help else {}


def plain(stored: Any) -> Array:
    """A stored variable as the NumPy array that it was; text comes back from netCDF as objects."""
    values = np.array(stored.values, order="C")
    return values.astype(str) if values.dtype.kind == "O" else values


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write(tree: xr.DataTree, path: Path) -> None:
    # Masks, padding and winners shrink a great deal; floats are slow to compress and do not.
    encoding = {
        node.path: {
            name: {"zlib": True, "complevel": 1}
            for name, variable in node.data_vars.items()
            if variable.dtype.kind in "biu" and variable.nbytes >= COMPRESSED_FROM_BYTES
        }
        for node in tree.subtree
    }
    with replacing(path) as draft:
        tree.to_netcdf(draft, engine="h5netcdf", encoding=encoding)


def read(path: Path, what: str) -> xr.DataTree:
    import xarray as xr

    if not path.is_file():
        raise InputError("no such file", file=str(path))
    try:
        with xr.open_datatree(path, engine="h5netcdf") as opened:
            tree = opened.load()
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"is damaged, or is not a cogloop {what}", file=str(path)) from error
    if tree.attrs.get("format") != stamp(what)["format"]:
        raise InputError(f"is not a cogloop {what}", file=str(path))
    if (version := tree.attrs["format_version"]) > FORMAT_VERSION:
        raise InputError(
            f"has format version {version}; upgrade cogloop to open it", file=str(path)
        )
    return tree
