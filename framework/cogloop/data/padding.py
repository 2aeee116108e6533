"""Stacking samples into runs, and runs into a sweep, when their axes may be ragged."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from math import prod
from typing import Any

import attrs
import numpy as np

from cogloop.data.variables import Array, Arrays, Variable, Variables, factorise

PADDING: dict[str, Any] = {"f": np.nan, "c": np.nan, "i": -1, "b": False, "U": ""}
TIME = ("epoch", "trial")

Index = tuple[Array | slice, ...]


@attrs.define(eq=False)
class Recorded:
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
    def from_plain(plain: dict[str, Any]) -> "Recorded":
        variables = {
            name: Variable(*dims, help=text, coordinate=coordinate)
            for name, (dims, text, coordinate) in plain["variables"].items()
        }
        return Recorded(variables, plain["arrays"], plain["masks"])


class CommonAxes:
    """The axes and types that hold a series of recordings, learned without keeping their data."""

    def __init__(self, recordings: Iterable[Recorded | None]) -> None:
        self.count = 0
        self.axes: Arrays = {}
        self._declared: dict[str, Variable] = {}
        self._dtypes: dict[str, set[np.dtype]] = {}
        self._filled: Counter[str] = Counter()
        # Each coordinate once for each set of axes it has come with; None once two disagree.
        self._versions: dict[str, dict[tuple[bytes, ...], tuple[Arrays, Array]] | None] = {}
        for recorded in recordings:
            self.count += 1
            if recorded:
                self._survey(recorded)

    @cached_property
    def shared(self) -> Recorded:
        """The coordinates on which no recorded contradicts another."""
        shared = Recorded()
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
        """The variables that each recorded has its own of."""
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

    def fill(self, recordings: Iterable[Recorded | None], outer: dict[str, int]) -> Recorded:
        """Some or all of the recordings, laid out over new dimensions in row-major order."""
        sizes, filled = tuple(outer.values()), Recorded()
        for name, variable in self.stacked.items():
            filled.variables[name] = variable.over(*outer)
            filled.arrays[name] = self._blank(name, sizes)
            if self.has_mask(name):
                filled.masks[name] = np.zeros(filled.arrays[name].shape, dtype=bool)
        for place, recorded in zip(np.ndindex(sizes), recordings, strict=True):
            if recorded is None:
                continue
            axes = recorded.axes()
            for name in self.stacked.keys() & recorded.arrays.keys():
                index = (*place, *self._index(name, axes))
                filled.arrays[name][index] = recorded.arrays[name]
                if name in filled.masks:
                    filled.masks[name][index] = recorded.masks.get(name, True)
        return filled

    def _survey(self, recorded: Recorded) -> None:
        axes = recorded.axes()
        for dim, labels in axes.items():
            self.axes[dim] = _union(dim, self.axes.get(dim, labels), labels)
        for name, variable in recorded.variables.items():
            if name in axes:
                continue
            values = recorded.arrays[name]
            self._declared[name] = variable
            self._dtypes.setdefault(name, set()).add(values.dtype)
            self._filled[name] += (
                recorded.masks[name].sum() if name in recorded.masks else values.size
            )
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
        """Where a recorded's array lies among all the labels."""
        places = [_places(axes[dim], self.axes[dim]) for dim in self._declared[name].dims]
        if all(isinstance(each, slice) for each in places):
            return tuple(places)
        return np.ix_(*(np.arange(p.stop) if isinstance(p, slice) else p for p in places))


def stacked(rows: Sequence[Array]) -> Array:
    """Each trial's response as a row. If the response grows, earlier rows are padded."""
    try:
        return np.array(rows)
    except ValueError:
        return _end_to_end([row[np.newaxis] for row in rows])


def join(pieces: Sequence[Arrays]) -> Arrays:
    """Put arrays over consecutive trials or items end to end, padding those that grow."""
    if len(pieces) <= 1:
        return dict(pieces[0]) if pieces else {}
    return {name: _end_to_end([piece[name] for piece in pieces]) for name in pieces[0]}


def _end_to_end(arrays: Sequence[Array]) -> Array:
    if len({each.shape[1:] for each in arrays}) > 1:
        largest = np.max([(0, *each.shape[1:]) for each in arrays], axis=0)
        arrays = [
            np.pad(
                each,
                [(0, max(0, extra)) for extra in largest - each.shape],
                constant_values=PADDING.get(each.dtype.kind, 0),
            )
            for each in arrays
        ]
    return np.concatenate(arrays)


def stack(recordings: Sequence[Recorded | None], outer: dict[str, int]) -> Recorded:
    """Lay recordings out over new dimensions, aligning their axes by label."""
    common = CommonAxes(recordings)
    filled = common.fill(recordings, outer)
    variables = common.shared.variables | filled.variables
    return Recorded(variables, common.shared.arrays | filled.arrays, filled.masks)


def series(variables: Variables, samples: Sequence[Arrays], axis: str) -> Recorded:
    """Samples one after another. Usually all have the same axes, and none needs aligning."""
    coordinates = [name for name, variable in variables.items() if variable.coordinate]
    layouts = {
        (*(each[name].shape for name in variables), *(each[name].tobytes() for name in coordinates))
        for each in samples
    }
    if len(layouts) > 1:
        return stack([Recorded(dict(variables), each) for each in samples], {axis: len(samples)})
    recorded = stack([Recorded(dict(variables), samples[0])], {axis: 1})
    for name in variables.keys() - coordinates:
        recorded.arrays[name] = np.array([each[name] for each in samples])
    return recorded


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
