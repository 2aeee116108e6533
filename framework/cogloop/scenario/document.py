"""A scenario as plain data: reading it, and setting its keys from outside."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import attrs

from cogloop.components.parameters import Origin, conform, to_table
from cogloop.components.registry import registry
from cogloop.data.names import Label, label_text
from cogloop.data.variables import safe_name
from cogloop.errors import InputError, list_names, located, unknown_name
from cogloop.scenario.conditions import (
    Axis,
    Settings,
    applied,
    dotted,
    kinds_at,
    read_sweep,
    value_at,
)
from cogloop.scenario.parsing import plain, read_toml

Source: TypeAlias = "str | PathLike[str] | Mapping[str, Any] | Scenario"
DATA_KEYS = ("stimulus.kind", "stimulus.path", "stimulus.data_set", "trials.path")


def _tables(given: Mapping[str, Any]) -> dict[str, Any]:
    return dict(to_table(plain(given)))


@attrs.frozen(repr=False)
class Scenario:
    """A scenario's tables, not yet checked.

    In Python, a component may stand where the file would have its table.
    """

    document: dict[str, Any] = attrs.field(converter=_tables)
    name: str = ""
    """How the user named it, for messages."""
    origin: Origin = attrs.field(factory=lambda: Origin(Path.cwd()))

    def __repr__(self) -> str:
        return self.to_toml()

    def to_toml(self) -> str:
        import tomli_w

        return tomli_w.dumps(_without_none(self.document), multiline_strings=True)

    @staticmethod
    def read(source: Source) -> "Scenario":
        """The scenario at a path, with a shipped name such as "dpan/dog-cat", or in a dict."""
        if isinstance(source, Scenario):
            return source
        if isinstance(source, Mapping):
            return Scenario(source)
        path, shipped = Path(source), registry().scenarios
        if not path.is_file():
            if (name := path.as_posix().removesuffix(".toml").casefold()) not in shipped:
                if topic := [each for each in shipped if each.startswith(f"{name}/")]:
                    raise InputError(f"{name} is a topic; choose from {list_names(topic)}")
                nearby = [each.as_posix() for each in path.parent.glob("*.toml")]
                raise InputError(unknown_name("scenario or file", str(source), [*shipped, *nearby]))
            path, source = shipped[name], name
        with located(file=str(source)):
            document = read_toml(path)
        folder = path.absolute().parent
        with located("paths_from", file=str(source)):
            if "paths_from" in document:
                folder = conform(document.pop("paths_from"), Path, Origin(folder)).resolve()
        return Scenario(document, str(source), Origin(folder))

    def override(self, settings: Settings, seeds: int | Sequence[int] | None = None) -> "Scenario":
        """Set dotted keys for every condition.

        A swept key is narrowed to its new value, and a named dimension of the sweep to the
        conditions given. Claims and figures on the others go too.
        A shipped scenario's claims are about its own data, so with other data they all go.
        """
        settings = _tables({**settings, **({} if seeds is None else {"seeds": seeds})})
        if not settings:
            return self
        with located(file=self.name):
            before = read_sweep(self.document.get("sweep", {}))
            sweep = {axis.key: _narrowed(axis, settings) for axis in before}
            for axis in (axis for axis in before if axis.is_named):
                settings.pop(axis.key, None)
            for key in [key for key in settings if key.startswith("sweep.")]:
                sweep[key.removeprefix("sweep.")] = settings.pop(key)
            document = applied({**self.document, "sweep": sweep}, settings)
            after = {axis.name: axis.levels for axis in read_sweep(document["sweep"])}
        gone = {a.name: a.levels.keys() - after.get(a.name, {}).keys() for a in before}
        if self.name.casefold() in registry().scenarios and any(
            value_at(document, key) != value_at(self.document, key) for key in DATA_KEYS
        ):
            document.pop("claims", None)
        if isinstance(claims := document.get("claims"), list):
            document["claims"] = [claim for claim in claims if not _selects(claim, gone)]
        if isinstance(overrides := document.get("overrides"), list):
            # What is set from outside holds for everyone.
            document["overrides"] = [_without_keys(each, settings) for each in overrides]
        if isinstance(figures := document.get("figures"), dict):
            document["figures"] = {
                name: each for name, each in figures.items() if not _selects(each, gone)
            }
        other_kinds = {key: set(kinds) for key, kinds in self.origin.other_kinds.items()}
        levels = [level for axis in before for level in axis.levels.values()]
        for level in ({}, *levels):
            for key, kind in kinds_at(applied(self.document, level), {*settings, *level}):
                other_kinds.setdefault(key, set()).add(kind)
        overridden = self.origin.overridden | set(settings)
        origin = attrs.evolve(self.origin, other_kinds=other_kinds, overridden=overridden)
        return Scenario(document, self.name, origin)

    def narrowed(self, labels: Mapping[str, Label]) -> "Scenario":
        """With only these conditions of the sweep's dimensions."""
        axes = (axis for axis in read_sweep(self.document.get("sweep", {})) if axis.name in labels)
        picked = ((axis, labels[axis.name]) for axis in axes)
        return self.override(
            {a.key: label if a.is_named else a.levels[label][a.key] for a, label in picked}
        )


def _without_none(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _without_none(each) for key, each in value.items() if each is not None}
    return (
        [_without_none("none" if each is None else each) for each in value]
        if isinstance(value, list)
        else value
    )


def _narrowed(axis: Axis, settings: Settings) -> Any:
    if axis.key in settings and not axis.is_named:
        return [settings[axis.key]]
    given = settings.get(axis.key, list(axis.levels))
    picked = [label_text(each) for each in (given if isinstance(given, list) else [given])]
    for label in set(picked) - set(map(label_text, axis.levels)):
        raise InputError(unknown_name("condition", label, axis.levels), axis.key)
    levels = {
        label: {
            key: _with_inner(key, value, settings)
            for key, value in level.items()
            if key not in settings
        }
        for label, level in axis.levels.items()
        if label_text(label) in picked
    }
    return Axis(axis.key, levels).to_table()


def _with_inner(key: str, value: Any, settings: Settings) -> Any:
    """A table that a sweep swaps in, with the keys that are set inside it."""
    inner = {
        f"table{k.removeprefix(key)}": v for k, v in settings.items() if k.startswith(f"{key}.")
    }
    return applied({"table": value}, inner)["table"]


def _without_keys(override: Any, keys: Collection[str]) -> Any:
    if not isinstance(override, Mapping) or not isinstance(override.get("set"), Mapping):
        return override
    return {**override, "set": {k: v for k, v in dotted(override["set"]) if k not in keys}}


def _selects(claim: Any, gone: Mapping[str, set[Any]]) -> bool:
    return any(
        value in list(gone.get(safe_name(name), ())) for name, value in _labelled_values(claim, "")
    )


def _labelled_values(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping | list):
        for key, each in (
            value.items() if isinstance(value, Mapping) else ((name, v) for v in value)
        ):
            yield from _labelled_values(each, key)
    else:
        yield name, value
