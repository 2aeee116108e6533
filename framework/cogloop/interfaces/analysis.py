"""Analyses and figures work on the trace of a whole sweep."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Self, TypeAlias

from cogloop.arrays import Variable, Variables, safe_name
from cogloop.errors import InputError, unknown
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
