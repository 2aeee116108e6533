"""Pictures of a representation's geometry: its distance matrix, and a map of its items."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from cogloop import (
    Array,
    Figure,
    InputError,
    Layout,
    Where,
    check_dims,
    component,
    factorise,
    groups_of,
    parameter,
    safe_name,
    split_value,
    sweep_dims,
    unknown_name,
)
from cogloop_basics.figures.style import COLOURS, MOST_CONDITIONS, literal, panels
from cogloop_similarity.figures.naming import name_points
from cogloop_similarity.geometry import Distance, Undefined
from cogloop_similarity.recordings import Recording, declared_run_dims, places

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr
    from matplotlib.axes import Axes

MOST_NAMES = 30
MARKERS = "os^DvP"


@component
class _GeometryFigure(Figure):
    value: str = parameter(
        help='a recording of a `distances` or `response` probe, as "GROUP/VARIABLE"'
    )
    label: str | None = parameter(default=None, help="the label that groups the items")
    distance: Distance = parameter(
        default="euclidean", help="how to measure distances, if the recording holds responses"
    )
    where: Where = parameter(
        default={},
        help="the runs to draw; by default, the last recording of each condition's first seed",
    )

    @abstractmethod
    def _panel(self, axes: Axes, distances: Array, groups: Array) -> None:
        """Draw one representation. `groups` are the items' labels, or else their names."""

    def check(self, layout: Layout) -> None:
        check_dims(self.where, declared_run_dims(layout, self.value, "value"), "where")
        group = layout[split_value(self.value)[0]]
        labels = [n for n, each in group.items() if each.coordinate and each.dims == ("item",)]
        labels += [n[:-2] for n, each in group.items() if each.dims == ("item_a",)]
        if self.label and safe_name(self.label) not in labels:
            raise InputError(unknown_name("label", self.label, labels), "label")

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        for group in groups_of(trace, "distances"):
            labels = [
                str(name)[:-2]
                for name, each in trace[group].coords.items()
                if each.dims == ("item_a",) and 1 < len(set(each.values)) <= 2 * len(COLOURS)
            ]
            yield cls(value=f"{group}/distances", label=next(iter(labels), None))

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        from scipy.spatial.distance import squareform

        where = {"seed": trace["runs/seed"].to_numpy()[0].item(), **self.where}
        recording = Recording(trace, self.value, where, self.distance)
        values, chosen = recording.values, [*sweep_dims(trace), *map(safe_name, where)]
        every = list(places({dim: values.sizes[dim] for dim in recording.dims if dim in chosen}))
        count = min(len(every), MOST_CONDITIONS)
        figure, grid = self._grid(count, values[recording.item_dim].values)
        drawn = {}
        for axes, own in zip(grid, every, strict=False):
            runs, place = values.isel(own), dict(own)
            for dim in set(recording.dims) - set(place):  # A run may have stopped early.
                recorded = runs.notnull().any([other for other in runs.dims if other != dim])
                place[dim] = int(max(np.flatnonzero(recorded), default=0))
            labels = recording.labels(place)
            title = ", ".join(f"{dim} = {labels[dim]}" for dim in own if values.sizes[dim] > 1)
            axes.set_title(literal(title), fontsize=9)
            try:
                representation, names = recording.at(place)
                distances = squareform(representation.distances())
            except Undefined as reason:
                axes.text(0.5, 0.5, literal(reason), ha="center", wrap=True, size=8)
                axes.set_axis_off()
                continue
            ending = recording.item_dim.removeprefix("item")
            items = values.isel(place).sel({recording.item_dim: names})
            self._panel(axes, distances, items[safe_name(self.label or "item") + ending].values)
            drawn[axes] = names
        if count < len(every):
            figure.suptitle(f"The first {count} of {len(every)} panels", fontsize=8)
        self._finish(figure, drawn)
        return figure

    def _grid(self, count: int, names: Array) -> tuple[matplotlib.figure.Figure, list[Axes]]:
        return panels(count, 4 if count % 4 == 0 else 3, (3.4, 3))

    def _finish(self, figure: matplotlib.figure.Figure, names: dict[Axes, Any]) -> None:
        """Add what has to wait until all panels stand, given the names of each one's items."""


@component
class DistanceMatrices(_GeometryFigure):
    """The distance between every two items."""

    def _panel(self, axes: Axes, distances: Array, groups: Array) -> None:
        names, codes = factorise(groups)
        order = codes.argsort(kind="stable")
        image = axes.imshow(distances[np.ix_(order, order)], interpolation="nearest")
        axes.figure.colorbar(image, ax=axes, shrink=0.8).ax.tick_params(labelsize=7)
        if len(names) <= MOST_NAMES:
            sizes = np.bincount(codes)
            middles, ticks = sizes.cumsum() - (sizes + 1) / 2, list(map(literal, names))
            axes.set_xticks(middles, ticks, rotation=90 * (max(map(len, ticks)) > 3))
            axes.set_yticks(middles, ticks)
            axes.tick_params(length=0, labelsize=8 if len(names) <= 16 else 5)


@component
class MDS(_GeometryFigure):
    """The items laid out in two dimensions by classical multidimensional scaling."""

    colours: dict[str, str] = parameter(default={}, help="a colour for each value of the label")
    names: bool | None = parameter(
        default=None,
        help="whether to write the items' names; by default they are written unless they are "
        "numbers",
    )

    def _grid(self, count: int, names: Array) -> tuple[matplotlib.figure.Figure, list[Axes]]:
        if self._writes(names) and len(names) > MOST_NAMES:
            return panels(count, 2, (8, 6.5) if count == 1 else (5.5, 4.8))
        return super()._grid(count, names)

    def _finish(self, figure: matplotlib.figure.Figure, names: dict[Axes, Any]) -> None:
        if named := {axes: each for axes, each in names.items() if self._writes(each)}:
            figure.draw_without_rendering()
        for axes, each in named.items():
            points = np.asarray(axes.collections[-1].get_offsets())
            if (written := name_points(axes, points, each)) < len(each):
                note = f"; there is room to name {written} of the {len(each)} items"
                axes.set_xlabel(axes.get_xlabel() + note, fontsize=8)

    def _writes(self, names: Any) -> bool:
        if self.names is not None:
            return self.names
        return isinstance(names[0], str) or (not self.label and len(names) <= MOST_NAMES)

    def _panel(self, axes: Axes, distances: Array, groups: Array) -> None:
        points, share = classical_scaling(distances)
        x, y = points.T
        if self.label:
            names, codes = factorise(groups)
            for code, name in enumerate(names):
                lap, turn = divmod(code, len(COLOURS))
                axes.scatter(
                    x[codes == code],
                    y[codes == code],
                    s=14,
                    color=self.colours.get(str(name), COLOURS[turn]),
                    marker=MARKERS[lap % len(MARKERS)],
                    alpha=0.75,
                    linewidths=0,
                    label=literal(name),
                )
            if not axes.figure.legends and len(names) <= MOST_NAMES:
                axes.figure.legend(loc="outside right center", frameon=False, fontsize=8)
        else:
            axes.scatter(x, y, s=14, color=COLOURS[0], linewidths=0)
        axes.scatter(x, y, s=0)  # Unseen: all the points in the items' order, for their names.
        axes.margins(0.08)
        axes.set_aspect("equal", adjustable="datalim")
        axes.set_xlabel(f"{share:.0%} of the variance", fontsize=8)


def classical_scaling(distances: Array) -> tuple[Array, float]:
    """Torgerson's two coordinates for each item, and the share of the variance that they hold."""
    squares = distances**2
    means = squares.mean(axis=0)
    variances, axes = np.linalg.eigh((means + means[:, None] - means.mean() - squares) / 2)
    # Distances that are not Euclidean give negative variances, which no picture can hold.
    kept, total = variances[:-3:-1].clip(min=0), np.abs(variances).sum()
    return axes[:, :-3:-1] * np.sqrt(kept), kept.sum() / total if total else 1
