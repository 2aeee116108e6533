"""The reports on several models: their comparison, and their recovery."""

from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cogloop.files import storage
from cogloop.report import folder
from cogloop.report.page import template

CRITERIA = {"aic": "AIC", "bic": "BIC", "held_out": "held-out loss"}
COLOURS = ("#0072b2", "#e69f00", "#009e73")
PLAIN: dict[Any, Any] = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


class Section(NamedTuple):
    name: str
    """Of its files."""
    heading: str
    text: str
    table: pd.DataFrame
    figure: Figure | None = None

    def cells(self) -> list[list[str]]:
        return [[_shown(cell) for cell in row] for row in self.table.to_numpy(object)]


def write(title: str, sections: list[Section], fits: pd.DataFrame, out: Path) -> list[Path]:
    """A page, and each of its tables and figures as a file."""
    with storage.replacing(out / folder.REPORT) as draft:
        page = template("tables.html.jinja").render(title=title, sections=sections)
        draft.write_text(page, encoding="utf-8")
    written = [out / folder.REPORT, write_table(fits, out / folder.FITS)]
    for section in sections:
        written.append(write_table(section.table, out / f"{section.name}.csv"))
        if section.figure:
            written.append(out / f"{section.name}.png")
            with storage.replacing(written[-1]) as draft:
                section.figure.savefig(draft, format="png", dpi=200)
    return written


def write_table(table: pd.DataFrame, path: Path) -> Path:
    folder.write_csv(path, [list(table), *table.astype(object).where(table.notna(), "").to_numpy()])
    return path


@matplotlib.rc_context(PLAIN)
def comparison(summary: pd.DataFrame) -> Section:
    criteria = [name for name in CRITERIA if name in summary]
    counted = any(f"best_by_{name}" in summary for name in criteria)
    figure = Figure(figsize=(4.5 + 3.5 * counted, 1.4 + 0.55 * len(summary)), layout="constrained")
    grid = figure.subplots(1, 1 + counted, sharey=True, squeeze=False)[0]
    for number, name in enumerate(criteria):
        height = 0.8 / len(criteria)
        places = np.arange(len(summary)) - 0.4 + height * (number + 0.5)
        columns = [
            summary[name] - summary[name].min(),
            *([summary[f"best_by_{name}"]] if counted else []),
        ]
        for axes, column in zip(grid, columns, strict=False):
            bars = axes.barh(places, column, height, color=COLOURS[number], label=CRITERIA[name])
            axes.bar_label(bars, [_shown(round(each, 1)) for each in column], fontsize=7, padding=2)
            axes.margins(x=0.2)
    grid[0].set_yticks(range(len(summary)), summary["model"])
    grid[0].invert_yaxis()
    for axes, label in zip(
        grid,
        ("worse than the best model by", "participants or conditions fitted best"),
        strict=False,
    ):
        axes.set_xlabel(label)
    figure.legend(
        *grid[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False
    )
    text = (
        "Lower is better, and the best model by BIC comes first. The loss is minus the "
        "log-likelihood, or the summed squared error. AIC and BIC add a penalty for each free "
        "parameter. The held-out loss is minus the log-likelihood of observations that a fit had "
        "not seen. The model "
        '"guessing" knows nothing.'
    )
    return Section("comparison", "Comparison", text, summary, figure)


@matplotlib.rc_context(PLAIN)
def parameter_recovery(summary: pd.DataFrame, fits: pd.DataFrame) -> Section:
    columns = min(4, len(summary))
    figure = Figure(
        figsize=(2.8 * columns, 2.8 * -(-len(summary) // columns)), layout="constrained"
    )
    for number, (model, key) in enumerate(
        zip(summary["model"], summary["key"], strict=True), start=1
    ):
        axes = figure.add_subplot(-(-len(summary) // columns), columns, number)
        both = fits.loc[
            (fits["model"] == model) & (fits["simulated"] == model), [f"true {key}", key]
        ].dropna()
        ends = both.min(axis=None), both.max(axis=None)
        axes.plot(ends, ends, color="grey", linewidth=0.8)
        axes.scatter(both.iloc[:, 0], both[key], 12, COLOURS[0], alpha=0.7)
        scale = "log" if 0 < 20 * np.min(ends) < np.max(ends) else "linear"
        axes.set(xlabel="true", ylabel="fitted", xscale=scale, yscale=scale)
        axes.set_title(f"{model}\n{key}", fontsize=9)
    text = (
        "Each model was fitted to participants that it had simulated. A parameter is recovered "
        "if its fitted values follow the true ones: Spearman's correlation is near 1, and the "
        "errors are small."
    )
    return Section("parameter-recovery", "Parameter recovery", text, summary, figure)


def model_recovery(shares: pd.DataFrame) -> Section:
    text = (
        "Of the participants that each model simulated (a row), the share that each model (a "
        "column) fits best by BIC. The design tells the models apart if the diagonal is near 1."
    )
    return Section("model-recovery", "Model recovery", text, shares)


def _shown(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return (
        ""
        if np.isnan(cell)
        else f"{cell:,.1f}".removesuffix(".0")
        if abs(cell) >= 100
        else f"{cell:.3g}"
    )
