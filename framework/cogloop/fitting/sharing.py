"""Fitting several participants or conditions at once, when some keys serve them all."""

import math
from collections.abc import Sequence
from functools import lru_cache

import attrs
import numpy as np

from cogloop.fitting.estimate import Estimate, Evaluate, Trail, estimate, with_intervals
from cogloop.fitting.search import FINE, Found, descend
from cogloop.fitting.space import Space, Values
from cogloop.interfaces.objective import Score, normal_log_likelihood
from cogloop.scenario.fit import Fit


def total(scores: Sequence[Score]) -> Score:
    """The score of several independent sets of data."""
    if len(scores) == 1:
        return scores[0]
    loss, count = sum(each.loss for each in scores), sum(each.observations for each in scores)
    parts = [each.residuals for each in scores if each.residuals is not None]
    known = [each.log_likelihood for each in scores if each.log_likelihood is not None]
    likelihood = sum(known) if len(known) == len(scores) else None
    if nuisance := max(each.nuisance for each in scores):
        likelihood = normal_log_likelihood(loss, count)
    return Score(
        loss,
        np.concatenate(parts) if len(parts) == len(scores) else None,
        likelihood,
        count,
        nuisance,
    )


def estimate_together(
    cases: Sequence[Evaluate],
    shared: Space,
    own: Space,
    fit: Fit,
    guess: Values,
    *,
    intervals: bool,
) -> list[Estimate]:
    """Start with every key shared, let each case find its own, and then descend on all at once."""
    whole = Space((*shared.parts, *own.parts))
    tied = estimate(
        lambda values: total([each(values) for each in cases]),
        whole,
        fit,
        [guess],
        intervals=False,
        history=False,
    )
    if tied.failure:
        return [tied] * len(cases)
    space = Space(
        (*shared.parts, *(p for n in range(len(cases)) for p in own.renamed(f"{n}:").parts))
    )
    common, found = {key: tied.values[key] for key in shared.keys}, [tied] * len(cases)

    def values_of(case: int, joint: Values) -> Values:
        return {key: joint.get(key, joint.get(f"{case}:{key}", math.nan)) for key in whole.keys}

    # Remembering each case's scores, a step in one's own keys costs one evaluation and not all.
    @lru_cache(maxsize=2 * len(cases) * (whole.size + 1))
    def score(case: int, values: tuple[float, ...]) -> Score:
        return cases[case](dict(zip(whole.keys, values, strict=True)))

    trail = Trail(
        lambda joint: total([score(n, (*values_of(n, joint).values(),)) for n in range(len(cases))])
    )
    for _ in range(2):
        found = [
            estimate(
                Holding(each, common), own, fit, [before.values], intervals=False, history=False
            )
            if own.size
            else before
            for each, before in zip(cases, found, strict=True)
        ]
        joint = common | {
            f"{n}:{key}": each.values[key] for n, each in enumerate(found) for key in own.keys
        }
        start = Found(space.point(joint), trail(joint))
        limit = fit.evaluations * len(cases)
        best = descend(lambda point: trail(space.values(point)), start, limit, FINE * 1000)
        joint, trail.tried = space.values(best.point), []
        common = {key: joint[key] for key in shared.keys}
        found = [attrs.evolve(each, values=values_of(n, joint)) for n, each in enumerate(found)]
    together = Estimate(converged=best.converged, jagged=tied.jagged).scored(
        joint, best.score, space
    )
    together = with_intervals(together, trail, space, fit) if intervals else together
    estimates = []
    for n, each in enumerate(found):
        values = values_of(n, together.values)
        limits = {
            k: v
            for k in whole.keys
            for name in (k, f"{n}:{k}")
            if (v := together.intervals.get(name))
        }
        each = attrs.evolve(
            each, converged=each.converged and best.converged, intervals=limits, restarts=[]
        )
        estimates.append(each.scored(values, cases[n](values), whole))
    return estimates


@attrs.frozen
class Holding:
    """Evaluates with some keys held at given values."""

    evaluate: Evaluate
    held: Values

    def __call__(self, values: Values) -> Score:
        return self.evaluate(self.held | values)
