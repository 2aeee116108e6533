"""What a cell holds: a number, text or nothing."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from cogloop import Array, InputError

if TYPE_CHECKING:
    import pandas as pd

GAPS = ("", "na", "nan", "n/a", "#n/a", "null")
"""What stands for a missing value among numbers."""
WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0} | dict.fromkeys(GAPS, math.nan)
OTHER_MARK = {".": ",", ",": "."}
GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other} '\u00a0\u202f]\d{{3}})+([{mark}]\d+)?")
    for mark, other in OTHER_MARK.items()
}


def number(cell: Any, mark: str) -> float | None:
    """A cell's number under a decimal mark: NaN if it is missing, and None if it is text."""
    if not isinstance(cell, str):
        return float(str(cell)) if type(cell) is int else float(cell)
    cell = cell.strip().casefold().replace("\N{MINUS SIGN}", "-")
    if GROUPED[mark].fullmatch(cell):
        cell = re.sub(rf"[^-\d{mark}]", "", cell)
    if cell not in WORDS and OTHER_MARK[mark] not in cell and "_" not in cell:
        with suppress(ValueError):
            return float(cell.replace(",", "."))
    return WORDS.get(cell)


def decimal_mark(cells: Iterable[Any], separator: str) -> str | None:
    """The decimal mark that the first telling cell shows. 1,234 alone could be either."""
    doubtful = ""
    for cell in (each for each in cells if isinstance(each, str) and ("." in each or "," in each)):
        marks = [mark for mark in OTHER_MARK if number(cell, mark) is not None]
        if len(marks) == 1:
            return marks[0]
        if marks and ("," in cell or separator == ";"):
            doubtful = doubtful or cell
    if doubtful:
        raise InputError(
            f'{doubtful} may be a fraction or thousands; say which with decimal = "," or "."'
        )
    return None


def as_numbers(distinct: Array, mark: str) -> pd.api.extensions.ExtensionArray | None:
    """Distinct cells as numbers or truths, unless one would lose its spelling, as 007 would."""
    import pandas as pd

    given = [cell for cell in distinct if str(cell).casefold() not in GAPS]
    fraction = rf"-?(0|[1-9]\d{{0,14}})([{mark}]\d+([eE][-+]?\d+)?|[eE][-+]\d+)?"
    if not given:
        return None
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", str(cell)) for cell in given):
        whole = {cell: int(cell) for cell in given}
        return pd.array([whole.get(cell) for cell in distinct], dtype="Int64")
    if all(str(cell).casefold() in ("true", "false") for cell in given):
        return pd.array([number(cell, mark) for cell in distinct], dtype="boolean")
    if all(not isinstance(cell, str) or re.fullmatch(fraction, cell) for cell in given):
        fractions = pd.array([number(cell, mark) for cell in distinct], dtype="float64")
        return fractions if len(fractions.dropna().unique()) == len(given) else None
    return None


def as_label(column: pd.Series[Any]) -> Array:
    """A column as a label of items. If it has blank cells it is text, in which they are empty."""
    codes, distinct = column.factorize()
    values = distinct.tolist()
    if (codes < 0).any():  # Their code of -1 picks the last value.
        values = [*(str(v).lower() if isinstance(v, bool) else str(v) for v in values), ""]
    label: Array = np.array(values)[codes]
    return label
