"""Similarity analysis of arrays from anywhere.

A representation is a NumPy array, DataFrame or DataArray with a row an item. Named items are
aligned by name. `distance` is "euclidean" (the default), "cosine" or "correlation"; or, for a
ready-made matrix, "precomputed" or "similarities". A tuple gives each representation its own.
"""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

from cogloop import InputError, Spec, component, located, one_blas_thread, parameter
from cogloop_basics.analyses.permutations import Alternative
from cogloop_similarity.arrays import MATRIX_DIMS, Given, Named, aligned, flat_name, read
from cogloop_similarity.comparison import Comparison, Method, Outcome
from cogloop_similarity.geometry import Undefined

if TYPE_CHECKING:
    import xarray as xr

Sources: TypeAlias = Given | tuple[Given, ...] | None


class UndefinedSimilarity(RuntimeWarning):
    """A result is NaN, for the reason given."""


@component
class _Arguments(Spec):
    distance: Sources = parameter(help="")
    seed: int = parameter(default=0, at_least=0, help="")


def distances(a: Any, distance: Given | None = None) -> xr.DataArray:
    """The distance between every two items, over (item_a, item_b)."""
    import xarray as xr
    from scipy.spatial.distance import squareform

    representation, names = _read({"a": a}, _Arguments(distance=distance))["a"]
    try:
        with one_blas_thread():
            matrix = squareform(representation.distances())
    except Undefined as reason:
        raise InputError(str(reason)) from None
    coordinates = {} if names is None else dict.fromkeys(MATRIX_DIMS, names)
    return xr.DataArray(matrix, coordinates, MATRIX_DIMS, name="distance")


def similarity(a: Any, b: Any, method: Method = "pearson", *, distance: Sources = None) -> float:
    """How alike two representations of the same items are, whatever their widths.

    It is NaN, with a warning that says why, if either has all its items equally far apart.
    """
    usual = isinstance(method, str) and isinstance(distance, str | None)
    settings = (_settings if usual else _settings.__wrapped__)(method, distance)
    outcome, _ = _pair(a, b, *settings)
    return float(outcome.tables["r"][0, 0])


def mantel(
    a: Any,
    b: Any,
    permutations: int = 999,
    seed: int = 0,
    *,
    method: Method = "pearson",
    distance: Sources = None,
    alternative: Alternative = "greater",
) -> xr.Dataset:
    """`r`, and its `p` from permuting the items: all their orders, if there are no more."""
    comparison = Comparison(method=method, permutations=permutations, alternative=alternative)
    given = _Arguments(distance=distance, seed=seed)
    _require("permutations", permutations)
    return _scalars(comparison, *_pair(a, b, comparison, given))


def bootstrap(
    a: Any,
    b: Any,
    resamples: int = 1000,
    seed: int = 0,
    *,
    method: Method = "pearson",
    distance: Sources = None,
    confidence: float = 0.95,
) -> xr.Dataset:
    """`r`, and its interval from `low` to `high` over other samples of such items."""
    comparison = Comparison(method=method, resamples=resamples, confidence=confidence)
    given = _Arguments(distance=distance, seed=seed)
    _require("resamples", resamples)
    return _scalars(comparison, *_pair(a, b, comparison, given))


def compare(
    representations: Mapping[Any, Any] | Sequence[Any],
    method: Method = "pearson",
    *,
    distance: Sources = None,
    permutations: int = 0,
    alternative: Alternative = "greater",
    resamples: int = 0,
    confidence: float = 0.95,
    seed: int = 0,
) -> xr.Dataset:
    """Every representation with every other, over (representation_a, representation_b).

    One that is undefined gets NaN and a `reason`, and the rest go on.
    """
    import xarray as xr

    comparison = Comparison(
        method=method,
        permutations=permutations,
        alternative=alternative,
        resamples=resamples,
        confidence=confidence,
    )
    given = _Arguments(distance=distance, seed=seed)
    if not isinstance(representations, Mapping):
        representations = dict(enumerate(representations))
    if not representations:
        raise InputError("there are no representations to compare")
    titled = {f"representation {name!r}": each for name, each in representations.items()}
    everyone = aligned(_read(titled, given))
    outcome = comparison.between(everyone, everyone, given.seed)
    warn_undefined(list(titled), outcome.reasons[0], stacklevel=3)
    dims, labels = ("representation_a", "representation_b"), list(map(flat_name, representations))
    results = {
        name: (dims, outcome.tables[name], {"description": meaning})
        for name, meaning in comparison.results.items()
    }
    coordinates = {**dict.fromkeys(dims, labels), "reason": (dims[0], outcome.reasons[0])}
    return xr.Dataset(results, coordinates, _attributes(comparison, outcome))


def _read(titled: Mapping[str, Any], given: _Arguments) -> dict[str, Named]:
    each = given.distance if isinstance(given.distance, tuple) else (given.distance,) * len(titled)
    if len(each) != len(titled):
        raise InputError(f"needs one name, or a list of {len(titled)}", "distance")
    named = {}
    for (title, data), distance in zip(titled.items(), each, strict=True):
        with located(title):
            named[title] = read(data, distance)
    return named


@cache
def _settings(method: Method, distance: Sources) -> tuple[Comparison, _Arguments]:
    """Kept, since checking them takes longer than comparing a hundred items."""
    return Comparison(method=method), _Arguments(distance=distance)


def _pair(a: Any, b: Any, comparison: Comparison, given: _Arguments) -> tuple[Outcome, str]:
    first, second = aligned(_read({"a": a, "b": b}, given))
    outcome = comparison.between([first], [second], given.seed)
    return outcome, warn_undefined(
        ["a", "b"], [*outcome.reasons[0], *outcome.reasons[1]], stacklevel=4
    )


def warn_undefined(titles: list[str], reasons: list[str], stacklevel: int) -> str:
    """Warn of those that have a reason to be undefined, and give the reasons as one text."""
    faults = [f"{title}: {reason}" for title, reason in zip(titles, reasons, strict=True) if reason]
    if faults:
        message = f"similarity is undefined for {'; '.join(faults)}"
        warnings.warn(message, UndefinedSimilarity, stacklevel)
    return "; ".join(faults)


def _scalars(comparison: Comparison, outcome: Outcome, reason: str) -> xr.Dataset:
    import xarray as xr

    results = {
        name: xr.Variable((), outcome.tables[name][0, 0], {"description": meaning})
        for name, meaning in comparison.results.items()
    }
    return xr.Dataset(results, attrs={**_attributes(comparison, outcome), "reason": reason})


def _attributes(comparison: Comparison, outcome: Outcome) -> dict[str, Any]:
    attributes: dict[str, Any] = {"method": comparison.method}
    if comparison.permutations:
        attributes["alternative"] = comparison.alternative
        attributes |= {"permutations": outcome.permutations, "exact": int(outcome.exact)}
    if comparison.resamples:
        attributes |= {"resamples": comparison.resamples, "confidence": comparison.confidence}
    return attributes


def _require(name: str, count: int) -> None:
    if count < 1:
        raise InputError(f"must be at least 1, not {count}", name)
