"""Files: each has a format version, and is written whole or not at all."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cogloop.arrays import Variable
from cogloop.errors import InputError, unless_damaged

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1
DRAFT = ".cogloop-draft"
# Room for what a file holds beside its arrays. HDF5 does not survive a full disk gracefully.
SPARE_BYTES = 1 << 20


def stamp(what: str) -> dict[str, Any]:
    return {"format": f"cogloop {what}", "format_version": FORMAT_VERSION}


def check_stamp(found: Any, what: str, path: Path) -> None:
    ours = isinstance(found, Mapping) and str(found.get("format")) == stamp(what)["format"]
    if not ours or not isinstance(version := found.get("format_version"), Integral):
        raise InputError(f"is not a cogloop {what}", file=str(path))
    if int(version) > FORMAT_VERSION:
        raise InputError(
            f"was written by a later cogloop, in format version {version}, and this one reads up "
            f"to version {FORMAT_VERSION}; upgrade cogloop to open it",
            file=str(path),
        )


def described(variable: Variable) -> dict[str, str]:
    return {"description": variable.help} if variable.help else {}


def in_words(size: float) -> str:
    """A number of bytes, for a message."""
    units = ("bytes", "kB", "MB", "GB", "TB", "PB")
    power = min(len(units), len(f"{size:,.0f}".split(","))) - 1
    return f"{size / 1000**power:,.{1 if power else 0}f} {units[power]}"


def require_space(folder: Path, size: float) -> None:
    existing = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if size + SPARE_BYTES > (free := shutil.disk_usage(existing).free):
        raise InputError(
            f"the results need about {in_words(size + SPARE_BYTES)}, but the disk has "
            f"{in_words(free)} free; make room, or record less",
            file=str(folder),
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` only once it is complete."""
    draft = path.with_name(f"{path.name}.{os.getpid()}{DRAFT}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def open_lazily(path: Path, what: str) -> xr.DataTree:
    """Open a netCDF file of ours. Arrays are read when they are used, until the tree is closed."""
    import xarray as xr

    if not path.is_file():
        raise InputError("no such file", file=str(path))
    with unless_damaged(f"is damaged, or is not a cogloop {what}", path), ExitStack() as on_error:
        tree = on_error.enter_context(xr.open_datatree(path, engine="h5netcdf", cache=False))
        check_stamp(tree.attrs, what, path)
        for name in ("scenario", "versions", "input_sha256"):
            json.loads(tree.attrs[name])
        tree["runs/status"].load()
        on_error.pop_all()
    return tree
