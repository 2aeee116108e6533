"""Testing claims against a trace."""

import itertools
import math
from typing import Literal

import attrs
import xarray as xr

from cogloop.errors import InputError
from cogloop.results.reading import scenario_of
from cogloop.results.selection import selection_of
from cogloop.scenario.claim import Claim, Selection
from cogloop.scenario.plan import Study
from cogloop.spec import Origin

SEED_DIMS = ("seed", "seed_a", "seed_b")
# A mean of 93 passes in 100 must count as at least 0.93, however it rounds.
ROUNDING = 1e-12


@attrs.frozen(kw_only=True)
class Verdict:
    """What became of a claim. It is "missing" when the trace lacks what it needs."""

    claim: str
    source: str
    published: float | str
    test: str
    measured: float | str
    verdict: Literal["holds", "differs", "missing"]
    expected: Literal["holds", "differs"]
    note: str

    @property
    def surprising(self) -> bool:
        return self.verdict != self.expected


def verdicts(trace: xr.DataTree) -> list[Verdict]:
    """The verdict on each claim of the scenario that made a trace."""
    study = Study.of({"claims": scenario_of(trace)["claims"]}, Origin())
    return [judge(claim, trace) for claim in study.claims]


def judge(claim: Claim, trace: xr.DataTree) -> Verdict:
    verdict: Literal["holds", "differs", "missing"]
    measured: float | str
    try:
        measured, holds = _ordering(claim, trace) if claim.increasing else _threshold(claim, trace)
        verdict, note = ("holds", "") if holds else ("differs", claim.reason)
    except InputError as error:
        measured, verdict, note = "", "missing", str(error)
    return Verdict(
        claim=claim.claim,
        source=claim.source,
        published=_test(claim) if claim.published is None else claim.published,
        test=_test(claim),
        measured=measured,
        verdict=verdict,
        expected=claim.expected,
        note=note,
    )


def shown(value: float | str) -> str:
    return (
        value if isinstance(value, str) else f"{value:.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
    )


def _test(claim: Claim) -> str:
    tests = {"within": claim.within, "at least": claim.at_least, "at most": claim.at_most}
    return next((f"{words} {n:g}" for words, n in tests.items() if n is not None), "increasing")


def _threshold(claim: Claim, trace: xr.DataTree) -> tuple[float, bool]:
    per_seed = _per_seed(claim, trace, claim.selection({}))
    if claim.minus is not None:
        per_seed = per_seed - _per_seed(claim, trace, claim.selection(claim.minus))
    measured = _over_seeds(claim, per_seed)
    low = -math.inf if claim.at_least is None else claim.at_least
    high = math.inf if claim.at_most is None else claim.at_most
    if claim.within is not None and isinstance(claim.published, float):
        low, high = claim.published - claim.within, claim.published + claim.within
    slack = ROUNDING * abs(measured)
    return measured, low - slack <= measured <= high + slack


def _ordering(claim: Claim, trace: xr.DataTree) -> tuple[str, bool]:
    tiers = [[_per_seed(claim, trace, each) for each in tier] for tier in claim.tiers()]
    holds = all(
        _over_seeds(claim, higher - lower) > ROUNDING * abs(_over_seeds(claim, lower))
        for below, above in itertools.pairwise(tiers)
        for lower, higher in itertools.product(below, above)
    )
    numbers = (", ".join(shown(_over_seeds(claim, each)) for each in tier) for tier in tiers)
    return (" < " if holds else " ; ").join(numbers), holds


def _per_seed(claim: Claim, trace: xr.DataTree, selection: Selection) -> xr.DataArray:
    values, valid = selection_of(trace, *selection)
    if not claim.skip_nan and (values.isnull() & valid).any():
        raise InputError(f"{selection.value} is undefined (NaN) in some runs")
    others = [dim for dim in values.dims if dim not in SEED_DIMS]
    counted = valid & values.notnull()
    if not counted.any():
        raise InputError(f"{selection.value} has no values there")
    reached = valid.any(others)
    if "seed" in reached.dims and not claim.skip_nan and not reached.all():
        raise InputError(f"{selection.value} has no values there for some seeds")
    # Zeros stand in for a seed with nothing to reduce, and are then masked.
    numbers = values.astype(float).where(counted).where(counted.any(others), 0)
    reduced: xr.DataArray = getattr(numbers, claim.per_seed)(others)
    return reduced.where(counted.any(others)).reset_coords(drop=True)


def _over_seeds(claim: Claim, per_seed: xr.DataArray) -> float:
    if per_seed.isnull().all():
        raise InputError("no seed has values in every selection")
    return float(getattr(per_seed, claim.reduce)())
