"""A sheet as named columns: where its header is, and the text and numbers under it."""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from cogloop import Array, InputError, Spec, component, parameter, unknown
from cogloop_basics.cells import decimal_mark, label_values, number, numbers
from cogloop_basics.sheets import SAMPLED_ROWS, Row, Sheet

SUMMARY = re.compile(
    r"\W*((grand|row|column|overall)\W)?"
    r"(totals?|totaal|totale|sum|summe|somme|gesamt|mean|average|median|sd|se|min|max)\W*",
    re.IGNORECASE,
)
MOST_SUMMARY_ROWS = 8


@component
class SheetFormat(Spec):
    """What a sheet may leave in doubt."""

    header: bool | None = parameter(
        default=None, help="whether a row names the columns; needed only if it could be an item"
    )
    separator: Literal[",", ";", "\t", "|", " "] | None = parameter(
        default=None, help="left out, it is detected"
    )
    decimal: Literal[".", ","] | None = parameter(default=None, help="left out, it is detected")
    encoding: str = parameter(default="utf-8-sig", help="of a text file")
    label_case: Literal["keep", "lower"] | None = parameter(
        default=None, help="needed only if values of a label differ in letter case alone"
    )
    totals: Literal["keep", "drop"] | None = parameter(
        default=None, help="needed only if the last rows or column sum up the others"
    )
    sheet: str | None = parameter(default=None, help="of a workbook with several")


class Body(NamedTuple):
    lines: list[int]
    texts: dict[int, list[str]]
    """By column."""
    values: Array
    mark: str
    """The decimal mark."""


class Columns:
    def __init__(
        self, path: Path, form: SheetFormat, expected: Collection[str], *, has_item: bool
    ) -> None:
        """`expected` are names that the header should have; `has_item`, if one is the items'."""
        self.form = form
        self.sheet = Sheet(path, encoding=form.encoding, separator=form.separator, sheet=form.sheet)
        first_rows = list(itertools.islice(self.sheet, SAMPLED_ROWS))
        self.names, self.skipped = _header(first_rows, form.header, expected, has_item)

    def used(self) -> list[int]:
        """The columns that have a name or a value."""
        return [c for c, name in enumerate(self.names) if name or any(r.cells[c] for r in self)]

    def __iter__(self) -> Iterator[Row]:
        width = len(self.names)
        for line, cells in itertools.islice(self.sheet, self.skipped, None):
            if len(cells) > width:
                raise InputError(
                    f"line {line} has {len(cells)} cells, for {width} columns; does a column lack "
                    "a name, or a cell its quotes?"
                )
            yield Row(line, cells + [""] * (width - len(cells)))

    def read(
        self, texts: Sequence[int], numeric: Sequence[int], item: int | None, *, gaps: bool = False
    ) -> Body:
        """The cells of some columns. With `gaps`, an empty one is NaN where it needs a number."""
        take = itemgetter(*numeric) if len(numeric) > 1 else lambda row: [row[c] for c in numeric]
        mark = self.form.decimal or decimal_mark(
            (take(row.cells) for row in self), self.sheet.separator
        )
        lines, values, cells = [], list[Array](), {column: list[str]() for column in texts}

        def add(row: Row) -> None:
            for column, found in cells.items():
                if not row.cells[column]:
                    raise InputError(f"line {row.line} has nothing under {self._title(column)}")
                found.append(row.cells[column])
            given = [cell or "nan" for cell in take(row.cells)] if gaps else take(row.cells)
            if (parsed := numbers(given, mark)) is None:
                raise self._not_a_number(row, numeric, item, mark, gaps=gaps)
            lines.append(row.line)
            values.append(parsed)

        # The last rows are held back for as long as they may be totals.
        last: list[Row] = []
        for row in self:
            last.append(row)
            if len(last) > MOST_SUMMARY_ROWS:
                add(last.pop(0))
        while not all(any(SUMMARY.fullmatch(row.cells[c]) for c in (0, *texts)) for row in last):
            add(last.pop(0))
        given = [[number(cell, mark) for cell in take(row.cells)] for row in last]
        summed = any(sums_up(np.array(each, dtype=float), np.array(values)) for each in given)
        if not (summed and self.drops_totals(f"line {last[0].line}", "rows above")):
            for row in last:
                add(row)
        if not values:
            raise InputError("has a header but no rows")
        return Body(lines, cells, np.stack(values), mark)

    def drops_totals(self, place: str, others: str) -> bool:
        if self.form.totals is None:
            raise InputError(
                f'{place} sums up the {others}; say totals = "drop" to leave it out, or "keep"'
            )
        return self.form.totals == "drop"

    def spelt(self, body: Body, column: int) -> list[str]:
        """A column of names that repeat, each of which must be spelt in one way."""
        cells = [cell.replace("\N{NO-BREAK SPACE}", " ") for cell in body.texts[column]]
        spellings: dict[str, str] = {}
        for cell in () if self.form.label_case else dict.fromkeys(cells):
            if (other := spellings.setdefault(cell.lower(), cell)) != cell:
                raise InputError(
                    f"{self.names[column]} has both {other!r} and {cell!r}; say label_case = "
                    '"lower" if they are the same, or "keep" if not'
                )
        return [cell.lower() for cell in cells] if self.form.label_case == "lower" else cells

    def label(self, body: Body, column: int) -> Array:
        values = label_values(body.texts[column], body.mark)
        return np.array(self.spelt(body, column)) if values.dtype.kind == "U" else values

    def _title(self, column: int) -> str:
        return repr(self.names[column]) if self.names[column] else f"column {column + 1}"

    def _not_a_number(
        self, row: Row, numeric: Sequence[int], item: int | None, mark: str, *, gaps: bool
    ) -> InputError:
        filled = (column for column in numeric if row.cells[column] or not gaps)
        column = next(each for each in filled if number(row.cells[each], mark) is None)
        cell, whose = row.cells[column], "" if item is None else f" (item {row.cells[item]!r})"
        remedy = "fill it in or, if the column is no feature, name it in item, labels or ignore"
        if item is not None:
            items = [each.cells[item] for each in self]
            if cell and len(set(items)) < len(items):
                remedy = (
                    "if the file has a row for each item and feature, name its columns in "
                    "features_from and values_from"
                )
            elif not cell and self.names[column] in items:
                remedy = "if only half of a square table is filled in, say symmetric = true"
        return InputError(
            f"line {row.line}{whose} has {repr(cell) if cell else 'nothing'} under "
            f"{self._title(column)}, where a feature needs a number; {remedy}"
        )


def sums_up(summary: Array, rows: Array) -> bool:
    """Whether each number in `summary` is the sum or the mean of its column, within rounding."""
    given = np.isfinite(summary)
    if len(rows) < 2 or not given.any():
        return False
    with np.errstate(all="ignore"):
        summed, averaged = (
            np.isclose(summary, each, rtol=0.01, atol=0.01) for each in (rows.sum(0), rows.mean(0))
        )
    return bool((summed | averaged | ~given).all())


def index_of(name: str, names: Sequence[str], what: str = "column") -> int:
    """Where a name stands: as it is spelt or, failing that, in any letter case."""
    exact = [n for n, each in enumerate(names) if each == name]
    found = exact or [
        n for n, each in enumerate(names) if each.casefold() == name.strip().casefold()
    ]
    if len(found) != 1:
        raise InputError(
            f"more than one {what} is named {name!r}" if found else unknown(what, name, names)
        )
    return found[0]


def _header(
    rows: list[Row], stated: bool | None, expected: Collection[str], has_item: bool
) -> tuple[list[str], int]:
    """The columns' names, and how many rows come before the first item."""
    if not rows:
        raise InputError("is empty")
    filled = [sum(map(bool, row.cells)) for row in rows]
    # A title has fewer cells than the table; a header may lack one, over the items' names.
    enough = max(min(2, max(filled)), sorted(filled)[len(filled) // 2] - 1)
    candidates = [n for n, count in enumerate(filled) if count >= enough]
    named = {name.casefold() for name in expected}
    first = next(
        (n for n in candidates if named <= {cell.casefold() for cell in rows[n].cells}),
        candidates[0],
    )
    cells = rows[first].cells
    if stated is False:
        return [str(column) for column in range(len(cells))], first
    numeric = all(number(cell, ".") is not None or number(cell, ",") is not None for cell in cells)
    if stated is None and not named and numeric:
        raise InputError(
            "its first row is all numbers; say header = true if they name the columns, or "
            "header = false if they are an item"
        )
    # R writes no cell at all above its row names, which are numbers if it has no others.
    below = [row.cells for row in rows[first + 1 :]]
    row_names = all(each[0] == str(n) for n, each in enumerate(below, start=1)) or (
        not has_item and any(number(each[0], ".") is None for each in below)
    )
    lacks_corner = row_names and {len(each) for each in below} == {len(cells) + 1}
    return [""] * lacks_corner + cells, first + 1
