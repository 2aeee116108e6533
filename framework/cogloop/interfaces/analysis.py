"""Analyses, figures and objectives work on the trace of a whole sweep."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple, Self, TypeAlias

from cogloop.arrays import Array, Variable, Variables, safe_name
from cogloop.errors import InputError, located, unknown
from cogloop.spec import Component, component, parameter

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr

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
        raise InputError(unknown("value", value, known))
    return layout[group][name]


def check_selection(layout: Layout, value: str, names: Iterable[str]) -> None:
    """Refuse a value that the trace will not hold, or names that are not its coordinates."""
    with located("value"):
        dims = find(layout, value).dims
    group = layout[split_value(value)[0]]
    known = dict.fromkeys([*dims, *(name for name, each in group.items() if each.coordinate)])
    for name in names:
        if safe_name(name) not in known:
            raise InputError(unknown("coordinate", name, known))


def check_dims(names: Iterable[str], dims: Collection[str], key: str) -> None:
    """Refuse names, given under `key`, that are not among these dimensions."""
    for name in names:
        if safe_name(name) not in dims:
            raise InputError(unknown("dimension", name, dict.fromkeys(dims)), key)


def split_value(value: str) -> tuple[str, str]:
    """The group and variable of "GROUP/VARIABLE"; "NAME" alone stands for "NAME/NAME"."""
    group, _, name = value.rpartition("/")
    return safe_name(group or name), safe_name(name)


@component
class Analysis(Component, ABC):
    """Turns the runs of a sweep into labelled results, which become a group of the trace."""

    family = "analysis"

    @abstractmethod
    def declare(self, layout: Layout) -> Variables:
        """The results. Raise InputError if the trace will not hold what they need."""

    @abstractmethod
    def analyse(self, trace: xr.DataTree) -> xr.Dataset:
        """Compute the results, from the probes and the analyses before this one."""


@component
class Figure(Component, ABC):
    """A picture of a trace, for the report or a paper."""

    family = "figure"

    caption: str = parameter(default="", help="the text under it in the report")

    @abstractmethod
    def check(self, layout: Layout) -> None:
        """Raise InputError if the trace will not hold what it draws."""

    @abstractmethod
    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        """Draw it, without pyplot's global state."""

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        """Figures of this kind that suit a trace whose scenario names none."""
        return iter(())


class Score(NamedTuple):
    loss: float
    residuals: Array | None = None
    """If the loss rises with the sum of their squares, a much faster search can be used."""
    log_likelihood: float | None = None
    observations: int = 0
    nuisance: int = 0
    """Parameters that the likelihood estimates itself, such as a variance."""


@component
class Objective(Component, ABC):
    """What `cogloop fit` minimises."""

    family = "objective"

    @abstractmethod
    def check(self, layout: Layout) -> None:
        """Raise InputError if the trace will not hold what it needs, or its data will not do."""

    @abstractmethod
    def score(self, trace: xr.DataTree) -> Score: ...
