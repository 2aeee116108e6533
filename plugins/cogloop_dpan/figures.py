"""DPAN's weights at each stage (thesis figures 3.4 and 3.5), and the stages over time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

import numpy as np

from cogloop import (
    Array,
    Figure,
    InputError,
    Layout,
    Where,
    check_dims,
    component,
    find,
    groups_of,
    located,
    masked,
    parameter,
)
from cogloop_basics.figures.style import COLOURS, drawn_conditions, first_labels, literal, panels

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr

WORDS = {1: "basic category only", 2: "basic, then subtype", 3: "subtype first"}
MOST_FEATURE_NAMES = 50
MOST_UNITS_DESCRIBED = 60
FEATURES_A_UNIT = 3
NAME_LENGTH = 28


@component
class Weights(Figure):
    """DPAN's weights in one run, with a column for each unit and a row for each feature.

    With more than 50 named features, each unit that has learned gets a row instead. It is labelled
    with the three features that most set it apart in the last panel, and only those are drawn.
    """

    value: str = parameter(default="weights/weights", help="the recorded weights")
    stages: str | None = parameter(
        default=None,
        help="a dpan-stages probe, for a panel at the height of each stage; by default, the "
        "panels show the first, middle and last samples",
    )
    where: Where = parameter(
        default={}, help="the condition and seed to draw; by default, the first"
    )

    def check(self, layout: Layout) -> None:
        with located("value"):
            dims = find(layout, self.value).dims
        if dims[-2:] != ("unit", "feature"):
            raise InputError(f"{self.value} must have the dimensions unit and feature", "value")
        if self.stages:
            with located("stages"):
                find(layout, f"{self.stages}/share")
        check_dims(self.where, dims[: dims.index("seed") + 1], "where")

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        stages = next(iter(groups_of(trace, "dpan-stages")), None)
        dpan = all('"kind": "dpan"' in str(each) for each in trace["runs/settings"].to_numpy().flat)
        for group in groups_of(trace, "state"):
            if dpan and "weights" in trace[group]:
                yield cls(value=f"{group}/weights", stages=stages)

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        status = trace.children["runs"].to_dataset()["status"]
        run = first_labels(status, status.dims, self.where)
        weights = masked(trace, self.value, run).dropna("unit", how="all")
        moments = self._moments(trace, weights, run)

        features, last = weights["feature"].values, list(moments.values())[-1].values
        too_many_names = len(features) > MOST_FEATURE_NAMES and features.dtype.kind in "UO"
        if too_many_names and (described := telling_features(last)):
            figure = _draw_described(moments, features, described)
        else:
            figure = _draw_whole(moments, features)
        figure.suptitle(literal(", ".join(f"{k} = {v}" for k, v in run.items())), fontsize=9)
        return figure

    def _moments(
        self, trace: xr.DataTree, weights: xr.DataArray, run: dict[str, object]
    ) -> dict[str, xr.DataArray]:
        if weights.ndim == 2:
            return {"at the end": weights}
        time = weights.dims[0]
        weights = weights.dropna(time, how="all")
        last = weights.sizes[time] - 1
        samples = {"halfway": last // 2, "first sample": 0, "last sample": last}
        if self.stages and time == "trial":
            share = masked(trace, f"{self.stages}/share", run).dropna("trial")
            share = share.sel(trial=weights["trial"].values, method="nearest")
            # Of the samples at a stage's height, those nearest to Stage 2 differ from it least.
            samples = {
                f"Stage {stage}: {words}": np.flatnonzero(height == height.max())[
                    -1 if stage == 1 else 0
                ]
                for stage, words in WORDS.items()
                if (height := share.sel(stage=stage).values).any()
            } or samples
        return {
            f"{title}\n{time} {weights[time].values[sample]}": weights[sample]
            for sample, title in sorted(
                {sample: title for title, sample in samples.items()}.items()
            )
        }


def _draw_whole(moments: dict[str, xr.DataArray], features: Array) -> matplotlib.figure.Figure:
    figure, grid = panels(len(moments), size=(3.4, 5), shared=True)
    for axes, (title, snapshot) in zip(grid, moments.items(), strict=True):
        image = axes.imshow(snapshot.T, vmin=0, vmax=1, aspect="auto", interpolation="nearest")
        axes.set_title(title, fontsize=9)
        axes.set_xlabel("unit")
    if len(features) <= MOST_FEATURE_NAMES:
        grid[0].set_yticks(range(len(features)), map(literal, features), fontsize=7)
    grid[0].set_ylabel("feature")
    figure.colorbar(image, ax=grid, label="weight", shrink=0.6)
    return figure


def _draw_described(
    moments: dict[str, xr.DataArray], features: Array, described: dict[int, list[int]]
) -> matplotlib.figure.Figure:
    units = list(described)[:MOST_UNITS_DESCRIBED]
    columns = list(dict.fromkeys(feature for unit in units for feature in described[unit]))
    shown = {title: each.values[units][:, columns] for title, each in moments.items()}
    figure, grid = panels(len(shown), size=(3.4, 1.2 + 0.16 * len(units)), shared=True)
    figure.set_figwidth(figure.get_figwidth() + 4)
    top = list(shown.values())[-1].max()
    for axes, (title, snapshot) in zip(grid, shown.items(), strict=True):
        image = axes.imshow(snapshot, vmin=0, vmax=top, aspect="auto", interpolation="nearest")
        axes.set_title(title, fontsize=9)
        axes.set_xticks([])
        axes.set_xlabel(f"the {len(columns)} features named, of {len(features):,}", fontsize=8)
    names = [
        f"{', '.join(_shortened(features[each]) for each in described[unit])}: unit {unit}"
        for unit in units
    ]
    grid[0].set_yticks(range(len(units)), map(literal, names), fontsize=7)
    if len(units) < len(described):
        grid[0].set_ylabel(f"the first {len(units)} of {len(described)} units that have learned")
    figure.colorbar(image, ax=grid, label="weight", shrink=0.6)
    return figure


def telling_features(weights: Array) -> dict[int, list[int]]:
    """For each unit that has learned, the features in which it most exceeds the other such units.

    A feature counts only above twice the unit's smallest weight, which random starting weights
    of 0.4 to 0.6, and what is left of them, never reach.
    """
    learned = weights > 2 * weights.min(axis=1, keepdims=True)
    units = np.flatnonzero(learned.any(axis=1))
    others = (weights[units].sum(axis=0) - weights) / max(1, len(units) - 1)
    ranked = np.argsort(np.where(learned, others - weights, np.inf), axis=1)[:, :FEATURES_A_UNIT]
    return {unit: ranked[unit][learned[unit, ranked[unit]]].tolist() for unit in units.tolist()}


def _shortened(name: str) -> str:
    return name if len(name) <= NAME_LENGTH else f"{name[: NAME_LENGTH - 1]}…"


@component
class StageShares(Figure):
    """The share of responses at each stage: the mean over seeds, and a band between quartiles."""

    stages: str = parameter(default="stages", help="the dpan-stages probe")

    def check(self, layout: Layout) -> None:
        with located("stages"):
            find(layout, f"{self.stages}/share")

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        return (cls(stages=group) for group in groups_of(trace, "dpan-stages"))

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        shares = masked(trace, f"{self.stages}/share")
        shown, note = drawn_conditions(trace)
        figure, grid = panels(len(shown), shared=True)
        for axes, (title, labels) in zip(grid, shown.items(), strict=True):
            runs = shares.sel(labels).dropna("trial", how="all").dropna("seed", how="all")
            for (stage, words), colour in zip(WORDS.items(), COLOURS, strict=False):
                share = runs.sel(stage=stage)
                low, high = share.quantile([0.25, 0.75], "seed", skipna=bool(share.isnull().any()))
                axes.plot(
                    share["trial"],
                    share.mean("seed"),
                    color=colour,
                    label=f"Stage {stage}: {words}",
                )
                axes.fill_between(share["trial"], low, high, color=colour, alpha=0.2, linewidth=0)
            axes.set_title(literal(title).replace(", ", "\n"), fontsize=9)
            axes.set(xscale="log", ylim=(-0.03, 1.03))
        figure.supxlabel("trial", fontsize=10)
        figure.supylabel("share of responses", fontsize=10)
        handles = grid[0].get_legend_handles_labels()
        figure.legend(
            *handles, loc="outside upper center", ncols=3, frameon=False, fontsize=8, title=note
        )
        return figure
