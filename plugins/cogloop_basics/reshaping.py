"""Tables that are not written out in full: a row for each cell, or half of a square."""

from typing import Literal

import numpy as np

from cogloop import Array, InputError, Items, factorise

MOST_CELLS = 100_000_000

Combine = Literal["sum", "mean"]


def widened(
    rows: Items, features: Array, lines: list[int], combine: Combine | None, absent: float
) -> Items:
    """Items from rows that each hold one feature's value for one item."""
    (names, item), (columns, feature) = factorise(rows.names), factorise(features)
    shape = _shape(len(names), len(columns))
    cells, first, cell, counts = np.unique(
        item * len(columns) + feature, return_index=True, return_inverse=True, return_counts=True
    )
    if not combine and (row := _first(first[cell] != np.arange(len(rows)))) is not None:
        raise InputError(
            f"lines {lines[first[cell[row]]]} and {lines[row]} both give {features[row].item()!r} "
            f'for {rows.names[row].item()!r}; say combine = "sum" or "mean"'
        )
    values = np.full(shape, absent)
    values.flat[cells] = np.bincount(cell, rows.values[:, 0]) / (counts if combine == "mean" else 1)
    leading = np.unique(item, return_index=True)[1]
    for name, label in rows.labels.items():
        if (row := _first(label != label[leading][item])) is not None:
            raise InputError(
                f"lines {lines[leading[item[row]]]} and {lines[row]} differ in the {name} of "
                f"{rows.names[row].item()!r}; a label needs one value for each item"
            )
    labels = {name: label[leading] for name, label in rows.labels.items()}
    return Items(values, names=names, features=columns, labels=labels)


def mirrored(half: Items) -> Items:
    """A square table, with each NaN taken from across the diagonal, and 0 on it."""
    names, places = factorise(np.concatenate([half.names, half.features]).astype(str))
    if half.labels and len(names) > len(half):
        raise InputError(f"{names[len(half)].item()!r} has no row, and so no labels")
    if max(np.bincount(each).max() for each in np.split(places, [len(half)])) > 1:
        raise InputError("a symmetric table needs one row and one column for each item, at most")
    values = np.full(_shape(len(names), len(names)), np.nan)
    values[np.ix_(places[: len(half)], places[len(half) :])] = half.values
    np.copyto(values, values.T, where=np.isnan(values))
    np.fill_diagonal(values, np.nan_to_num(values.diagonal()))
    return Items(values, names=names, features=names, labels=half.labels)


def _shape(items: int, features: int) -> tuple[int, int]:
    if items * features > MOST_CELLS:
        raise InputError(
            f"{items:,} items by {features:,} features are more than the limit of "
            f"{MOST_CELLS:,} cells"
        )
    return items, features


def _first(marked: Array) -> int | None:
    return int(marked.argmax()) if marked.any() else None
