"""Pictures of a map: its U-matrix, hits, component planes and labels."""

from __future__ import annotations

import textwrap
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from cogloop import (
    Array,
    Figure,
    InputError,
    Layout,
    Where,
    check_dims,
    component,
    conditions,
    factorise,
    find,
    groups_of,
    has_label,
    located,
    parameter,
    safe_name,
    unknown_name,
)
from cogloop_basics.figures.style import COLOURS, MOST_CONDITIONS, allowed, literal, panels
from cogloop_som.drawing import Size, paint, panel_size, write

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr
    from matplotlib.axes import Axes

MOST_PLANES = 24
MOST_NAMES = 3
"""In one cell."""
MOST_COLOURS = 20
RIDGES = "gray"
"""The colour map of every U-matrix: dark valleys and bright ridges."""


@component
class MapFigure(Figure):
    """Draws what a `som-map` probe has recorded: for each condition, its first seed at the end."""

    map: str = parameter(default="map", help="the name of the `som-map` probe to draw")
    where: Where = parameter(default={}, help="the conditions, seed or epoch to draw")

    @abstractmethod
    def picture(self, surveys: dict[str, xr.Dataset]) -> matplotlib.figure.Figure:
        """Draw some maps, by title."""

    def check(self, layout: Layout) -> None:
        with located("map"):
            dims = find(layout, f"{self.map}/valleys").dims
        check_dims(self.where, dims, "where")

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        return (cls(map=group) for group in groups_of(trace, "som-map"))

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        recorded = trace.children[safe_name(self.map)].to_dataset()
        recorded = recorded.sel(allowed(recorded, self.where))
        surveys = {}
        for title, labels in conditions(trace).items():
            if all(label in recorded[dim].values for dim, label in labels.items()):
                run = recorded.sel(labels).isel(seed=0)
                surveys[", ".join(filter(None, (title, f"seed {int(run['seed'])}")))] = run
        shown = {
            title: _unpadded(run)
            for title, run in list(surveys.items())[:MOST_CONDITIONS]
            if (run["valleys"] >= 0).any()
        }
        if not shown:
            raise InputError("the runs that it picks have recorded no map")
        figure = self.picture(shown)
        if len(surveys) > MOST_CONDITIONS:
            figure.supxlabel(f"The first {MOST_CONDITIONS} of {len(surveys)} conditions", size=8)
        return figure


@component
class UMatrix(MapFigure):
    """How far each SOM unit is from its neighbours (the U-matrix). Bright ridges part clusters."""

    same_scale: bool = parameter(
        default=False, help="whether all conditions share one scale of brightness"
    )

    def picture(self, surveys: dict[str, xr.Dataset]) -> matplotlib.figure.Figure:
        figure, grid, _ = _side_by_side(surveys)
        heights = np.concatenate([survey["u_matrix"].values for survey in surveys.values()])
        for axes, survey in grid:
            cells = paint(axes, survey, array=survey["u_matrix"].values, cmap=RIDGES)
            if self.same_scale:
                cells.set_clim(heights.min(), heights.max())
            _scale(cells, axes, "mean distance to neighbours")
        return figure


@component
class Hits(MapFigure):
    """How many items each unit of a SOM wins."""

    def picture(self, surveys: dict[str, xr.Dataset]) -> matplotlib.figure.Figure:
        figure, grid, size = _side_by_side(surveys)
        for axes, survey in grid:
            hits = survey["hits"].values
            cells = paint(axes, survey, array=hits, cmap="Blues", edgecolors="0.8")
            cells.set_clim(vmin=0)
            _scale(cells, axes, "items won").locator.set_params(integer=True)
            counts = {int(unit): str(hits[unit]) for unit in np.flatnonzero(hits)}
            write(axes, survey, counts, size, dark=hits > 0.6 * hits.max())
        return figure


@component
class Planes(MapFigure):
    """A SOM's weights for each feature, or each class, in the first condition."""

    of: Literal["weights", "label_weights"] = parameter(
        default="weights",
        help="whether to draw the features' weights, or the classes' on one scale from 0 to 1",
    )
    planes: tuple[str | int, ...] = parameter(
        default=(), help=f"the features or classes to draw; by default, the first {MOST_PLANES}"
    )

    def check(self, layout: Layout) -> None:
        super().check(layout)
        with located("of"):
            find(layout, f"{self.map}/{self.of}")

    def picture(self, surveys: dict[str, xr.Dataset]) -> matplotlib.figure.Figure:
        title, survey = next(iter(surveys.items()))
        if self.of not in survey:
            raise InputError("a map without a target has no label weights", "of")
        weights = survey[self.of].transpose("unit", ...)
        dim = str(weights.dims[1])
        weights = weights.dropna(dim, how="all")
        names = weights[dim].values
        picked = [int(has_label(names, each, dim).argmax()) for each in self.planes]
        shown = picked or range(min(len(names), MOST_PLANES))
        if not picked and len(names) > MOST_PLANES:
            title = f"{title} (the first {MOST_PLANES} of {len(names)})"
        columns = len(shown) if len(shown) <= 6 else min(6, -(-len(shown) // 2))
        figure, grid = panels(len(shown), columns, panel_size(survey, 2.0))
        for axes, plane in zip(grid, shown, strict=True):
            cells = paint(axes, survey, array=weights.values[:, plane])
            name = names[plane] if names.dtype.kind == "U" else f"{dim} {names[plane]}"
            axes.set_title(literal(textwrap.fill(name, 24, max_lines=3)), fontsize=8)
            if self.of == "weights":
                _scale(cells, axes)
            else:
                cells.set_clim(0, 1)
        if self.of == "label_weights":
            _scale(cells, grid, "weight")
        figure.suptitle(literal(title), fontsize=9)
        return figure


@component
class Labels(MapFigure):
    """Where items fall on a SOM: by name, or as each unit's commonest value of a label."""

    label: str = parameter(
        default="item", help='the label to show, or "item" for the items\' names'
    )

    def check(self, layout: Layout) -> None:
        super().check(layout)
        group = layout[safe_name(self.map)]
        known = [name for name, each in group.items() if each.coordinate and "item" in each.dims]
        if safe_name(self.label) not in ("item", *known):
            raise InputError(unknown_name("label", self.label, known), "label")

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        for group in groups_of(trace, "som-map"):
            recorded = trace.children[group].to_dataset()
            labels = [name for name in _labels_of(recorded) if name not in ("item", "part")]
            named = recorded["item"].dtype.kind in "OUT"
            yield from (cls(map=group, label=each) for each in labels[:1] + ["item"] * named)

    def picture(self, surveys: dict[str, xr.Dataset]) -> matplotlib.figure.Figure:
        from matplotlib.patches import Patch

        label = safe_name(self.label)
        for survey in surveys.values():
            if label not in _labels_of(survey):
                raise InputError(unknown_name("label", self.label, _labels_of(survey)), "label")
        values, _ = factorise(np.concatenate([each[label].values for each in surveys.values()]))
        coloured = label != "item" and len(values) <= MOST_COLOURS
        colours = dict(zip(values.tolist(), _palette(len(values)), strict=False))
        figure, grid, size = _side_by_side(surveys, 1.0 if coloured else 1.5)
        for axes, survey in grid:
            won = _won(survey["winner"].values, survey[label].values)
            if coloured:
                units = range(survey.sizes["unit"])
                faces = [colours[won[unit][0]] if unit in won else "white" for unit in units]
                paint(axes, survey, facecolors=faces, edgecolors="0.8")
            else:
                heights = survey["u_matrix"].values
                cells = paint(axes, survey, array=heights, cmap=RIDGES, edgecolors="0.8")
                # Only the lighter greys, so that names can be read.
                cells.set_clim(heights.max() - 2.5 * (np.ptp(heights) or 1), heights.max())
                write(axes, survey, {unit: _few(names) for unit, names in won.items()}, size)
        if coloured:
            keys = [Patch(color=colour) for colour in colours.values()]
            style: dict[str, Any] = {"loc": "outside right center", "frameon": False, "fontsize": 8}
            figure.legend(keys, list(map(literal, colours)), title=literal(label), **style)
        return figure


KINDS: dict[str, type[MapFigure]] = {
    "u-matrix": UMatrix,
    "hits": Hits,
    "planes": Planes,
    "labels": Labels,
}


def plot(survey: xr.Dataset, kind: str = "u-matrix", **settings: Any) -> matplotlib.figure.Figure:
    """Draw what `survey` gives. `settings` are those of the figure `som-KIND`."""
    if kind not in KINDS:
        raise InputError(unknown_name("figure", kind, KINDS))
    return KINDS[kind](**settings).picture({"": survey})


def _unpadded(run: xr.Dataset) -> xr.Dataset:
    """A run's last sample, without the padding that larger maps and longer runs have added."""
    for time in run["valleys"].dims:
        run = run.isel({time: np.flatnonzero(run["valleys"].values >= 0)[-1]})
    return run.isel(unit=run["hits"].values >= 0, item=run["winner"].values >= 0)


def _side_by_side(
    surveys: dict[str, xr.Dataset], zoom: float = 1.0
) -> tuple[matplotlib.figure.Figure, list[tuple[Axes, xr.Dataset]], Size]:
    inches = zoom * (4.5 if len(surveys) == 1 else 3.4)
    size = panel_size(next(iter(surveys.values())), inches)
    figure, grid = panels(len(surveys), size=(size[0], size[1] + 0.5))  # With room for titles.
    for axes, title in zip(grid, surveys, strict=True):
        axes.set_title(literal(title).replace(", ", "\n"), fontsize=9)
    return figure, list(zip(grid, surveys.values(), strict=True)), size


def _scale(cells: Any, beside: Any, label: str = "") -> Any:
    bar = cells.figure.colorbar(cells, ax=beside, shrink=0.7)
    bar.set_label(label, fontsize=8)
    bar.ax.tick_params(labelsize=7)
    return bar


def _labels_of(survey: xr.Dataset) -> list[str]:
    return [str(name) for name, each in survey.coords.items() if "item" in each.dims]


def _won(winners: Array, labels: Array) -> dict[int, list[Any]]:
    """The labels of each unit's items, the commonest first."""
    won = defaultdict(list)
    pairs = Counter(zip(winners.tolist(), labels.tolist(), strict=True))
    for (unit, label), _ in pairs.most_common():
        if unit >= 0:
            won[unit].append(label)
    return dict(won)


def _few(names: list[Any]) -> str:
    more = [f"+{len(names) - MOST_NAMES}"] if len(names) > MOST_NAMES else []
    return "\n".join([*map(str, names[:MOST_NAMES]), *more])


def _palette(count: int) -> list[Any]:
    from matplotlib import colormaps

    if count <= len(COLOURS):
        return list(COLOURS)
    return [colormaps["tab10" if count <= 10 else "tab20"](n) for n in range(MOST_COLOURS)]
