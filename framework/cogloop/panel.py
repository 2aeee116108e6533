"""Stacking samples into runs, and runs into a sweep, when their axes may be ragged."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from cogloop.arrays import Array, Arrays, Variable, factorise

PADDING = {"f": np.nan, "i": -1, "b": False, "U": ""}
TIME = ("epoch", "trial")


@attrs.define(eq=False)
class Panel:
    """Declared arrays, with a mask for each that has been padded."""

    variables: dict[str, Variable] = attrs.field(factory=dict)
    arrays: Arrays = attrs.field(factory=dict)
    masks: Arrays = attrs.field(factory=dict)

    def label(self, name: str, dims: tuple[str, ...], values: Array) -> None:
        self.variables[name], self.arrays[name] = Variable(*dims, coordinate=True), values

    def sizes(self) -> dict[str, int]:
        return {
            dim: size
            for name, variable in self.variables.items()
            for dim, size in zip(variable.dims, self.arrays[name].shape, strict=True)
        }


def stack(panels: Sequence[Panel | None], outer: dict[str, int]) -> Panel:
    """Lay panels out over new dimensions, in row-major order, aligning their axes by label."""
    present = {place: panel for place, panel in enumerate(panels) if panel is not None}
    stacked = Panel()
    sizes: dict[str, int] = {}
    positions: dict[int, dict[str, Array | slice]] = {place: {} for place in present}
    for dim, labels in _axes(present).items():
        union, found = _align(dim, list(labels.values()))
        stacked.label(dim, (dim,), union)
        sizes[dim] = len(union)
        for place, position in zip(labels, found, strict=True):
            positions[place][dim] = position

    declared = {name: each for panel in present.values() for name, each in panel.variables.items()}
    for name, variable in declared.items():
        if name in sizes:
            continue
        pieces = [
            (place, _index([positions[place][dim] for dim in variable.dims]), panel)
            for place, panel in present.items()
            if name in panel.arrays
        ]
        shape = tuple(sizes[dim] for dim in variable.dims)
        if variable.coordinate and (shared := _shared(name, pieces, shape)) is not None:
            stacked.variables[name], stacked.arrays[name] = variable, shared
            continue
        values, mask = _fill(name, pieces, (math.prod(outer.values()), *shape))
        stacked.variables[name] = variable.over(*outer)
        stacked.arrays[name] = values.reshape((*outer.values(), *shape))
        if mask is not None and not variable.coordinate:
            stacked.masks[name] = mask.reshape(stacked.arrays[name].shape)
    return stacked


Index = tuple[Array | slice, ...]
Piece = tuple[int, Index, Panel]


def _axes(panels: dict[int, Panel]) -> dict[str, dict[int, Array]]:
    """Each dimension's labels in each panel that has it. An axis without labels is numbered."""
    axes: dict[str, dict[int, Array]] = {}
    for place, panel in panels.items():
        for dim, size in panel.sizes().items():
            labels = panel.arrays[dim] if dim in panel.arrays else np.arange(size)
            axes.setdefault(dim, {})[place] = labels
    return axes


def _align(dim: str, axes: list[Array]) -> tuple[Array, list[Array | slice]]:
    """The union of some axes' labels, and where each axis lies in it."""
    longest = max(axes, key=len)
    if all(axis is longest or np.array_equal(axis, longest[: len(axis)]) for axis in axes):
        return longest, [slice(len(axis)) for axis in axes]
    labels = np.concatenate(axes)
    union, codes = np.unique(labels, return_inverse=True) if dim in TIME else factorise(labels)
    return union, list(np.split(codes, np.cumsum([len(axis) for axis in axes])[:-1]))


def _index(positions: list[Array | slice]) -> Index:
    if all(isinstance(each, slice) for each in positions):
        return tuple(positions)
    return np.ix_(*(np.arange(p.stop) if isinstance(p, slice) else p for p in positions))


def _padded(name: str, pieces: list[Piece], shape: tuple[int, ...], *, complete: bool) -> Array:
    dtype = np.result_type(*{panel.arrays[name].dtype for _, _, panel in pieces})
    if complete:
        return np.empty(shape, dtype)
    if dtype.kind == "u":
        dtype = np.promote_types(dtype, np.int8)
    return np.full(shape, PADDING[dtype.kind], dtype)


def _fill(name: str, pieces: list[Piece], shape: tuple[int, ...]) -> tuple[Array, Array | None]:
    complete = sum(panel.arrays[name].size for _, _, panel in pieces) == math.prod(shape)
    complete &= not any(name in panel.masks for _, _, panel in pieces)
    values = _padded(name, pieces, shape, complete=complete)
    mask = None if complete else np.zeros(shape, dtype=bool)
    for place, index, panel in pieces:
        values[place, *index] = panel.arrays[name]
        if mask is not None:
            mask[place, *index] = panel.masks.get(name, True)
    return values, mask


def _shared(name: str, pieces: list[Piece], shape: tuple[int, ...]) -> Array | None:
    """One coordinate for all the panels, if none of them contradicts another."""
    values = _padded(name, pieces, shape, complete=False)
    for _, index, panel in pieces:
        values[index] = panel.arrays[name]
    agreed = all(
        np.array_equal(values[index], panel.arrays[name], equal_nan=values.dtype.kind == "f")
        for _, index, panel in pieces
    )
    return values if agreed else None
