"""The figures of thesis chapter 4, and the outcomes of a census across a sweep."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from cogloop import (
    Figure,
    Layout,
    Where,
    check_dims,
    component,
    find,
    groups_of,
    located,
    masked,
    parameter,
    safe_name,
    sweep_dims,
)
from cogloop_basics.figures.style import (
    COLOURS,
    MOST_CONDITIONS,
    drawn_conditions,
    first_labels,
    literal,
    panels,
)
from cogloop_hopfield.analyses import by_kind, census_dims
from cogloop_hopfield.census import KINDS, OUTCOMES

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr
    from matplotlib.axes import Axes

COLOUR = dict(zip(OUTCOMES, (*COLOURS[:3], "#bbbbbb"), strict=True))
MOST_NAMES = 12


@component
class TokensAndPrototypes(Figure):
    """The first seed's prototypes above its tokens, a row each (thesis figures 4.1 and 4.3)."""

    patterns: str = parameter(default="patterns", help="the name of the hopfield-patterns probe")
    where: Where = parameter(default={}, help="the condition or seed; by default, the first")

    def check(self, layout: Layout) -> None:
        with located("patterns"):
            dims = find(layout, f"{self.patterns}/tokens").dims[:-2]
        check_dims(self.where, dims, "where")

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        return (cls(patterns=group) for group in groups_of(trace, "hopfield-patterns"))

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        recorded = trace.children[safe_name(self.patterns)].to_dataset()["tokens"]
        run = first_labels(recorded, recorded.dims[:-2], self.where)
        shown = {}
        for name in ("prototypes", "tokens"):
            values = masked(trace, f"{self.patterns}/{name}", run)
            if values.notnull().any():
                shown[name] = values.dropna(values.dims[0], how="all").dropna("feature", how="all")
        figure, grid = panels(len(shown), columns=1, size=(6.5, 2.2))
        for axes, (name, values) in zip(grid, shown.items(), strict=True):
            axes.imshow(values, cmap="Greys", vmin=-1, vmax=1, aspect="auto", interpolation="none")
            axes.set_title(name, fontsize=9)
            if len(names := values[values.dims[0]].values) <= MOST_NAMES:
                axes.set_yticks(range(len(names)), [literal(each) for each in names])
        grid[-1].set_xlabel("unit (black is +1)")
        figure.suptitle(_title(run), fontsize=9)
        return figure


@component
class _OfCensus(Figure):
    measure: ClassVar[str]

    census: str = parameter(default="census", help="the name of the hopfield-census probe")

    def check(self, layout: Layout) -> None:
        census_dims(layout, self.census, "tokens_stable")

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        return (cls(census=group) for group in groups_of(trace, "hopfield-census"))

    def latest(self, trace: xr.DataTree, name: str) -> xr.DataArray:
        """A variable of the census; if that is on a schedule, each run's last sample."""
        values, taken = (masked(trace, f"{self.census}/{n}") for n in (name, "tokens_stable"))
        for time in set(map(str, taken.dims)) - {*sweep_dims(trace), "seed"}:
            last = taken.notnull().cumsum(time).argmax(time)
            values = values.drop_vars([n for n in values.coords if time in values[n].dims])
            values = values.isel({time: last.variable})
        return values

    def each_condition(
        self, trace: xr.DataTree
    ) -> tuple[matplotlib.figure.Figure, list[tuple[Axes, dict[str, object]]]]:
        shown, note = drawn_conditions(trace)
        figure, grid = panels(len(shown), columns=4 if len(shown) > 6 else 3, size=(2.8, 2.4))
        for axes, labels in zip(grid, shown.values(), strict=True):
            axes.set_title(_title(labels), fontsize=9)
        figure.supylabel(self.measure, fontsize=10)
        if note:
            figure.suptitle(note, fontsize=9)
        return figure, list(zip(grid, shown.values(), strict=True))


@component
class Profiles(_OfCensus):
    """Each kind's mean stability profile, as a mean over seeds (thesis figure 4.4)."""

    measure = "|net input|"

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        profiles = self.latest(trace, "profile").mean("seed")
        figure, grid = self.each_condition(trace)
        for axes, labels in grid:
            for kind in KINDS:
                axes.plot(profiles.sel(labels).sel(kind=kind), color=COLOUR[kind], label=kind)
            axes.set_ylim(bottom=0)
        figure.supxlabel("units, from least to most stable", fontsize=10)
        _legend(figure, grid[0][0])
        return figure


@component
class Ratios(_OfCensus):
    """Box plots of the distinct states' stability ratios, from all seeds (thesis figure 4.5)."""

    measure = "stability ratio"

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        ratio, kind = self.latest(trace, "ratio"), self.latest(trace, "kind_of")
        figure, grid = self.each_condition(trace)
        for axes, labels in grid:
            groups = by_kind(ratio.sel(labels).values, kind.sel(labels).values)
            boxes = axes.boxplot(
                groups,
                tick_labels=[f"{k}\n{len(g):,}" for k, g in zip(KINDS, groups, strict=True)],
                widths=0.6,
                patch_artist=True,
                showmeans=True,
                medianprops={"color": "black"},
                meanprops={"marker": "s", "ms": 3, "mfc": "white", "mec": "black"},
                flierprops={"marker": ".", "ms": 2, "mec": "grey", "rasterized": True},
            )
            for box, name in zip(boxes["boxes"], KINDS, strict=True):
                box.set_facecolor(COLOUR[name])
            axes.set_ylim(0, 1.05 * float(ratio.max()) or 1)
        return figure


@component
class Shares(_OfCensus):
    """Where the start states ended, as a mean over seeds, with one bar for each condition."""

    along: str | None = parameter(
        default=None, help="the swept key on the horizontal axis; by default, the last one"
    )

    def check(self, layout: Layout) -> None:
        super().check(layout)
        if self.along:
            check_dims([self.along], find(layout, "runs/status").dims[:-1], "along")

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        shares = self.latest(trace, "share").mean("seed")
        if not sweep_dims(trace):
            shares = shares.expand_dims({"census": [""]})
        along = safe_name(self.along or (sweep_dims(trace) or ["census"])[-1])
        figure, grid = _panels_over(shares, [along, "outcome"])
        for axes, panel in grid:
            places, below = range(panel.sizes[along]), 0
            for outcome in ("prototype", "trained", "spurious", "bad"):
                share = panel.sel(outcome=outcome).values
                axes.bar(places, share, bottom=below, color=COLOUR[outcome], label=outcome)
                below += share
            names = [literal(each) for each in panel[along].values]
            slant: dict[str, Any] = {"rotation": 30, "ha": "right"}
            axes.set_xticks(places, names, **(slant if len("".join(names)) > 36 else {}))
            axes.set_ylim(0, 1)
        figure.supxlabel(_words(along), fontsize=10)
        figure.supylabel("share of start states", fontsize=10)
        _legend(figure, grid[0][0])
        return figure


@component
class PhaseDiagram(Figure):
    """Marks the conditions that meet the pass mark, on a grid (thesis figure 4.16)."""

    passes: str = parameter(default="passes", help="the name of the hopfield-pass-mark analysis")
    x: str = parameter(default="stimulus.tokens", help="the swept key on the horizontal axis")
    y: str = parameter(default="stimulus.units", help="the swept key on the vertical axis")

    def check(self, layout: Layout) -> None:
        with located("passes"):
            dims = find(layout, f"{self.passes}/good").dims
        check_dims([self.x], dims, "x")
        check_dims([self.y], tuple(dim for dim in dims if dim != safe_name(self.x)), "y")

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        if len(dims := sweep_dims(trace)) >= 2:
            for group in groups_of(trace, "hopfield-pass-mark"):
                yield cls(passes=group, x=dims[-1], y=dims[-2])

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        x, y, passes = safe_name(self.x), safe_name(self.y), trace[safe_name(self.passes)]
        figure, grid = _panels_over(passes.to_dataset(), [x, y], columns=2)
        for axes, panel in grid:
            learned, good = (panel[name].transpose(y, x).values for name in ("learned", "good"))
            image = axes.imshow(
                learned, cmap="Blues", vmin=0, vmax=1, origin="lower", aspect="auto"
            )
            rows, columns = np.nonzero(good)
            axes.scatter(columns, rows, c="white", edgecolors="black", label="passes")
            for axis, dim in ((axes.xaxis, x), (axes.yaxis, y)):
                axis.set_ticks(range(panel.sizes[dim]), [literal(n) for n in panel[dim].values])
        figure.colorbar(
            image, ax=[axes for axes, _ in grid], label="prototypes learned", shrink=0.6
        )
        figure.supxlabel(_words(x), fontsize=10)
        figure.supylabel(_words(y), fontsize=10)
        _legend(figure, grid[0][0])
        return figure


def _panels_over(
    values: xr.DataArray | xr.Dataset, within: list[str], columns: int = 3
) -> tuple[matplotlib.figure.Figure, list[tuple[Axes, Any]]]:
    """A titled panel for each point of the dimensions that are not drawn within one."""
    dims = [str(dim) for dim in values.dims if dim not in within]
    every = list(itertools.product(*(values[dim].values.tolist() for dim in dims)))
    points = [dict(zip(dims, each, strict=True)) for each in every[:MOST_CONDITIONS]]
    if len(dims) > 1:
        columns = min(values.sizes[dims[-1]], 4)
    figure, grid = panels(len(points), columns, shared=True)
    for axes, point in zip(grid, points, strict=True):
        axes.set_title(_title(point), fontsize=9)
    if len(points) < len(every):
        figure.suptitle(f"The first {len(points)} of {len(every)} panels", fontsize=9)
    return figure, [(axes, values.sel(point)) for axes, point in zip(grid, points, strict=True)]


def _legend(figure: matplotlib.figure.Figure, axes: Axes) -> None:
    handles = axes.get_legend_handles_labels()
    figure.legend(*handles, loc="outside right upper", frameon=False, fontsize=8)


def _words(dim: str) -> str:
    return literal(dim.removeprefix("stimulus_").removeprefix("learner_").replace("_", " "))


def _title(labels: dict[str, Any]) -> str:
    pieces = [f"{_words(dim)} = {literal(label)}" for dim, label in labels.items()]
    return (", " if len("".join(pieces)) < 34 else "\n").join(pieces)
