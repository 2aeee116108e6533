"""What the stability ratios of a census say: tests, a classifier, and the thesis's pass mark."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from cogloop import (
    Analysis,
    Array,
    Layout,
    Variable,
    Variables,
    Where,
    check_dims,
    component,
    find,
    located,
    masked,
    parameter,
)
from cogloop_basics.figures.style import allowed
from cogloop_hopfield.census import KINDS

if TYPE_CHECKING:
    import xarray as xr

PAIRS = {f"{KINDS[a]}, {KINDS[b]}": (a, b) for a, b in itertools.combinations(range(len(KINDS)), 2)}
LABELS = {"kind": KINDS, "called": KINDS, "pair": tuple(PAIRS), "cut": ("lower", "upper")}


def census_dims(layout: Layout, census: str, variable: str = "kind_of") -> list[str]:
    """The dimensions of a census's samples, apart from the seed."""
    with located("census"):
        dims = find(layout, f"{census}/{variable}").dims
    return [dim for dim in dims if dim not in ("seed", "attractor")]


def by_kind(ratio: Array, kind: Array) -> list[Array]:
    return [ratio[kind == each] for each in range(len(KINDS))]


@component
class _OfRatios(Analysis):
    census: str = parameter(default="census", help="the hopfield-census probe")
    measure: Literal["ratio", "support"] = parameter(
        default="ratio", help="the stability ratio or, for a dense net, the support in its place"
    )

    def results(self) -> Variables:
        """What it gives for one condition."""
        raise NotImplementedError

    def declare(self, layout: Layout) -> Variables:
        dims, results = census_dims(layout, self.census), self.results()
        with located("measure"):
            find(layout, f"{self.census}/{self.measure}")
        own = {
            dim: Variable(dim, coordinate=True) for each in results.values() for dim in each.dims
        }
        return own | {name: each.over(*dims) for name, each in results.items()}

    def ratios(self, trace: xr.DataTree) -> tuple[xr.DataArray, xr.DataArray]:
        measured = masked(trace, f"{self.census}/{self.measure}")
        return measured, masked(trace, f"{self.census}/kind_of")

    def each_condition(
        self, work: Callable[..., dict[str, Any]], ratio: xr.DataArray, kind: xr.DataArray
    ) -> xr.Dataset:
        """Gather `work(ratio, kind)`, whose arguments lie over seeds and attractors."""
        import xarray as xr

        results = self.results()
        arrays = xr.apply_ufunc(
            lambda *given: tuple(map(np.asarray, map(work(*given).get, results))),
            ratio,
            kind,
            input_core_dims=[["seed", "attractor"]] * 2,
            output_core_dims=[each.dims for each in results.values()],
            vectorize=True,
            keep_attrs=False,
        )
        dataset = xr.Dataset(dict(zip(results, arrays, strict=True)))
        for name, each in results.items():
            dataset[name].attrs["description"] = each.help
        return dataset.assign_coords({d: list(LABELS[d]) for d in LABELS if d in dataset.dims})


@component
class RatioTests(_OfRatios):
    """Compares the kinds' stability ratios, pooled over seeds, as thesis section 4.3 does.

    Levene's test decides between Student's t-test and Welch's. A kind with fewer than two states
    is not tested, and gives NaN.
    """

    levene_level: float = parameter(
        default=0.01, at_least=0, at_most=1, help="Levene's p below which Welch's test is used"
    )

    def results(self) -> Variables:
        return {
            "n": Variable("kind", help="distinct states, summed over seeds"),
            "mean": Variable("kind", help="their mean ratio"),
            "sd": Variable("kind", help="their ratios' standard deviation"),
            "levene_p": Variable("pair", help="p of Levene's test, about the median"),
            "welch": Variable("pair", help="whether Welch's test was used"),
            "t": Variable("pair", help="positive if the first kind's mean is the higher"),
            "df": Variable("pair", help="degrees of freedom"),
            "p": Variable("pair", help="two-tailed"),
            "d": Variable("pair", help="Cohen's d, on the pooled standard deviation"),
        }

    def analyse(self, trace: xr.DataTree) -> xr.Dataset:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Empty kinds.
            return self.each_condition(self._tests, *self.ratios(trace))

    def _tests(self, ratio: Array, kind: Array) -> dict[str, Any]:
        groups = by_kind(ratio, kind)
        pairs = [self.compare(groups[a], groups[b]) for a, b in PAIRS.values()]
        return {
            "n": [len(each) for each in groups],
            "mean": [each.mean() for each in groups],
            "sd": [each.std(ddof=1) for each in groups],
            **{name: [pair[name] for pair in pairs] for name in pairs[0]},
        }

    def compare(self, a: Array, b: Array) -> dict[str, float]:
        from scipy import stats

        if min(len(a), len(b)) < 2:
            return {"welch": False, **dict.fromkeys(("levene_p", "t", "df", "p", "d"), np.nan)}
        levene_p = stats.levene(a, b).pvalue
        welch = bool(levene_p < self.levene_level)
        test = stats.ttest_ind(a, b, equal_var=not welch)
        pooled = (len(a) * a.var() + len(b) * b.var()) / (len(a) + len(b) - 2)
        return {
            "welch": welch,
            "levene_p": levene_p,
            "t": test.statistic,
            "df": float(test.df),
            "p": test.pvalue,
            "d": (a.mean() - b.mean()) / np.sqrt(pooled),
        }


@component
class RatioClassifier(_OfRatios):
    """Tells a state's kind from its stability ratio alone, in nets that it has not seen.

    Two thresholds are learned on the first half of the seeds, so as to get right the largest mean
    share of each kind, and are tested on the second half.
    """

    learn_from: Where = parameter(
        default={}, help="conditions whose thresholds serve for all; left out, each has its own"
    )

    def results(self) -> Variables:
        return {
            "threshold": Variable("cut", help="the ratios at which the call changes"),
            "band": Variable("kind", help="each kind's band, from 0 for the lowest ratios"),
            "confusion": Variable("kind", "called", help="test states of each kind, by call"),
            "recall": Variable("kind", help="share of each kind's test states called rightly"),
            "accuracy": Variable(help="mean recall of the kinds that occur; NaN if only one does"),
        }

    def declare(self, layout: Layout) -> Variables:
        check_dims(self.learn_from, census_dims(layout, self.census), "learn_from")
        return super().declare(layout)

    def analyse(self, trace: xr.DataTree) -> xr.Dataset:
        ratio, kind = self.ratios(trace)
        half = ratio.sizes["seed"] // 2
        shared = None
        if source := allowed(ratio, self.learn_from):
            seen = (each.sel(source).isel(seed=slice(half)).values for each in (ratio, kind))
            shared = thresholds(by_kind(*seen))

        def classify(ratio: Array, kind: Array) -> dict[str, Any]:
            cuts, order = shared or thresholds(by_kind(ratio[:half], kind[:half]))
            tested = by_kind(ratio[half:], kind[half:]) if half else [np.zeros(0)] * len(KINDS)
            calls = (order[np.searchsorted(cuts, each)] for each in tested)
            confusion = np.array([np.bincount(each, minlength=len(KINDS)) for each in calls])
            occurs = confusion.any(axis=1)
            recall = confusion.diagonal() / np.where(occurs, confusion.sum(axis=1), np.nan)
            return {
                "threshold": cuts,
                "band": np.argsort(order),
                "confusion": confusion,
                "recall": recall,
                "accuracy": recall[occurs].mean() if occurs.sum() > 1 else np.nan,
            }

        return self.each_condition(classify, ratio, kind)


def thresholds(groups: list[Array]) -> tuple[Array, Array]:
    """The two cuts that give three groups the best mean recall, and the groups from low to high.

    With F the share of a group at or below a cut, the recalls sum to F₀(a) + F₁(b) - F₁(a) + 1 -
    F₂(b), so the best a ≤ b for each b is a running maximum. An empty group gets an empty band.
    """
    order = np.argsort([np.median(each) if len(each) else -np.inf for each in groups])
    values = np.unique(np.concatenate(groups))
    cuts = np.concatenate([[-np.inf], (values[1:] + values[:-1]) / 2, [np.inf]])
    low, middle, high = (
        np.searchsorted(np.sort(groups[n]), cuts, side="right") / max(1, len(groups[n]))
        for n in order
    )
    upper = np.argmax(np.maximum.accumulate(low - middle) + middle - high)
    lower = np.argmax((low - middle)[: upper + 1])
    return cuts[[lower, upper]], order


@component
class PassMark(Analysis):
    """Whether each condition gives "good results" by the criteria of thesis section 4.3.8.

    It must learn prototypes more than 75% of the time, and each t-test that can be made between
    the kinds' ratios must have p below 0.001.
    """

    census: str = parameter(default="census", help="the hopfield-census probe")
    learning: Literal["runs", "prototypes", "probes"] = parameter(
        default="runs",
        help="the share that is taken: of runs with a prototype, prototypes found, or probes",
    )
    share: float = parameter(default=0.75, at_least=0, at_most=1, help="it must be above this")
    level: float = parameter(default=0.001, above=0, at_most=1, help="each p must be below this")

    def declare(self, layout: Layout) -> Variables:
        dims = census_dims(layout, self.census, "found")
        return {
            "learned": Variable(*dims, help="how much of the time prototypes were learned"),
            "distinct": Variable(*dims, help="whether the t-tests told all the kinds found apart"),
            "good": Variable(*dims, help="whether both criteria are met"),
        }

    def analyse(self, trace: xr.DataTree) -> xr.Dataset:
        import xarray as xr

        found = masked(trace, f"{self.census}/found")
        learned = {
            "runs": (found > 0).where(found.notnull()),
            "prototypes": found,
            "probes": masked(trace, f"{self.census}/share").sel(outcome="prototype", drop=True),
        }[self.learning].mean("seed")
        p = RatioTests(census=self.census).analyse(trace)["p"]
        distinct = ~(p >= self.level).any("pair") & p.notnull().any("pair")
        good = (learned > self.share) & distinct
        return xr.Dataset({"learned": learned, "distinct": distinct, "good": good}).drop_attrs()
