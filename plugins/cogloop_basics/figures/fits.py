"""People beside the model that was fitted to them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

import numpy as np

from cogloop import Array, Figure, Layout, component, conditions, groups_of, safe_name, scenario_of
from cogloop_basics.figures.style import COLOURS, MOST_CONDITIONS, literal, panels

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas as pd
    import xarray as xr

MOST_BINS = 16


@component
class _OfFit(Figure):
    shows_fit = True

    def check(self, layout: Layout) -> None:
        """What it draws is added by the fit."""


@component
class PeopleCurves(_OfFit):
    """Learning curves: people's as dots, and the model's as lines.

    Where participants stop early, a curve ends once more than half of them have.
    """

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        if not _curves(trace).empty:
            yield cls()

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        curves = _curves(trace)
        parts = list(curves.groupby("panel"))[:MOST_CONDITIONS]
        figure, grid = panels(len(parts), size=(3.2, 2.6), shared=True)
        for axes, (title, part) in zip(grid, parts, strict=True):
            people = part.groupby("time")["observed"].mean()
            axes.plot(people, "o", color="black", markersize=3.5, label="people", zorder=3)
            for number, (model, own) in enumerate(part.groupby("model", sort=False)):
                line = own.groupby("time")["predicted"].mean()
                axes.plot(
                    line, color=COLOURS[number % len(COLOURS)], label=literal(model or "model")
                )
            axes.set_title(literal(title), fontsize=9)
        figure.supxlabel(curves.attrs["time"], fontsize=10)
        figure.supylabel(curves.attrs["value"], fontsize=10)
        figure.legend(
            *grid[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False
        )
        return figure


@component
class ObservedPredicted(_OfFit):
    """What people did against what the model predicts. A perfect fit lies on the diagonal.

    For trials, a dot is one participant's share of the first response to one item and class.
    """

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        if not _points(trace).empty:
            yield cls()

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        parts = list(_points(trace).groupby("model", sort=False))[:MOST_CONDITIONS]
        figure, grid = panels(len(parts), size=(3.4, 3.4), shared=True)
        for axes, (model, own) in zip(grid, parts, strict=True):
            both = own[["predicted", "observed"]].to_numpy()
            axes.plot(*[(both.min(), both.max())] * 2, color="grey", linewidth=0.8)
            crowded = len(own) > 300
            axes.scatter(
                both[:, 0],
                both[:, 1],
                6 if crowded else 16,
                COLOURS[0],
                alpha=0.3 if crowded else 0.8,
            )
            axes.set(xlabel="predicted", ylabel="observed", aspect="equal")
            axes.set_title(literal(model), fontsize=9)
        return figure


@component
class FittedValues(_OfFit):
    """Each participant's or condition's fitted values, in rising order. A cross is at a bound."""

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        if (
            "fit" in trace.children
            and (trace["fit"]["best"].count(trace["fit"]["best_loss"].dims) > 1).any()
        ):
            yield cls()

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        fit = trace.children["fit"].to_dataset()
        table = (
            fit[["best", "low", "high", "at_bound"]]
            .to_dataframe()
            .dropna(subset="best")
            .reset_index()
        )
        dims = [str(dim) for dim in fit["best_loss"].dims]
        models = [dim for dim in dims if dim != "participant"] if "participant" in dims else []
        parts = list(table.groupby([*models, "key"], sort=False))[: 2 * MOST_CONDITIONS]
        figure, grid = panels(len(parts), 4, size=(2.7, 2.4))
        for axes, (title, own) in zip(grid, parts, strict=True):
            own = own.sort_values("best", ignore_index=True)
            axes.vlines(own.index, own["low"], own["high"], color=COLOURS[0], alpha=0.4)
            for bound, marker in ((False, "o"), (True, "x")):
                axes.plot(
                    own["best"][own["at_bound"] == bound],
                    marker,
                    color=COLOURS[bound],
                    markersize=3,
                )
            names = (
                own[[dim for dim in dims if dim not in models]].astype(str).agg(", ".join, axis=1)
            )
            few = len(own) <= MOST_CONDITIONS
            axes.set_xticks(
                own.index if few else [], map(literal, names if few else []), rotation=45
            )
            axes.set(yscale="log" if 0 < 20 * own["best"].min() < own["best"].max() else "linear")
            axes.set_xlabel(
                literal(", ".join(dim for dim in dims if dim not in models)), fontsize=9
            )
            axes.set_title(literal("\n".join(map(str, title))), fontsize=9)
        return figure


def _rows(trace: xr.DataTree) -> pd.DataFrame | None:
    """The rows of an objective's table, with their predictions."""
    if "fit" not in trace.children or "observed" not in trace["fit"]:
        return None
    table = trace.children["fit"].to_dataset()[["observed", "predicted"]].to_dataframe()
    return table.rename(columns=lambda name: name.removeprefix("of_"))


def _trials(trace: xr.DataTree) -> pd.DataFrame:
    """A replay's trials that have a response, with the first option's probability."""
    import pandas as pd

    tables = []
    for group in groups_of(trace, "replayed-choices")[:1]:
        for title, labels in list(conditions(trace).items())[:MOST_CONDITIONS]:
            own = (
                trace.children[group].to_dataset().sel(labels)[["error", "observed", "probability"]]
            )
            table = own.isel(target=0, drop=True).mean("seed").to_dataframe().reset_index()
            if "epoch" in table:  # Else the trials differ between seeds.
                table["time"] = table.groupby(["participant", "epoch"]).cumcount() + 1
                tables.append(table.dropna(subset="observed").assign(model=title))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _points(trace: xr.DataTree) -> pd.DataFrame:
    if (rows := _rows(trace)) is not None:
        return rows
    if (trials := _trials(trace)).empty:
        return trials
    cells = trials.groupby(["model", "participant", "item", "feedback"], sort=False)
    return cells.agg(observed=("observed", "mean"), predicted=("probability", "mean")).reset_index()


def _curves(trace: xr.DataTree) -> pd.DataFrame:
    """With the columns panel, model, time, observed and predicted."""
    import pandas as pd

    if (rows := _rows(trace)) is not None:
        if not (time := next((name for name in ("epoch", "trial") if name in rows), None)):
            return pd.DataFrame()
        others = [
            str(name) for name in rows if name not in (time, "observed", "predicted", "model")
        ]
        rows = rows.assign(time=rows[time], panel=_titles(rows, others))
        rows.attrs = {"time": time, "value": "observed and predicted"}
        return rows
    if (trials := _trials(trace)).empty or (trials := trials.dropna(subset="error")).empty:
        return trials
    width = -(-trials["time"].max() // MOST_BINS)
    restart = scenario_of(trace)["trials"].get("restart", [])
    problems = [
        name
        for name in map(safe_name, [restart] if isinstance(restart, str) else restart)
        if name in trials
    ]
    curves = trials.assign(
        time=(trials["time"] - 1) // width * width + (width + 1) / 2,
        observed=trials["response"].astype(str) == trials["feedback"].astype(str),
        predicted=1 - trials["error"],
        panel=_titles(
            trials, [name for name in problems if trials[name].nunique() <= MOST_CONDITIONS]
        ),
    )
    # The few who go on longest are those who learn worst.
    present = curves.groupby(["panel", "time"])["participant"].transform("nunique")
    curves = curves[2 * present >= present.groupby(curves["panel"]).transform("max")]
    curves.attrs = {"time": "trial", "value": "share of right responses"}
    return curves


def _titles(table: pd.DataFrame, columns: list[str]) -> Array:
    titles = np.full(len(table), "", dtype=object)
    for number, name in enumerate(columns):
        titles += (
            ", " * (number > 0) + f"{name} = " + table[name].to_numpy().astype(str).astype(object)
        )
    return titles
