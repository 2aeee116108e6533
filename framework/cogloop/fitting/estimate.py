"""One fit: the best values, how far they can be trusted, and the search that found them."""

import math
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from cogloop.data.streams import stream
from cogloop.errors import RunError
from cogloop.fitting.intervals import Interval, Profile
from cogloop.fitting.search import FINE, Found, Optimum, descend, minimise
from cogloop.fitting.space import Space, Values
from cogloop.interfaces.objective import Score
from cogloop.scenario.fit import Fit

Evaluate = Callable[[Values], Score]
"""Raises RunError for values at which the model fails."""

AGREEMENT = 0.5
"""Restarts agree if their log-likelihoods are this close, or else their losses within 1%."""


@attrs.define(kw_only=True)
class Estimate:
    values: Values = attrs.field(factory=dict)
    loss: float = math.nan
    log_likelihood: float | None = None
    observations: int = 0
    nuisance: int = 0
    converged: bool = False
    restarts_agree: bool = False
    jagged: bool = False
    at_bound: list[str] = attrs.field(factory=list)
    intervals: dict[str, tuple[float, float, float]] = attrs.field(factory=dict)
    """Each key's 95% confidence limits and its standard error."""
    restarts: list[tuple[Values, float]] = attrs.field(factory=list)
    history: list[tuple[Values, float, int]] = attrs.field(factory=list)
    """Every set of values that the search tried, with its loss and its restart."""
    failure: str = ""

    def scored(self, values: Values, score: Score, space: Space) -> "Estimate":
        """The same search, ending at other values."""
        numbers: dict[str, Any] = score._asdict()
        del numbers["residuals"]
        return attrs.evolve(self, values=values, at_bound=space.at_bound(values), **numbers)


class Trail:
    """Evaluates values, notes each try, and rules out those at which the model fails."""

    def __init__(self, evaluate: Evaluate) -> None:
        self.evaluate, self.restart, self.reason = evaluate, 0, "the objective is not finite"
        self.tried: list[tuple[Values, float, int]] = []

    def __call__(self, values: Values) -> Score:
        try:
            with np.errstate(all="ignore"):
                score = self.evaluate(values)
        except RunError as error:
            score, self.reason = Score(math.inf), str(error)
        score = score if math.isfinite(score.loss) else Score(math.inf)
        self.tried.append((values, score.loss, self.restart))
        return score

    def begin(self, restart: int) -> None:
        self.restart = restart


def estimate(
    evaluate: Evaluate,
    space: Space,
    fit: Fit,
    guesses: list[Values],
    *,
    intervals: bool,
    history: bool,
) -> Estimate:
    """Search a space for the values with the least loss."""
    trail = Trail(evaluate)
    optimum = minimise(
        lambda point: trail(space.values(point)),
        [space.point(each) for each in guesses],
        stream(fit.seed, "fit"),
        restarts=fit.restarts,
        evaluations=fit.evaluations,
        begin=trail.begin,
    )
    if math.isinf(optimum.best.score.loss):
        return Estimate(failure=f"no values gave a score: {trail.reason}")
    found = Estimate(
        converged=optimum.best.converged,
        restarts_agree=_restarts_agree(optimum),
        jagged=optimum.jagged,
        restarts=[(space.values(each.point), each.score.loss) for each in optimum.restarts],
        history=list(trail.tried) if history else [],
    ).scored(space.values(optimum.best.point), optimum.best.score, space)
    return with_intervals(found, trail, space, fit) if intervals else found


def with_intervals(found: Estimate, trail: Trail, space: Space, fit: Fit) -> Estimate:
    """A fit that has not converged gets none, and nor does a key that is at its bound."""
    if not found.converged or found.log_likelihood is None:
        return found
    intervals = _intervals(found, trail, space, fit)
    values, loss, _ = min(trail.tried, key=lambda each: each[1])
    if loss < found.loss - 1e-6 * abs(found.loss):  # The profiles came upon a better fit.
        start = Found(space.point(values), trail(values))
        best = descend(lambda point: trail(space.values(point)), start, fit.evaluations, FINE)
        found = found.scored(space.values(best.point), best.score, space)
        intervals = _intervals(found, trail, space, fit)
    return attrs.evolve(found, intervals=intervals)


def _intervals(found: Estimate, trail: Trail, space: Space, fit: Fit) -> dict[str, Any]:
    profile = Profile(trail, space, found.values, fit.evaluations, jagged=found.jagged)
    intervals = {key: profile.interval(key) for key in space.keys if key not in found.at_bound}
    # Another valley that fits nearly as well belongs in the interval too.
    as_good = [values for values, loss, _ in trail.tried if profile.allows(loss)]
    return {
        key: Interval(
            min(low, *(each[key] for each in as_good)),
            max(high, *(each[key] for each in as_good)),
            error,
        )
        for key, (low, high, error) in intervals.items()
        if as_good
    }


def _restarts_agree(optimum: Optimum) -> bool:
    """Whether a second restart came as low as the best."""
    best, *others = sorted((each.score for each in optimum.restarts), key=lambda each: each.loss)
    if not others:
        return True
    if best.log_likelihood is None or others[0].log_likelihood is None:
        return math.isclose(best.loss, others[0].loss, rel_tol=0.01, abs_tol=1e-12)
    close = math.isclose(best.loss, others[0].loss, abs_tol=1e-12)
    return close or best.log_likelihood - others[0].log_likelihood <= AGREEMENT
