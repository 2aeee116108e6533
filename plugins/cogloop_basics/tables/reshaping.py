"""Tables that are not written out in full: a row for each cell, or half of a square."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from cogloop import InputError, Items, factorise

if TYPE_CHECKING:
    import pandas as pd

MOST_CELLS = 100_000_000

Combine = Literal["sum", "mean"]


def widened(
    item: pd.Series[str],
    feature: pd.Series[str],
    value: pd.Series[float],
    combine: Combine | None,
    absent: float,
) -> Items:
    """Items from lines that each hold one feature's value for one item."""
    (row, names), (column, features) = item.factorize(), feature.factorize()
    values = np.full(_shape(len(names), len(features)), absent)
    cell = row * len(features) + column
    groups = value.groupby(cell)
    if not combine and groups.ngroups < len(value):
        first, second = value.index[cell == cell[groups.cumcount().argmax()]][:2]
        raise InputError(
            f"lines {first} and {second} both give {feature[first]!r} for {item[first]!r}; "
            'say combine = "sum" or "mean"'
        )
    combined = groups.mean() if combine == "mean" else groups.sum(min_count=1)
    values.flat[combined.index] = combined
    return Items(values, names=np.asarray(names), features=np.asarray(features))


def one_for_each(item: pd.Series[str], label: pd.Series[Any], remedy: str) -> pd.Series[Any]:
    """A label by item's name, from lines that must agree on it unless they leave it blank."""
    given = label.dropna()
    groups = given.groupby(item, sort=False)
    if len(differing := given.index[given != groups.transform("first")]):
        name = item[differing[0]]
        raise InputError(
            f"lines {groups.groups[name][0]} and {differing[0]} differ in the {label.name} of "
            f"{name!r}; {remedy}"
        )
    return groups.first()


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
