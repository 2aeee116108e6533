"""Specifications: frozen attrs classes whose parameters are declared once.

A parameter's annotation, range, default and help drive scenario checking, checks on
construction in Python, `cogloop describe`, and what is saved.
"""

import json
import operator
import os
import sys
from collections.abc import Mapping
from functools import cache
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import (
    Any,
    ClassVar,
    Literal,
    Self,
    TypeVar,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
)

import attrs
import numpy as np

from cogloop.components.registry import registry
from cogloop.errors import InputError, located, unknown_name

Class = TypeVar("Class", bound=type)
Changed = TypeVar("Changed", bound="Spec")

WINDOWS_PATHS = "write a Windows path with / or in single quotes"
BOUNDS = {"at least": operator.ge, "above": operator.gt, "at most": operator.le}
SCALARS: dict[type, tuple[Any, str]] = {
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
    Path: ((str, PathLike), "a path"),
    NoneType: (NoneType, "left out"),
}
_checked_defaults: set[tuple[type, str]] = set()
"""The parameters whose default has passed as it is. Checking all anew would slow a short run."""


def parameter(
    *,
    help: str,
    default: Any = attrs.NOTHING,
    at_least: float | None = None,
    above: float | None = None,
    at_most: float | None = None,
    fit: tuple[float, float] | Literal["shares"] | None = None,
) -> Any:
    """Declare a parameter. A range holds for each element of a list.

    With `fit`, a fit that names no keys searches it between these bounds or, for "shares", as a
    list with a number for each feature that sums to 1.
    """
    given = zip(BOUNDS, (at_least, above, at_most), strict=True)
    bounds = {words: bound for words, bound in given if bound is not None}
    return attrs.field(default=default, metadata={"help": help, "bounds": bounds, "fit": fit})


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(parameter,))
def component(cls: Class) -> Class:
    """Make a class frozen and keyword-only, with its annotated attributes as parameters."""
    return attrs.frozen(cls, kw_only=True, slots=False)


@component
class Spec:
    """A table of checked parameters."""

    def __attrs_post_init__(self) -> None:
        for name, field in parameters(type(self)).items():
            given = getattr(self, name)
            if given is field.default and (type(self), name) in _checked_defaults:
                continue
            with located(name):
                value = conform(given, field.type, Origin())
                _check_bounds(value, field.metadata.get("bounds", {}))
            object.__setattr__(self, name, value)
            if value is field.default:
                _checked_defaults.add((type(self), name))
        self.validate()

    def changed(self, **changes: Any) -> Self:
        """A copy with some parameters changed."""
        return type(self)(
            **{name: getattr(self, name) for name in parameters(type(self))} | changes
        )

    def validate(self) -> None:
        """Raise InputError if parameters, each valid alone, do not go together."""


@component
class Component(Spec):
    """A specification that a scenario picks by `kind` from a family."""

    family: ClassVar[str]
    usual_kind: ClassVar[str | None] = None
    """The kind of a table that names none."""


@attrs.frozen
class Origin:
    """Where in a scenario a value stands."""

    folder: Path = Path()
    key: str = ""
    # Kinds that a table takes in other conditions of the sweep, by the table's key.
    other_kinds: Mapping[str, set[str]] = attrs.field(factory=dict)
    # Keys set from outside the file, whose paths start from the working folder.
    overridden: frozenset[str] = frozenset()

    def __truediv__(self, name: str) -> "Origin":
        key = f"{self.key}.{name}".lstrip(".")
        folder = Path.cwd() if key in self.overridden else self.folder
        return Origin(folder, key, self.other_kinds, self.overridden)


def with_values(spec: Changed, values: Mapping[str, Any]) -> Changed:
    """A copy with some dotted keys changed to values that are known to have the right type and
    range. A fit needs thousands of these, and checking them would take longer than the trials."""
    fields = {name: getattr(spec, name) for name in parameters(type(spec))}
    copy = object.__new__(type(spec))
    vars(copy).update(_with_inner(fields, values))
    copy.validate()
    return copy


def _with_inner(holder: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(holder, Spec):
        return with_values(holder, values)
    if isinstance(holder, tuple):
        return tuple(_with_inner({str(n): each for n, each in enumerate(holder)}, values).values())
    changed, inner = dict(holder), dict[str, dict[str, Any]]()
    for key, value in values.items():
        name, _, rest = key.partition(".")
        if rest:
            inner.setdefault(name, {})[rest] = value
        else:
            changed[name] = tuple(value) if isinstance(value, list) else value
    return changed | {name: _with_inner(holder[name], each) for name, each in inner.items()}


def parameters(cls: type) -> dict[str, "attrs.Attribute[Any]"]:
    """A specification's parameters with their types resolved, its own before those inherited."""
    return _resolved(cls)


@cache
def _resolved(cls: type) -> dict[str, "attrs.Attribute[Any]"]:
    hints = get_type_hints(cls)
    fields = sorted(attrs.fields(cls), key=lambda field: field.inherited)
    return {field.name: field.evolve(type=hints[field.name]) for field in fields}


def conform(value: Any, wanted: Any, origin: Origin) -> Any:
    """Return `value` as the type `wanted`, building nested specifications from their tables."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    elif hasattr(value, "to_dict") and getattr(value, "ndim", 0) == 1:  # A pandas Series.
        value = value.to_dict()
    options = _options(wanted)
    fitting = [option for option in options if _fits(value, option)]
    if not fitting:
        return conform(_as_meant(value, wanted), wanted, origin)
    wanted = fitting[0]
    shape, arguments = get_origin(wanted), get_args(wanted)
    if wanted is Any or value is None:
        return value
    if shape is Literal:
        choices = {str(choice).casefold(): choice for choice in arguments}
        if str(value).casefold() not in choices:
            raise InputError(unknown_name("choice", value, arguments))
        return choices[str(value).casefold()]
    if shape is tuple:
        return tuple(_conform_all(dict(enumerate(value)), arguments[0], origin).values())
    if shape is dict:
        return _conform_all(value, arguments[1], origin)
    if issubclass(wanted, Spec):
        return value if isinstance(value, wanted) else _build(value, wanted, origin)
    if wanted is Path:
        if min(str(value), default=" ") < " ":  # Such as the tab that TOML makes of "data\table".
            raise InputError(f"{str(value)!r} has a control character; {WINDOWS_PATHS}")
        # Not Path.expanduser, which raises at Excel's "~$book.xlsx" and at "~nobody-here".
        return origin.folder / os.path.expanduser(value)  # noqa: PTH111
    if wanted is float and not abs(value) <= sys.float_info.max:
        raise InputError(f"must be a finite number, not {value}")
    return wanted(value)


def to_table(value: Any, folder: Path = Path()) -> Any:
    """The inverse of `conform`: plain data, as a scenario file in `folder` would hold it."""
    if isinstance(value, Spec):
        table = {"kind": registry().kind_of(type(value))} if isinstance(value, Component) else {}
        for name, field in parameters(type(value)).items():
            if getattr(value, name) is not None or field.default is not None:
                table[name] = getattr(value, name)
        value = table
    if isinstance(value, Mapping):
        return {str(key): to_table(each, folder) for key, each in value.items()}
    if isinstance(value, list | tuple | range):
        return [to_table(each, folder) for each in value]
    if isinstance(value, Path):
        return (value.relative_to(folder) if value.is_relative_to(folder) else value).as_posix()
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def describe_type(wanted: Any) -> str:
    """A type in the words of a scenario's author."""
    options = [option for option in _options(wanted) if option is not NoneType]
    if len(options) > 1:
        return " or ".join(dict.fromkeys(describe_type(option) for option in options))
    wanted = options[0]
    if get_origin(wanted) is Literal:
        return " or ".join(json.dumps(choice) for choice in get_args(wanted))
    if get_origin(wanted) is tuple:
        return "a list"
    return SCALARS[wanted][1] if wanted in SCALARS else "a table"


def _options(wanted: Any) -> tuple[Any, ...]:
    return get_args(wanted) if get_origin(wanted) in (Union, UnionType) else (wanted,)


def _fits(value: Any, wanted: Any) -> bool:
    shape = get_origin(wanted)
    if wanted is Any:
        return True
    if shape is Literal:
        return type(value) in map(type, get_args(wanted))
    if shape is tuple:
        return isinstance(value, list | tuple | range)
    if shape is dict:
        return isinstance(value, Mapping)
    if wanted in SCALARS:
        return isinstance(value, SCALARS[wanted][0]) and isinstance(value, bool) == (wanted is bool)
    if isinstance(wanted, type) and issubclass(wanted, Spec):
        by_name = isinstance(value, str) and issubclass(wanted, Component)
        return by_name or isinstance(value, (wanted, Mapping))
    raise TypeError(f"a parameter cannot have the type {wanted}")


def _as_meant(value: Any, wanted: Any) -> Any:
    """Take 1e3 for a whole number, and a single value for a list of one."""
    for option in _options(wanted):
        if option is int and isinstance(value, float) and value.is_integer():
            return int(value)
        if get_origin(option) is tuple and any(
            _fits(value, each) for each in _options(get_args(option)[0])
        ):
            return [value]
    raise InputError(f"must be {describe_type(wanted)}, not {_shown(value)}")


def _conform_all(values: Mapping[Any, Any], wanted: Any, origin: Origin) -> dict[str, Any]:
    conformed = {}
    for key, value in values.items():
        with located(str(key)):
            conformed[str(key)] = conform(value, wanted, origin / str(key))
    return conformed


def _build(given: Mapping[str, Any] | str, cls: type[Spec], origin: Origin) -> Spec:
    table = {"kind": given} if isinstance(given, str) else dict(given)
    elsewhere: set[str] = set()
    if issubclass(cls, Component):
        family = cls.family
        with located("kind"):
            cls = registry().load(family, table.pop("kind", cls.usual_kind))
            for kind in origin.other_kinds.get(origin.key, ()):
                elsewhere.update(parameters(registry().load(family, kind)))
    declared = parameters(cls)
    arguments = {}
    for name, value in table.items():
        if name in declared:
            with located(name):
                arguments[name] = conform(value, declared[name].type, origin / name)
        elif name not in elsewhere:
            raise InputError(unknown_name("key", name, [*declared, *sorted(elsewhere)]), name)
    for name, field in declared.items():
        if field.default is attrs.NOTHING and name not in arguments:
            raise InputError(f"is missing ({field.metadata.get('help', 'required')})", name)
    return cls(**arguments)


def _check_bounds(value: Any, bounds: Mapping[str, float]) -> None:
    value = tuple(value.values()) if isinstance(value, dict) else value
    for number in value if isinstance(value, tuple) else (value,):
        for words, bound in bounds.items():
            if isinstance(number, Real) and not BOUNDS[words](number, bound):
                raise InputError(f"must be {words} {bound}, not {number}")


def _shown(value: Any) -> str:
    return "a table" if isinstance(value, Mapping) else json.dumps(value, default=str)
