"""Values along a swept dimension, as in figures 6 to 8 of Raitio et al."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

from cogloop import (
    Figure,
    InputError,
    Layout,
    Where,
    check_dims,
    component,
    find,
    located,
    parameter,
    safe_name,
)
from cogloop_basics.figures.style import COLOURS, MOST_CONDITIONS, literal, panels
from cogloop_similarity.analyses import SEEDS, between_seeds
from cogloop_similarity.recordings import places, selected

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr


@component
class Trend(Figure):
    """Values along a swept dimension: the mean over seeds, in a band of one standard deviation."""

    values: dict[str, str] = parameter(help='each line\'s title and its "GROUP/VARIABLE"')
    along: str = parameter(
        help="the dimension on the x axis; each value of any other gets a line of its own"
    )
    where: Where = parameter(default={}, help="the conditions to keep")
    quantity: str = parameter(default="", help="the title of the y axis")
    limits: tuple[float, ...] = parameter(default=(), help="the two ends of the y axis")

    def validate(self) -> None:
        if len(self.limits) not in (0, 2):
            raise InputError("needs two numbers", "limits")

    def check(self, layout: Layout) -> None:
        if not self.values:
            raise InputError("needs at least one value", "values")
        with located("values"):
            each = [find(layout, value).dims for value in self.values.values()]
        for dims in each:
            check_dims((self.along,), tuple(dim for dim in dims if dim not in SEEDS), "along")
        check_dims(self.where, tuple(itertools.chain(*each)), "where")

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        figure, (axes,) = panels(1, size=(6.4, 3.4))
        along, lines = safe_name(self.along), self._lines(trace)
        styles = itertools.product(("-", "--"), COLOURS)
        for (title, runs), (dashes, colour) in zip(lines.items(), styles, strict=False):
            if runs[along].dtype.kind in "iuf":
                runs = runs.sortby(along).dropna(along, how="all")
            x = [literal(each) if isinstance(each, str) else each for each in runs.indexes[along]]
            seeds = [dim for dim in runs.dims if dim != along]
            mean, marker = runs.mean(seeds), "o" if len(x) <= 20 else ""
            axes.plot(x, mean, dashes, color=colour, marker=marker, ms=4, label=literal(title))
            if runs.size > len(x):
                sd = runs.std(seeds, ddof=1)
                axes.fill_between(x, mean - sd, mean + sd, color=colour, alpha=0.2, linewidth=0)
        axes.set(xlabel=literal(self.along).replace("_", " "), ylabel=literal(self.quantity))
        if self.limits:
            axes.set_ylim(self.limits[0], self.limits[1])
        note = f"The first {MOST_CONDITIONS} of {len(lines)}" * (len(lines) > MOST_CONDITIONS)
        figure.legend(loc="outside upper center", ncols=4, frameon=False, fontsize=8, title=note)
        return figure

    def _lines(self, trace: xr.DataTree) -> dict[str, xr.DataArray]:
        lines = {}
        for title, value in self.values.items():
            values = between_seeds(selected(trace, value, self.where))
            values = values.mean("seed_b") if "seed_b" in values.dims else values
            kept = (safe_name(self.along), *SEEDS)
            for place in places({str(d): n for d, n in values.sizes.items() if d not in kept}):
                labels = [str(values[d].values[i]) for d, i in place.items() if values.sizes[d] > 1]
                lines[", ".join([title, *labels])] = values.isel(place)
        return lines
