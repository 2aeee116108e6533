"""The settings of a comparison, and the one routine that every interface calls."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from cogloop import Arrays, InputError, Spec, component, one_blas_thread, parameter
from cogloop_basics.analyses.permutations import Alternative
from cogloop_similarity.geometry import Representation

Method: TypeAlias = Literal["pearson", "spearman", "kendall", "tau-a", "cka"]

MOST_RESAMPLED = 100_000_000
RESULTS = {
    "r": "similarity of the two sets of distances",
    "p": "p-value from permuting the items",
    "low": "lower end of r's bootstrap interval over items",
    "high": "upper end of r's bootstrap interval over items",
}


class Outcome(NamedTuple):
    tables: Arrays
    """Each result, with a row for each first representation and a column for each second."""
    reasons: tuple[list[str], list[str]]
    """Why each first and each second representation is undefined, if it is."""
    permutations: int
    exact: bool


@component
class Comparison(Spec):
    """How representations are compared, and what is inferred."""

    method: Method = parameter(
        default="pearson",
        help="how distances are correlated; kendall is tau-b, and cka is centred kernel alignment",
    )
    permutations: int = parameter(
        default=0,
        at_least=0,
        at_most=10_000_000,
        help="how many shuffles of the items to try, for the p-value of Mantel's test",
    )
    alternative: Alternative = parameter(
        default="greater", help="the test's alternative hypothesis about the correlation"
    )
    resamples: int = parameter(
        default=0,
        at_least=0,
        at_most=100_000,
        help="the number of bootstrap samples of the items, for a confidence interval",
    )
    confidence: float = parameter(
        default=0.95, above=0, at_most=0.9999, help="the confidence level of that interval"
    )

    def validate(self) -> None:
        if self.method == "cka" and self.resamples:
            raise InputError("cka has no bootstrap interval: items drawn twice would inflate it")

    @property
    def results(self) -> dict[str, str]:
        """The names of its tables, each with its meaning."""
        wanted = (True, self.permutations, self.resamples, self.resamples)
        return {name: RESULTS[name] for name, given in zip(RESULTS, wanted, strict=True) if given}

    def check_distance(self, distance: str) -> None:
        if self.method == "cka" and distance not in ("euclidean", "precomputed", "similarities"):
            raise InputError(f"cka is defined by Euclidean distances, not {distance} ones")

    def between(
        self, first: Sequence[Representation], second: Sequence[Representation], seed: int = 0
    ) -> Outcome:
        """Compare each of `first` with each of `second`. All have the same items, in one order."""
        from cogloop_similarity.inference import (
            TOO_FEW,
            intervals,
            item_orders,
            p_values,
            resampled_tables,
        )
        from cogloop_similarity.methods import METHODS, signed

        everyone = first if first is second else [*first, *second]
        for representation in everyone:
            self.check_distance(representation.distance)
        method = METHODS[self.method](first[0].items)
        if (count := len(first) * len(second) * self.resamples) > MOST_RESAMPLED:
            raise InputError(
                f"would make {count:,} values; the limit is {MOST_RESAMPLED:,}", "resamples"
            )
        permutations = item_orders(method.items, self.permutations, seed)
        with one_blas_thread():
            signatures, reasons = signed(everyone, method)
            xs = signatures[: len(first)]
            ys = xs if first is second else signatures[len(first) :]
            tables = {"r": method.table(xs, ys)}
            if self.permutations:
                tables["p"] = p_values(method, xs, ys, tables["r"], permutations, self.alternative)
            if self.resamples:
                rs = resampled_tables(method, first, second, self.resamples, seed)
                tables["low"], tables["high"] = intervals(rs, self.confidence)
                lacking = np.isnan(tables["low"]) & ~np.isnan(tables["r"])
                for row in np.flatnonzero(lacking.diagonal() if xs is ys else lacking.any(axis=1)):
                    reasons[row] = TOO_FEW
        both = (reasons[: len(first)], reasons[-len(second) :])
        return Outcome(tables, both, permutations.orders, permutations.exact)
