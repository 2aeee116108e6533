"""Figures draw a trace."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, Self

from cogloop.components.parameters import Component, component, parameter
from cogloop.data.layout import Layout

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr


@component
class Figure(Component, ABC):
    """A picture of a trace, for the report or a paper."""

    family = "figure"
    shows_fit: ClassVar[bool] = False
    """Whether a fit's report has it even if the scenario names its own figures."""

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
