"""Objectives say how badly a model fits."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, NamedTuple

from cogloop.components.parameters import Component, component, parameter
from cogloop.data.layout import Layout, check_dims, check_selection, find, split_value
from cogloop.data.names import Label, Where
from cogloop.data.streams import stream
from cogloop.data.variables import Array, Arrays, safe_name
from cogloop.errors import InputError, list_names

if TYPE_CHECKING:
    import xarray as xr

REPLICATES = ("seed", "seed_a", "seed_b", "participant", "trial", "item")
"""The dimensions over which a prediction is averaged unasked."""
NO_OBSERVATIONS = "this objective has no observations, so models cannot be compared by it"
LEAST_PROBABILITY = 1e-12
"""Probabilities are kept this far from 0, where one slip would cost infinitely."""


class Score(NamedTuple):
    """How badly a model fits."""

    loss: float
    residuals: Array | None = None
    """If the loss rises with the sum of their squares, a much faster search can be used."""
    log_likelihood: float | None = None
    """If it is given, the loss must be minus this or, with a `nuisance`, a sum of squares."""
    observations: int = 0
    nuisance: int = 0
    """Parameters that the likelihood estimates itself, such as a variance."""


def in_fold(count: int, fold: int, folds: int) -> Array:
    """Which of so many observations are in a fold. Every model gets the same random folds."""
    chosen: Array = stream(0, "folds").permutation(count) % folds == fold
    return chosen


def normal_log_likelihood(squares: float, count: int) -> float | None:
    """Of so many errors with this sum of squares, under their likeliest normal distribution."""
    return -count / 2 * (math.log(2 * math.pi * squares / count) + 1) if squares > 0 else None


@component
class AnyObjective(Component, ABC):
    """What `cogloop fit` minimises."""

    family = "objective"

    @abstractmethod
    def check(self, layout: Layout) -> None:
        """Raise InputError if the trace will not hold what it needs, or its data will not do."""


@component
class Objective(AnyObjective):
    """An objective on anything in a trace, which is made anew for each set of values."""

    @abstractmethod
    def score(self, trace: xr.DataTree) -> Score: ...


class Scorer(ABC):
    """Scores a flat array of a model's values against data that have been lined up with it."""

    @abstractmethod
    def score(self, values: Array) -> Score: ...

    def part(self, fold: int, folds: int, *, held_out: bool) -> Scorer:
        """The same for the observations that are `in_fold`, or for all the others."""
        raise InputError(NO_OBSERVATIONS)

    def guess(self) -> Score:
        """The score of a model that knows nothing."""
        raise InputError(NO_OBSERVATIONS)

    def observations(self, values: Array) -> Arrays:
        """Columns with a row an observation: `observed`, `predicted`, and what each is of."""
        return {}

    def identities(self) -> Array:
        """A hash of each observation, by which fits to different data are told apart."""
        raise InputError(NO_OBSERVATIONS)


@component
class ValueObjective(AnyObjective):
    """An objective on one recorded value. A fit can then score it without making a trace."""

    value: str = parameter(help='the model\'s values, as "GROUP/VARIABLE"')
    where: Where = parameter(default={}, help="coordinates that select among them")
    pool: tuple[str, ...] = parameter(
        default=(), help="dimensions to average over, besides seeds, participants, items and trials"
    )

    @abstractmethod
    def scorer(self, labels: Arrays, case: Mapping[str, Label]) -> Scorer:
        """For values that have these labels, one array for each of `coordinates`.

        `case` names the participant or condition, if only that is being fitted.
        """

    @property
    def coordinates(self) -> Collection[str]:
        """The coordinates by which it tells values apart."""
        return ()

    def check(self, layout: Layout) -> None:
        check_selection(layout, self.value, [*self.where, *self.coordinates])
        dims = find(layout, self.value).dims
        check_dims(self.pool, dims, "pool")
        group = layout[split_value(self.value)[0]]
        named = {*map(safe_name, (*self.where, *self.coordinates, *self.pool))}
        covered = {dim for name in named & group.keys() for dim in group[name].dims}
        # A dimension of the sweep that is left open gets a fit for each of its conditions.
        if left := set(dims) - {*REPLICATES, *named, *covered, *layout["runs"]["status"].dims}:
            raise InputError(
                f"would average {self.value} over {list_names(sorted(left))}; pick one label in "
                "`where`, match it to a column, or name it in `pool` to ask for the average"
            )
