"""The report on a battery: the grid of models by experiments, and each person's best model."""

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from cogloop.report.model_tables import PLAIN, Section

SHADES = {
    "the human ordering comes out": "#8ecae6",
    "it does not": "#f9d29d",
    "not run, for a stated reason": "#eeeeee",
}
SCORES = ["loss", "ordering", "single_loss", "single_ordering"]


def sections(cells: pd.DataFrame, fits: pd.DataFrame) -> list[Section]:
    """`cells` has a row for each model in each experiment."""
    text = (
        "The loss is the summed squared error against a group's results, or minus the "
        "log-likelihood of individuals' responses; lower is better. The ordering says whether the "
        "human finding comes out. Both are measured on seeds that the fit did not use. The single "
        "columns are for one set of values, fitted to all the groups' results together."
    )
    found = [Section("grid", "The grid", text, cells, _picture(cells))]
    if "participant" in fits and len(own := fits[fits["participant"].fillna("") != ""]):
        text = "Each participant's best model is the one with the lowest BIC."
        found.append(Section("individuals", "Individuals", text, _best_models(own)))
    return found


def _best_models(fits: pd.DataFrame) -> pd.DataFrame:
    best = fits.loc[fits.groupby(["experiment", "participant"], sort=False)["bic"].idxmin()]
    by_model = ["experiment", "model"]
    people = best.groupby(by_model)["participant"]
    table = fits.groupby(by_model, sort=False)[["bic"]].sum()
    table["fitted_best"] = people.size().reindex(table.index, fill_value=0)
    table["participants"] = people.agg(lambda each: " ".join(map(str, each)))
    return table.fillna({"participants": ""}).sort_values(["experiment", "bic"]).reset_index()


@matplotlib.rc_context(PLAIN)
def _picture(cells: pd.DataFrame) -> Figure:
    panels = {"Values fitted to each experiment": ""}
    if cells["single_loss"].notna().any():
        panels["A single set of values for all"] = "single_"
    columns, rows = cells["experiment"].nunique(), cells["model"].nunique()
    size = max(6.5, 1.8 + 0.75 * columns), 1.7 + (0.5 + 0.28 * rows) * len(panels)
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for axes, (title, prefix) in zip(grid, panels.items(), strict=True):
        _draw(axes, cells, cells[f"{prefix}loss"], cells[f"{prefix}ordering"])
        axes.set_title(title, loc="left", fontsize=11)
    key = [Patch(color=shade, label=meaning) for meaning, shade in SHADES.items()]
    figure.legend(handles=key, loc="outside upper center", ncols=3, frameon=False, fontsize=9)
    return figure


def _draw(axes: Axes, cells: pd.DataFrame, losses: pd.Series, orderings: pd.Series) -> None:
    """A cell shows its loss, in bold if it is the experiment's lowest."""
    (xs, experiments), (ys, models) = cells["experiment"].factorize(), cells["model"].factorize()
    lowest = losses.groupby(cells["experiment"]).transform("min")
    shades = dict(zip(("yes", "no", ""), SHADES.values(), strict=True))
    for x, y, loss, least, ordering in zip(xs, ys, losses, lowest, orderings, strict=True):
        shade = shades[ordering] if ordering or np.isnan(loss) else "white"
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=shade, edgecolor="white"))
        label = ordering if np.isnan(loss) else f"{loss:,.0f}" if loss >= 100 else f"{loss:.3f}"
        weight = "bold" if loss == least else "normal"
        axes.text(x, y, label, ha="center", va="center", fontsize=8.5, weight=weight)
    axes.set_xticks(range(len(experiments)), experiments, rotation=35, ha="right", fontsize=9)
    axes.set_yticks(range(len(models)), models, fontsize=9)
    axes.set(xlim=(-0.5, len(experiments) - 0.5), ylim=(len(models) - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
