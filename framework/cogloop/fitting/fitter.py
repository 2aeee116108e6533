"""Carrying a problem's fits out: case by case on workers, saving each so that it can be resumed."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import attrs
import numpy as np
from scipy.special import expit

from cogloop.components.parameters import to_table
from cogloop.data.variables import Array
from cogloop.errors import InputError
from cogloop.execution.call import Call, Remembered
from cogloop.execution.runner import Progress, Runner
from cogloop.execution.store import MemoryStore
from cogloop.fitting import hierarchy
from cogloop.fitting.estimate import Estimate, Evaluate, estimate
from cogloop.fitting.evaluators import ByRuns
from cogloop.fitting.problem import Candidate, Problem
from cogloop.fitting.sharing import Holding, estimate_together
from cogloop.fitting.space import Space, Values
from cogloop.interfaces.objective import Score
from cogloop.scenario.fit import Fit

MOST_REMEMBERED_RESIDUALS = 1000


class Fitted(NamedTuple):
    """A model, with an estimate for each of its cases."""

    candidate: Candidate
    estimates: list[Estimate]
    group: dict[str, tuple[float, float, float]]
    """Of a hierarchical fit: each key's typical value, and those one standard deviation away."""


class Fitter:
    def __init__(
        self, problem: Problem, runner: Runner, store: MemoryStore, progress: Progress
    ) -> None:
        self.problem, self.runner, self.store, self.progress = problem, runner, store, progress
        plan, self.fit = problem.plan, problem.fit
        self.identity = json.dumps(
            [to_table(self.fit), sorted(plan.inputs.values()), list(plan.seeds), problem.swept]
        )

    def fit_all(self) -> list[Fitted]:
        by_participant = "participant" in self.problem.each
        intervals = not by_participant if self.fit.intervals is None else self.fit.intervals
        candidates = self.problem.candidates
        fitted = [
            self.fit_one(each, "fit", intervals=intervals, history=len(each.cases) == 1)
            for each in candidates
        ]
        if all(estimate.failure for each in fitted for estimate in each.estimates):
            raise InputError(fitted[0].estimates[0].failure, "fit", self.problem.scenario.name)
        return fitted

    def fit_one(
        self, candidate: Candidate, purpose: str, *, intervals: bool = False, history: bool = False
    ) -> Fitted:
        """`purpose` tells apart fits of one model to different data."""
        cases, keys = [each.evaluate for each in candidate.cases], candidate.keys
        shared, own = keys.space.split(self.fit.shared)
        intervals, names = (
            intervals and not self.fit.hierarchical,
            [str(each.labels) for each in candidate.cases],
        )
        # A single search stays in this process, and the workers share the runs of each evaluation.
        here = isinstance(cases[0], ByRuns) and (len(cases) == 1 or shared.size > 0)
        cases = [
            attrs.evolve(each, runner=self.runner) if here and isinstance(each, ByRuns) else each
            for each in cases
        ]
        self.runner.tasks_to_follow = self.fit.evaluations * len(self.problem.plan.seeds) * here
        label = f"{purpose} {candidate.labels}"
        if shared.size:
            work = partial(_together, cases, shared, own, self.fit, keys.given, intervals)
            (found,) = self._carry_out(label, {"all": work}, here=here)
            estimates = (
                [Estimate(**each) for each in found]
                if isinstance(found, list)
                else [Estimate(failure=found)] * len(cases)
            )
        else:
            search = partial(
                estimate,
                space=keys.space,
                fit=self.fit,
                guesses=[keys.given],
                intervals=intervals,
                history=history,
            )
            found = self._carry_out(
                label,
                {
                    name: partial(_alone, search, each)
                    for name, each in zip(names, cases, strict=True)
                },
                here=here,
            )
            estimates = [
                Estimate(failure=each) if isinstance(each, str) else Estimate(**each)
                for each in found
            ]
        if self.fit.hierarchical:
            return self._pulled_together(candidate, label, estimates, own)
        return Fitted(candidate, estimates, {})

    def _pulled_together(
        self, candidate: Candidate, label: str, estimates: list[Estimate], own: Space
    ) -> Fitted:
        kept = [n for n, each in enumerate(estimates) if not each.failure]
        if len(kept) < 2 or any(
            estimates[n].nuisance or estimates[n].log_likelihood is None for n in kept
        ):
            raise InputError(
                "needs a likelihood as its objective, and several participants", "fit.hierarchical"
            )
        held = {key: v for key, v in estimates[kept[0]].values.items() if key not in own.keys}
        cases = [Holding(candidate.cases[n].evaluate, held) for n in kept]

        def posteriors(
            number: int, group: hierarchy.Normal, starts: Array
        ) -> list[hierarchy.Normal]:
            works = {
                str(candidate.cases[n].labels): partial(
                    _posterior, each, own, group, start, self.fit.evaluations
                )
                for n, each, start in zip(kept, cases, starts, strict=True)
            }
            found = self._carry_out(f"{label} round {number}", works)
            return [
                hierarchy.Normal(start, group.variance)
                if isinstance(each, str)
                else hierarchy.Normal(*each)
                for each, start in zip(found, starts, strict=True)
            ]

        separate = np.array([hierarchy.logits(own.point(estimates[n].values)) for n in kept])
        group, modes, settled = hierarchy.fit_group(posteriors, separate)
        for n, evaluate, mode in zip(kept, cases, modes, strict=True):
            values = own.values(expit(mode))
            moved = attrs.evolve(estimates[n], converged=settled, restarts=[])
            estimates[n] = moved.scored(held | values, evaluate(values), candidate.keys.space)
        spread = [own.values(expit(group.mean + side * group.variance**0.5)) for side in (0, -1, 1)]
        return Fitted(
            candidate,
            estimates,
            {key: (spread[0][key], spread[1][key], spread[2][key]) for key in own.keys},
        )

    def _carry_out(
        self, label: str, works: Mapping[str, Callable[[Remembered], Any]], *, here: bool = False
    ) -> list[Any]:
        """What each gives, or else the reason why it failed."""
        keys = (hashlib.sha256(f"{self.identity} {label} {name}".encode()) for name in works)
        calls = [
            Call(key=f"{key.hexdigest()[:20]}-fit", name=name, work=work)
            for key, (name, work) in zip(keys, works.items(), strict=True)
        ]
        self.runner.carry_out(calls, self.problem.plan, self.store, self.progress, here=here)
        return [Call.result(self.store.source(call.key)) for call in calls]


def _alone(
    search: Callable[[Evaluate], Estimate], evaluate: Evaluate, memory: Remembered
) -> dict[str, Any]:
    return attrs.asdict(search(_remembering(evaluate, memory, "")), recurse=False)


def _together(
    cases: Sequence[Evaluate],
    shared: Space,
    own: Space,
    fit: Fit,
    guess: Values,
    intervals: bool,
    memory: Remembered,
) -> list[dict[str, Any]]:
    cases = [_remembering(each, memory, str(number)) for number, each in enumerate(cases)]
    return [
        attrs.asdict(each, recurse=False)
        for each in estimate_together(cases, shared, own, fit, guess, intervals=intervals)
    ]


def _posterior(
    evaluate: Evaluate,
    space: Space,
    group: hierarchy.Normal,
    start: Array,
    evaluations: int,
    memory: Remembered,
) -> hierarchy.Normal:
    return hierarchy.posterior(evaluate, space, group, start, evaluations)


def _remembering(evaluate: Evaluate, memory: Remembered, case: str) -> Evaluate:
    """A search repeats exactly, so with its scores remembered it resumes where it was stopped."""

    def score(values: Values) -> Score:
        key = f"{case}{sorted(values.items())}"
        if key in memory.known:
            return Score(*memory.known[key])
        found = evaluate(values)
        if found.residuals is None or len(found.residuals) <= MOST_REMEMBERED_RESIDUALS:
            memory.keep(key, found)
        return found

    return score
