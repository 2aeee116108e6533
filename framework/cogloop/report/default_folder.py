"""Which folder in results/ a command takes when it is given none."""

import glob
import os
from contextlib import suppress
from pathlib import Path

from cogloop.execution.options import Options
from cogloop.files import storage

OWNER = ".scenario"
"""The file that says whose results a folder holds. Its name cannot: `exp-2` may be the second
folder of exp.toml or the first of exp-2.toml."""


def default_folder(first: Path, scenario: str, options: Options) -> Path:
    """A new folder among `first`, `first-2`...; to resume or overwrite, the scenario's latest."""
    taken = {1: first} if first.exists() else {}
    for folder in first.parent.glob(f"{glob.escape(first.name)}-*"):
        if (number := folder.name.removeprefix(f"{first.name}-")).isdecimal():
            taken[int(number)] = folder
    # Resuming checks for itself what a folder holds, so it can try one that does not say.
    own = [n for n, each in taken.items() if _belongs(each, scenario, if_unknown=options.resume)]
    if own and (options.resume or options.overwrite):
        return taken[max(own)]
    free = max(own, default=0) + 1
    while free in taken:
        free += 1
    return first if free == 1 else first.with_name(f"{first.name}-{free}")


def record_owner(folder: Path, scenario: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with storage.replacing(folder / OWNER) as draft:
        draft.write_bytes(_seen_from(folder, scenario))


def _belongs(folder: Path, scenario: str, *, if_unknown: bool) -> bool:
    if not (folder / OWNER).is_file():
        return if_unknown and folder.is_dir()
    return (folder / OWNER).read_bytes() == _seen_from(folder, scenario)


def _seen_from(folder: Path, scenario: str) -> bytes:
    """A shipped scenario's name, or a file's path, which stays right if both are moved together."""
    path = Path(scenario)
    if not path.is_file():
        return os.fsencode(path.as_posix().removesuffix(".toml").casefold())
    path = path.resolve()
    with suppress(ValueError):  # On another drive there is no relative path.
        path = Path(os.path.relpath(path, folder.resolve()))
    return os.fsencode(path.as_posix())
