"""Which classes a learner takes for which."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from cogloop import (
    Array,
    Figure,
    InputError,
    Items,
    Layout,
    Learner,
    Moment,
    Probe,
    Variable,
    Variables,
    Where,
    check_dims,
    component,
    find,
    groups_of,
    located,
    masked,
    parameter,
)
from cogloop_basics.figures.style import first_labels, literal, panels
from cogloop_basics.probes.scoring import class_indices, labelled

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr

DIMS = ("actual", "predicted")
MOST_CLASSES_WRITTEN = 30


@component
class Confusion(Probe):
    """Counts how often the items of each class are predicted to be of each class.

    It uses the test part, or all items if none is held out. Items with a blank label are left out.
    A class that the learner is not taught is an error.
    """

    usual_part = "test"

    def declare(self, learner: Learner, items: Items) -> Variables:
        if learner.taught_label is None:
            raise InputError(
                "needs a learner that is taught a target; set learner.target to a label"
            )
        labelled(items, learner.taught_label)
        labels = {dim: Variable(dim, coordinate=True) for dim in DIMS}
        return {"confusion": Variable(*DIMS, help="the number of items"), **labels}

    def check_classes(self, learner: Learner, items: Items, classes: Array) -> None:
        target = str(learner.taught_label)
        class_indices(labelled(items, target), target, classes)

    def observe(self, moment: Moment) -> dict[str, Any]:
        model = moment.model
        target, order = str(model.learner.taught_label), np.argsort(model.classes)
        items = labelled(moment.items, target)
        actual = class_indices(items, target, model.classes)
        counts = np.zeros((len(order),) * 2, np.int64)
        np.add.at(counts, (actual, model.responses(items.values, ["prediction"])["prediction"]), 1)
        return {"confusion": counts[order][:, order], **dict.fromkeys(DIMS, model.classes[order])}


@component
class ConfusionMatrix(Figure):
    """The counts of a `confusion` probe, summed over seeds. Errors are shaded."""

    probe: str = parameter(default="confusion", help="the name of the `confusion` probe to draw")
    where: Where = parameter(
        default={}, help="the condition or epoch to draw; by default, the first"
    )

    def check(self, layout: Layout) -> None:
        with located("probe"):
            dims = find(layout, f"{self.probe}/confusion").dims
        check_dims(self.where, [dim for dim in dims if dim not in (*DIMS, "seed")], "where")

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        return (cls(probe=group) for group in groups_of(trace, "confusion"))

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        values = masked(trace, f"{self.probe}/confusion")
        picked = first_labels(
            values, [d for d in values.dims if d not in (*DIMS, "seed")], self.where
        )
        counts = values.sel(picked).sum("seed", min_count=1)
        counts = counts.dropna("actual", how="all").dropna("predicted", how="all")
        figure, (axes,) = panels(1, size=(5.2, 4.2))
        errors = np.where(np.eye(len(counts)), np.nan, counts)
        most = np.nanmax(errors, initial=1)
        figure.colorbar(axes.imshow(errors, cmap="Oranges", vmin=0, vmax=most), label="errors")
        if len(counts) <= MOST_CLASSES_WRITTEN:
            names = [literal(each) for each in counts["actual"].values]
            axes.set_xticks(range(len(names)), names, rotation=90 * (max(map(len, names)) > 3))
            axes.set_yticks(range(len(names)), names)
            for row, column in np.argwhere(counts.values):
                colour = "white" if errors[row, column] > 0.6 * most else "black"
                text = f"{counts.values[row, column]:.0f}"
                axes.text(column, row, text, ha="center", va="center", size=7, color=colour)
        title = ", ".join(f"{dim} = {label}" for dim, label in picked.items())
        axes.set(xlabel="predicted class", ylabel="actual class", title=literal(title))
        return figure
