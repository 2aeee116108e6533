"""`cogloop copy`: a shipped scenario and its files, for the user to edit."""

import filecmp
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from cogloop.components.registry import registry
from cogloop.errors import InputError
from cogloop.scenario.document import Scenario


def copy_scenario(name: str, destination: Path) -> list[Path]:
    """Copy into a folder, or to a path that ends in .toml. Gives the files, the scenario first."""
    scenario = Scenario.read(name)
    if (source := registry().scenarios.get(scenario.name)) is None:
        raise InputError("is a file of your own, and not a shipped scenario", file=name)
    source, named = (
        source.resolve(),
        sorted(_files_named(scenario.document, scenario.origin.folder)),
    )
    # The files keep their places relative to the scenario, so that its text can stay as it is.
    root = Path(os.path.commonpath([each.parent for each in (source, *named)]))
    folder, title = destination, source.name
    if destination.suffix == ".toml":
        folder, title = destination.parent, destination.name
    copies = {folder / source.relative_to(root).with_name(title): source}
    for file in named:
        target = folder / file.relative_to(root)
        if not (target.is_file() and filecmp.cmp(file, target, shallow=False)):
            copies[target] = file
    for target in filter(os.path.lexists, copies):
        raise InputError(
            f"exists already, so nothing was copied; name another folder, as in "
            f"`cogloop copy {scenario.name} my-study`",
            file=str(target),
        )
    for target, file in copies.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as copy:
            copy.write(file.read_bytes())
    return list(copies)


def _files_named(value: Any, folder: Path) -> set[Path]:
    paths = (folder / each for each in map(Path, _texts(value)) if each.name and not each.anchor)
    # Not Path.exists, which raises at a text as long as a description.
    existing = filter(os.path.exists, paths)
    return {f.resolve() for path in existing for f in (path, *path.rglob("*")) if f.is_file()}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(each)
