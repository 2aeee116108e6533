"""Testing claims against a trace."""

import itertools
import json
import math
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

import attrs
import numpy as np
import xarray as xr

from cogloop.components.parameters import Origin
from cogloop.data.layout import pair_of, split_value
from cogloop.data.names import has_label, label_text
from cogloop.data.variables import safe_name
from cogloop.errors import InputError
from cogloop.scenario.claim import Claim, Selection
from cogloop.scenario.plan import Study
from cogloop.trace.reading import runs_of, scenario_of, sweep_dims
from cogloop.trace.selection import require_runs, selection_of

ORIGINS = {"published": "Published findings", "ours": "Checks of our own"}
SEED_DIMS = ("seed", *pair_of("seed"))
# A mean of 93 passes in 100 must count as at least 0.93, however it rounds.
ROUNDING = 1e-12


@attrs.frozen(kw_only=True)
class Verdict:
    """What became of a claim. It is "missing" when the trace lacks what it needs."""

    claim: str
    source: str
    origin: Literal["published", "ours"]
    published: float | str
    test: str
    measured: float | str = ""
    seeds: int = 0
    """How many seeds the measured value rests on; 0 for a value that an analysis has pooled."""
    uncertainty: str = ""
    control: float | str = ""
    """What the same test measured on the claim's control."""
    verdict: Literal["holds", "differs", "missing"] = "missing"
    expected: Literal["holds", "differs"]
    note: str = ""
    tuned: str

    @property
    def surprising(self) -> bool:
        return self.verdict != self.expected

    @property
    def caveats(self) -> str:
        """What must be read with the verdict, wherever it is shown."""
        tuned = self.tuned and f"Chosen with the result in view: {self.tuned.rstrip('.')}."
        return " ".join(filter(None, (self.note, tuned)))


class Measurement(NamedTuple):
    """A claim's test in one condition."""

    value: float | str
    holds: bool
    margin: float
    """How far inside its test the value lies."""
    per_seed: xr.DataArray
    """The numbers that the margin rests on."""


def verdicts(trace: xr.DataTree) -> list[Verdict]:
    """The verdict on each claim of the scenario that made a trace."""
    study = Study.of({"claims": scenario_of(trace)["claims"]}, Origin())
    return [judge(claim, trace) for claim in study.claims]


def judge(claim: Claim, trace: xr.DataTree) -> Verdict:
    cited = claim.source and claim.published is not None
    unjudged = Verdict(
        claim=claim.claim,
        source=claim.source,
        origin=claim.origin or ("published" if cited else "ours"),
        published=_test(claim) if claim.published is None else claim.published,
        test=_test(claim),
        expected=claim.expected,
        tuned=claim.tuned,
    )
    try:
        condition, found = _worst(claim, trace)
        control = _worst(claim.on_control(), trace)[1] if claim.control else None
    except InputError as error:
        return attrs.evolve(unjudged, note=str(error))
    notes = [] if found.holds else [claim.reason]
    if vacuous := bool(found.holds and control and control.holds):
        notes = ["Its control passes the same test.", claim.reason]
    notes += [f"The worst of its conditions is {condition}."] if condition else []
    seeds, uncertainty = _uncertainty(claim, found.per_seed)
    return attrs.evolve(
        unjudged,
        measured=found.value,
        seeds=seeds,
        uncertainty=uncertainty,
        control=control.value if control else "",
        verdict="holds" if found.holds and not vacuous else "differs",
        note=" ".join(filter(None, notes)),
    )


def tally(judged: Collection[Verdict]) -> list[str]:
    """How many claims hold, with published findings apart from the project's own checks."""
    lines = []
    for origin, title in ORIGINS.items():
        if own := [each for each in judged if each.origin == origin]:
            counts = Counter(each.verdict for each in own)
            tuned = sum(bool(each.tuned) for each in own if each.verdict == "holds")
            line = f"{title}: {counts['holds']} of {len(own)} hold"
            line += f" ({tuned} with choices made with the result in view)" if tuned else ""
            line += f"; {counts['missing']} could not be tested" if counts["missing"] else ""
            lines.append(f"{line}.")
    return lines


def shown(value: float | str) -> str:
    return (
        value if isinstance(value, str) else f"{value:.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
    )


def _test(claim: Claim) -> str:
    tests = {"within": claim.within, "at least": claim.at_least, "at most": claim.at_most}
    return next((f"{words} {n:g}" for words, n in tests.items() if n is not None), "increasing")


def _worst(claim: Claim, trace: xr.DataTree) -> tuple[str, Measurement]:
    """The condition in which a claim fares worst, named if there are several."""
    tiers = [[_per_seed(claim, trace, each) for each in tier] for tier in claim.tiers()]
    if claim.minus is not None:
        tiers = [[tiers[0][0] - _per_seed(claim, trace, claim.selection(claim.minus))]]
    compare = _ordering if claim.increasing else _threshold
    found = {title: compare(claim, each) for title, each in _by_condition(tiers)}
    if not found:
        raise InputError("no seed has values in every selection")
    title = min(found, key=lambda title: (found[title].holds, found[title].margin))
    return title if len(found) > 1 else "", found[title]


def _by_condition(
    tiers: list[list[xr.DataArray]],
) -> Iterator[tuple[str, list[list[xr.DataArray]]]]:
    """The selections in each condition that they leave open, and that records them all."""
    common = xr.broadcast(*xr.align(*(each for tier in tiers for each in tier)))
    dims = [dim for dim in common[0].dims if dim not in SEED_DIMS]
    for labels in itertools.product(*(common[0][dim].values.tolist() for dim in dims)):
        point = dict(zip(dims, labels, strict=True))
        here = [each.sel(point, drop=True) for each in common]
        if np.all([each.notnull() for each in here], axis=0).any():
            title = ", ".join(f"{dim} = {label_text(label)}" for dim, label in point.items())
            yield title, [[here.pop(0) for _ in tier] for tier in tiers]


def _threshold(claim: Claim, tiers: list[list[xr.DataArray]]) -> Measurement:
    ((per_seed,),) = tiers
    measured = _over_seeds(claim, per_seed)
    low = -math.inf if claim.at_least is None else claim.at_least
    high = math.inf if claim.at_most is None else claim.at_most
    if claim.within is not None and isinstance(claim.published, float):
        low, high = claim.published - claim.within, claim.published + claim.within
    if not math.isfinite(measured):
        return Measurement(measured, low <= measured <= high, -math.inf, per_seed)
    margin = min(measured - low, high - measured)
    return Measurement(measured, margin >= -ROUNDING * abs(measured), margin, per_seed)


def _ordering(claim: Claim, tiers: list[list[xr.DataArray]]) -> Measurement:
    steps = [
        (_over_seeds(claim, higher - lower), _over_seeds(claim, lower), higher - lower)
        for below, above in itertools.pairwise(tiers)
        for lower, higher in itertools.product(below, above)
    ]
    holds = all(step > ROUNDING * abs(start) for step, start, _ in steps)
    smallest, _, per_seed = min(steps, key=lambda each: each[0])
    numbers = (", ".join(shown(_over_seeds(claim, each)) for each in tier) for tier in tiers)
    return Measurement((" < " if holds else " ; ").join(numbers), holds, smallest, per_seed)


def _per_seed(claim: Claim, trace: xr.DataTree, selection: Selection) -> xr.DataArray:
    """One number for each seed, in each condition that is not pooled."""
    require_runs(trace, selection.where)
    values, valid = selection_of(trace, *selection)
    if not claim.skip_nan and (values.isnull() & valid).any():
        raise InputError(f"{selection.value} is undefined (NaN) in some runs")
    counted = valid & values.notnull()
    if not counted.any():
        raise InputError(f"{selection.value} has no values there")
    swept = [dim for dim in sweep_dims(trace) if dim in values.dims]
    if not claim.skip_nan:
        _require_reached(trace, selection, valid, swept)
    pooled = set(map(safe_name, claim.pool))
    apart = [dim for dim in swept if dim not in pooled and values.sizes[dim] > 1]
    others = [dim for dim in values.dims if dim not in (*SEED_DIMS, *apart)]
    # Zeros stand in for a seed with nothing to reduce, and are then masked.
    numbers = values.astype(float).where(counted).where(counted.any(others), 0)
    reduced: xr.DataArray = getattr(numbers, claim.per_seed)(others)
    return reduced.where(counted.any(others)).reset_coords(drop=True)


def _require_reached(
    trace: xr.DataTree, selection: Selection, valid: xr.DataArray, swept: list[str]
) -> None:
    """Every run that has the probe must have each of the samples that the selection names."""
    if "seed" not in valid.dims:
        return
    group, _ = split_value(selection.value)
    settings = runs_of(trace)["settings"]
    named = [dim for dim in swept if dim in selection.where]
    asked: xr.DataArray | bool = True
    if "probe" in trace[group].attrs:
        settings = settings.sel({dim: valid[dim] for dim in swept})
        probes = [map(safe_name, json.loads(each)["probes"]) for each in settings.values.flat]
        asked = settings.copy(data=np.reshape([group in each for each in probes], settings.shape))
        asked = asked | ~asked.any([dim for dim in swept if dim not in named])
    parts = [valid]
    for name, wanted in selection.where.items():
        if isinstance(wanted, tuple) and name not in swept and name != "seed":
            labels = valid[name]
            parts += [valid & labels.copy(data=has_label(labels.values, v, name)) for v in wanted]
    for part in parts:
        if (asked & ~part.any([dim for dim in part.dims if dim not in (*swept, "seed")])).any():
            raise InputError(f"{selection.value} has no values there in some runs")


def _over_seeds(claim: Claim, per_seed: xr.DataArray) -> float:
    return float(getattr(per_seed, claim.reduce)())


def _uncertainty(claim: Claim, per_seed: xr.DataArray) -> tuple[int, str]:
    """The number of seeds, and how much they disagree, in words."""
    if not per_seed.dims:
        return 0, ""
    # Pairs of seeds are not independent. To first order, each seed's own mean counts twice.
    own = per_seed.mean(per_seed.dims[1:]).dropna(per_seed.dims[0]).values
    seeds, of = len(own), "the smallest step's " if claim.increasing else ""
    if seeds == 1:
        return 1, "1 seed"
    if claim.reduce == "mean" and np.isfinite(own).all():
        error = per_seed.ndim * own.std(ddof=1) / math.sqrt(seeds)
        return seeds, f"{of}standard error {error:.2g}, {seeds} seeds"
    low, high = shown(float(per_seed.min())), shown(float(per_seed.max()))
    return seeds, f"{of}range {low} to {high}, {seeds} seeds"
