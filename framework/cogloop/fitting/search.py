"""Finding the lowest point of a loss over the unit cube, whether it is smooth or jagged.

The cube is scouted at evenly scattered points, and a local search descends from the best few. If
the loss then proves jagged, slopes mean nothing, and differential evolution takes over.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.stats import qmc

from cogloop.data.variables import Array
from cogloop.interfaces.objective import Score

Surface = Callable[[Array], Score]

SCOUTS_PER_KEY = 16
ROUGH, FINE = 1e-5, 1e-11
"""A descent ends once a step gains less than this share of the loss."""
SLOPE_STEP = 1e-7
STRIDE, STRIDES = 0.004, 12
"""The walk on which a surface is tested for jumps."""
PATIENCE, GAIN = 25, 1e-3
"""Evolution has converged once so many generations gained less than this share of the loss."""


class Found(NamedTuple):
    """The best point of a search."""

    point: Array
    score: Score
    converged: bool = False


class Optimum(NamedTuple):
    best: Found
    restarts: list[Found]
    jagged: bool


class _Exhausted(Exception):
    pass


class _Search:
    """One optimiser's view of a surface: a loss without units, and a limit on evaluations."""

    def __init__(self, surface: Surface, start: Found, evaluations: int) -> None:
        self.surface, self.best, self.left = surface, start, evaluations
        self.unit = abs(start.score.loss) or 1.0

    def run(self, optimiser: Callable[[], bool]) -> Found:
        with suppress(_Exhausted), np.errstate(all="ignore"):
            converged = bool(optimiser())
            return self.best._replace(converged=converged)
        return self.best._replace(converged=False)

    def score(self, point: Array) -> Score:
        if not self.left:
            raise _Exhausted
        self.left -= 1
        score = self.surface(point := point.clip(0, 1))
        if score.loss < self.best.score.loss:
            self.best = Found(point, score)
        return score

    def loss(self, point: Array) -> float:
        """Values at which the model fails are high ground, not a hole in the surface."""
        return min(self.score(point).loss / self.unit, 1e6)

    def slope(self, point: Array, loss: float) -> Array:
        steps = np.where(point < 0.5, SLOPE_STEP, -SLOPE_STEP)
        # The choice rule's keys come last. Moved first, they need no new simulation.
        losses = [self.loss(each) for each in (point + np.diag(steps))[::-1]][::-1]
        slopes: Array = (np.array(losses) - loss) / steps
        return slopes


def minimise(
    surface: Surface,
    guesses: Sequence[Array],
    rng: np.random.Generator,
    *,
    restarts: int,
    evaluations: int,
    begin: Callable[[int], None] = lambda restart: None,
) -> Optimum:
    """Search from scattered points and from `guesses`. `evaluations` limits each restart.

    `begin` is told when each restart does.
    """
    keys = len(guesses[0])
    power = math.ceil(math.log2(max(restarts, SCOUTS_PER_KEY * max(2, keys))))
    points = [*guesses, *qmc.Sobol(keys, rng=rng).random_base2(power)][: max(restarts, evaluations)]
    scouts = sorted((Found(point, surface(point)) for point in points), key=_loss)
    if math.isinf(_loss(scouts[0])):
        return Optimum(scouts[0], scouts[:1], jagged=False)
    starts = [each for each in scouts[:restarts] if math.isfinite(_loss(each))]
    ends = []
    for number, start in enumerate(starts):
        begin(number)
        ends.append(descend(surface, start, evaluations, ROUGH))
    begin(lowest := int(np.argmin([*map(_loss, ends)])))
    best = ends[lowest]
    if not is_jagged(surface, best):
        polished = descend(surface, best, evaluations, FINE)
        ends[lowest] = polished._replace(converged=polished.converged or best.converged)
        return Optimum(ends[lowest], ends, jagged=False)
    population = [each.point for each in (*ends, *scouts[len(ends) :])][: max(15, 8 * keys)]
    best = _evolve(surface, best, np.array(population), restarts * evaluations, rng)
    ends[lowest] = crawl(surface, best, evaluations)._replace(converged=best.converged)
    return Optimum(ends[lowest], ends, jagged=True)


def descend(surface: Surface, start: Found, evaluations: int, tolerance: float) -> Found:
    """Follow the slope down: by least squares if the loss has residuals, or else by L-BFGS."""
    search, first = _Search(surface, start, evaluations), start.score.residuals

    def by_least_squares() -> bool:
        assert first is not None
        size = np.linalg.norm(first) or 1.0

        def residuals(point: Array) -> Array:
            found = search.score(point - 1).residuals
            return np.full_like(first, 1e3) if found is None else found / size

        # The cube is shifted to 1-2 because SciPy's first step is as long as the point.
        limits = {"xtol": 1e-10, "ftol": tolerance, "gtol": 1e-12, "max_nfev": evaluations}
        return bool(
            optimize.least_squares(residuals, start.point + 1, bounds=(1, 2), **limits).success
        )

    def by_slope() -> bool:
        result = optimize.minimize(
            lambda point: (loss := search.loss(point), search.slope(point, loss)),
            start.point,
            method="L-BFGS-B",
            jac=True,
            bounds=optimize.Bounds(0, 1),
            options={"ftol": tolerance, "gtol": 1e-7},
        )
        return bool(result.success)

    return search.run(by_slope if first is None else by_least_squares)


def crawl(surface: Surface, start: Found, evaluations: int) -> Found:
    """Go down without slopes, by Nelder and Mead's simplex."""
    search = _Search(surface, start, evaluations)
    corners = start.point + np.diag(np.where(start.point < 0.5, 0.05, -0.05))
    options = {"initial_simplex": [start.point, *corners], "xatol": 1e-3, "fatol": math.inf}
    cube = optimize.Bounds(0, 1)
    return search.run(
        lambda: (
            optimize.minimize(
                search.loss, start.point, method="Nelder-Mead", bounds=cube, options=options
            ).success
        )
    )


def is_jagged(surface: Surface, found: Found) -> bool:
    """Whether the loss jumps or stands still on a short walk towards the middle of the cube."""
    stride = np.where(found.point < 0.5, STRIDE, -STRIDE)
    losses = np.array([surface(found.point + n * stride).loss for n in range(1, STRIDES + 1)])
    if not np.isfinite(losses).all():
        return True
    rises = np.diff([_loss(found), *losses])
    return bool(not rises.all() or abs(np.diff(rises, 2)).max() > 0.25 * abs(rises).max())


def _evolve(
    surface: Surface, best: Found, population: Array, evaluations: int, rng: np.random.Generator
) -> Found:
    search, losses = _Search(surface, best, evaluations), []

    def stalled(*_: object) -> bool:
        """On a jagged surface the population may never agree, so its best member is watched."""
        losses.append(_loss(search.best))
        return len(losses) > PATIENCE and losses[-PATIENCE - 1] - losses[-1] <= GAIN * losses[-1]

    def evolve() -> bool:
        optimize.differential_evolution(
            search.loss,
            [(0, 1)] * len(best.point),
            strategy="randtobest1bin",
            init=population,
            recombination=0.9,
            tol=GAIN,
            atol=1e-9,
            maxiter=evaluations,
            callback=stalled,
            polish=False,
            rng=rng,
        )
        return True  # A search that runs out of evaluations does not get here.

    return search.run(evolve)


def _loss(found: Found) -> float:
    return found.score.loss
