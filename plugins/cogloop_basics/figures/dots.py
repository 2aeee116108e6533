"""Every run's value, by condition."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cogloop import InputError, Layout, component, find, located, parameter, selected
from cogloop_basics.figures.style import (
    COLOURS,
    MOST_CONDITIONS,
    MeansFigure,
    first_few,
    literal,
    panels,
)

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr


@component
class Dots(MeansFigure):
    """A dot for each seed in each condition. Unlike bars, it shows small differences far from 0."""

    values: tuple[str, ...] = parameter(
        help='what to draw, as a list of "GROUP/VARIABLE"; each gets a colour'
    )

    def check(self, layout: Layout) -> None:
        with located("values"):
            if not self.values or any("seed" not in find(layout, v).dims for v in self.values):
                raise InputError("needs one or more values that each run records")
        for value in self.values:
            self.check_value(layout, value)

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        pieces = [self.apart(selected(trace, each, self.where), ["seed"]) for each in self.values]
        titles = dict.fromkeys(title for each in pieces for title in each)
        figure, (axes,) = panels(1, size=(6.5, 0.8 + 0.3 * min(len(titles), MOST_CONDITIONS)))
        rows = list(first_few(figure, titles))
        for number, (value, runs) in enumerate(zip(self.values, pieces, strict=True)):
            points = [(x, y) for y, row in enumerate(rows) if row in runs for x in runs[row].values]
            colour = COLOURS[number % len(COLOURS)]
            x, y = zip(*points, strict=True)
            axes.scatter(x, y, 20, colour, alpha=0.7, label=literal(value))
        axes.set_yticks(range(len(rows)), [literal(title) for title in rows])
        axes.set(ylim=(len(rows) - 0.5, -0.5))
        axes.grid(axis="y", linewidth=0.3)
        figure.legend(loc="outside upper center", ncols=2, frameon=False, fontsize=8)
        return figure
