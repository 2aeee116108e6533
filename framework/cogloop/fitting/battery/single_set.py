"""One set of a model's values for all the experiments."""

import math
from collections.abc import Sequence

import numpy as np

from cogloop.fitting.battery.entries import READ_OUT, Entry
from cogloop.fitting.estimate import Estimate, estimate
from cogloop.fitting.problem import Problem
from cogloop.fitting.space import Range, Space, Values
from cogloop.interfaces.objective import Score
from cogloop.scenario.conditions import value_at


def fit_together(problems: Sequence[Problem], guesses: list[Values]) -> Estimate:
    """Minimise the sum of the losses. `guesses` are among the starts."""
    candidates = [each for problem in problems for each in problem.candidates]
    cases = [case.evaluate for each in candidates for case in each.cases]
    space = _common([each.keys.space for each in candidates])
    if not space.size:
        return Estimate()

    def evaluate(values: Values) -> Score:
        scores = [each(values) for each in cases]
        residuals = [each.residuals for each in scores if each.residuals is not None]
        whole = np.concatenate(residuals) if len(residuals) == len(scores) else None
        return Score(math.fsum(each.loss for each in scores), whole)

    starts = [candidates[0].keys.given, *guesses]
    return estimate(evaluate, space, problems[0].fit, starts, intervals=False, history=False)


def loss_at(values: Values, problem: Problem) -> float:
    return sum(case.evaluate(values).loss for each in problem.candidates for case in each.cases)


def carried_over(values: Values, fitted: Entry, entry: Entry) -> Values:
    """Those that apply in another experiment. Without feedback there is no choice or read-out."""
    if entry.design.target:
        return values
    is_read = value_at(fitted.settings, "learner.kind") == READ_OUT
    own = "learner.learner." if is_read else "learner."
    return {f"learner.{k.removeprefix(own)}": v for k, v in values.items() if k.startswith(own)}


def _common(spaces: Sequence[Space]) -> Space:
    """The keys that all have, within the bounds of all.

    Shares of attention belong to one experiment's features, so they are not among them.
    """
    ranges = [{p.key: p for p in each.parts if isinstance(p, Range)} for each in spaces]
    shared = [[each[key] for each in ranges] for key in ranges[0] if all(key in r for r in ranges)]
    return Space(
        tuple(
            Range(own[0].key, max(p.low for p in own), min(p.high for p in own), own[0].whole)
            for own in shared
        )
    )
