"""Analyses of a census: t-tests, a classifier, the prototypes' balance, and a pass mark."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from cogloop import (
    Analysis,
    Array,
    InputError,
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
class _OfCensus(Analysis):
    census: str = parameter(default="census", help="the name of the hopfield-census probe")


@component
class _OfRatios(_OfCensus):
    measure: Literal["ratio", "support"] = parameter(
        default="ratio", help="what is compared: the stability ratio, or a dense net's support"
    )
    shuffle_seed: int | None = parameter(
        default=None,
        at_least=0,
        help="if given, the kinds are shuffled among the states with this seed, as a control",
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
        import xarray as xr

        kind = masked(trace, f"{self.census}/kind_of")
        if self.shuffle_seed is not None:
            states = [["seed", "attractor"]]
            kind = xr.apply_ufunc(
                self._shuffled,
                kind,
                input_core_dims=states,
                output_core_dims=states,
                vectorize=True,
            ).transpose(*kind.dims)
        return masked(trace, f"{self.census}/{self.measure}"), kind

    def _shuffled(self, kind: Array) -> Array:
        shuffled, is_state = kind.copy(), ~np.isnan(kind)
        shuffled[is_state] = np.random.default_rng(self.shuffle_seed).permutation(kind[is_state])
        return shuffled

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
    """Tests whether trained, prototype and spurious states differ in mean stability ratio.

    As in thesis section 4.3, the states of all seeds are taken together, and Levene's test decides
    between Student's t-test and Welch's. A kind with fewer than two states gives NaN.
    """

    levene_level: float = parameter(
        default=0.01, at_least=0, at_most=1, help="Welch's test is used if Levene's p is below this"
    )

    def results(self) -> Variables:
        return {
            "n": Variable("kind", help="the number of distinct states, summed over seeds"),
            "mean": Variable("kind", help="the mean ratio of each kind of state"),
            "sd": Variable("kind", help="the standard deviation of its ratios"),
            "levene_p": Variable("pair", help="p of Levene's test, about the median"),
            "welch": Variable("pair", help="whether Welch's test was used"),
            "t": Variable("pair", help="positive if the first kind's mean is the higher"),
            "df": Variable("pair", help="degrees of freedom"),
            "p": Variable("pair", help="the two-tailed p of the t-test"),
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

    Two thresholds divide the ratios into three bands, one for each kind. They are chosen on the
    first half of the seeds, to give the best mean recall, and are tested on the second half.
    """

    learn_from: Where = parameter(
        default={},
        help="the conditions on which to choose thresholds for all; by default, each has its own",
    )

    def results(self) -> Variables:
        return {
            "threshold": Variable(
                "cut", help="the ratios at which one band ends and the next begins"
            ),
            "band": Variable("kind", help="each kind's band, from 0 for the lowest ratios"),
            "confusion": Variable("kind", "called", help="test states, by true and predicted kind"),
            "recall": Variable("kind", help="the share of a kind's test states predicted rightly"),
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
class Balance(_OfCensus):
    """How evenly the prototypes attract start states, as in thesis Table 4.5.

    Each prototype's count is first summed over the seeds, so all of them must learn the same
    items: set stimulus.seed.
    """

    def declare(self, layout: Layout) -> Variables:
        dims = census_dims(layout, self.census, "found")
        return {
            "balance": Variable(*dims, help="the smallest count over the largest; 1 if even"),
            "upper_limit": Variable(*dims, help="its one-sided 95% confidence limit"),
        }

    def analyse(self, trace: xr.DataTree) -> xr.Dataset:
        import xarray as xr
        from scipy.special import betaincinv

        data_seed = masked(trace, "runs/data_seed")
        if (data_seed.max("seed") > data_seed.min("seed")).any():
            raise InputError("needs every seed to learn the same items; set stimulus.seed")
        counts = masked(trace, f"{self.census}/prototype_count").sum("seed", min_count=1)
        if not counts.sizes["prototype"]:
            raise InputError("needs prototypes; give the census a label as its `category`")
        least, most = counts.min("prototype"), counts.max("prototype")
        most = most.where(most > 0)
        # Clopper and Pearson's limit on the weaker prototype's share of the two counts.
        share = betaincinv(least + 1, most, 0.95)
        limit = (share / (1 - share)).clip(max=1)
        return xr.Dataset({"balance": least / most, "upper_limit": limit}).drop_attrs()


@component
class PassMark(_OfCensus):
    """Whether each condition gives "good results" by the criteria of thesis section 4.3.8.

    The net must learn prototypes more than 75% of the time, and every t-test that can be made
    between two kinds of state must have p below 0.001.
    """

    learning: Literal["runs", "prototypes", "probes"] = parameter(
        default="runs",
        help='how learning is measured: as the share of "runs" that learn prototypes, of '
        '"prototypes" that are reached, or of start states that reach one ("probes")',
    )
    share: float = parameter(
        default=0.75, at_least=0, at_most=1, help="the measure of learning must be above this"
    )
    # The thesis accepts network E, with 14%, and calls D, with 2.7%, severely degraded.
    reached_by: float = parameter(
        default=0.1,
        at_least=0,
        at_most=1,
        help="a run learns prototypes if more than this share of its start states reach one",
    )
    level: float = parameter(
        default=0.001, above=0, at_most=1, help="the p of each t-test must be below this"
    )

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
        reached = masked(trace, f"{self.census}/share").sel(outcome="prototype", drop=True)
        learned = {
            "runs": (reached > self.reached_by).where(found.notnull()),
            "prototypes": found,
            "probes": reached,
        }[self.learning].mean("seed")
        p = RatioTests(census=self.census).analyse(trace)["p"]
        distinct = ~(p >= self.level).any("pair") & p.notnull().any("pair")
        good = (learned > self.share) & distinct
        return xr.Dataset({"learned": learned, "distinct": distinct, "good": good}).drop_attrs()
