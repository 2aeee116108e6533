"""How a value of each item goes with a rating of it, such as people's."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

import numpy as np

from cogloop import (
    Analysis,
    Array,
    InputError,
    Layout,
    Variable,
    Variables,
    check_dims,
    check_selection,
    component,
    factorise,
    find,
    masked,
    parameter,
    safe_name,
    selected,
    split_value,
)
from cogloop_basics.analyses.permutations import Permutations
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


@component
class Correlation(Analysis):
    """Spearman's correlation over items between a value and a numeric label, class by class.

    All seeds have the same items, so more seeds are not more evidence about the items. The value is
    therefore averaged over seeds before it is tested, by shuffling the label.
    """

    value: str = parameter(help='a value of each item, as "GROUP/VARIABLE"')
    label: str = parameter(help="a label with a number for each item, such as its rated typicality")
    by: str = parameter(help="a label whose classes each get a correlation of their own")
    permutations: int = parameter(
        default=9999,
        at_least=1,
        at_most=10**6,
        help="how many times the label is shuffled within each class, for the p-value",
    )
    seed: int = parameter(default=0, at_least=0, help="the seed of those shuffles")

    def declare(self, layout: Layout) -> Variables:
        dims = _check_items(layout, self.value, self.label, self.by)
        by, kept = safe_name(self.by), [dim for dim in dims if dim not in ("item", "seed")]
        group = layout[split_value(self.value)[0]]
        return {
            **{dim: group[dim] for dim in kept if dim in group},
            by: Variable(by, coordinate=True),
            "rho": Variable(*kept, "seed", by, help="NaN where the value or label is constant"),
            "mean": Variable(*kept, by, help="its mean over the seeds that have one"),
            "p": Variable(*kept, by, help="two-sided, for that mean"),
        }

    def analyse(self, trace: xr.DataTree) -> xr.Dataset:
        import xarray as xr

        values, by = masked(trace, self.value).transpose(..., "seed", "item"), safe_name(self.by)
        ratings, classes, codes = _ratings_and_classes(values, self.label, self.by)
        rng = np.random.default_rng(self.seed)
        tests = [
            spearman_test(values.values[..., own], ratings[own], self.permutations, rng)
            for own in codes == np.arange(len(classes))[:, None]
        ]
        rho, mean, p = (np.stack(each, axis=-1) for each in zip(*tests, strict=True))
        kept = values.dims[:-2]
        return xr.Dataset(
            {"rho": ((*kept, "seed", by), rho), "mean": ((*kept, by), mean), "p": ((*kept, by), p)},
            {**{dim: values[dim].values for dim in (*kept, "seed")}, by: classes},
        )


def spearman_test(
    values: Array, ratings: Array, permutations: int, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Each seed's rho, their mean and its p. Values lie over (..., seed, item)."""
    with np.errstate(invalid="ignore"):
        each, rated = _unit_ranks(values), _unit_ranks(ratings)
        # Rho is linear in these ranks, so the mean rho is that of the mean ranks.
        pooled = np.nansum(each, axis=-2) / np.isfinite(each).sum(axis=-2)
    mean = np.asarray(pooled @ rated)
    rows, items = pooled.reshape(-1, len(rated)), np.arange(len(rated))
    orders = Permutations(
        len(items), permutations, lambda _, count: rng.permuted(np.tile(items, (count, 1)), axis=1)
    )
    p = orders.p_values(mean.ravel(), lambda some: rows @ rated[some].T, "two-sided")
    return each @ rated, mean, p.reshape(mean.shape)


def _unit_ranks(values: Array) -> Array:
    """Ranks along the last axis, centred and of length 1."""
    from scipy.stats import rankdata

    centred = rankdata(values, axis=-1) - (values.shape[-1] + 1) / 2
    return np.asarray(centred / np.linalg.norm(centred, axis=-1, keepdims=True))


@component
class Scatter(MeansFigure):
    """A value's mean for each item against a numeric label, naming the highest and lowest."""

    value: str = parameter(help='a value of each item, as "GROUP/VARIABLE"')
    label: str = parameter(help="a label with a number for each item, such as its rated typicality")
    by: str = parameter(help="a label whose classes each get a column of panels")
    rows: str | None = parameter(
        default=None, help="a dimension whose values each get a row of panels"
    )

    def check(self, layout: Layout) -> None:
        dims = _check_items(layout, self.value, self.label, self.by)
        self.check_value(layout, self.value)
        check_dims([self.rows] if self.rows else [], [d for d in dims if d != "item"], "rows")

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        values = selected(trace, self.value, self.where)
        ratings, classes, codes = _ratings_and_classes(values, self.label, self.by)
        rows = safe_name(self.rows or "")
        pieces = {
            ", ".join(filter(None, (str(row[rows].item()) if rows else "", title))): row
            for title, piece in self.apart(values, ("item", rows)).items()
            for row in (piece.transpose(rows, "item") if rows else [piece])
        }
        names, shown = list(pieces)[:MOST_CONDITIONS], classes[:MOST_CONDITIONS]
        figure, grid = panels(len(names) * len(shown), len(shown), size=(2.3, 2.2))
        pieces = first_few(figure, pieces)
        cells = itertools.product(range(len(names)), range(len(shown)))
        for axes, (row, column) in zip(grid, cells, strict=True):
            own = pieces[names[row]][codes == column]
            x, y = ratings[codes == column], own.values
            axes.scatter(x, y, s=12, color=COLOURS[row % len(COLOURS)])
            for item in {y.argmin(), y.argmax()}:
                axes.annotate(
                    literal(own["item"].values[item]),
                    (x[item], y[item]),
                    xytext=(0, 3),
                    textcoords="offset points",
                    ha="left" if x[item] < (x.min() + x.max()) / 2 else "right",
                    fontsize=7,
                )
            axes.margins(0.1)
            axes.set_title("" if row else literal(shown[column]), fontsize=9)
            axes.set_ylabel("" if column else literal(f"{values.name} {names[row]}"))
        figure.supxlabel(literal(self.label), fontsize=10)
        if len(shown) < len(classes):
            figure.suptitle(f"The first {MOST_CONDITIONS} columns", fontsize=9)
        return figure


def _check_items(layout: Layout, value: str, label: str, by: str) -> tuple[str, ...]:
    """The dimensions of a value that each item has, beside both of these labels."""
    check_selection(layout, value, [label, by])
    dims, group = find(layout, value).dims, layout[split_value(value)[0]]
    if not {"item", "seed"} <= set(dims):
        raise InputError(f"{value} must have a value for each seed and item", "value")
    for key, name in (("label", safe_name(label)), ("by", safe_name(by))):
        if name in dims or "item" not in group[name].dims:
            raise InputError(f"{name} is not a label of the items", key)
    return dims


def _ratings_and_classes(values: xr.DataArray, label: str, by: str) -> tuple[Array, Array, Array]:
    ratings, classes = values[safe_name(label)], values[safe_name(by)]
    if ratings.dims != ("item",) or classes.dims != ("item",):
        raise InputError(f"needs the same {label} and {by} in every run; set stimulus.seed")
    if ratings.dtype.kind not in "biuf":
        raise InputError(f"{label} is text, not numbers", "label")
    return ratings.values.astype(float), *factorise(classes.values)
