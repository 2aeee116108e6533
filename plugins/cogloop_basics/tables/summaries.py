"""Rows and columns that are not data: totals, means and running numbers."""

import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from cogloop import Array

MOST_SUMMARIES = 8
STATISTICS: dict[str, Callable[..., Any]] = {
    "totals?|totaal|totale|sum|summe|somme|gesamt": np.nansum,
    "mean|average|avg": np.nanmean,
    "median": np.nanmedian,
    "sd|std|stdev": partial(np.nanstd, ddof=1),
    "se|sem": lambda x, axis: np.nanstd(x, axis, ddof=1) / np.sqrt(np.isfinite(x).sum(axis)),
    "min|minimum": np.nanmin,
    "max|maximum": np.nanmax,
    "n|count|nonmissing": lambda x, axis: np.isfinite(x).sum(axis),
}
SUMMARY = re.compile(
    rf"\W*(?:(?:grand|row|column|overall)[\W_])?(?:({')|('.join(STATISTICS)}))\W*", re.IGNORECASE
)
IDENTIFIER = re.compile(r"(?i:(.*[\W_])?id|index|row|no\.?|nr\.?|#|unnamed: 0)|.*[a-z]I[Dd]")
FEWEST_NUMBERED = 10
"""Fewer items than this may well have a feature that takes each value from 1 up."""


def _first_summary(values: Array, last_names: Sequence[Sequence[object]]) -> int:
    """The first of the last rows that sum up those above them; past the end if none do.

    `last_names` holds the cells that may name each of the last few rows.
    """
    first = len(values)
    for row, names in zip(range(len(values) - 1, 1, -1), reversed(last_names), strict=False):
        found = next(filter(None, (SUMMARY.fullmatch(str(name)) for name in names)), None)
        if not found:
            break
        named = list(STATISTICS.values())[(found.lastindex or 1) - 1]
        given, above = values[row], values[:row]
        with warnings.catch_warnings(action="ignore"):
            # The figure may be rounded to one decimal or, on a wide scale, to a whole number.
            rounding = np.where((given % 1 == 0) & (np.nanstd(above, 0) > 1), 0.5, 0.051)
            close = [
                np.isclose(given, statistic(above, axis=0), 0.01, rounding)
                for statistic in (named, np.nansum, np.nanmean)
            ]
        if (filled := np.isfinite(given)).any() and np.any(close, axis=0)[filled].all():
            first = row
    return first


def summary_rows(values: Array, text: Sequence[Array]) -> int:
    """Where the last rows start to sum up the others. A word that `text` uses above names none."""
    names = [
        [
            cell if SUMMARY.fullmatch(str(cell)) and cell not in column[:-MOST_SUMMARIES] else ""
            for cell in column[-MOST_SUMMARIES:]
        ]
        for column in text
    ]
    return _first_summary(values, list(zip(*names, strict=True)))


def summary_columns(values: Array, names: Sequence[str]) -> list[int]:
    """The columns that sum up the others, wherever they stand."""
    named = [n for n, name in enumerate(names) if SUMMARY.fullmatch(name)]
    if not named:
        return []
    others = np.delete(np.arange(len(names)), named)
    # A mean may cover only the columns to its left.
    for covered in (others, others[others < named[0]]):
        order = [*covered.tolist(), *named]
        if found := order[_first_summary(values.T[order], [[names[n]] for n in named]) :]:
            return found
    return []


def numbering_columns(values: Array, names: Sequence[str]) -> list[int]:
    """The columns that give each item a whole number of its own, as an ID does."""
    count = len(values)
    if count < 3 or len(names) < 2:
        return []
    # A glance at the first rows rules out most columns.
    first = np.sort(values[:FEWEST_NUMBERED], axis=0)
    with np.errstate(all="ignore"):
        likely = (first % 1 == 0).all(0) & (first[1:] > first[:-1]).all(0)
    own = [
        n
        for n in np.flatnonzero(likely).tolist()
        if not (values[:, n] % 1).any() and len(np.unique(values[:, n])) == count
    ]
    running = [n for n in own if values[:, n].max() == values[:, n].min() + count - 1]
    # Where several columns run through the same numbers, they are ranks.
    lone = running if len(running) == 1 and count >= FEWEST_NUMBERED else []
    return [n for n in own if n in lone or IDENTIFIER.fullmatch(names[n])]
