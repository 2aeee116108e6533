"""The user's own table of items by features."""

from pathlib import Path

import attrs
import numpy as np

from cogloop import (
    InputError,
    Items,
    Stimulus,
    as_items,
    component,
    listed,
    located,
    parameter,
    unknown,
    unless_damaged,
)
from cogloop_basics.columns import SUMMARY, Columns, SheetFormat, index_of, sums_up
from cogloop_basics.reshaping import Combine, mirrored, widened


@component
class Table(SheetFormat, Stimulus):
    """Your own items by features, from a CSV, TSV, xlsx, npy or netCDF file.

    Every column is a feature unless it is the `item`, one of the `labels`, or ignored. In a netCDF
    file, `item` and `labels` name coordinates. A long table, as feature norms often are, has a
    row for each item and feature, and `features_from` names the column of features.
    """

    random = False

    path: Path = parameter(help="the file, relative to the scenario")
    item: str | None = parameter(
        default=None, help="the column of item names; left out, an unnamed first column, if any"
    )
    labels: tuple[str, ...] = parameter(default=(), help="columns that are coordinates")
    features: tuple[str, ...] = parameter(default=(), help="take only these columns as features")
    ignore: tuple[str, ...] = parameter(default=(), help="columns to leave out")
    features_from: str | None = parameter(
        default=None, help="in a long table, with a row for each item and feature: their column"
    )
    values_from: str | None = parameter(
        default=None, help="in a long table: the column of values; left out, each row stands for 1"
    )
    combine: Combine | None = parameter(
        default=None, help="needed only if a long table has several rows for an item and feature"
    )
    symmetric: bool = parameter(
        default=False,
        help="items by items, where an empty cell is as across the diagonal, or 0 on it",
    )
    variable: str | None = parameter(default=None, help="of a netCDF file with several")

    def validate(self) -> None:
        if self.features_from and not self.item:
            raise InputError("is missing: a long table needs its column of item names", "item")
        if not self.features_from and (self.values_from or self.combine):
            raise InputError("is missing: values_from and combine need it", "features_from")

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
            read = readers.get(self.path.suffix.casefold())
            if read and self.features_from:
                raise InputError("a long table must be a text file or a workbook")
            items = (read or (self._long if self.features_from else self._wide))()
            items = mirrored(items) if self.symmetric else items
            items.check()
        except InputError as error:
            raise InputError(f"{self.path.name}: {error}") from error
        return attrs.evolve(items, files=(self.path,))

    def _npy(self) -> Items:
        if self.item or self.labels:
            raise InputError("an npy file has no names, so it takes no item or labels")
        with unless_damaged("is damaged, or is not an array of numbers in npy format"):
            # Mapped first, so that a header cannot ask for more memory than the file has bytes.
            values = np.array(np.lib.format.open_memmap(self.path, mode="r"))
        return self._chosen_features(Items(values), self.ignore)

    def _netcdf(self) -> Items:
        import xarray as xr

        with unless_damaged("is damaged, or is not a netCDF file"):
            dataset = xr.load_dataset(self.path)
        tables = [str(name) for name, each in dataset.data_vars.items() if each.ndim >= 2]
        if self.variable is None and len(tables) != 1:
            raise InputError(
                f'has the tables {listed(tables) or "none"}; choose with variable = "NAME"'
            )
        names = [str(name) for name in dataset.variables]
        variable = (
            tables[index_of(self.variable, tables, "variable")] if self.variable else tables[0]
        )
        roles = {name: names[index_of(name, names, "coordinate")] for name in self._text_columns()}
        array = dataset.set_coords(list(roles.values()))[variable]
        if self.item:
            array = array.transpose(*array[roles[self.item]].dims, ...)
        items = as_items(array)
        values = {name: array[stored].values for name, stored in roles.items()}
        labels = {name: values[name] for name in self.labels}
        items = attrs.evolve(items, names=values.get(self.item or "", items.names), labels=labels)
        return self._chosen_features(items, self.ignore)

    def _wide(self) -> Items:
        expected = (*self._text_columns(), *self.features, *self.ignore)
        sheet = Columns(self.path, self, expected, has_item=bool(self.item))
        header, used = sheet.names, sheet.used()
        roles = {name: index_of(name, header) for name in self._text_columns()}
        row_names = None if header[used[0]] else used.pop(0)
        item = roles[self.item] if self.item else row_names
        unused = set(range(len(header))) - set(used)
        columns = self._feature_columns(header, {*roles.values(), *unused}, self.ignore)
        if unnamed := [column + 1 for column in columns if not header[column]]:
            raise InputError(f"column {unnamed[0]} has values but no name")
        texts = [column for column in (item, *roles.values()) if column is not None]
        body = sheet.read(texts, columns, item, gaps=self.symmetric)
        values, last = body.values, header[columns[-1]]
        summed = SUMMARY.fullmatch(last) and sums_up(values[:, -1], values[:, :-1].T)
        if summed and not self.features and sheet.drops_totals(f"the column {last!r}", "features"):
            values, columns = values[:, :-1], columns[:-1]
        return Items(
            values,
            names=np.arange(len(values)) if item is None else body.texts[item],
            features=range(len(columns)) if self.header is False else [header[c] for c in columns],
            labels={name: sheet.label(body, roles[name]) for name in self.labels},
        )

    def _long(self) -> Items:
        named = [*self._text_columns(), *filter(None, (self.features_from, self.values_from))]
        sheet = Columns(self.path, self, named, has_item=True)
        roles = {name: index_of(name, sheet.names) for name in named}
        item, feature = roles[str(self.item)], roles[str(self.features_from)]
        # `ignore` may name columns and features alike.
        headed = {name.casefold() for name in sheet.names}
        ignored = {name for name in self.ignore if name.casefold() in headed}
        taken = {*roles.values(), *(index_of(name, sheet.names) for name in ignored)}
        spare = [name for column, name in enumerate(sheet.names) if name and column not in taken]
        if spare and not self.values_from:
            raise InputError(
                f"say what {listed(spare)} is for: name it in values_from, labels or ignore"
            )
        numeric = [roles[self.values_from]] if self.values_from else []
        body = sheet.read([item, feature, *(roles[name] for name in self.labels)], numeric, None)
        rows = Items(
            body.values if numeric else np.ones((len(body.lines), 1)),
            names=sheet.spelt(body, item),
            labels={name: sheet.label(body, roles[name]) for name in self.labels},
        )
        features = np.array(sheet.spelt(body, feature))
        items = widened(rows, features, body.lines, self.combine, np.nan if self.symmetric else 0.0)
        return self._chosen_features(items, tuple(n for n in self.ignore if n not in ignored))

    def _text_columns(self) -> list[str]:
        return [*([self.item] if self.item else []), *self.labels]

    def _chosen_features(self, items: Items, ignore: tuple[str, ...]) -> Items:
        if not self.features and not ignore:
            return items
        columns = self._feature_columns([str(name) for name in items.features], set(), ignore)
        return attrs.evolve(
            items, values=items.values[..., columns], features=items.features[columns]
        )

    def _feature_columns(
        self, header: list[str], taken: set[int], ignore: tuple[str, ...]
    ) -> list[int]:
        with located("ignore"):
            taken = taken | {index_of(name, header) for name in ignore}
        with located("features"):
            columns = [index_of(name, header) for name in self.features]
        columns = columns or [column for column in range(len(header)) if column not in taken]
        if not columns:
            raise InputError("no column is left to be a feature")
        return columns
