"""The cells of an xlsx workbook."""

import unicodedata
from contextlib import closing
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from cogloop import InputError, list_names, unknown_name, unless_damaged


def read_worksheet(path: Path, name: str | None) -> list[list[Any]]:
    """The rows of a sheet, in which a cell is a number or else text, which may be empty."""
    with unless_damaged("is damaged, or is not an xlsx workbook"):
        sheets = _load(path, name, data_only=False)
        if len(sheets) > 1:
            raise InputError(f'has the sheets {list_names(sheets)}; choose one with sheet = "NAME"')
        title, rows = next(iter(sheets.items()), ("", []))
        formulas = [cell for row in rows for cell in row if cell.data_type == "f"]
        if formulas:
            rows = _load(path, title, data_only=True)[title]
            with ZipFile(path) as archive:  # Programs that cannot calculate store 0, and say so.
                unset = (None, 0) if b'OnLoad="1"' in archive.read("xl/workbook.xml") else (None,)
            for cell in (rows[each.row - 1][each.column - 1] for each in formulas):
                if cell.data_type == "n" and cell.value in unset:
                    raise InputError(
                        f"the formula in cell {cell.coordinate} has no stored value; open the "
                        "workbook in a spreadsheet program and save it, which calculates formulas"
                    )
    return [[_tidied(cell.value) for cell in row] for row in rows]


def _load(path: Path, name: str | None, *, data_only: bool) -> dict[str, list[Any]]:
    """The rows of the sheet that is named, or else of each sheet that is not empty."""
    import openpyxl

    with closing(openpyxl.load_workbook(path, read_only=True, data_only=data_only)) as book:
        chosen = [s for s in book.worksheets if s.title.casefold() == (name or s.title).casefold()]
        if not chosen:
            raise InputError(unknown_name("sheet", name, book.sheetnames))
        for sheet in chosen:
            sheet.reset_dimensions()  # Some programs write them wrongly.
        sheets = {sheet.title: list(sheet.rows) for sheet in chosen}
    return {
        title: rows
        for title, rows in sheets.items()
        if name or data_only or any(_tidied(cell.value) != "" for row in rows for cell in row)
    }


def _tidied(value: Any) -> Any:
    if isinstance(value, int | float):
        return value
    return "" if value is None else unicodedata.normalize("NFC", str(value)).strip()
