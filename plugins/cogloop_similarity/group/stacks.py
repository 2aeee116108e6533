"""Several distance matrices, in whatever form they come, as rows over one list of items."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from cogloop import Array, InputError, align, located
from cogloop_similarity.arrays import (
    MATRIX_DIMS,
    Named,
    best_named,
    flat_name,
    matched,
    ready_made,
    taken,
)
from cogloop_similarity.geometry import Representation, check_size, pair_count

Measure: TypeAlias = Literal["distances", "similarities"]
Chosen: TypeAlias = Literal["rated", "shared"] | tuple[str | int, ...]


class Stack(NamedTuple):
    """Condensed distances, a row for each label, with NaN for a gap."""

    labels: list[Any]
    distances: Array
    names: list[Any] | None
    items: int

    def matrices(self) -> dict[Any, Named]:
        return {
            label: Named(Representation(row, "precomputed", self.items), self.names)
            for label, row in zip(self.labels, self.distances, strict=True)
        }

    def narrowed(self, chosen: Chosen, models: Sequence[Named]) -> "Stack":
        """Only the items that are listed or, for "shared", those that every named model has."""
        if chosen == "rated":
            return self
        names = self.names or list(range(self.items))
        if isinstance(chosen, str):
            known = [set(map(str, model.names)) for model in models if model.names]
            chosen = tuple(name for name in names if all(str(name) in each for each in known))
        with located("items"):
            check_size(len(chosen := tuple(dict.fromkeys(chosen))))
            rows = align(list(map(str, names)), list(map(str, chosen)), "item")
        if rows is None:
            return self
        distances = [taken(each.representation, rows).values for each in self.matrices().values()]
        return Stack(self.labels, np.stack(distances), [names[row] for row in rows], len(rows))


def each_matrix(
    data: Any, what: str, measure: Measure = "distances", *, averaged: bool = False
) -> dict[Any, Named]:
    """The matrices of a dict, a list, an array or a DataArray, by label."""
    matrices = {}
    for label, matrix in _unstacked(data).items():
        with located(f"{what} {label!r}"):
            similarities = measure == "similarities"
            matrices[flat_name(label)] = ready_made(
                matrix, similarities=similarities, gaps=True, averaged=averaged
            )
    if not matrices:
        raise InputError(f"there is no {what}")
    return matrices


def stacked(matrices: Mapping[Any, Named], what: str) -> Stack:
    """Matrices over all the items that any of them names. What one lacks is a gap."""
    leader = matrices[best_named(matrices)]
    names = {str(name): name for name in leader.names or ()}
    for each in matrices.values():
        if each.names and each.names != leader.names and _goes_by_name(each.names, leader):
            names |= {str(name): name for name in each.names if str(name) not in names}
    every = list(names.values()) if len(names) > leader.representation.items else leader.names
    items = len(every) if every else leader.representation.items
    check_size(items, len(matrices))
    distances = np.empty((len(matrices), pair_count(items)))
    for row, (label, each) in zip(distances, matrices.items(), strict=True):
        with located(f"{what} {label!r}"):
            whole = each.representation.items == items or not each.names
            row[:] = matched(each, every, items).values if whole else _padded(each, list(names))
    return Stack(list(matrices), distances, every, items)


def _goes_by_name(names: list[Any], leader: Named) -> bool:
    with suppress(InputError):
        return align(names, leader.names, "item") is not None
    return True


def _padded(matrix: Named, names: list[str]) -> Array:
    from scipy.spatial.distance import squareform

    rows = align(names, list(map(str, matrix.names or ())), "item")
    assert rows is not None
    square = np.full((len(names), len(names)), np.nan)
    square[np.ix_(rows, rows)] = squareform(matrix.representation.values)
    padded: Array = squareform(square, checks=False)
    return padded


def _unstacked(data: Any) -> Mapping[Any, Any]:
    if isinstance(data, Mapping):
        return data
    if isinstance(data, list | tuple):
        return dict(enumerate(data))
    if hasattr(data, "isel") and data.ndim == 3:
        along = next(dim for dim in data.dims if dim not in MATRIX_DIMS)
        return {label: data.isel({along: n}) for n, label in enumerate(data[along].values.tolist())}
    if isinstance(data, np.ndarray) and data.ndim == 3:
        last = data.shape[0] == data.shape[1] != data.shape[2]  # As MATLAB stacks them.
        return dict(enumerate(np.moveaxis(data, -1, 0) if last else data))
    if isinstance(data, np.ndarray) and data.ndim == 2 and not _is_one_matrix(data):
        return dict(enumerate(data))
    return {0: data}


def _is_one_matrix(data: Array) -> bool:
    """Six rows of six could also be six subjects' condensed distances between four items."""
    if len(data) != data.shape[1]:
        return False
    could_be_rows = pair_count(int(np.sqrt(2 * len(data))) + 1) == len(data)
    return not could_be_rows or bool((np.isclose(data, data.T) | np.isnan(data + data.T)).all())
