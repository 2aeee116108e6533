"""The house style of figures. matplotlib is imported when the first one is drawn."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

from cogloop import Arrays, Where, among, conditions, masked, safe_name

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_CONDITIONS = 12
# Okabe and Ito's colours, which stay distinct under colour blindness.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")


def panels(
    count: int, columns: int = 3, size: tuple[float, float] = (3.4, 2.5), *, shared: bool = False
) -> tuple[Figure, list[Axes]]:
    """A figure with so many panels, in rows."""
    from matplotlib.figure import Figure

    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure(figsize=(max(5, size[0] * columns), size[1] * rows + 0.5), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, sharey=shared).flat)
    for axes in grid:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
    for unused in grid[count:]:
        unused.remove()
    return figure, grid[:count]


def literal(text: object) -> str:
    """Users' text as matplotlib must get it so as not to read mathematics into it."""
    return str(text).replace("$", r"\$")


def drawn_conditions(trace: xr.DataTree) -> tuple[dict[str, dict[str, object]], str]:
    """As many conditions as a figure can show, and a note if that is not all of them."""
    every = conditions(trace)
    shown = dict(list(every.items())[:MOST_CONDITIONS])
    return shown, f"The first {len(shown)} of {len(every)} conditions" if shown != every else ""


def selected(trace: xr.DataTree, value: str, where: Where) -> xr.DataArray:
    """The values of "GROUP/VARIABLE" that `where` allows, with all their dimensions."""
    values = masked(trace, value)
    for name, wanted in where.items():
        labels = values[safe_name(name)]
        values = values.where(labels.copy(data=among(labels.values, wanted, name)), drop=True)
    return values


def first_labels(
    values: xr.DataArray | xr.Dataset, dims: Iterable[Hashable], where: Where
) -> dict[str, object]:
    """For each dimension, the first label that `where` allows."""
    labels = allowed(values, where)
    return {dim: labels.get(dim, values[dim].values)[0] for dim in map(str, dims)}


def allowed(values: xr.DataArray | xr.Dataset, where: Where) -> Arrays:
    """The labels that `where` allows, as `sel` takes them, along those dimensions that it names."""
    return {
        dim: values[dim].values[among(values[dim].values, wanted, name)]
        for name, wanted in where.items()
        if (dim := safe_name(name)) in values.dims
    }
