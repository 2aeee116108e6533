"""The usual figure of a similarity analysis: a bar for each model, under the noise ceiling."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

import numpy as np

from cogloop import (
    Figure,
    Layout,
    component,
    find,
    groups_of,
    located,
    masked,
    parameter,
    safe_name,
)
from cogloop_basics.figures.style import COLOURS, MOST_CONDITIONS, literal, panels

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr
    from matplotlib.axes import Axes

MOST_MODELS = 24
LINE_SPACING = 0.045
"""Between the lines that join models, as a share of the bars' range."""
METHODS = {
    "pearson": "Pearson's r",
    "spearman": "Spearman's rho",
    "kendall": "Kendall's tau-b",
    "tau-a": "Kendall's tau-a",
}
CORRECTIONS = {"holm": "Holm's correction", "fdr": "false discovery rate", "none": "uncorrected"}


@component
class ModelBars(Figure):
    """Each model's mean correlation with the subjects, with the noise ceiling and the tests."""

    analysis: str = parameter(help="the name of the `evaluate` analysis to draw")
    level: float = parameter(default=0.05, above=0, at_most=1, help="the significance level")

    def check(self, layout: Layout) -> None:
        with located("analysis"):
            find(layout, f"{self.analysis}/ceiling_low")

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        return (cls(analysis=group) for group in groups_of(trace, "evaluate"))

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        masked(trace, f"{self.analysis}/mean")  # If the analysis failed, this says why.
        return model_bars(trace[safe_name(self.analysis)].to_dataset(), self.level)


def model_bars(results: xr.Dataset, level: float = 0.05) -> matplotlib.figure.Figure:
    """Draw what `evaluate` gives, with the best model first."""
    outer = results["ceiling_low"].dims
    order = (-results["mean"].mean(outer).fillna(-np.inf)).values.argsort(kind="stable")
    shown = results.isel(model=order[:MOST_MODELS], rival=order[:MOST_MODELS])
    labels = shown[outer[0]].values if outer else [""]
    count = min(len(labels), MOST_CONDITIONS)
    size = (max(2.6, 1 + 0.55 * shown.sizes["model"]), 3.4 if count > 3 else 4.2)
    figure, grid = panels(count, 3, size, shared=True)
    ends = [shown[name] for name in ("r", "low", "high", "ceiling_high")]
    every = np.concatenate([[0, 0.01], *(each.values.ravel() for each in ends)])
    for number, (axes, label) in enumerate(zip(grid, labels, strict=False)):
        own = shown.isel(dict.fromkeys(outer, number))
        _bars(axes, own)
        _tests(axes, own, level, np.nanmin(every), np.nanmax(every))
        axes.set_title(literal(label), fontsize=9)
        axes.set_ylabel(METHODS[results.attrs["method"]] * (number % 3 == 0), fontsize=9)
    figure.supxlabel(literal(_key(results, level)), fontsize=7)
    if len(order) > MOST_MODELS or count < len(labels):
        figure.suptitle(f"The best {shown.sizes['model']} models, in {count} panels", fontsize=8)
    return figure


def _bars(axes: Axes, results: xr.Dataset) -> None:
    x, mean = np.arange(results.sizes["model"]), results["mean"].values
    axes.bar(x, mean, 0.7, color=COLOURS[4])
    axes.vlines(x, results["low"], results["high"], color="black", linewidth=1.2, zorder=3)
    axes.axhline(0, color="black", linewidth=0.6)
    if results["ceiling_low"].notnull():
        band = results["ceiling_low"].item(), results["ceiling_high"].item()
        axes.axhspan(*band, color="0.85", linewidth=0, zorder=0)
    if results.sizes["subject"] > 1:
        r = results["r"].mean("seed") if "seed" in results["r"].dims else results["r"]
        beside = x[:, None] + np.linspace(0.08, 0.3, results.sizes["subject"])
        axes.scatter(beside, r, s=5, color=COLOURS[0], linewidths=0, zorder=2)
    names = list(map(literal, results["model"].values))
    axes.set_xticks(x, names, rotation=35, ha="right", rotation_mode="anchor")


def _tests(axes: Axes, results: xr.Dataset, level: float, bottom: float, top: float) -> None:
    """Stars under the bars, triangles over them, and a line from each model to those it beats."""
    step, mean = LINE_SPACING * (top - bottom), results["mean"].values
    for name, marker, y in (("p_zero", "*", bottom - step), ("p_ceiling", "v", top + step)):
        x = np.flatnonzero(results[name] <= level)
        axes.scatter(x, np.full(len(x), y), s=22, marker=marker, color="0.25", linewidths=0)
    beats = (results["p_difference"].values <= level) & (mean[:, None] > mean)
    for row, winner in enumerate(np.flatnonzero(beats.any(axis=1))[::-1]):
        beaten, y = np.flatnonzero(beats[winner]), top + (2.3 + row) * step
        axes.hlines(y, min(winner, *beaten), max(winner, *beaten), color="black", linewidth=0.8)
        axes.vlines(beaten, y - 0.5 * step, y, color="black", linewidth=0.8)
        axes.scatter([winner], [y], s=12, color="black")


def _key(results: xr.Dataset, level: float) -> str:
    settings, has_ceiling = results.attrs, bool(results["ceiling_low"].notnull().any())
    over = "subjects and items" if settings["over"] == "both" else settings["over"]
    lines = [
        f"Means with {100 * settings['confidence']:g}% intervals over {over}"
        + (f", with {settings['partial']} partialled out." if settings["partial"] else "."),
        "Blue dots are subjects, and the grey band is the noise ceiling." * has_ceiling,
        f"At p ≤ {level:g} ({CORRECTIONS[settings['correction']]}): ★ above zero; "
        + "▼ below the ceiling; " * has_ceiling,
        "a black dot's model beats those with a tick on its line.",
    ]
    return "\n".join(filter(None, lines))
