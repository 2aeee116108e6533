"""Learning curves."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

from cogloop import InputError, Layout, component, find, parameter, selected, sweep_dims
from cogloop_basics.analyses.summary import over_seeds
from cogloop_basics.figures.style import COLOURS, MeansFigure, first_few, literal, panels

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr

TIME = ("epoch", "trial")


@component
class Curves(MeansFigure):
    """Values over time in each condition: the mean over seeds, with its 95% confidence interval.

    Where runs stop early, a curve ends once more than half of them have.
    """

    values: tuple[str, ...] = parameter(
        help='what to draw, as a list of "GROUP/VARIABLE"; each gets a panel'
    )

    def check(self, layout: Layout) -> None:
        if not self.values:
            raise InputError("needs at least one value", "values")
        for value in self.values:
            self.check_value(layout, value)
            if not set(TIME) & set(find(layout, value).dims):
                raise InputError(f"{value} is recorded once; give its probe `every`", "values")

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        series = [(*sweep_dims(trace), "seed", time) for time in TIME]
        for group, node in trace.children.items():
            # On a single trial, a whole number is an index, such as the winner's: no quantity.
            kinds = "f" if node.attrs.get("probe") == "trials" else "fi"
            values = tuple(
                f"{group}/{name}"
                for name, variable in node.data_vars.items()
                if variable.dims in series and variable.dtype.kind in kinds
            )
            if values:
                yield cls(values=values)

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        figure, grid = panels(len(self.values), size=(3.4, 3))
        lines: dict[str, Any] = {}
        for axes, value in zip(grid, self.values, strict=True):
            values = selected(trace, value, self.where)
            time = next(dim for dim in TIME if dim in values.dims)
            for title, runs in first_few(figure, self.apart(values, ("seed", time))).items():
                number = [*lines, title].index(title)  # A title has one colour in every panel.
                # The few runs that go on longest say little about the rest.
                half = max(1, -(-int(runs.count("seed").max()) // 2))
                curve = over_seeds(runs.dropna(time, thresh=half))
                colour, dashes = (
                    COLOURS[number % len(COLOURS)],
                    "-" if number < len(COLOURS) else "--",
                )
                marker = "o" if curve.sizes[time] <= 20 else ""
                (lines[title],) = axes.plot(
                    curve[time],
                    curve["mean"],
                    dashes,
                    color=colour,
                    marker=marker,
                    markersize=3,
                )
                axes.fill_between(
                    curve[time], curve["low"], curve["high"], color=colour, alpha=0.2, linewidth=0
                )
            axes.set(xlabel=time, ylabel=literal(values.name).replace("_", " "))
            axes.locator_params("x", integer=True, nbins=6)
        if titled := {literal(title): line for title, line in lines.items() if title}:
            figure.legend(
                titled.values(),
                titled,
                frameon=False,
                fontsize=8,
                loc="outside upper center",
                ncols=2,
            )
        return figure
