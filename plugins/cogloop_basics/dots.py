"""Every run's value, by condition."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cogloop import Figure, InputError, Layout, component, find, located, masked, parameter
from cogloop_basics.plotting import COLOURS, drawn_conditions, literal, panels

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr


@component
class Dots(Figure):
    """A dot for each seed in each condition. Unlike bars, it shows small differences far from 0."""

    values: tuple[str, ...] = parameter(help='a colour for each "GROUP/VARIABLE"')

    def check(self, layout: Layout) -> None:
        with located("values"):
            if not self.values or any("seed" not in find(layout, v).dims for v in self.values):
                raise InputError("needs one or more values that each run records")

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        shown, note = drawn_conditions(trace)
        figure, (axes,) = panels(1, size=(6.5, 0.8 + 0.3 * len(shown)))
        for number, value in enumerate(self.values):
            colour = COLOURS[number % len(COLOURS)]
            for row, labels in enumerate(shown.values()):
                runs = masked(trace, value, labels)
                runs = runs.mean([dim for dim in runs.dims if dim != "seed"])
                name = None if row else literal(value)
                axes.scatter(runs, [row] * len(runs), 20, colour, alpha=0.7, label=name)
        axes.set_yticks(range(len(shown)), [literal(title) for title in shown])
        axes.set(xlabel=note, ylim=(len(shown) - 0.5, -0.5))
        axes.grid(axis="y", linewidth=0.3)
        figure.legend(loc="outside upper center", ncols=2, frameon=False, fontsize=8)
        return figure
