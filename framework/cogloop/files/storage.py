"""Files: each has a format version, and is written whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from cogloop.data.variables import Variable
from cogloop.errors import CogloopError, InputError, unless_damaged
from cogloop.files import migration
from cogloop.files.packing import unpack

FORMAT_VERSION = 1
DRAFT = ".cogloop-draft"
SPARE_BYTES = 1 << 20
"""Room for what a file holds beside its arrays."""
NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, 524)
"""How network disks say that they cannot lock a file. Python has no name for Linux's 524."""
KEPT_MODELS, MODELS_PART = "kept_models", "(models)"
"""The group of a trace and the part of a saved run that hold trained models."""
HOW_TO_KEEP = (
    "put keep_models = true at the top of the scenario, or add --set keep_models=true, and run it "
    "again (into the same folder with --resume)"
)


class NoRoom(OSError):
    def __str__(self) -> str:
        return f"there is no room on the disk for {self.filename} ({self.strerror})"


def stamp(what: str) -> dict[str, Any]:
    versions = {"format_version": FORMAT_VERSION, "revision": migration.REVISION}
    return {"format": f"cogloop {what}", **versions}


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
        move(draft, path)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise NoRoom(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def move(source: Path, target: Path) -> None:
    try:
        source.replace(target)
    except PermissionError as error:  # Windows lets no file be replaced or moved while it is open.
        raise CogloopError(
            f"{target if target.exists() else source} cannot be replaced, probably because another "
            "program has it open; close it there, and try again"
        ) from error


def read_model(path: Path) -> dict[str, Any]:
    """The plain data of a saved model, or of the one in a checkpoint, brought up to date."""
    if not path.is_file():
        raise InputError("no such file", file=str(path))
    problem = "is damaged, or is not a cogloop model"
    if not is_zipfile(path):
        raise InputError(problem, file=str(path))
    if not (saved := unpack(path, "model")):
        if unpack(path, "runs"):
            problem = (
                "is a saved run, not a model; give cogloop.load the results folder instead. If the "
                f"run did not keep its models, {HOW_TO_KEEP}"
            )
        raise InputError(problem, file=str(path))
    check_stamp(saved, "model", path)
    with unless_damaged(problem, path):
        return migration.model(saved)
