"""Objectives say how badly a model fits."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, NamedTuple

from cogloop.components.parameters import Component, component
from cogloop.data.layout import Layout
from cogloop.data.variables import Array

if TYPE_CHECKING:
    import xarray as xr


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
