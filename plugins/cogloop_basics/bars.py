"""Means by condition."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cogloop import (
    Figure,
    Layout,
    check_selection,
    component,
    factorise,
    masked,
    parameter,
    safe_name,
    sweep_dims,
)
from cogloop_basics.plotting import COLOURS, drawn_conditions, literal, panels
from cogloop_basics.summary import over_seeds

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr

LONGEST_LEVEL_TICK = 14


@component
class Bars(Figure):
    """A value's mean over seeds, with its 95% confidence interval, by condition and label."""

    value: str = parameter(help='what to draw, as "GROUP/VARIABLE"')
    by: str = parameter(help="the coordinate whose values get a bar each")

    def check(self, layout: Layout) -> None:
        check_selection(layout, self.value, [self.by])

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        shown, note = drawn_conditions(trace)
        figure, (axes,) = panels(1, size=(1.4 * len(shown), 3))
        values = masked(trace, self.value)
        labels = values[safe_name(self.by)]
        groups, _ = factorise(labels.broadcast_like(values).values[values.notnull().values])
        width = 0.8 / len(groups)
        for number, group in enumerate(groups):
            runs = (values.where(labels == group).sel(each) for each in shown.values())
            bars = [over_seeds(each.mean([d for d in each.dims if d != "seed"])) for each in runs]
            mean, high = (np.array([float(bar[name]) for bar in bars]) for name in ("mean", "high"))
            places = np.arange(len(shown)) - 0.4 + width * (number + 0.5)
            colour = COLOURS[number % len(COLOURS)]
            axes.bar(places, mean, width, yerr=high - mean, color=colour, label=literal(group))
        ticks = ["\n".join(map(literal, labels.values())) for labels in shown.values()]
        crowded = max(len(line) for tick in ticks for line in tick.split("\n")) > LONGEST_LEVEL_TICK
        axes.set_xticks(
            range(len(shown)), ticks, rotation=30 * crowded, ha="right" if crowded else "center"
        )
        axes.set(xlabel=". ".join(filter(None, (", ".join(map(literal, sweep_dims(trace))), note))))
        axes.set(ylabel=literal(values.name).replace("_", " "))
        figure.legend(title=literal(self.by), loc="outside right upper", frameon=False, fontsize=8)
        return figure
