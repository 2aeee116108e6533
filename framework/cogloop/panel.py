"""Stacking samples into runs, and runs into a sweep, when their axes may be ragged."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from math import prod
from typing import Any

import attrs
import numpy as np

from cogloop.arrays import Array, Arrays, Variable, Variables, factorise

PADDING = {"f": np.nan, "c": np.nan, "i": -1, "b": False, "U": ""}
TIME = ("epoch", "trial")

Index = tuple[Array | slice, ...]


@attrs.define(eq=False)
class Panel:
    """Declared arrays, with a mask for each that has been padded."""

    variables: dict[str, Variable] = attrs.field(factory=dict)
    arrays: Arrays = attrs.field(factory=dict)
    masks: Arrays = attrs.field(factory=dict)

    def label(self, name: str, dims: tuple[str, ...], values: Array) -> None:
        self.variables[name], self.arrays[name] = Variable(*dims, coordinate=True), values

    def axes(self) -> Arrays:
        """Each dimension's labels. One without labels of its own is numbered."""
        sizes = {
            dim: size
            for name, variable in self.variables.items()
            for dim, size in zip(variable.dims, self.arrays[name].shape, strict=True)
        }
        return {d: self.arrays[d] if d in self.arrays else np.arange(n) for d, n in sizes.items()}

    def to_plain(self) -> dict[str, Any]:
        declared = {name: (v.dims, v.help, v.coordinate) for name, v in self.variables.items()}
        return {"variables": declared, "arrays": self.arrays, "masks": self.masks}

    @staticmethod
    def from_plain(plain: dict[str, Any]) -> "Panel":
        variables = {
            name: Variable(*dims, help=text, coordinate=coordinate)
            for name, (dims, text, coordinate) in plain["variables"].items()
        }
        return Panel(variables, plain["arrays"], plain["masks"])


class Frame:
    """The axes and types that hold a series of panels, learned without keeping their data."""

    def __init__(self, panels: Iterable[Panel | None]) -> None:
        self.count = 0
        self.axes: Arrays = {}
        self._declared: dict[str, Variable] = {}
        self._dtypes: dict[str, set[np.dtype]] = {}
        self._filled: Counter[str] = Counter()
        # Each coordinate once for each set of axes it has come with; None once two disagree.
        self._versions: dict[str, dict[tuple[bytes, ...], tuple[Arrays, Array]] | None] = {}
        for panel in panels:
            self.count += 1
            if panel:
                self._survey(panel)

    @cached_property
    def shared(self) -> Panel:
        """The coordinates on which no panel contradicts another."""
        shared = Panel()
        for dim, labels in self.axes.items():
            shared.label(dim, (dim,), labels)
        for name, versions in self._versions.items():
            pieces = [(self._index(name, axes), each) for axes, each in (versions or {}).values()]
            merged = self._blank(name, ())
            for index, each in pieces:
                merged[index] = each
            if pieces and all(_equal(merged[index], each) for index, each in pieces):
                shared.variables[name], shared.arrays[name] = self._declared[name], merged
        return shared

    @cached_property
    def stacked(self) -> dict[str, Variable]:
        """The variables that each panel has its own of."""
        return {n: v for n, v in self._declared.items() if n not in self.shared.variables}

    def shape(self, name: str) -> tuple[int, ...]:
        return tuple(len(self.axes[dim]) for dim in self._declared[name].dims)

    def is_padded(self, name: str) -> bool:
        return self._filled[name] < self.count * prod(self.shape(name))

    def has_mask(self, name: str) -> bool:
        return self.is_padded(name) and not self._declared[name].coordinate

    def dtype(self, name: str) -> np.dtype:
        dtype = np.result_type(*self._dtypes[name])
        if dtype.kind == "u" and self.is_padded(name):  # It must hold -1.
            return np.dtype(np.int64) if dtype.itemsize == 8 else np.promote_types(dtype, np.int8)
        return dtype

    def fill(self, panels: Iterable[Panel | None], outer: dict[str, int]) -> Panel:
        """Some or all of the panels, laid out over new dimensions in row-major order."""
        sizes, filled = tuple(outer.values()), Panel()
        for name, variable in self.stacked.items():
            filled.variables[name] = variable.over(*outer)
            filled.arrays[name] = self._blank(name, sizes)
            if self.has_mask(name):
                filled.masks[name] = np.zeros(filled.arrays[name].shape, dtype=bool)
        for place, panel in zip(np.ndindex(sizes), panels, strict=True):
            if panel is None:
                continue
            axes = panel.axes()
            for name in self.stacked.keys() & panel.arrays.keys():
                index = (*place, *self._index(name, axes))
                filled.arrays[name][index] = panel.arrays[name]
                if name in filled.masks:
                    filled.masks[name][index] = panel.masks.get(name, True)
        return filled

    def _survey(self, panel: Panel) -> None:
        axes = panel.axes()
        for dim, labels in axes.items():
            self.axes[dim] = _union(dim, self.axes.get(dim, labels), labels)
        for name, variable in panel.variables.items():
            if name in axes:
                continue
            values = panel.arrays[name]
            self._declared[name] = variable
            self._dtypes.setdefault(name, set()).add(values.dtype)
            self._filled[name] += panel.masks[name].sum() if name in panel.masks else values.size
            if (
                variable.coordinate
                and (versions := self._versions.setdefault(name, {})) is not None
            ):
                key = tuple(axes[dim].tobytes() for dim in variable.dims)
                if not _equal(versions.setdefault(key, (axes, values))[1], values):
                    self._versions[name] = None

    def _blank(self, name: str, outer: tuple[int, ...]) -> Array:
        dtype = self.dtype(name)
        return np.full((*outer, *self.shape(name)), PADDING.get(dtype.kind, 0), dtype)

    def _index(self, name: str, axes: Arrays) -> Index:
        """Where a panel's array lies among all the labels."""
        places = [_places(axes[dim], self.axes[dim]) for dim in self._declared[name].dims]
        if all(isinstance(each, slice) for each in places):
            return tuple(places)
        return np.ix_(*(np.arange(p.stop) if isinstance(p, slice) else p for p in places))


def stack(panels: Sequence[Panel | None], outer: dict[str, int]) -> Panel:
    """Lay panels out over new dimensions, aligning their axes by label."""
    frame = Frame(panels)
    filled = frame.fill(panels, outer)
    variables = frame.shared.variables | filled.variables
    return Panel(variables, frame.shared.arrays | filled.arrays, filled.masks)


def series(variables: Variables, samples: Sequence[Arrays], axis: str) -> Panel:
    """Samples one after another. Usually all have the same axes, and none needs aligning."""
    coordinates = [name for name, variable in variables.items() if variable.coordinate]
    layouts = {
        (*(each[name].shape for name in variables), *(each[name].tobytes() for name in coordinates))
        for each in samples
    }
    if len(layouts) > 1:
        return stack([Panel(dict(variables), each) for each in samples], {axis: len(samples)})
    panel = stack([Panel(dict(variables), samples[0])], {axis: 1})
    for name in variables.keys() - coordinates:
        panel.arrays[name] = np.array([each[name] for each in samples])
    return panel


def _equal(a: Array, b: Array) -> bool:
    floats = a.dtype.kind == b.dtype.kind == "f"
    return a is b or np.array_equal(a, b, equal_nan=floats)


def _union(dim: str, known: Array, labels: Array) -> Array:
    if _equal(known[: len(labels)], labels[: len(known)]):
        return max(known, labels, key=len)
    both = np.concatenate([known, labels])
    return np.unique(both) if dim in TIME else factorise(both)[0]


def _places(labels: Array, union: Array) -> Array | slice:
    if _equal(labels, union[: len(labels)]):
        return slice(len(labels))
    order = np.argsort(union)
    places: Array = order[np.searchsorted(union, labels.astype(union.dtype), sorter=order)]
    return places
