"""Means by condition."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from cogloop import (
    Layout,
    check_selection,
    component,
    factorise,
    parameter,
    safe_name,
    selected,
    sweep_dims,
)
from cogloop_basics.analyses.summary import over_seeds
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
    from matplotlib.axes import Axes

LONGEST_LEVEL_TICK = 14


@component
class Bars(MeansFigure):
    """A value's mean over seeds, with its 95% confidence interval, by condition and label."""

    value: str = parameter(help='what to draw, as "GROUP/VARIABLE"')
    by: str = parameter(help="a label or dimension whose values each get a bar")

    def check(self, layout: Layout) -> None:
        self.check_value(layout, self.value)
        check_selection(layout, self.value, [self.by])

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        values, by = selected(trace, self.value, self.where), safe_name(self.by)
        swept = [dim for dim in sweep_dims(trace) if dim in values.dims and dim != by]
        swept = [dim for dim in swept if dim not in map(safe_name, self.pool)]
        pieces = self.apart(values, {"seed", *swept, *values[by].dims})
        ticks = min(MOST_CONDITIONS, math.prod(values.sizes[dim] for dim in swept))
        size = (max(3.4, 1.4 * ticks), 3)
        figure, grid = panels(min(len(pieces), MOST_CONDITIONS), 3 if ticks < 3 else 1, size)
        for axes, (title, piece) in zip(grid, first_few(figure, pieces).items(), strict=True):
            self._panel(
                axes, piece, first_few(figure, self.apart(piece, set(piece.dims) - {*swept}))
            )
            axes.set(xlabel=literal(", ".join(swept)))
            axes.set_title(literal(title), fontsize=9)
        handles = grid[0].get_legend_handles_labels()
        figure.legend(
            *handles, loc="outside right upper", title=literal(self.by), frameon=False, fontsize=8
        )
        return figure

    def _panel(self, axes: Axes, values: xr.DataArray, shown: dict[str, xr.DataArray]) -> None:
        by = safe_name(self.by)
        groups, _ = factorise(values[by].broadcast_like(values).values[values.notnull().values])
        width = 0.8 / len(groups)
        for number, group in enumerate(groups):
            runs = (each.where(each[by] == group) for each in shown.values())
            bars = [over_seeds(each.mean([d for d in each.dims if d != "seed"])) for each in runs]
            mean, high = (np.array([float(bar[name]) for bar in bars]) for name in ("mean", "high"))
            places = np.arange(len(shown)) - 0.4 + width * (number + 0.5)
            colour = COLOURS[number % len(COLOURS)]
            axes.bar(places, mean, width, yerr=high - mean, color=colour, label=literal(group))
        swept = [dim for dim in values.dims if dim not in next(iter(shown.values())).dims]
        ticks = ["\n".join(literal(each[dim].item()) for dim in swept) for each in shown.values()]
        crowded = max(len(line) for tick in ticks for line in tick.split("\n")) > LONGEST_LEVEL_TICK
        axes.set_xticks(
            range(len(shown)), ticks, rotation=30 * crowded, ha="right" if crowded else "center"
        )
        axes.set(ylabel=literal(values.name).replace("_", " "))
