"""Searching a scenario's keys for the values that make an objective smallest."""

import json
import math
import os
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np
import xarray as xr

from cogloop.data.streams import stream
from cogloop.data.variables import Array
from cogloop.errors import InputError, located
from cogloop.execution.options import Options
from cogloop.execution.runner import Runner
from cogloop.execution.store import MemoryStore
from cogloop.files import storage
from cogloop.interfaces.objective import Score
from cogloop.report import folder
from cogloop.report.fit_summary import Evaluation, search_group, standard_errors
from cogloop.scenario.conditions import applied, value_at
from cogloop.scenario.document import Scenario
from cogloop.scenario.plan import Plan
from cogloop.trace.assembling import in_memory
from cogloop.trace.reading import problems

FITTED = "fitted.toml"
LOGARITHMIC_FROM = 20
"""Positive bounds this many times apart are searched on a logarithmic scale."""
STEP, TOLERANCE = 1e-3, 1e-4
"""As shares of each key's range."""

Announce = Callable[[str], None]


class Range(NamedTuple):
    low: float
    high: float
    whole: bool

    def at(self, share: float) -> float:
        low, high = (self.low - 0.5, self.high + 0.5) if self.whole else (self.low, self.high)
        wide = low > 0 and high >= LOGARITHMIC_FROM * low
        value = low * (high / low) ** share if wide else low + (high - low) * share
        value = min(self.high, max(self.low, float(value)))
        return round(value) if self.whole else value


class _Exhausted(Exception):
    """A restart has used up its evaluations."""


class Search:
    """Every evaluation uses the same seeds, so the objective is a fixed function of the keys."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.plan = scenario, Plan(scenario)
        with located("fit", file=scenario.name):
            if self.plan.study.fit is None:
                raise InputError("is missing; `cogloop describe fit` shows what it needs")
            self.fit = self.plan.study.fit
            with located("objective"):
                self.fit.objective.check(self.plan.layout)
        self.ranges = {key: self._range(key, *ends) for key, ends in self.fit.bounds().items()}
        self.history: list[Evaluation] = []
        self.scores: dict[tuple[float, ...], Score | str] = {}

    def runner(self, options: Options) -> Runner:
        runs = len(self.plan.conditions) * len(self.plan.seeds)
        return Runner(options, runs_to_follow=10 * len(self.ranges) * self.fit.restarts * runs)

    def run(
        self, runner: Runner, announce: Announce = lambda line: None
    ) -> tuple[Plan, xr.Dataset]:
        """The plan with the best values, and the record of the search."""
        from scipy.stats import qmc  # Slow to import, and `run` does not need it.

        sampler = qmc.LatinHypercube(len(self.ranges), rng=stream(self.fit.seed, "fit"))
        for restart, start in enumerate(sampler.random(self.fit.restarts)):
            with suppress(_Exhausted):
                _descend(self._function(restart, runner, announce), start, smooth=self._smooth)
        best = min(self.history, key=lambda each: each.score.loss)
        if math.isinf(best.score.loss):
            reason = next(iter(self.scores.values()))
            raise InputError(f"no values gave a score: {reason}", "fit", self.scenario.name)
        errors = self._standard_errors(best, runner)
        return self._plan(best.values), search_group(list(self.ranges), self.history, errors)

    @property
    def _smooth(self) -> bool:
        return not any(each.whole for each in self.ranges.values())

    def _function(
        self, restart: int, runner: Runner, announce: Announce
    ) -> Callable[[Array], Score]:
        limit = len(self.history) + self.fit.evaluations

        def score_at(point: Array) -> Score:
            if len(self.history) == limit:
                raise _Exhausted
            values = tuple(each.at(x) for each, x in zip(self.ranges.values(), point, strict=True))
            if values not in self.scores:
                self.scores[values] = self._score(values, runner)
            found = self.scores[values]
            self.history.append(
                Evaluation(restart, values, Score(math.inf) if isinstance(found, str) else found)
            )
            least = min(each.score.loss for each in self.history)
            announce(
                f"Restart {restart + 1} of {self.fit.restarts}, evaluation {len(self.history)}: "
                f"best loss {least:.5g}"
            )
            return self.history[-1].score

        return score_at

    def _standard_errors(self, best: Evaluation, runner: Runner) -> Array | None:
        """From the slopes of the residuals at the best values, as in nonlinear regression."""
        residuals, slopes = best.score.residuals, []
        if residuals is None or not self._smooth or len(residuals) <= len(self.ranges):
            return None
        for nth, (low, high, _) in enumerate(self.ranges.values()):
            moved = list(best.values)
            moved[nth] += (
                step := math.copysign(STEP * (high - low), (low + high) / 2 - moved[nth])
            )
            score = self._score(tuple(moved), runner)
            if isinstance(score, str) or score.residuals is None:
                return None
            slopes.append((score.residuals - residuals) / step)
        spread = best.score.loss / (len(residuals) - len(slopes)) if best.score.nuisance else 1
        return standard_errors(np.array(slopes), spread)

    def _score(self, values: tuple[float, ...], runner: Runner) -> Score | str:
        """The score, or why there is none. A run that fails rules its values out."""
        plan, store = self._plan(values), MemoryStore()
        runner.complete(plan, store)
        trace = in_memory(plan, store)
        if failed := problems(trace):
            return failed[0]
        with located("fit.objective", file=self.scenario.name):
            score = self.fit.objective.score(trace)
        return score if math.isfinite(score.loss) else "the objective is not finite"

    def _plan(self, values: tuple[float, ...]) -> Plan:
        plan = Plan(
            self.scenario.override(dict(zip(self.ranges, values, strict=True))), self.plan.cache
        )
        plan.inputs |= self.plan.inputs
        return plan

    def _range(self, key: str, low: float, high: float) -> Range:
        """Both ends must be valid values. The key's type says if it takes whole numbers."""
        if any(key in axis.keys for axis in self.plan.axes):
            raise InputError(
                "is swept, so it cannot be fitted", f"fit.keys.{key}", self.scenario.name
            )
        for end in (low, high):
            plan = Plan(
                self.scenario.override({key: int(end) if end.is_integer() else end}),
                self.plan.cache,
            )
        found = [value_at(json.loads(each.settings), key) for each in plan.conditions]
        if all(each is None for each in found):
            raise InputError(
                "is not a parameter of the runs", f"fit.keys.{key}", self.scenario.name
            )
        return Range(low, high, whole=any(isinstance(each, int) for each in found))


def fit_into(
    out: Path, search: Search, options: Options, announce: Announce = lambda line: None
) -> folder.Outcome:
    """Search, then write the best scenario and its results."""
    with (
        folder.claimed(out, search.plan, options) as store,
        closing(search.runner(options)) as runner,
    ):
        plan, history = search.run(runner, announce)
        with storage.replacing(out / FITTED) as draft:
            draft.write_text(_relocated(plan.scenario, out).to_toml(), encoding="utf-8")
        store.begin(plan)
        runner.complete(plan, store)
        return folder.save(plan, store, out, fit=history)


def _descend(score_at: Callable[[Array], Score], start: Array, *, smooth: bool) -> None:
    """Search the unit cube from a start: by least squares if that works, or else by simplex."""
    from scipy import optimize

    first = score_at(start).residuals
    if smooth and first is not None:

        def residuals(point: Array) -> Array:
            found = score_at(point - 1).residuals
            return np.full_like(first, 10 * (1 + abs(first).max())) if found is None else found

        # The cube is shifted to 1-2 because SciPy's steps are relative to the point.
        result = optimize.least_squares(
            residuals, start + 1, bounds=(1, 2), diff_step=STEP, xtol=TOLERANCE, ftol=TOLERANCE
        )
        if result.jac.any(axis=0).all():
            return
        start = result.x - 1  # A model with winners is flat at small scales.
    steps = np.diag(np.where(start < 0.5, 0.25, -0.25))
    options: dict[str, Any] = {
        "xatol": STEP,
        "fatol": math.inf,
        "maxiter": math.inf,
        "maxfev": math.inf,
    }
    optimize.minimize(
        lambda point: min(score_at(point).loss, 1e300),
        start,
        method="Nelder-Mead",
        bounds=optimize.Bounds(0, 1),
        options={**options, "initial_simplex": np.vstack([start, start + steps])},
    )


def _relocated(scenario: Scenario, out: Path) -> Scenario:
    """The scenario with its paths still valid if it is saved in `out`."""
    typed = {key: value_at(scenario.document, key) for key in scenario.origin.overridden}
    paths = {
        k: Path(v).absolute() for k, v in typed.items() if isinstance(v, str) and Path(v).is_file()
    }
    home = scenario.origin.folder
    with suppress(ValueError):  # On another drive there is no relative path.
        home = Path(os.path.relpath(home.resolve(), out.resolve()))
    return attrs.evolve(
        scenario, document={"paths_from": home, **applied(scenario.document, paths)}
    )
