"""Pictures of what a ConvSOM has learned, and of what a property map says."""

from __future__ import annotations

from collections.abc import Iterator
from textwrap import fill
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from cogloop import (
    Array,
    Figure,
    InputError,
    Layout,
    Where,
    check_dims,
    component,
    factorise,
    find,
    groups_of,
    located,
    parameter,
    safe_name,
    sweep_dims,
)
from cogloop_basics.figures.style import COLOURS, first_labels, literal, panels

if TYPE_CHECKING:
    import matplotlib.figure
    import xarray as xr
    from matplotlib.axes import Axes

MOST_LABELS = 40
RUN_DIMS = ("seed", "epoch", "trial", "phase")


@component
class _OfOneRun(Figure):
    drawn_from: ClassVar[tuple[str, str]] = "reconstructions", "labels"
    """The kind of probe that it draws, and a variable by which to know it."""

    probe: str = parameter(default="pictures", help="the probe that recorded the images")
    where: Where = parameter(
        default={}, help="picks a condition, seed or sample; by default, the first"
    )

    def check(self, layout: Layout) -> None:
        with located("probe"):
            dims = find(layout, f"{self.probe}/{self.drawn_from[1]}").dims
        check_dims(self.where, dims, "where")

    @classmethod
    def suggest(cls, trace: xr.DataTree) -> Iterator[Self]:
        return (cls(probe=group) for group in groups_of(trace, cls.drawn_from[0]))

    def _run(self, trace: xr.DataTree) -> xr.Dataset:
        group = trace.children[safe_name(self.probe)].to_dataset()
        dims = [dim for dim in (*sweep_dims(trace), *RUN_DIMS) if dim in group.dims]
        return group.sel(first_labels(group, dims, self.where))

    def _values(self, trace: xr.DataTree, variable: str) -> xr.DataArray:
        """One run's values, without the padding that other runs' sizes have given them."""
        values = self._run(trace)[variable]
        for dim in values.dims:
            values = values.dropna(dim, how="all")
        return values


@component
class Units(_OfOneRun):
    """The units of each of a ConvSOM's maps, as the images that they stand for (figure 5.12)."""

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        group = trace.children[safe_name(self.probe)]
        names = [str(name) for name, each in group.data_vars.items() if f"{name}_row" in each.dims]
        maps = {name: units for name in names if (units := self._values(trace, name)).size}
        if not maps:
            raise InputError("the run that it picks has recorded no map")
        figure, grid = panels(len(maps), columns=2, size=(5, 5))
        for axes, (name, units) in zip(grid, maps.items(), strict=True):
            rows, columns = units.shape[:2]
            _show(axes, _mosaic(_stretched(units.values)))
            axes.set_title(literal(f"{name}: {rows} x {columns} units"), size=9)
        return figure


@component
class LabelImages(_OfOneRun):
    """The image that a ConvSOM gives back for each label (thesis figure 5.11)."""

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        images = self._values(trace, "labels").sortby("target")[:MOST_LABELS]
        figure, grid = panels(len(images), columns=10, size=(0.9, 1.0))
        for axes, image in zip(grid, images, strict=True):
            _show(axes, _stretched(image.values))
            axes.set_title(literal(image["target"].item()), size=9)
        return figure


@component
class Episodes(_OfOneRun):
    """Token, prototype, residual and sentence side by side, from a `property-examples` probe."""

    drawn_from = "property-examples", "residual"

    def draw(self, trace: xr.DataTree) -> matplotlib.figure.Figure:
        from matplotlib.patches import Patch

        images, *steps = (
            self._values(trace, n) for n in ("image", "token", "prototype", "residual")
        )
        sentences, layers = (self._run(trace)[name].values for name in ("sentence", "layer"))
        names, codes = factorise(layers[: steps[0].sizes["attended"]])
        colours = np.array(COLOURS)[codes % len(COLOURS)]
        figure, grid = panels(5 * len(images), columns=5, size=(2.0, 0.85))
        for row, (picture, *plots, words) in enumerate(np.reshape(np.array(grid), (-1, 5))):
            _show(picture, images.values[row].clip(0, 1))
            for axes, step in zip(plots, steps, strict=True):
                axes.vlines(range(len(codes)), 0, step.values[row], colours, linewidth=1.4)
                axes.set(ylim=(0, float(steps[0].max())), xticks=[], yticks=[])
            words.text(0, 0.5, literal(fill(sentences[row], 22)), va="center", in_layout=False)
            words.set_axis_off()
        keys = [Patch(color=c, label=literal(n)) for n, c in zip(names, COLOURS, strict=False)]
        figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
        titles = ("image", "token", "prototype", "residual", "sentence")
        for axes, title in zip(grid, titles, strict=False):
            axes.set_title(title, size=9)
        return figure


def _stretched(images: Array) -> Array:
    """Each image over the whole range from 0 to 1."""
    low, high = (extreme(images, axis=(-3, -2, -1), keepdims=True) for extreme in (np.min, np.max))
    return np.asarray((images - low) / np.where(high > low, high - low, 1))


def _mosaic(images: Array) -> Array:
    """Images over (row, column, y, x, channel) as one, with white lines between them."""
    framed = np.pad(images, [(0, 0), (0, 0), (0, 1), (0, 1), (0, 0)], constant_values=1)
    rows, columns, height, width, channels = framed.shape
    return framed.swapaxes(1, 2).reshape(rows * height, columns * width, channels)


def _show(axes: Axes, image: Array) -> None:
    shown = image if image.shape[-1] == 3 else image.mean(axis=-1)
    axes.imshow(shown, cmap="gray", vmin=0, vmax=1)
    axes.set_axis_off()
