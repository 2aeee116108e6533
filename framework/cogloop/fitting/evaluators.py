"""From a set of values to a score: by simulating scripts where that can be, or else by a run."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import Any, Self

import attrs
import numpy as np
import xarray as xr

from cogloop.components.parameters import with_values
from cogloop.data.layout import split_value
from cogloop.data.names import Label, Where, has_label
from cogloop.data.variables import Array, Arrays, safe_name
from cogloop.errors import InputError, RunError, located
from cogloop.execution.options import Options
from cogloop.execution.runner import Runner
from cogloop.execution.store import MemoryStore
from cogloop.fitting.scripts import Scripts
from cogloop.fitting.space import Values, as_settings
from cogloop.interfaces.objective import (
    NO_OBSERVATIONS,
    AnyObjective,
    Objective,
    Score,
    Scorer,
    ValueObjective,
)
from cogloop.interfaces.probe import Observer
from cogloop.scenario.data_cache import DataCache
from cogloop.scenario.document import Scenario
from cogloop.scenario.plan import Plan
from cogloop.simulation.choices import probability_of
from cogloop.trace.assembling import in_memory
from cogloop.trace.reading import problems
from cogloop.trace.selection import selection_of

SCRIPTED_VALUES = ("probability", "error")
"""The variables of a probe of trial choices that scripts can give."""


@attrs.define(kw_only=True)
class Evaluator(ABC):
    lists: Collection[str]
    """The keys whose elements are fitted."""
    fold: tuple[int, int, bool] | None = None
    """To score only a part: the fold, the number of folds, and whether to take it or the rest."""

    @abstractmethod
    def lined_up(self, values: Values) -> tuple[Scorer, Array]:
        """A scorer, and the model's values for it."""

    def __call__(self, values: Values) -> Score:
        scorer, predicted = self.lined_up(values)
        return scorer.score(predicted)

    def scorer_at(self, values: Values) -> Scorer:
        return self.lined_up(values)[0]

    def observations(self, values: Values) -> Arrays:
        """Each row of the objective's table, beside the model's value for it."""
        scorer, predicted = self.lined_up(values)
        return scorer.observations(predicted)

    def part(self, fold: int, folds: int, *, held_out: bool) -> Self:
        return attrs.evolve(self, fold=(fold, folds, held_out))

    def _of_fold(self, scorer: Scorer) -> Scorer:
        return scorer.part(*self.fold[:2], held_out=self.fold[2]) if self.fold else scorer


@attrs.define(kw_only=True)
class ByScripts(Evaluator):
    scripts: Scripts
    scorer: Scorer
    correct: Array | None = None
    """Each trial's right class, if the value to score is the error and not the probabilities."""
    chosen: Array | None = None
    """Which of those values, flattened, the scorer takes."""
    averager: tuple[str, Observer] | None = None
    """The probe whose errors these are, with what its keys start with, if it has a say in them."""

    def __attrs_post_init__(self) -> None:
        self.scorer, self.fold = self._of_fold(self.scorer), None

    @staticmethod
    def of(
        scripts: Scripts,
        objective: ValueObjective,
        case: Mapping[str, Label],
        lists: Collection[str],
    ) -> "ByScripts":
        classes, is_error = scripts.scripts[0].classes, split_value(objective.value)[1] == "error"
        correct = np.concatenate([script.correct for script in scripts.scripts])

        def label(name: str) -> Array:
            if name == "target":
                return np.tile(classes, len(correct))
            return scripts.label(name).repeat(1 if is_error else len(classes))

        chosen = correct >= 0 if is_error else np.ones(len(correct) * len(classes), dtype=bool)
        for name, wanted in objective.where.items():
            labels = label(safe_name(name))
            last = name in ("epoch", "trial") and wanted == "last"
            chosen &= labels == labels[chosen].max() if last else has_label(labels, wanted, name)
        scorer = objective.scorer(
            {name: label(name)[chosen] for name in objective.coordinates}, case
        )
        return ByScripts(
            lists=lists,
            scripts=scripts,
            scorer=scorer,
            correct=correct if is_error else None,
            chosen=chosen,
        )

    def scorer_at(self, values: Values) -> Scorer:
        return self.scorer

    def lined_up(self, values: Values) -> tuple[Scorer, Array]:
        predicted = self.scripts.probabilities(self._settings(values))
        if self.correct is not None:
            predicted = 1 - probability_of(self.correct, predicted)
        return self.scorer, predicted if self.chosen is None else predicted.ravel()[self.chosen]

    def _settings(self, values: Values) -> Mapping[str, Any]:
        """The agent's keys. A probe's own choice rule takes the place of the agent's."""
        settings = as_settings(values, self.lists)
        if self.averager is None:
            return settings
        (prefix, probe), usual = self.averager, self.scripts.scripts[0].agent.choice_rule
        own = {k.removeprefix(prefix): v for k, v in settings.items() if k.startswith(prefix)}
        if (rule := with_values(probe, own).error_rule(usual)) is usual:
            return settings
        kept = {k: v for k, v in settings.items() if not k.startswith((prefix, "choice."))}
        return kept | {"choice": rule}


@attrs.define(kw_only=True)
class ByRuns(Evaluator):
    """Every evaluation uses the same seeds, so the score is a fixed function of the values."""

    scenario: Scenario
    cache: DataCache
    objective: AnyObjective
    case: Mapping[str, Label]
    where: Where
    """What picks the case's participants from the trace."""
    runner: Runner | None = None
    """Left out, each run takes place in the evaluating process."""

    def __call__(self, values: Values) -> Score:
        if isinstance(self.objective, Objective) and not self.fold:
            trace = self._trace(values)
            with located("objective"):
                return self.objective.score(trace)
        return super().__call__(values)

    def lined_up(self, values: Values) -> tuple[Scorer, Array]:
        if not isinstance(objective := self.objective, ValueObjective):
            raise InputError(NO_OBSERVATIONS)
        trace = self._trace(values)
        with located("objective"):
            scorer, predicted = lined_up(objective, trace, self.where, self.case)
            return self._of_fold(scorer), predicted

    def observations(self, values: Values) -> Arrays:
        return {} if isinstance(self.objective, Objective) else super().observations(values)

    def _trace(self, values: Values) -> xr.DataTree:
        try:
            plan = Plan(self.scenario.override(as_settings(values, self.lists)), self.cache)
        except InputError as error:  # Values that are valid alone may not go together.
            raise RunError(str(error)) from error
        (self.runner or Runner(Options(jobs=1))).complete(plan, store := MemoryStore())
        trace = in_memory(plan, store)
        if failed := problems(trace):
            raise RunError(failed[0])
        return trace


def lined_up(
    objective: ValueObjective, trace: xr.DataTree, where: Where, case: Mapping[str, Label]
) -> tuple[Scorer, Array]:
    """A scorer, and the trace's values for it."""
    found, valid = selection_of(trace, objective.value, objective.where | where)
    counted = valid.transpose(*found.dims).values
    labels = {n: found[n].broadcast_like(found).values[counted] for n in objective.coordinates}
    return objective.scorer(labels, case), found.values[counted]
