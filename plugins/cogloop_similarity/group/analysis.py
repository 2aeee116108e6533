"""The conditions of a sweep as rival models of people's judgements."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from cogloop import (
    Analysis,
    InputError,
    Layout,
    Variable,
    Variables,
    Where,
    check_dims,
    component,
    located,
    parameter,
    safe_name,
)
from cogloop_similarity.arrays import Named
from cogloop_similarity.geometry import Distance, Undefined
from cogloop_similarity.group.evaluation import RESULTS, Evaluation
from cogloop_similarity.group.leuven import leuven_ratings
from cogloop_similarity.group.ratings import Ratings
from cogloop_similarity.group.stacks import Stack
from cogloop_similarity.recordings import Recording, declared_run_dims, places

if TYPE_CHECKING:
    import xarray as xr


@component
class Evaluate(Analysis, Evaluation):
    """How well each condition's distances predict those of a group of subjects.

    Each condition of the sweep is a model, whose distances are correlated with each subject's. The
    mean over seeds is tested against zero, against the other models, and against the noise ceiling,
    which is what the true model would score given how much the subjects disagree.
    """

    value: str = parameter(
        help='a recording of a `distances` or `response` probe, as "GROUP/VARIABLE"'
    )
    ratings: Literal["leuven"] | Ratings = parameter(
        help='the subjects\' file and how to read it, or "leuven" for the mean ratings that people '
        "gave the Leuven animals"
    )
    fixed: tuple[Ratings, ...] = parameter(
        default=(),
        help="files with the matrices of further models, which do not learn; they are read in the "
        "same way as ratings",
    )
    distance: Distance = parameter(
        default="euclidean", help="how to measure distances, if the recording holds responses"
    )
    where: Where = parameter(default={}, help="the conditions, seeds or epochs to keep")

    def validate(self) -> None:
        Evaluation.validate(self)
        if self._by in (*RESULTS, "model", "rival", "seed", "subject"):
            raise InputError(f"the results already use the name {self._by!r}", "ratings.by")
        if any(each.by for each in self.fixed):
            raise InputError("a model is the same for all groups, so takes no `by`", "fixed")

    def declare(self, layout: Layout) -> Variables:
        check_dims(self.where, declared_run_dims(layout, self.value, "value"), "where")
        outer = [self._by] if self._by else []
        _ = self._groups, self._fixed  # A fault in a file is then found before anything runs.
        return {
            **{name: variable.over(*outer) for name, variable in RESULTS.items()},
            **{
                dim: Variable(dim, coordinate=True) for dim in (*outer, "model", "rival", "subject")
            },
        }

    def analyse(self, trace: xr.DataTree) -> xr.Dataset:
        import pandas as pd
        import xarray as xr

        recording = Recording(trace, self.value, self.where, self.distance)
        seeds = recording.values["seed"].values
        if isinstance(self.ratings, Ratings) and self.ratings.pair:
            _require_names(recording, self._groups.values())
        models = self._conditions(recording)
        for name, matrix in self._fixed.items():
            if name in models:
                raise InputError(f"a condition is also named {name!r}", "fixed")
            models[name] = [matrix] * len(seeds)
        each = [
            self._within(subjects).against(models, subjects) for subjects in self._groups.values()
        ]
        results = each[0]
        if self._by:
            groups = pd.Index(list(self._groups), name=self._by)
            results = xr.concat(
                each, groups, join="outer", data_vars="all", fill_value={"pairs": 0}
            )
        return self.concluded(results.assign_coords(seed=seeds))

    def _within(self, subjects: Stack) -> Evaluation:
        """These settings, less any listed items that only the other groups rated."""
        if isinstance(self.items, str):
            return self
        others = {str(name) for each in self._groups.values() for name in each.names or ()}
        others -= set(map(str, subjects.names or ()))
        return self.changed(items=[name for name in self.items if str(name) not in others])

    def _conditions(self, recording: Recording) -> dict[str, list[Named | Undefined]]:
        """A model is named by its label, or by "DIMENSION = LABEL, ..." if it has several."""
        sizes = {dim: recording.values.sizes[dim] for dim in recording.dims}
        seeds, models = sizes.pop("seed"), {}
        for place in places(sizes):
            labels = recording.labels({**place, "seed": 0})
            parts = [f"{d} = {labels[d]}" if len(place) > 1 else str(labels[d]) for d in place]
            runs = [_run(recording, {**place, "seed": seed}) for seed in range(seeds)]
            models[", ".join(parts) or self.value.partition("/")[0]] = runs
        return models

    @property
    def _by(self) -> str:
        return "category" if self.ratings == "leuven" else safe_name(self.ratings.by or "")

    @cached_property
    def _groups(self) -> dict[Any, Stack]:
        with located("ratings"):
            return leuven_ratings() if self.ratings == "leuven" else self.ratings.groups()

    @cached_property
    def _fixed(self) -> dict[str, Named]:
        models = {}
        with located("fixed"):
            for each in self.fixed:
                (stack,) = each.groups().values()
                for name, matrix in stack.matrices().items():
                    if str(name) in models:
                        raise InputError(f"has more than one model named {name!r}")
                    models[str(name)] = matrix
        return models


def _require_names(recording: Recording, groups: Iterable[Stack]) -> None:
    """A long table has no order of items, so it cannot be matched by position."""
    numbered = recording.values[recording.item_dim].dtype.kind in "iu"
    if numbered and any(isinstance(name, str) for each in groups for name in each.names or ()):
        raise InputError("the ratings name their items, but the stimulus only numbers them")


def _run(recording: Recording, place: dict[str, int]) -> Named | Undefined:
    try:
        return recording.at(place)
    except Undefined as reason:
        return reason
