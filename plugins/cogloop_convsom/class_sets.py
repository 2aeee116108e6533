"""Accuracy against the number of classes, as in the thesis's Table 5.1 and figure 5.16."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cogloop import (
    Analysis,
    Figure,
    InputError,
    Layout,
    Variable,
    Variables,
    component,
    find,
    located,
    masked,
    parameter,
    safe_name,
    scenario_of,
)
from cogloop_basics.figures.style import COLOURS, literal, panels

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr

KEY = "stimulus.classes"
STATISTICS = {
    "mean": "mean over the sets of this size",
    "min": "of the worst set",
    "median": "of the middle set",
    "max": "of the best set",
    "count": "sets of this size",
}


@component
class SetSizes(Analysis):
    """Groups a sweep over `stimulus.classes` by how many classes each set has."""

    value: str = parameter(default="accuracy", help='what to summarise, as "GROUP/VARIABLE"')

    def declare(self, layout: Layout) -> Variables:
        dims = find(layout, self.value).dims
        if safe_name(KEY) not in dims:
            raise InputError(f'needs a sweep over "{KEY}"')
        kept = ["classes" if dim == safe_name(KEY) else dim for dim in dims]
        return {name: Variable(*kept, help=text) for name, text in STATISTICS.items()}

    def analyse(self, trace: xr.DataTree) -> xr.Dataset:
        import xarray as xr

        sweep: Any = scenario_of(trace)["sweep"]
        sizes = (safe_name(KEY), [np.size(each) for each in sweep[KEY]])
        groups = masked(trace, self.value).assign_coords(classes=sizes).groupby("classes")
        return xr.Dataset({name: getattr(groups, name)() for name in STATISTICS})


@component
class SetSizeCurve(Figure):
    """The mean of a `set-sizes` analysis, with the range from the worst set to the best."""

    analysis: str = parameter(default="sizes", help="the set-sizes analysis")
    published: tuple[float, ...] = parameter(
        default=(), help="means to compare with, for 1 class, 2 classes and so on"
    )

    def check(self, layout: Layout) -> None:
        with located("analysis"):
            find(layout, f"{self.analysis}/count")

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        figure, (axes,) = panels(1, size=(5.5, 3.2))
        mean, low, high = (
            masked(trace, f"{self.analysis}/{name}").mean("seed").transpose(..., "classes")
            for name in ("mean", "min", "max")
        )
        sizes = mean["classes"].values
        for number, place in enumerate(np.ndindex(mean.shape[:-1])):
            label = ", ".join(str(mean[place][dim].item()) for dim in mean.dims[:-1]) or "measured"
            colour = COLOURS[number % len(COLOURS)]
            axes.plot(sizes, mean[place], "o-", color=colour, markersize=3, label=literal(label))
            axes.fill_between(sizes, low[place], high[place], color=colour, alpha=0.2, linewidth=0)
        if self.published:
            counted = np.arange(len(self.published)) + 1
            axes.plot(counted, self.published, "k--", linewidth=1, label="published")
        axes.set(
            xlabel="number of classes", ylabel="accuracy", xticks=sizes[:: 1 + len(sizes) // 20]
        )
        axes.legend(frameon=False, fontsize=8)
        return figure
