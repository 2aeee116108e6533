"""Rows of text cells from CSV, TSV and xlsx files, as people save them."""

import csv
import itertools
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from cogloop import InputError, listed, unknown, unless_damaged

SEPARATORS = ("\t", ";", ",", "|")
SAMPLED_ROWS = 60


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Stripped, and without empty cells at the end."""


class Sheet:
    """A file's rows that are not empty. It can be walked through more than once."""

    def __init__(
        self, path: Path, *, encoding: str, separator: str | None, sheet: str | None
    ) -> None:
        self.workbook = path.suffix.casefold() in (".xlsx", ".xlsm")
        if self.workbook:
            self.separator, self.rows = "", _worksheet(path, sheet)
            return
        if path.suffix.casefold() in (".xls", ".ods", ".numbers"):
            raise InputError(f"{path.suffix} files cannot be read; save it as .xlsx or .csv")
        try:
            with path.open(encoding=encoding) as file:
                self.lines = list(map(_composed, file))
        except UnicodeError as error:
            raise InputError(
                f'is not {encoding} text; save it as "CSV UTF-8", or give its encoding, such as '
                'encoding = "cp1252" or "utf-16"'
            ) from error
        except (LookupError, ValueError) as error:
            raise InputError(f"unknown encoding {encoding!r}") from error
        self.separator = separator or _separator(self.lines)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows) if self.workbook else _split(self.lines, self.separator)


def _composed(text: str) -> str:
    """An accented letter as one character, which is how a scenario's author will type it."""
    return unicodedata.normalize("NFC", text)


def _filled(numbered: Iterable[tuple[int, Iterable[str]]]) -> Iterator[Row]:
    for line, raw in numbered:
        cells = list(map(str.strip, raw))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(line, cells)


def _split(lines: list[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        yield from _filled((reader.line_num, cells) for cells in reader)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}; is a quote left open?") from error


def _separator(lines: list[str]) -> str:
    """The one that cuts the most rows into the same number of cells; spaces if none cuts any."""
    sample = list(itertools.islice(filter(str.strip, lines), SAMPLED_ROWS))

    def even_rows(separator: str) -> int:
        rows = csv.reader((line[: csv.field_size_limit()] for line in sample), delimiter=separator)
        return max(Counter(len(cells) for cells in rows if len(cells) > 1).values(), default=0)

    best = max(SEPARATORS, key=even_rows)
    return best if even_rows(best) > 1 or even_rows(" ") <= 1 else " "


def _worksheet(path: Path, name: str | None) -> list[Row]:
    import openpyxl

    with (
        unless_damaged("is damaged, or is not an xlsx workbook"),
        closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as workbook,
    ):
        sheets = {}
        for sheet in workbook.worksheets:
            if name is None or sheet.title.casefold() == name.casefold():
                sheet.reset_dimensions()  # Some programs write them wrongly.
                rows = (
                    ["" if v is None else _composed(str(v)) for v in row] for row in sheet.values
                )
                sheets[sheet.title] = list(_filled(enumerate(rows, start=1)))
        if not sheets:
            raise InputError(unknown("sheet", name, workbook.sheetnames))
    used = {title: rows for title, rows in sheets.items() if rows}
    if len(used) > 1:
        raise InputError(f'has the sheets {listed(used)}; choose one with sheet = "NAME"')
    return next(iter(used.values()), [])
