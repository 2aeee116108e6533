"""What a trace will hold, which lets a scenario be checked before it runs."""

from collections.abc import Collection, Iterable, Mapping
from typing import TypeAlias

from cogloop.data.variables import Variable, Variables, safe_name
from cogloop.errors import InputError, located, unknown_name

Layout: TypeAlias = Mapping[str, Variables]
"""What a trace will hold: each group's variables, with all their dimensions."""


def find(layout: Layout, value: str) -> Variable:
    """The declaration of "GROUP/VARIABLE"."""
    group, name = split_value(value)
    if name not in layout.get(group, {}):
        known = [
            f"{group}/{name}"
            for group, variables in layout.items()
            for name, variable in variables.items()
            if not variable.coordinate
        ]
        raise InputError(unknown_name("value", value, known))
    return layout[group][name]


def check_selection(layout: Layout, value: str, names: Iterable[str]) -> None:
    """Refuse a value that the trace will not hold, or names that are not its coordinates."""
    with located("value"):
        dims = find(layout, value).dims
    group = layout[split_value(value)[0]]
    known = dict.fromkeys([*dims, *(name for name, each in group.items() if each.coordinate)])
    for name in names:
        if safe_name(name) not in known:
            raise InputError(unknown_name("coordinate", name, known))


def check_dims(names: Iterable[str], dims: Collection[str], key: str) -> None:
    """Refuse names, given under `key`, that are not among these dimensions."""
    for name in names:
        if safe_name(name) not in dims:
            raise InputError(unknown_name("dimension", name, dict.fromkeys(dims)), key)


def split_value(value: str) -> tuple[str, str]:
    """The group and variable of "GROUP/VARIABLE"; "NAME" alone stands for "NAME/NAME"."""
    group, _, name = value.rpartition("/")
    return safe_name(group or name), safe_name(name)


def pair_of(dim: str) -> tuple[str, str]:
    """The dimensions of a result for all pairs of another's labels."""
    return f"{dim}_a", f"{dim}_b"
