"""The cells of a text file or a worksheet, and the header that names their columns."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cogloop import InputError
from cogloop_basics.tables.cells import OTHER_MARK, number
from cogloop_basics.tables.workbooks import read_worksheet

if TYPE_CHECKING:
    import pandas as pd

SAMPLED_ROWS = 60
Row = tuple[int, list[Any]]
"""A line's number and its cells, without the empty ones at its end."""


class Sheet:
    def __init__(
        self, path: Path, encoding: str, separator: str | None, quotes: bool | None, tab: str | None
    ) -> None:
        self.text, self.separator, self.quotes = "", "", quotes
        self.quoting: Any = csv.QUOTE_NONE if quotes is False else csv.QUOTE_MINIMAL
        self.workbook_rows: list[Row] = []
        if path.suffix.casefold() in (".xls", ".ods", ".numbers", ".sav", ".rdata", ".rda", ".mat"):
            raise InputError(f"{path.suffix} files cannot be read here; save it as .xlsx or .csv")
        if path.suffix.casefold() in (".xlsx", ".xlsm"):
            self.workbook_rows = list(enumerate(map(_trimmed, read_worksheet(path, tab)), start=1))
            return
        try:
            self.text = unicodedata.normalize("NFC", path.read_text(encoding))
        except UnicodeError as error:
            raise InputError(
                f'is not {encoding} text; save it as "CSV UTF-8", or give its encoding, such as '
                'encoding = "cp1252" or "utf-16"'
            ) from error
        except (LookupError, ValueError) as error:
            raise InputError(f"unknown encoding {encoding!r}") from error
        csv.field_size_limit(2**31 - 1)  # An experiment's export may hold a picture in a cell.
        # The separator is the one that cuts the most rows into the same number of cells.
        sample = list(islice(filter(str.strip, self._lines()), SAMPLED_ROWS))
        even = {each: _even_rows(sample, each) for each in separator or "\t;,|"}
        self.separator = max(even, key=even.__getitem__)
        if not separator and even[self.separator] <= 1 < _even_rows(sample, " "):
            self.separator = " "

    def find_header(self, stated: bool | None, expected: Collection[str], has_item: bool) -> None:
        """Set the columns' `names`, of which some are expected, and the data's `start` line."""
        sample = list(islice(self.rows(), SAMPLED_ROWS))
        if not sample:
            raise InputError("is empty")
        filled = [len(cells) - cells.count("") for _, cells in sample]
        # A title has fewer cells than the table; a header may lack one, over the items' names.
        enough = max(min(2, max(filled)), sorted(filled)[len(filled) // 2] - 1)
        candidates = [n for n, count in enumerate(filled) if count >= enough]
        named = {name.strip().casefold() for name in expected}
        fits = (n for n in candidates if named <= {str(cell).casefold() for cell in sample[n][1]})
        first = next(fits, candidates[0])
        (self.start, header), below = sample[first], [cells for _, cells in sample[first + 1 :]]
        if stated is False:
            self.names = [str(column) for column in range(len(header))]
            return
        if stated is None and not named and all(map(_is_number, header)):
            raise InputError(
                "its first row is all numbers; say header = true if they name the columns, or "
                "header = false if they are an item"
            )
        if not below:
            raise InputError("has a header but no rows")
        # R writes no cell at all above its row names, which are numbers if it has no others.
        lacks_corner = {len(cells) for cells in below} == {len(header) + 1} and (
            all(str(cells[0]) == str(n) for n, cells in enumerate(below, start=1))
            or not (has_item or all(_is_number(cells[0]) for cells in below))
        )
        self.names, self.start = [""] * lacks_corner + list(map(str, header)), sample[first + 1][0]

    def cells(self, columns: Sequence[int]) -> pd.DataFrame:
        """Some columns as they are written, indexed by line. A workbook's numbers stay numbers."""
        import pandas as pd

        width, found = len(self.names), {}
        for line, cells in self.rows(self.start):
            if len(cells) > width:
                raise InputError(
                    f"line {line} has {len(cells)} cells, for {width} columns; does a column lack "
                    "a name, or a cell its quotes?"
                )
            found[line] = [cells[column] if column < len(cells) else "" for column in columns]
        return pd.DataFrame(list(found.values()), list(found), list(columns), dtype=object)

    def parsed(self, text: Collection[int]) -> pd.DataFrame | None:
        """All columns, with numbers parsed outside `text`, if each line is one whole row."""
        import pandas as pd

        end = self.text[-SAMPLED_ROWS:]
        lines = self.text.count("\n") - (len(end) - len(end.rstrip("\n"))) + 2 - self.start
        with (
            suppress(pd.errors.ParserError, pd.errors.EmptyDataError, OverflowError),
            warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning),
        ):
            frame = pd.read_csv(
                io.BytesIO(self.text.encode(errors="replace")),
                sep=self.separator or ",",
                header=None,
                skiprows=self.start - 1,
                converters=dict.fromkeys(text, str.strip),
                quoting=self.quoting,
                skipinitialspace=True,
                na_filter=False,
            )
            if frame.shape == (lines, len(self.names)) and "\0" not in self.text:
                return frame.set_axis(frame.index + self.start)
        return None

    def rows(self, start: int = 1) -> Iterator[Row]:
        """The rows that are not empty, from a line on."""
        yield from ((line, cells) for line, cells in self.workbook_rows[start - 1 :] if cells)
        mark, line = self.separator or ",", 1
        reader = csv.reader(
            self._lines(), delimiter=mark, skipinitialspace=True, quoting=self.quoting
        )
        for cells in reader:
            for cell in cells if reader.line_num > line and self.quotes is None else ():
                # Rows that a stray quote has swallowed bring their separators with them.
                breaks = len(re.findall(r"\n+.", cell)) or 1
                if "\n" in cell and cell.count(mark) / breaks > max(0, len(cells) - 3):
                    raise InputError(
                        f'a " on line {line} joins lines {line} to {reader.line_num} into one row; '
                        "say quotes = false if it is an ordinary character, or quotes = true if "
                        "it encloses a cell"
                    )
            if line >= start and (filled := _trimmed(list(map(str.strip, cells)))):
                yield line, filled
            line = reader.line_num + 1

    def _lines(self) -> Iterator[str]:
        return (found[0] for found in re.finditer(r".*\n|.+", self.text))


def _is_number(cell: Any) -> bool:
    return cell not in ("", "NA") and any(number(cell, mark) is not None for mark in OTHER_MARK)


def _trimmed(cells: list[Any]) -> list[Any]:
    while cells and cells[-1] == "":
        cells.pop()
    return cells


def _even_rows(lines: list[str], separator: str) -> int:
    unquoted = (re.sub(r'"[^"]*"', "", line).strip(" ") for line in lines)
    counts = (len(x.split()) - 1 if separator == " " else x.count(separator) for x in unquoted)
    return max(Counter(count for count in counts if count > 0).values(), default=0)
