"""Analyses that compare the runs of a sweep."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from cogloop import (
    Analysis,
    Array,
    Arrays,
    InputError,
    Layout,
    Variable,
    Variables,
    Where,
    check_dims,
    component,
    parameter,
    safe_name,
)
from cogloop_similarity.arrays import Named, aligned, taken
from cogloop_similarity.comparison import Comparison
from cogloop_similarity.geometry import Distance, Representation, Undefined, pair_count
from cogloop_similarity.recordings import (
    Place,
    Recording,
    declared_run_dims,
    places,
)

if TYPE_CHECKING:
    import xarray as xr

MOST_CELLS = 25_000_000
SEEDS = ("seed", "seed_a", "seed_b")
RATES = {
    "textbook": "share of shuffles called significant by Pearson's usual p-value",
    "permutation": "share of shuffles called significant by the permutation test",
}


@component
class _OfRecordings(Analysis):
    value: str = parameter(
        help='a recording of a `distances` or `response` probe, as "GROUP/VARIABLE"'
    )
    other: str | None = parameter(
        default=None,
        help="a second recording to compare it with; by default, its runs are compared with each "
        "other",
    )
    distance: Distance = parameter(
        default="euclidean", help="how to measure distances, if the recording holds responses"
    )
    where: Where = parameter(default={}, help="the conditions, seeds or epochs to keep")
    seed: int = parameter(
        default=0, at_least=0, help="the seed for shuffling and resampling the items"
    )

    def _run_dims(self, layout: Layout) -> tuple[tuple[str, ...], tuple[str, ...]]:
        first = declared_run_dims(layout, self.value, "value")
        second = declared_run_dims(layout, self.other or self.value, "other")
        check_dims(self.where, first + second, "where")
        return first, second

    def _recordings(
        self, trace: xr.DataTree, shared: Sequence[str] | None = None
    ) -> tuple[Recording, Recording]:
        """Both sides, with the same labels along the shared dimensions: by default, the runs'."""
        import xarray as xr

        first = Recording(trace, self.value, self.where, self.distance)
        if self.other in (None, self.value):
            return first, first
        second = Recording(trace, str(self.other), self.where, self.distance)
        shared = first.dims if shared is None else shared
        free = {*first.values.dims, *second.values.dims} - set(shared)
        first.values, second.values = xr.align(first.values, second.values, exclude=free)
        return first, second


@component
class AllPairs(_OfRecordings, Comparison):
    """Correlates the distances between items in every run with those in every other run.

    This is Laakso and Cottrell's measure of similarity. Each dimension of the runs becomes two,
    such as `seed_a` and `seed_b`. The means over seeds leave out pairs with the same seed, because
    those share their random numbers.
    """

    separately: tuple[str, ...] = parameter(
        default=(), help='dimensions on which two runs must agree to be compared, such as "seed"'
    )

    def validate(self) -> None:
        super().validate()
        self.check_distance(self.distance)

    def declare(self, layout: Layout) -> Variables:
        first, second = self._run_dims(layout)
        check_dims(self.separately, first + second, "separately")
        return self._variables(first, second)

    def analyse(self, trace: xr.DataTree) -> xr.Dataset:
        import xarray as xr

        sides = self._recordings(trace, self._shared)
        declared = self._variables(sides[0].dims, sides[1].dims)
        labels = {
            dim if dim in self._shared else f"{dim}_{letter}": side.values[dim].values
            for letter, side in zip("ab", sides, strict=True)
            for dim in side.dims
        }
        if (cells := math.prod(map(len, labels.values()))) > MOST_CELLS:
            raise InputError(
                f"{cells:,} pairs of runs are more than the limit of {MOST_CELLS:,}; "
                "use where or separately"
            )
        groups = places({dim: len(labels[dim]) for dim in self._shared})
        tables = [self._group(*sides, group) for group in groups]
        results = xr.Dataset(coords=labels)
        for name in tables[0]:
            dims = declared[name].dims
            shape = [len(labels[dim]) for dim in dims]
            results[name] = dims, np.reshape([table[name] for table in tables], shape)
        for name in {"r", "p"} & set(self.results):
            results[f"mean_{name}"] = mean_over_seeds(results[name])
        for name, variable in declared.items():
            results[name].attrs["description"] = variable.help
        return results[list(declared)]

    @property
    def _shared(self) -> list[str]:
        return list(dict.fromkeys(map(safe_name, self.separately)))

    def _variables(self, first: tuple[str, ...], second: tuple[str, ...]) -> Variables:
        shared = self._shared
        rows = [f"{dim}_a" for dim in first if dim not in shared]
        columns = [f"{dim}_b" for dim in second if dim not in shared]
        dims = (*shared, *rows, *columns)
        kept = [dim for dim in dims if dim not in SEEDS]
        return {
            **{name: Variable(*dims, help=meaning) for name, meaning in self.results.items()},
            **{
                f"mean_{name}": Variable(*kept, help=f"mean {name}, without pairs of equal seeds")
                for name in self.results
                if name in ("r", "p")
            },
            "reason_a": Variable(*shared, *rows, help="why a row is undefined, if it is"),
            "reason_b": Variable(*shared, *columns, help="why a column is undefined, if it is"),
        }

    def _group(self, first: Recording, second: Recording, group: Place) -> Arrays:
        """The tables for the runs that share their place along the separate dimensions."""
        rows = _Side(first, group)
        columns = rows if first is second else _Side(second, group)
        shape = (len(rows.reasons), len(columns.reasons))
        tables = {name: np.full(shape, np.nan) for name in self.results}
        if rows.distinct and columns.distinct:
            named = rows.distinct | columns.distinct
            ordered = dict(zip(named, aligned(named), strict=True))
            xs = [ordered[title] for title in rows.distinct]
            ys = xs if rows is columns else [ordered[title] for title in columns.distinct]
            outcome = self.between(xs, ys, self.seed)
            for name, table in outcome.tables.items():
                found = table[np.ix_(list(rows.copies.values()), list(columns.copies.values()))]
                tables[name][np.ix_(list(rows.copies), list(columns.copies))] = found
            for side, reasons in zip((rows, columns), outcome.reasons, strict=True):
                for run, number in side.copies.items():
                    side.reasons[run] = reasons[number]
        return {**tables, "reason_a": np.array(rows.reasons), "reason_b": np.array(columns.reasons)}


class _Side:
    """The rows or columns of a table. Equal ones, such as every seed's input, are kept once."""

    def __init__(self, recording: Recording, group: Place) -> None:
        self.distinct: dict[str, Named] = {}
        self.copies: dict[int, int] = {}
        """For each run that has a representation, its place among the distinct ones."""
        self.reasons: list[str] = []
        seen: dict[object, int] = {}
        sizes = {dim: recording.values.sizes[dim] for dim in recording.dims if dim not in group}
        for run, own in enumerate(places(sizes)):
            place = {**group, **own}
            try:
                named = recording.at(place)
            except Undefined as reason:
                self.reasons.append(str(reason))
                continue
            self.reasons.append("")
            key = (named.representation.values.tobytes(), *(named.names or ()))
            if key not in seen:
                seen[key], self.distinct[recording.title(place)] = len(seen), named
            self.copies[run] = seen[key]


def between_seeds(values: xr.DataArray) -> xr.DataArray:
    """A table with NaN for its pairs of equal seeds."""
    if {"seed_a", "seed_b"} <= set(values.dims):
        return values.where(values["seed_a"] != values["seed_b"])
    return values


def mean_over_seeds(values: xr.DataArray) -> xr.DataArray:
    return between_seeds(values).mean([dim for dim in values.dims if dim in SEEDS])


@component
class FalsePositives(_OfRecordings):
    """How often Pearson's and Mantel's tests find similarity after the items are shuffled.

    Shuffling the items of one representation removes any real similarity, so a valid test should be
    significant only as often as its level. Pearson's usual p-value assumes that the distances are
    independent, which they are not. Both tests here are two-sided.
    """

    shuffles: int = parameter(
        default=200,
        at_least=1,
        at_most=1_000_000,
        help="how many times each run's items are shuffled and tested",
    )
    permutations: int = parameter(
        default=199,
        at_least=1,
        at_most=1_000_000,
        help="the number of permutations in each Mantel test",
    )
    level: float = parameter(default=0.05, above=0, at_most=1, help="the significance level")

    def declare(self, layout: Layout) -> Variables:
        first, second = self._run_dims(layout)
        dims = dict.fromkeys(first + second)
        return {name: Variable(*dims, help=meaning) for name, meaning in RATES.items()}

    def analyse(self, trace: xr.DataTree) -> xr.Dataset:
        import xarray as xr

        sides = self._recordings(trace)
        labels = {dim: side.values[dim].values for side in sides for dim in side.dims}
        sizes = {dim: len(each) for dim, each in labels.items()}
        rates = np.full((*sizes.values(), len(RATES)), np.nan)
        for place in places(sizes):
            try:
                x, y = aligned({"value": sides[0].at(place), "other": sides[1].at(place)})
            except Undefined:
                continue
            rng = np.random.default_rng([self.seed, *sides[0].title(place).encode()])
            p = np.array(list(self._p_values(x, y, rng)))
            rates[*place.values()] = np.where(np.isnan(p), np.nan, p <= self.level).mean(axis=0)
        results = {
            name: (tuple(sizes), rates[..., number], {"description": meaning})
            for number, (name, meaning) in enumerate(RATES.items())
        }
        return xr.Dataset(results, labels)

    def _p_values(
        self, x: Representation, y: Representation, rng: np.random.Generator
    ) -> Iterator[tuple[Array, Array]]:
        from scipy.special import betainc

        test = Comparison(permutations=self.permutations, alternative="two-sided")
        freedom = pair_count(x.items) - 2
        for _ in range(self.shuffles):
            shuffled = taken(y, rng.permutation(y.items))
            tables = test.between([x], [shuffled], int(rng.integers(2**63))).tables
            yield betainc(freedom / 2, 0.5, 1 - tables["r"][0, 0] ** 2), tables["p"][0, 0]
