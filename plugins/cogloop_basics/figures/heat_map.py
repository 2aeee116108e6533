"""Means over two dimensions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cogloop import InputError, Layout, check_dims, component, find, parameter, safe_name, selected
from cogloop_basics.figures.style import MOST_CONDITIONS, MeansFigure, first_few, literal, panels

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr

MOST_COLUMNS_WITH_NUMBERS = 10
MOST_ROWS_WITH_NUMBERS = 40


@component
class HeatMap(MeansFigure):
    """A value's mean as a shade, over two dimensions such as swept keys or epochs.

    If the limits lie on both sides of 0, they are made symmetric, and negative values are red.
    """

    value: str = parameter(help='what to draw, as "GROUP/VARIABLE"')
    x: str = parameter(help="the dimension across each panel")
    y: str = parameter(help="the dimension down each panel")
    by: str | None = parameter(default=None, help="a dimension whose values each get a panel")
    limits: tuple[float, ...] = parameter(
        default=(),
        help="the two ends of the colour scale; by default, the lowest and highest value",
    )

    def validate(self) -> None:
        if self.limits and (len(self.limits) != 2 or self.limits[0] >= self.limits[1]):
            raise InputError("needs a lower value and a higher one", "limits")

    def check(self, layout: Layout) -> None:
        self.check_value(layout, self.value)
        free = list(find(layout, self.value).dims)
        for key, name in (("x", self.x), ("y", self.y), ("by", self.by)):
            if name is not None:
                check_dims([name], free, key)
                free.remove(safe_name(name))

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        x, y, by = safe_name(self.x), safe_name(self.y), safe_name(self.by or "")
        values = selected(trace, self.value, self.where)
        means = {
            ", ".join(filter(None, (str(panel[by].item()) if by else "", title))): panel
            for title, piece in self.apart(values, (x, y, by)).items()
            for panel in (piece.transpose(by, y, x) if by else [piece.transpose(y, x)])
        }
        every = np.stack(list(means.values()))
        low, high = self.limits or (np.nanmin(every), np.nanmax(every))
        signed = low < 0 < high
        low, high = (min(low, -high), max(high, -low)) if signed else (low, high)
        shades, darkness = (
            ("RdBu", abs(every) / high) if signed else ("Blues", (every - low) / (high - low or 1))
        )
        count, rows, columns = every[:MOST_CONDITIONS].shape
        numbered = columns <= MOST_COLUMNS_WITH_NUMBERS and rows <= MOST_ROWS_WITH_NUMBERS
        width = 1.6 + 0.7 * columns if numbered else 3.4
        height = 0.9 + 0.24 * min(rows, MOST_ROWS_WITH_NUMBERS)
        figure, grid = panels(count, size=(width, height), shared=True)
        shown = first_few(figure, means).items()
        for axes, (title, panel), dark in zip(grid, shown, darkness > 0.6, strict=False):
            image = axes.imshow(panel, cmap=shades, vmin=low, vmax=high, aspect="auto")
            axes.set_title(literal(title), fontsize=9)
            for axis, dim, most in (
                (axes.xaxis, x, MOST_COLUMNS_WITH_NUMBERS),
                (axes.yaxis, y, MOST_ROWS_WITH_NUMBERS),
            ):
                places = np.arange(0, panel.sizes[dim], -(-panel.sizes[dim] // most))
                axis.set_ticks(places, [literal(each) for each in panel[dim].values[places]])
            if panel[x].dtype.kind not in "biuf":
                for name in axes.get_xticklabels():
                    name.set(rotation=30, ha="right", rotation_mode="anchor")
            for row, column in np.argwhere(panel.notnull().values) if numbered else ():
                mean = panel.values[row, column]
                colour = "white" if dark[row, column] else "black"
                axes.text(
                    column, row, f"{mean:.2f}", ha="center", va="center", size=8, color=colour
                )
        figure.colorbar(image, ax=grid, label=literal(values.name).replace("_", " "), shrink=0.7)
        figure.supxlabel(literal(x).replace("_", " "), fontsize=10)
        figure.supylabel(literal(y).replace("_", " "), fontsize=10)
        return figure
