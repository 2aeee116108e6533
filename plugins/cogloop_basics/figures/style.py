"""The house style of figures. matplotlib is imported when the first one is drawn."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, TypeVar

from cogloop import (
    Arrays,
    Figure,
    Layout,
    Where,
    check_dims,
    check_selection,
    component,
    conditions,
    find,
    has_label,
    parameter,
    safe_name,
    selected,
)

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr
    from matplotlib.axes import Axes

__all__ = ["selected"]
Piece = TypeVar("Piece")

REPLICATES = ("seed", "seed_a", "seed_b", "participant", "item")
MOST_CONDITIONS = 12
# Okabe and Ito's colours, which stay distinct under colour blindness.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")


def panels(
    count: int, columns: int = 3, size: tuple[float, float] = (3.4, 2.5), *, shared: bool = False
) -> tuple[matplotlib.figure.Figure, list[Axes]]:
    """A figure with so many panels, in rows."""
    import matplotlib.figure

    columns = min(columns, count)
    rows = -(-count // columns)
    figure = matplotlib.figure.Figure(
        figsize=(max(5, size[0] * columns), size[1] * rows + 0.5), layout="constrained"
    )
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


@component
class MeansFigure(Figure):
    """A figure of means over seeds and items. Any other dimension is drawn label by label."""

    where: Where = parameter(default={}, help="the conditions, epochs or labels to draw")
    pool: tuple[str, ...] = parameter(
        default=(),
        help="dimensions to average over, besides seeds, participants and items; any other is "
        "drawn apart",
    )

    def check_value(self, layout: Layout, value: str) -> None:
        check_selection(layout, value, self.where)
        check_dims(self.pool, find(layout, value).dims, "pool")

    def apart(self, values: xr.DataArray, along: Collection[Hashable]) -> dict[str, xr.DataArray]:
        """The values over `along`, with a title, for each label of the dimensions that are left."""
        pooled = (*REPLICATES, *map(safe_name, self.pool))
        values = values.mean([dim for dim in values.dims if dim in pooled and dim not in along])
        left = [dim for dim in values.dims if dim not in along]
        places = itertools.product(*(range(values.sizes[dim]) for dim in left))
        pieces = (values.isel(dict(zip(left, place, strict=True))) for place in places)
        shown = itertools.islice((each for each in pieces if each.count()), MOST_CONDITIONS + 1)
        titled = [dim for dim in left if values.sizes[dim] > 1]
        return {
            ", ".join(f"{dim} = {each[dim].item()}" for dim in titled): each for each in shown
        } or {"": values.mean(left)}


def first_few(figure: matplotlib.figure.Figure, every: Mapping[str, Piece]) -> dict[str, Piece]:
    """As many pieces as a figure can show. If that is not all of them, the figure says so."""
    if len(every) > MOST_CONDITIONS:
        note = f"Only the first {MOST_CONDITIONS} are drawn; choose with `where` or `pool`"
        figure.text(0.01, 0, note, fontsize=7, va="bottom")
    return dict(itertools.islice(every.items(), MOST_CONDITIONS))


def first_labels(
    values: xr.DataArray | xr.Dataset, dims: Iterable[Hashable], where: Where
) -> dict[str, object]:
    """For each dimension, the first label that `where` allows."""
    labels = allowed(values, where)
    return {dim: labels.get(dim, values[dim].values)[0] for dim in map(str, dims)}


def allowed(values: xr.DataArray | xr.Dataset, where: Where) -> Arrays:
    """The labels that `where` allows, as `sel` takes them, along those dimensions that it names."""
    return {
        dim: values[dim].values[has_label(values[dim].values, wanted, name)]
        for name, wanted in where.items()
        if (dim := safe_name(name)) in values.dims
    }
