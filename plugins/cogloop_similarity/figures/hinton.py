"""Hinton diagrams of similarity, as in figures 1 to 3 of Raitio et al."""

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
    parameter,
    safe_name,
)
from cogloop_basics.figures.style import COLOURS, MOST_CONDITIONS, literal, panels
from cogloop_similarity.analyses import SEEDS, mean_over_seeds
from cogloop_similarity.recordings import places, selected

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr
    from matplotlib.axes import Axes

MOST_BOXES = 60
"""Along each side."""
MOST_NUMBERED = 12
NEGATIVE, UNTESTED = COLOURS[-1], "0.6"


@component
class Hinton(Figure):
    """Mean similarity between conditions, as the area of a box."""

    analysis: str = parameter(help="the name of the `similarity` analysis to draw")
    where: Where = parameter(
        default={}, help="the rows (dimensions that end in _a) and columns (in _b) to keep"
    )
    level: float = parameter(
        default=0.05, above=0, at_most=1, help="a box is filled if its mean p-value is below this"
    )
    rows: str = parameter(
        default="", help="the title of the rows; by default, the names of their dimensions"
    )
    columns: str = parameter(default="", help="the title of the columns")

    def check(self, layout: Layout) -> None:
        with located("analysis"):
            find(layout, f"{self.analysis}/mean_r")
            check_dims(self.where, find(layout, f"{self.analysis}/r").dims, "where")

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        for group in groups_of(trace, "similarity"):
            if "mean_r" in trace[group]:
                yield cls(analysis=group)

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        r = self._mean(trace, "r")
        p = self._mean(trace, "p") if "p" in trace[safe_name(self.analysis)] else r * np.nan
        varied = [str(dim) for dim, size in r.sizes.items() if size > 1]
        rows, columns = ([dim for dim in varied if dim.endswith(end)] for end in ("_a", "_b"))
        apart = {str(dim): size for dim, size in r.sizes.items() if dim not in rows + columns}
        shown = list(places(apart))[:MOST_CONDITIONS]
        ticks = [_ticks(r, dims) for dims in (rows, columns)]
        if (boxes := max(map(len, ticks))) > MOST_BOXES:
            raise InputError(f"{boxes} boxes a side are too many; pick {MOST_BOXES} with where")
        side = np.clip(1.4 + 0.62 * boxes, 3, 10)
        figure, grid = panels(len(shown), max(1, int(12 // side)), (side, side))
        for axes, place in zip(grid, shown, strict=True):
            shape = (len(ticks[0]), len(ticks[1]))
            self._boxes(axes, *(each.isel(place).to_numpy().reshape(shape) for each in (r, p)))
            axes.set_yticks(range(shape[0]), ticks[0])
            axes.set_xticks(range(shape[1]), ticks[1], rotation=90 * (max(map(len, ticks[1])) > 10))
            axes.set_ylabel(literal(self.rows or ", ".join(dim[:-2] for dim in rows)))
            axes.set_xlabel(literal(self.columns or ", ".join(dim[:-2] for dim in columns)))
            title = ", ".join(f"{dim} = {r[dim].values[index]}" for dim, index in place.items())
            axes.set_title(literal(title), fontsize=9)
        notes = ["Area: r."]
        notes += [f"Filled: mean p < {self.level:g}."] * bool(p.notnull().any())
        notes += ["Red: negative."] * bool((r < 0).any()) + ["x: undefined."] * bool(
            r.isnull().any()
        )
        if len(shown) < (count := np.prod(list(apart.values()))):
            notes.append(f"The first {len(shown)} of {count} panels.")
        figure.suptitle(" ".join(notes), fontsize=8)
        return figure

    def _mean(self, trace: xr.DataTree, name: str) -> xr.DataArray:
        values = selected(trace, f"{self.analysis}/{name}", self.where)
        seeds = [dim for dim in values.dims if dim in SEEDS]
        one_pair = all(values.sizes[dim] == 1 for dim in seeds)
        return values.squeeze(seeds, drop=True) if one_pair else mean_over_seeds(values)

    def _boxes(self, axes: Axes, r: Array, p: Array) -> None:
        from matplotlib.patches import Rectangle

        numbered = max(r.shape) <= MOST_NUMBERED
        widest, lift = (0.72, 0.1) if numbered else (0.92, 0)
        for (row, column), value in np.ndenumerate(r):
            if np.isnan(value):
                axes.plot(column, row, "x", color=UNTESTED)
                continue
            side, tested = widest * np.sqrt(abs(value)), not np.isnan(p[row, column])
            edge = NEGATIVE if value < 0 else "black" if tested else UNTESTED
            face = "white" if p[row, column] >= self.level else edge
            corner = (column - side / 2, row - lift - side / 2)
            axes.add_patch(Rectangle(corner, side, side, facecolor=face, edgecolor=edge, lw=0.8))
            if numbered:
                axes.text(column, row + 0.39, f"{value:z.2f}", ha="center", va="center", size=7)
        axes.set(xlim=(-0.55, r.shape[1] - 0.45), ylim=(r.shape[0] - 0.4, -0.55), aspect="equal")
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)


def _ticks(values: xr.DataArray, dims: list[str]) -> list[str]:
    return [
        literal(", ".join(str(values[dim].values[index]) for dim, index in place.items()))
        for place in places({dim: values.sizes[dim] for dim in dims})
    ]
