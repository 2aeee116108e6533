"""The settings of an evaluation, and the one routine that Python and scenarios both call."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from cogloop import (
    Array,
    Arrays,
    InputError,
    Spec,
    Variable,
    component,
    located,
    one_blas_thread,
    parameter,
    unknown_name,
)
from cogloop_similarity.arrays import Named, best_named, matched
from cogloop_similarity.comparison import MOST_RESAMPLED
from cogloop_similarity.geometry import Undefined, check_size, pair_count
from cogloop_similarity.group.significance import Correction, Estimate, Over, corrected
from cogloop_similarity.group.stacks import Chosen, Stack

if TYPE_CHECKING:
    import xarray as xr

Correlation: TypeAlias = Literal["pearson", "spearman", "kendall", "tau-a"]
Runs: TypeAlias = Mapping[Any, Sequence[Named | Undefined]]
"""Each model's representation for each seed, or the reason why it has none."""

RESULTS = {
    "r": Variable(
        "model", "seed", "subject", help="correlation of the model's distances with the subject's"
    ),
    "mean": Variable("model", help="mean r"),
    "error": Variable("model", help="standard error of that mean"),
    "low": Variable("model", help="lower end of its confidence interval"),
    "high": Variable("model", help="upper end of its confidence interval"),
    "ceiling_low": Variable(help="mean r of a subject with the mean of the other subjects"),
    "ceiling_high": Variable(help="mean r of a subject with the mean of all subjects"),
    "p_zero": Variable("model", help="p for a mean above 0, one-sided"),
    "p_ceiling": Variable(
        "model", help="p for a mean below ceiling_low, one-sided; needs 3 subjects"
    ),
    "p_difference": Variable("model", "rival", help="p for unequal means, two-sided"),
    "pairs": Variable("subject", help="how many pairs of items the subject was scored on"),
    "reason": Variable("model", help="why some of the model's results are NaN, if they are"),
}
ONE_SUBJECT = 'a test over subjects needs at least two of them; set over = "items"'
NO_CORRELATION = "its distances, or every subject's, are all equal or are explained by `partial`"


@component
class Evaluation(Spec):
    """How models are held against subjects, and what is inferred."""

    method: Correlation = parameter(
        default="spearman", help="how distances are correlated; use tau-a if models predict ties"
    )
    over: Over = parameter(
        default="both", help="whether the tests generalise to other subjects, other items or both"
    )
    partial: tuple[str, ...] = parameter(
        default=(), help="models that are partialled out of the others, and not scored themselves"
    )
    items: Chosen = parameter(
        default="rated",
        help='which items to use: all that are "rated", those "shared" with the models, or a list '
        "of names",
    )
    correction: Correction = parameter(
        default="holm",
        help="the correction for multiple comparisons: Holm's, the false discovery rate, or none",
    )
    resamples: int = parameter(
        default=1000,
        at_least=10,
        at_most=100_000,
        help="the number of bootstrap samples of the items",
    )
    confidence: float = parameter(
        default=0.95, above=0, at_most=0.9999, help="the confidence level of the intervals"
    )
    seed: int = parameter(default=0, at_least=0, help="the seed of the bootstrap")

    def validate(self) -> None:
        if self.partial and self.method not in ("pearson", "spearman"):
            raise InputError(f"needs the method pearson or spearman, not {self.method}", "partial")

    def scored(self, models: Collection[Any]) -> list[Any]:
        """The models that are not partialled out."""
        for name in self.partial:
            if name not in map(str, models):
                raise InputError(unknown_name("model", name, models), "partial")
        if not (scored := [name for name in models if str(name) not in self.partial]):
            raise InputError("leaves no model to score", "partial")
        return scored

    def against(self, models: Runs, subjects: Stack) -> xr.Dataset:
        """The results for one group of subjects, before their p-values are corrected."""
        import xarray as xr

        scored = self.scored(models)
        with one_blas_thread(), warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            subjects = _on_common_items(subjects, models, self.items)
            distances, reasons = _distances(models, subjects)
            covariates = [
                np.nanmean(runs, axis=0) for name, runs in distances.items() if name not in scored
            ]
            for name in distances.keys() - scored:
                if np.isnan(distances[name]).all():
                    raise InputError(f"{name!r} has no distances: {reasons[name]}", "partial")
            results = self._results(
                np.stack([distances[name] for name in scored]), subjects, covariates
            )
        results["reason"] = np.array(
            [reasons[name] or self._reason(results, number) for number, name in enumerate(scored)]
        )
        return xr.Dataset(
            {
                name: (variable.dims, results[name], {"description": variable.help})
                for name, variable in RESULTS.items()
            },
            {"model": scored, "rival": scored, "subject": subjects.labels},
        )

    def concluded(self, results: xr.Dataset) -> xr.Dataset:
        """Results with each kind of test corrected for its number, and with these settings."""
        for name in ("p_zero", "p_ceiling"):
            results[name].values = corrected(results[name].values, self.correction)
        both_ways = results["p_difference"].values
        once = np.where(np.tri(results.sizes["model"], dtype=bool), np.nan, both_ways)
        once = corrected(once, self.correction)
        results["p_difference"].values = np.fmax(once, once.swapaxes(-1, -2))
        kept = ("method", "over", "correction", "confidence", "resamples")
        settings = {name: getattr(self, name) for name in kept}
        return results.assign_attrs(settings, partial=", ".join(self.partial))

    def _results(self, models: Array, subjects: Stack, covariates: list[Array]) -> Arrays:
        """`models` lie over (model, seed, pair). The tests are of each one's mean over seeds."""
        from cogloop_similarity.group.scores import Distances, Group, resampled
        from cogloop_similarity.methods import METHODS

        every = np.vstack([*models, *covariates])
        # A run without distances counts as constant. A gap in another is a gap for all, so that
        # the models are compared on the same pairs.
        every[np.isnan(every).all(axis=1)] = 0
        rated = np.where(np.isnan(every).any(axis=0), np.nan, subjects.distances)
        runs, rest = np.split(np.nan_to_num(every), [len(every) - len(covariates)])
        distances, method = Distances(runs, rated, rest), METHODS[self.method](subjects.items)

        group = Group(method, distances)
        observed = np.vstack([group.with_runs(), group.lower_ceiling()])
        samples = observed[None][:0]
        if self.over != "subjects":
            if (count := self.resamples * observed.size) > MOST_RESAMPLED:
                problem = f"would make {count:,} values; the limit is {MOST_RESAMPLED:,}"
                raise InputError(problem, "resamples")
            samples = resampled(method, distances, self.resamples, self.seed)

        def over_seeds(r: Array) -> Array:
            by_seed = r[..., :-1, :].reshape(*r.shape[:-2], *models.shape[:2], len(rated))
            return np.concatenate([np.nanmean(by_seed, axis=-2), r[..., -1:, :]], axis=-2)

        low = np.nanmean(observed[-1])
        influence = 0.0 if self.over == "items" else group.influence(observed[-1])
        return {
            "r": observed[:-1].reshape(*models.shape[:2], -1),
            "ceiling_low": low,
            "ceiling_high": np.where(np.isnan(low), np.nan, np.nanmean(group.upper_ceiling())),
            "pairs": group.rated.sum(axis=1),
            **self._tests(over_seeds(observed), over_seeds(samples), influence, subjects.items),
        }

    def _tests(
        self, observed: Array, samples: Array, influence: Array | float, items: int
    ) -> Arrays:
        """Scores lie over (model and then lower ceiling, subject)."""

        def less(other: int, influence: Array | float = 0.0) -> Estimate:
            differences = (r[..., :-1, :] - r[..., [other], :] for r in (observed, samples))
            return Estimate.of(next(differences), next(differences), self.over, items, -influence)

        own = Estimate.of(observed[:-1], samples[:, :-1], self.over, items)
        low, high = own.interval(self.confidence)
        return {
            "mean": own.mean,
            "error": own.error,
            "low": low,
            "high": high,
            "p_zero": own.p("greater"),
            "p_ceiling": less(-1, influence).p("less"),
            "p_difference": np.stack([less(n).p("two-sided") for n in range(len(own.mean))]),
        }

    def _reason(self, results: Arrays, model: int) -> str:
        from cogloop_similarity.inference import TOO_FEW

        defined = np.isfinite(results["r"][model])
        subjects, seeds = defined.any(axis=0).sum(), defined.any(axis=1)
        if not subjects:
            return NO_CORRELATION
        if not seeds.all():
            return f"{np.sum(~seeds)} of its seeds are left out, as their distances are all equal"
        if np.isnan(results["error"][model]):
            return ONE_SUBJECT if subjects == 1 and self.over != "items" else TOO_FEW
        left_out = results["r"].shape[-1] - subjects
        why = "subjects are left out, as their distances or its own are too few or all equal"
        return f"{left_out} {why}" if left_out else ""


def _on_common_items(subjects: Stack, models: Runs, chosen: Chosen) -> Stack:
    """The subjects over the chosen items. If they name none, they take a model's names."""
    runs = {
        str(n): run
        for n, each in enumerate(models.values())
        for run in each
        if isinstance(run, Named)
    }
    if runs and not subjects.names:
        leader = runs[best_named(runs)]
        if leader.representation.items == subjects.items:
            subjects = subjects._replace(names=leader.names)
    return subjects.narrowed(chosen, list(runs.values()))


def _distances(models: Runs, subjects: Stack) -> tuple[dict[Any, Array], dict[Any, str]]:
    """Each model's distances over (seed, the subjects' pairs), and why any seed has none."""
    check_size(subjects.items, len(subjects.labels) + sum(map(len, models.values())))
    distances, reasons = {}, dict.fromkeys(models, "")
    for name, runs in models.items():
        distances[name] = np.full((len(runs), pair_count(subjects.items)), np.nan)
        for row, run in zip(distances[name], runs, strict=True):
            try:
                if isinstance(run, Undefined):
                    raise run
                with located(f"model {name!r}"):
                    row[:] = matched(run, subjects.names, subjects.items).distances()
            except Undefined as reason:
                reasons[name] = str(reason)
    return distances, reasons
