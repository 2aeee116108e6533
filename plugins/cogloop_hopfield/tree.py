"""A dense Hopfield net's attractors as a tree, from broad categories to single items."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

import numpy as np

from cogloop import (
    Array,
    Figure,
    InputError,
    Layout,
    Where,
    check_dims,
    component,
    find,
    groups_of,
    located,
    masked,
    parameter,
    safe_name,
    unknown_name,
)
from cogloop_basics.figures.style import COLOURS, first_labels, literal, panels

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr

MOST_NAMES = 200


@component
class Tree(Figure):
    """Each item's attractor at each sharpness. Items that share one are drawn as one branch.

    Branches can cross, since an item may change sides when an attractor splits.
    """

    levels: str = parameter(default="levels", help="the name of the dense-hopfield-levels probe")
    label: str | None = parameter(default=None, help="a label by which the items are coloured")
    where: Where = parameter(default={}, help="the condition or seed; by default, the first")

    def check(self, layout: Layout) -> None:
        with located("levels"):
            dims = find(layout, f"{self.levels}/winner").dims[:-2]
        check_dims(self.where, dims, "where")
        recorded = layout[safe_name(self.levels)]
        labels = [name for name, each in recorded.items() if each.dims[-1:] == ("item",)]
        if self.label and safe_name(self.label) not in labels:
            raise InputError(unknown_name("label", self.label, labels), "label")

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        return (cls(levels=group) for group in groups_of(trace, "dense-hopfield-levels"))

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        from matplotlib.collections import LineCollection

        recorded = masked(trace, f"{self.levels}/winner")
        run = first_labels(recorded, recorded.dims[:-2], self.where)
        winners = recorded.sel(run).dropna("sharpness", how="all").dropna("item", how="all")
        winners = winners.isel(item=leaf_order(winners.values))
        count = winners.sizes["item"]
        figure, (axes,) = panels(1, size=(7.5, np.clip(0.085 * count, 3, 0.085 * MOST_NAMES)))
        heights = [branch_heights(level) for level in winners.values] + [np.arange(count)]
        for level, (before, after) in enumerate(itertools.pairwise(heights)):
            pairs, items = np.unique(np.column_stack([before, after]), axis=0, return_counts=True)
            lines = [[(level, start), (level + 1, end)] for start, end in pairs]
            axes.add_collection(LineCollection(lines, linewidths=items**0.5 / 2, colors="#555555"))
        classes = winners[safe_name(self.label)].values if self.label else np.full(count, "")
        for name, colour in zip(np.unique(classes), itertools.cycle(COLOURS), strict=False):
            rows = np.flatnonzero(classes == name)
            leaves = np.full(len(rows), len(heights) - 1)
            axes.scatter(leaves, rows, s=14, color=colour, label=literal(name), zorder=3)
        if self.label:
            figure.legend(loc="outside upper center", ncols=6, frameon=False, fontsize=8)
        ticks = [f"{each.sharpness:g}\n{len(np.unique(each))}" for each in winners]
        axes.set_xticks(range(len(ticks)), ticks)
        axes.set_xlabel("sharpness, and below it the number of attractors")
        names = [literal(name) for name in winners["item"].values] if count <= MOST_NAMES else []
        axes.set_yticks(range(len(names)), names, fontsize=5.5)
        axes.tick_params("y", length=0, labelleft=False, labelright=True)
        axes.spines["left"].set_visible(False)
        axes.set(xlim=(-0.2, len(heights) - 0.9), ylim=(count, -1))
        return figure


def leaf_order(winners: Array) -> Array:
    """An order of the items that keeps each attractor's together, as far as the levels nest."""
    order = np.lexsort(winners[::-1])
    for level in winners:
        order = order[np.argsort(branch_heights(level[order]), kind="stable")]
    return order


def branch_heights(winners: Array) -> Array:
    """For each item, the mean place of the items that share its attractor."""
    _, branch, sizes = np.unique(winners, return_inverse=True, return_counts=True)
    return np.asarray((np.bincount(branch, np.arange(len(branch))) / sizes)[branch])
