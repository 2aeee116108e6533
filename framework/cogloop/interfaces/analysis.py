"""Analyses work on the trace of a whole sweep."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from cogloop.components.parameters import Component, component
from cogloop.data.layout import Layout
from cogloop.data.variables import Variables

if TYPE_CHECKING:
    import xarray as xr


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
