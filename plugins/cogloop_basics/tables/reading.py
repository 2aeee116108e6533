"""The keys that say how a table is written, and the reading of its columns."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from cogloop import (
    Array,
    InputError,
    Spec,
    Where,
    component,
    has_label,
    located,
    parameter,
    unknown_name,
)
from cogloop_basics.tables.cells import as_label, as_numbers, decimal_mark, number
from cogloop_basics.tables.sheet import Sheet
from cogloop_basics.tables.summaries import summary_rows

if TYPE_CHECKING:
    import pandas as pd


class Body(NamedTuple):
    """The rows under a header."""

    cells: pd.DataFrame
    """By line and by the column's position."""
    values: Array
    """Those of the columns of numbers: NaN for a gap, and infinite for a cell that is no number."""
    mark: str | None
    """The decimal mark, if it is known."""


@component
class TableFormat(Spec):
    """How a text file or a workbook is to be read, where it leaves that in doubt."""

    header: bool | None = parameter(
        default=None,
        help="whether the first row names the columns; needed only if it could be an item",
    )
    separator: Literal[",", ";", "\t", "|", " "] | None = parameter(
        default=None, help="the character between cells; by default it is detected"
    )
    decimal: Literal[".", ","] | None = parameter(
        default=None, help="the decimal mark; by default it is detected"
    )
    encoding: str = parameter(default="utf-8-sig", help='a text file\'s encoding, such as "cp1252"')
    quotes: bool | None = parameter(
        default=None,
        help='whether " encloses cells; needed only if a quoted cell seems to span rows',
    )
    label_case: Literal["keep", "lower"] | None = parameter(
        default=None,
        help="whether to keep or merge values of a label that differ only in letter case",
    )
    totals: Literal["keep", "drop"] | None = parameter(
        default=None,
        help="what to do with last rows, or columns, that hold totals or means of the others",
    )
    sheet: str | None = parameter(default=None, help="the sheet to read, if a workbook has several")
    rows: Where = parameter(
        default={}, help="keep only the rows with these values in these columns"
    )
    without_rows: Where = parameter(
        default={}, help="leave out the rows with these values in these columns"
    )

    def read(
        self,
        path: Path,
        columns: Sequence[str] = (),
        *,
        numbers: Sequence[str] = (),
        text: Sequence[str] = (),
        required: Collection[str] = (),
    ) -> pd.DataFrame:
        """The named columns of a file, found in any letter case and indexed by line number.

        A blank cell is a missing value, which the `required` columns refuse. `numbers` are floats,
        and a cell that is no number is refused with its place. `text` stays text. Each of the
        `columns` holds numbers or truths if all its cells are such, and text otherwise.
        """
        import pandas as pd

        with named_file(path):
            sheet = self._open(path, [*columns, *numbers, *text], has_item=True)
            place = {name: index_of(name, sheet.names) for name in (*columns, *text, *numbers)}
            numeric = [place[name] for name in numbers]
            body = self._body(sheet, [place[name] for name in (*columns, *text)], numeric)
            if cell := first_cell(sheet, body, numeric, np.isinf(body.values)):
                raise InputError(f"{cell}, where a number is needed")
            found = {name: self._column(sheet, body, place[name]) for name in columns}
            found |= {name: self._column(sheet, body, place[name], text=True) for name in text}
            frame = pd.DataFrame(
                found | dict(zip(numbers, body.values.T, strict=True)), body.cells.index
            )
            gaps = frame[list(required)].isna().to_numpy()
            if cell := first_cell(sheet, body, [place[name] for name in required], gaps):
                raise InputError(f"{cell}, where a value is needed")
        return frame.rename_axis("line")

    def _open(self, path: Path, expected: Collection[str], *, has_item: bool) -> Sheet:
        sheet = Sheet(path, self.encoding, self.separator, self.quotes, self.sheet)
        sheet.find_header(self.header, expected, has_item)
        return sheet

    def _body(self, sheet: Sheet, text: Sequence[int], numeric: list[int]) -> Body:
        import pandas as pd

        filters = {name: index_of(name, sheet.names) for name in (*self.rows, *self.without_rows)}
        text = [*text, *filters.values()]
        wanted = list(dict.fromkeys([0, *text, *numeric]))
        # pandas takes a point for the decimal mark, which a comma among the numbers puts in doubt.
        points = self.decimal == "." or (not self.decimal and sheet.separator != ";")
        cells = sheet.parsed(text) if points else None
        if cells is None or _needs_care(cells, wanted, numeric):
            cells = sheet.cells(wanted)
        unparsed = np.array([kind.kind == "O" for kind in cells.dtypes[numeric]], dtype=bool)
        written = cells[np.array(numeric, dtype=int)[unparsed]].to_numpy(object)
        codes, distinct = pd.factorize(written.ravel())
        mark = self.decimal or decimal_mark(distinct, sheet.separator)
        found = [math.inf if (n := number(cell, mark or ".")) is None else n for cell in distinct]
        values = np.empty((len(cells), len(numeric)), order="F")  # As pandas holds them.
        values[:, unparsed] = np.array(found)[codes].reshape(written.shape)
        values[:, ~unparsed] = cells[np.array(numeric, dtype=int)[~unparsed]].to_numpy(float)
        values = np.ascontiguousarray(values)
        end = summary_rows(values, [np.asarray(cells[column]) for column in (0, *text)])
        if end < len(cells) and self._drops(f"line {cells.index[end]} sums up the rows above"):
            cells, values = cells.iloc[:end], values[:end]
        body, kept = Body(cells, values, mark), np.ones(len(cells), dtype=bool)
        for key, where in (("rows", self.rows), ("without_rows", self.without_rows)):
            for name, chosen in where.items():
                with located(key):
                    column = as_label(self._column(sheet, body, filters[name]))
                    kept &= has_label(column, chosen, name) == (key == "rows")
        if not kept.any():
            raise InputError("rows and without_rows leave no row")
        return body if kept.all() else Body(cells[kept], values[kept], mark)

    def _drops(self, finding: str, key: str = "totals") -> bool:
        if getattr(self, key) is None:
            raise InputError(f'{finding}; say {key} = "drop" to leave it out, or "keep"')
        return bool(getattr(self, key) == "drop")

    def _column(self, sheet: Sheet, body: Body, column: int, text: bool = False) -> pd.Series[Any]:
        """Numbers, truths, or text in which each value is spelt in one way."""
        import pandas as pd

        codes, distinct = pd.factorize(np.asarray(body.cells[column], object))
        commas = sheet.separator == ";" and any("," in cell for cell in distinct)
        values = None if text else as_numbers(distinct, body.mark or ("," if commas else "."))
        if values is None:
            words = [str(cell).replace("\N{NO-BREAK SPACE}", " ") for cell in distinct]
            spellings: dict[str, str] = {}
            for word in () if self.label_case else words:
                if (other := spellings.setdefault(word.lower(), word)) != word:
                    raise InputError(
                        f"{sheet.names[column]} has both {other!r} and {word!r}; say label_case = "
                        '"lower" if they are the same, or "keep" if not'
                    )
            words = [word.lower() for word in words] if self.label_case == "lower" else words
            values = pd.array([word or None for word in words], dtype=object)
        return pd.Series(values.take(codes), body.cells.index)


def _needs_care(cells: pd.DataFrame, wanted: list[int], numeric: list[int]) -> bool:
    """Whether pandas' reading may hold an empty row, or a number with a comma."""
    import pandas as pd

    unparsed = {column for column, kind in cells.dtypes.items() if kind.kind == "O"}
    if unparsed >= set(wanted) and any(not "".join(map(str, r)).strip() for r in cells.to_numpy()):
        return True
    written = cells[[column for column in numeric if column in unparsed]].to_numpy(object)
    return any("," in str(cell) for cell in pd.unique(written.ravel()))


def first_cell(
    sheet: Sheet, body: Body, columns: Sequence[int], faulty: Array, item: int | None = None
) -> str:
    """Where the first cell that a mask marks lies, and what it holds; empty if it marks none."""
    if not faulty.any():
        return ""
    row, n = divmod(int(faulty.argmax()), len(columns))
    cells, name = body.cells.iloc[row : row + 1].astype(str).iloc[0], sheet.names[columns[n]]
    whose = "" if item is None else f" (item {cells[item]!r})"
    content = repr(cells[columns[n]].strip()) if cells[columns[n]].strip() else "nothing"
    title = repr(name) if name else f"column {columns[n] + 1}"
    return f"line {cells.name}{whose} has {content} under {title}"


def index_of(name: str, names: Sequence[str], what: str = "column") -> int:
    """Where a name stands: as it is spelt or, failing that, in any letter case."""
    found = [n for n, each in enumerate(names) if each == name] or [
        n for n, each in enumerate(names) if each.casefold() == name.strip().casefold()
    ]
    if len(found) != 1:
        raise InputError(
            f"more than one {what} is named {name!r}" if found else unknown_name(what, name, names)
        )
    return found[0]


@contextmanager
def named_file(path: Path) -> Iterator[None]:
    """Around the reading of a file, which must exist, and whose name then starts each message."""
    if not path.is_file():
        nearby = [each.name for each in path.parent.glob("*") if each.is_file()]
        hint = unknown_name("file", path.name, nearby).partition("; ")[2]
        raise InputError(f"there is no file {path}" + f"; {hint}" * hint.startswith("did"), "path")
    try:
        yield
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
