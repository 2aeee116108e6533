"""The `[sweep]` table: the dimensions of a study, and what each of their labels sets."""

import copy
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import attrs

from cogloop.components.parameters import Spec, component, parameter, parameters
from cogloop.data.names import LABEL_DIGITS, Label, Where, label_text
from cogloop.data.variables import safe_name
from cogloop.errors import InputError, located, unknown_name
from cogloop.scenario.experiment import SECTIONS, Agent

Settings = dict[str, Any]
"""Values by dotted key."""

MOST_AXES = 24
"""An array in a trace has at most 32 dimensions, and a probe needs some of them."""


@attrs.frozen
class Axis:
    """One dimension of a sweep."""

    key: str
    levels: dict[Label, Settings]

    @property
    def name(self) -> str:
        return safe_name(self.key)

    @property
    def keys(self) -> set[str]:
        return {key for settings in self.levels.values() for key in settings}

    @property
    def is_named(self) -> bool:
        """Whether its conditions have names, and not the values of one key."""
        return not _is_key(self.key)

    def to_table(self) -> Any:
        if not self.is_named:
            return [settings[self.key] for settings in self.levels.values()]
        return dict(self.levels)


@component
class Override(Spec):
    """Values that hold only for some participants or conditions, such as fitted ones."""

    where: Where = parameter(help="labels of the sweep's dimensions, or `participant`")
    set: dict[str, Any] = parameter(help="the values, by dotted key")

    def holds_in(self, condition: Mapping[str, Label]) -> bool:
        wanted = {
            safe_name(name): self.labels(name) for name in self.where if name != "participant"
        }
        for name in wanted.keys() - condition.keys():
            raise InputError(unknown_name("dimension", name, [*condition, "participant"]), "where")
        return all(label_text(condition[name]) in labels for name, labels in wanted.items())

    def labels(self, name: str) -> list[str]:
        given = self.where.get(name, ())
        return [label_text(each) for each in (given if isinstance(given, tuple) else (given,))]


def overridden(
    tables: Mapping[str, Any], overrides: Iterable[Override], condition: Mapping[str, Label]
) -> dict[str, Any]:
    """A condition's tables, and under `participants` those of each who has values of their own."""
    own: dict[str, Settings] = {}
    for number, override in enumerate(overrides):
        with located(f"overrides.{number}"):
            settings = dict(dotted(override.set))
            allowed = parameters(Agent) if "participant" in override.where else SECTIONS
            for key in (key for key in settings if key.split(".")[0] not in allowed):
                raise InputError(unknown_name("table", key.split(".")[0], allowed), "set")
            if not override.holds_in(condition):
                continue
        for name in override.labels("participant"):
            own.setdefault(name, {}).update(settings)
        if "participant" not in override.where:
            tables = applied(tables, settings)
    agent = {key: table for key, table in tables.items() if key in parameters(Agent)}
    return {**tables, "participants": {name: applied(agent, each) for name, each in own.items()}}


def read_sweep(table: Any) -> list[Axis]:
    if not isinstance(table, Mapping):
        raise InputError("must be a table", "sweep")
    axes: list[Axis] = []
    for key, levels in dotted(table):
        with located(f"sweep.{key}"):
            axis = _grid(key, levels) if _is_key(key) else _named(key, levels)
            if not axis.levels:
                raise InputError("needs at least one value")
            for other in axes:
                if shared := {axis.name, *axis.keys} & {other.name, *other.keys}:
                    raise InputError(f"{min(shared)} is swept by {other.key} too")
        axes.append(axis)
        if len(axes) > MOST_AXES:
            raise InputError(f"has too many dimensions; the limit is {MOST_AXES}", "sweep")
    return axes


def applied(document: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    """A copy of a scenario with some keys set, whole tables before the keys inside them."""
    result = copy.deepcopy(dict(document))
    for key in sorted(settings, key=lambda key: key.count(".")):
        with located(key):
            _set(result, key.split("."), copy.deepcopy(settings[key]))
    return result


def value_at(document: Mapping[str, Any], key: str) -> Any:
    """What a dotted key holds, or None."""
    value: Any = document
    for name in key.split("."):
        value = _children(value).get(name)
    return value


def kinds_at(document: Mapping[str, Any], keys: Iterable[str]) -> Iterator[tuple[str, str]]:
    """For each key that names a `kind`, the key of its table and the kind that it now has."""
    for path in (key.removesuffix(".kind") for key in keys if key.endswith(".kind")):
        table = value_at(document, path)
        if isinstance(kind := table.get("kind") if isinstance(table, Mapping) else table, str):
            yield path, kind


def _is_key(key: str) -> bool:
    return key.split(".")[0] in SECTIONS


def dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Undo the nesting that TOML gives to keys like learner.units when they lack quotes."""
    for key, value in table.items():
        nested = isinstance(value, Mapping) and "." not in key and _is_key(prefix + key)
        if nested and value and not isinstance(value.get("kind"), str):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _grid(key: str, values: Any) -> Axis:
    if not isinstance(values, list):
        raise InputError("must be a list of the values to try")
    labels = [float(f"{v:.{LABEL_DIGITS}g}") if type(v) is float else v for v in values]
    types = {float if type(value) is int else type(value) for value in values}
    if types not in ({float}, {str}, {bool}):
        labels = [_brief(value) for value in values]
        if len(set(labels)) < len(labels):
            labels = [json.dumps(value) for value in values]
    levels = {label: {key: value} for label, value in zip(labels, values, strict=True)}
    if len(levels) < len(values):
        raise InputError("lists a value twice")
    return Axis(key, levels)


def _named(name: str, levels: Any) -> Axis:
    if "." in name or not isinstance(levels, Mapping):
        raise InputError(unknown_name("table to sweep", name.split(".")[0], SECTIONS))
    axis = Axis(name, {})
    for label, settings in levels.items():
        if not isinstance(settings, Mapping):
            raise InputError("must be a table of the keys that this condition sets", label)
        axis.levels[label] = dict(dotted(settings))
    return axis


def _brief(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_brief, value)) or "none"
    if isinstance(value, Mapping):
        return str(value.get("kind") or ", ".join(f"{k} = {_brief(v)}" for k, v in value.items()))
    return label_text(value)


def _children(value: Any) -> Mapping[str, Any]:
    if isinstance(value, list):
        return {str(index): each for index, each in enumerate(value)}
    return value if isinstance(value, Mapping) else {}


def _set(parent: Any, path: list[str], value: Any) -> None:
    name, *rest = path
    if isinstance(parent, list) and name not in _children(parent):
        raise InputError(f"a list of {len(parent)} has no element {name!r}; they count from 0")
    if not isinstance(parent, list | dict):
        raise InputError(f"{parent!r} is not a table, so it has no key {name!r}")
    place: Any = int(name) if isinstance(parent, list) else name
    if rest:
        child = _children(parent).get(name, {})
        parent[place] = {"kind": child} if isinstance(child, str) else child
        _set(parent[place], rest, value)
    else:
        parent[place] = value
