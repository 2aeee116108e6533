"""Numbers and labels from text cells."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from cogloop import Array, InputError

TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
OTHER_MARK = {".": ",", ",": "."}
NUMERAL = re.compile(r"[-+−]?[\d.,]*\d([eE][-+]?\d+)?")  # noqa: RUF001
GROUPED = {
    mark: re.compile(
        rf"[-+]?[1-9]\d{{0,2}}([{other} '\u00a0\u202f]\d{{3}})+(\{mark}\d+)?".replace("\\,", ",")
    )
    for mark, other in OTHER_MARK.items()
}


def decimal_mark(rows: Iterable[Sequence[str]], separator: str) -> str:
    """The decimal mark that the first telling cell shows. 1,234 alone could be either."""
    doubtful = ""
    for cells in rows:
        joined = "".join(cells)
        if "." not in joined and "," not in joined:
            continue
        for cell in filter(NUMERAL.fullmatch, cells):
            marks = [mark for mark in OTHER_MARK if number(cell, mark) is not None]
            if len(marks) == 1:
                return marks[0]
            if "," in cell or ("." in cell and separator == ";"):
                doubtful = doubtful or cell
    if doubtful:
        raise InputError(
            f'{doubtful} may be a fraction or thousands; say which with decimal = "," or "."'
        )
    return "."


def number(cell: str, mark: str) -> float | None:
    """The number in a cell, if it has one."""
    if cell.casefold() in TRUTH:
        return TRUTH[cell.casefold()]
    cell = cell.replace("\N{MINUS SIGN}", "-")
    if GROUPED[mark].fullmatch(cell):
        cell = re.sub(rf"[^-\d{mark}]", "", cell)
    if OTHER_MARK[mark] not in cell:
        with suppress(ValueError):
            return float(cell.replace(",", "."))
    return None


def numbers(cells: Sequence[str], mark: str) -> Array | None:
    """The numbers in some cells, if each has one."""
    if mark == ".":
        with suppress(ValueError):
            return np.array(cells, dtype=np.float64)
    found = [number(cell, mark) for cell in cells]
    return None if None in found else np.array(found, dtype=np.float64)


def label_values(cells: list[str], mark: str) -> Array:
    """Numbers if every cell is one and none would lose its spelling, as 007 would; else text."""
    distinct = dict.fromkeys(cells)
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", cell) for cell in distinct):
        return np.array(cells, dtype=np.int64)
    if all(re.fullmatch(rf"-?(0|[1-9]\d{{0,14}})([{mark}]\d+)?", cell) for cell in distinct):
        values = np.array([number(cell, mark) for cell in cells], dtype=np.float64)
        if len(np.unique(values)) == len(distinct):
            return values
    if {cell.casefold() for cell in distinct} <= {"true", "false"}:
        return np.array([cell.casefold() == "true" for cell in cells])
    return np.array(cells)
