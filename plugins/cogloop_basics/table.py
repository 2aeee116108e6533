"""The user's own table of items by features."""

import itertools
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import Literal

import attrs
import numpy as np

from cogloop import (
    Array,
    InputError,
    Items,
    Stimulus,
    as_items,
    component,
    listed,
    located,
    parameter,
    unknown,
)
from cogloop_basics.cells import decimal_mark, label_values, number
from cogloop_basics.sheets import SAMPLED_ROWS, Row, Sheet


@component
class Table(Stimulus):
    """Your own items by features, from a CSV, TSV, xlsx, npy or netCDF file.

    Every column is a feature unless it is the `item`, one of the `labels`, or ignored. In a netCDF
    file, `item` and `labels` name coordinates.
    """

    random = False

    path: Path = parameter(help="the file, relative to the scenario")
    item: str | None = parameter(
        default=None, help="the column of item names; left out, an unnamed first column, if any"
    )
    labels: tuple[str, ...] = parameter(default=(), help="columns that are coordinates")
    features: tuple[str, ...] = parameter(default=(), help="take only these columns as features")
    ignore: tuple[str, ...] = parameter(default=(), help="columns to leave out")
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
    sheet: str | None = parameter(default=None, help="of a workbook with several")
    variable: str | None = parameter(default=None, help="of a netCDF file with several")

    def generate(self, rng: np.random.Generator) -> Items:
        if not self.path.is_file():
            nearby = [each.name for each in self.path.parent.glob("*") if each.is_file()]
            hint = unknown("file", self.path.name, nearby).partition("; ")[2]
            hint = f"; {hint}" if hint.startswith("did") else ""
            raise InputError(f"there is no file {self.path}{hint}", "path")
        readers = {
            ".npy": self._npy,
            ".nc": self._netcdf,
            ".nc4": self._netcdf,
            ".cdf": self._netcdf,
        }
        try:
            items = readers.get(self.path.suffix.casefold(), self._cells)()
            items.check()
        except InputError as error:
            raise InputError(f"{self.path.name}: {error}") from error
        return attrs.evolve(items, files=(self.path,))

    def _npy(self) -> Items:
        if self.item or self.labels:
            raise InputError("an npy file has no names, so it takes no item or labels")
        try:
            with self.path.open("rb") as file:
                values = np.lib.format.read_array(file, allow_pickle=False)
        except (ValueError, EOFError) as error:
            raise InputError(f"is not an array of numbers in npy format ({error})") from error
        return self._chosen_features(Items(values))

    def _netcdf(self) -> Items:
        import xarray as xr

        try:
            dataset = xr.load_dataset(self.path)
        except (OSError, ValueError, KeyError) as error:
            raise InputError("is damaged, or is not a netCDF file") from error
        tables = [str(name) for name, each in dataset.data_vars.items() if each.ndim >= 2]
        if self.variable is None and len(tables) != 1:
            raise InputError(
                f'has the tables {listed(tables) or "none"}; choose with variable = "NAME"'
            )
        names = [str(name) for name in dataset.variables]
        variable = (
            tables[_column(self.variable, tables, "variable")] if self.variable else tables[0]
        )
        roles = {name: names[_column(name, names, "coordinate")] for name in self._text_columns()}
        array = dataset.set_coords(list(roles.values()))[variable]
        if self.item:
            array = array.transpose(*array[roles[self.item]].dims, ...)
        items = as_items(array)
        values = {name: array[stored].values for name, stored in roles.items()}
        labels = {name: values[name] for name in self.labels}
        items = attrs.evolve(items, names=values.get(self.item or "", items.names), labels=labels)
        return self._chosen_features(items)

    def _chosen_features(self, items: Items) -> Items:
        if not self.features and not self.ignore:
            return items
        columns = self._feature_columns([str(name) for name in items.features], set())
        return attrs.evolve(
            items, values=items.values[..., columns], features=items.features[columns]
        )

    def _cells(self) -> Items:
        sheet = Sheet(self.path, encoding=self.encoding, separator=self.separator, sheet=self.sheet)
        header, skipped = self._header(list(itertools.islice(sheet, SAMPLED_ROWS)))

        def body() -> Iterator[Row]:
            for line, cells in itertools.islice(sheet, skipped, None):
                if len(cells) > len(header):
                    raise InputError(
                        f"line {line} has {len(cells)} cells, for {len(header)} columns"
                    )
                yield Row(line, cells + [""] * (len(header) - len(cells)))

        roles = {name: _column(name, header) for name in self._text_columns()}
        used = [c for c, name in enumerate(header) if name or any(row.cells[c] for row in body())]
        item = roles[self.item] if self.item else None if header[used[0]] else used[0]
        unused = set(range(len(header))) - set(used[1:] if not header[used[0]] else used)
        columns = self._feature_columns(header, {*roles.values(), *unused})
        if unnamed := [column + 1 for column in columns if not header[column]]:
            raise InputError(f"column {unnamed[0]} has values but no name")

        # With one column, itemgetter would give a cell rather than a tuple.
        take = itemgetter(*columns) if len(columns) > 1 else lambda cells: [cells[columns[0]]]
        mark = self.decimal or decimal_mark((take(row.cells) for row in body()), sheet.separator)
        values, texts = [], {c: list[str]() for c in (*roles.values(), item) if c is not None}
        for row in body():
            for column, cells in texts.items():
                if not row.cells[column]:
                    raise InputError(f"line {row.line} has nothing under {header[column]!r}")
                cells.append(row.cells[column])
            try:
                values.append(_numbers(take(row.cells), mark))
            except ValueError:
                raise _not_a_number(row, header, columns, item, mark) from None
        if not values:
            raise InputError("has a header but no rows")
        return Items(
            np.stack(values),
            names=np.arange(len(values)) if item is None else texts[item],
            features=np.arange(len(columns)) if self.header is False else take(header),
            labels={name: self._label(name, texts[roles[name]], mark) for name in self.labels},
        )

    def _header(self, rows: list[Row]) -> tuple[list[str], int]:
        """The columns' names, and how many rows come before the first item."""
        if not rows:
            raise InputError("is empty")
        filled = [sum(map(bool, row.cells)) for row in rows]
        # A title has fewer cells than the table; a header may lack one, over the items' names.
        enough = max(min(2, max(filled)), sorted(filled)[len(filled) // 2] - 1)
        candidates = [n for n, count in enumerate(filled) if count >= enough]
        named = {name.casefold() for name in (*self._text_columns(), *self.features, *self.ignore)}
        first = next(
            (n for n in candidates if named <= {cell.casefold() for cell in rows[n].cells}),
            candidates[0],
        )
        cells = rows[first].cells
        if self.header is False:
            return [str(column) for column in range(len(cells))], first
        if (
            self.header is None
            and not named
            and all(
                number(cell, ".") is not None or number(cell, ",") is not None for cell in cells
            )
        ):
            raise InputError(
                "its first row is all numbers; say header = true if they name the columns, or "
                "header = false if they are an item"
            )
        # R writes no cell at all above its row names, which are numbers if it has no others.
        below = [row.cells for row in rows[first + 1 :]]
        row_names = all(each[0] == str(n) for n, each in enumerate(below, start=1)) or (
            not self.item and any(number(each[0], ".") is None for each in below)
        )
        lacks_corner = row_names and {len(each) for each in below} == {len(cells) + 1}
        return [""] * lacks_corner + cells, first + 1

    def _text_columns(self) -> list[str]:
        return [*([self.item] if self.item else []), *self.labels]

    def _feature_columns(self, header: list[str], taken: set[int]) -> list[int]:
        with located("ignore"):
            taken = taken | {_column(name, header) for name in self.ignore}
        with located("features"):
            columns = [_column(name, header) for name in self.features]
        columns = columns or [column for column in range(len(header)) if column not in taken]
        if not columns:
            raise InputError("no column is left to be a feature")
        return columns

    def _label(self, name: str, cells: list[str], mark: str) -> Array:
        values = label_values(
            [c.lower() for c in cells] if self.label_case == "lower" else cells, mark
        )
        spellings: dict[str, str] = {}
        for cell in (
            dict.fromkeys(cells) if values.dtype.kind == "U" and not self.label_case else ()
        ):
            if (other := spellings.setdefault(cell.lower(), cell)) != cell:
                raise InputError(
                    f'{name} has both {other!r} and {cell!r}; say label_case = "lower" if they '
                    'are the same, or "keep" if not'
                )
        return values


def _column(name: str, header: list[str], what: str = "column") -> int:
    exact = [column for column, each in enumerate(header) if each == name]
    found = exact or [
        c for c, each in enumerate(header) if each.casefold() == name.strip().casefold()
    ]
    if len(found) != 1:
        raise InputError(
            f"more than one {what} is named {name!r}" if found else unknown(what, name, header)
        )
    return found[0]


def _numbers(cells: list[str], mark: str) -> Array:
    if mark == ".":
        try:
            return np.array(cells, dtype=np.float64)
        except ValueError:
            pass
    numbers = [number(cell, mark) for cell in cells]
    if None in numbers:
        raise ValueError
    return np.array(numbers)


def _not_a_number(
    row: Row, header: list[str], columns: list[int], item: int | None, mark: str
) -> InputError:
    column = next(column for column in columns if number(row.cells[column], mark) is None)
    cell, whose = row.cells[column], "" if item is None else f" (item {row.cells[item]!r})"
    where = (
        f"line {row.line}{whose} has {repr(cell) if cell else 'nothing'} under {header[column]!r}"
    )
    return InputError(
        f"{where}, where a feature needs a number; fill it in or, if the column is no feature, "
        "name it in item, labels or ignore"
    )
