"""Models against a group of subjects, from Python."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cogloop import InputError, Spec, component, parameter
from cogloop_similarity.arrays import MATRIX_DIMS
from cogloop_similarity.functions import warn_undefined
from cogloop_similarity.group.evaluation import Correlation, Evaluation
from cogloop_similarity.group.ratings import Ratings
from cogloop_similarity.group.significance import Correction, Over
from cogloop_similarity.group.stacks import Measure, each_matrix, stacked

if TYPE_CHECKING:
    import xarray as xr


@component
class _Subjects(Spec):
    measure: Measure = parameter(help="")


def evaluate(
    models: Any,
    subjects: Any,
    method: Correlation = "spearman",
    *,
    measure: Measure = "distances",
    over: Over = "both",
    partial: str | Sequence[str] = (),
    items: str | Sequence[str | int] = "rated",
    correction: Correction = "holm",
    resamples: int = 1000,
    confidence: float = 0.95,
    seed: int = 0,
) -> xr.Dataset:
    """How well each model's distances predict each subject's, with the noise ceiling and tests.

    `models` is a dict of distance matrices. `subjects` is a stack of them: a list, a dict, an
    array, or what `read_ratings` gives. NaN is a pair that was not rated, and `measure` says
    whether the subjects' matrices hold distances or similarities.

    The result has `r` over (model, subject), `ceiling_low` and `ceiling_high`; each model's `mean`
    with its `error`, `low` and `high`; and `p_zero`, `p_ceiling` and `p_difference`.
    """
    listings: dict[str, Any] = {
        name: given if isinstance(given, str) else list(given)
        for name, given in {"partial": partial, "items": items}.items()
    }
    evaluation = Evaluation(
        method=method,
        over=over,
        correction=correction,
        resamples=resamples,
        confidence=confidence,
        seed=seed,
        **listings,
    )
    group = stacked(each_matrix(subjects, "subject", _Subjects(measure=measure).measure), "subject")
    runs = {name: [matrix] for name, matrix in each_matrix(models, "model").items()}
    results = evaluation.concluded(evaluation.against(runs, group)).squeeze("seed")
    titles = [f"model {name!r}" for name in results["model"].values.tolist()]
    warn_undefined(titles, results["reason"].values.tolist(), stacklevel=3)
    return results


def read_ratings(source: Any, **keys: Any) -> xr.DataArray:
    """Subjects' distances over (subject, item_a, item_b), with NaN for the pairs not rated.

    `source` is a file, a list of files, or a long DataFrame. The keys are those of `ratings` in a
    scenario. Similarities are subtracted from the subject's largest, which makes them distances.
    """
    import xarray as xr
    from scipy.spatial.distance import squareform

    if "by" in keys:
        raise InputError("gives one group of subjects; choose it with `rows`", "by")
    if hasattr(source, "columns"):
        (stack,) = Ratings(path=(), **keys).of_table(source).values()
    else:
        paths: list[Any] = [source] if isinstance(source, str | os.PathLike) else list(source)
        (stack,) = Ratings(path=tuple(paths), **keys).groups().values()
    matrices = np.stack([squareform(row) for row in stack.distances])
    names = dict.fromkeys(MATRIX_DIMS, stack.names) if stack.names else {}
    dims = ("subject", *MATRIX_DIMS)
    return xr.DataArray(matrices, {"subject": stack.labels, **names}, dims, name="distance")
