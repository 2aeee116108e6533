"""The user's own table of items by features."""

from collections import Counter
from pathlib import Path
from typing import Literal

import attrs
import numpy as np

from cogloop import Array, InputError, Items, Stimulus, component, list_names, located, parameter
from cogloop_basics.tables import arrays
from cogloop_basics.tables.cells import as_label
from cogloop_basics.tables.joining import JoinedLabel
from cogloop_basics.tables.reading import Body, TableFormat, first_cell, index_of, named_file
from cogloop_basics.tables.reshaping import Combine, mirrored, one_for_each, widened
from cogloop_basics.tables.sheet import Sheet
from cogloop_basics.tables.summaries import numbering_columns, summary_columns

IF_MISSING = 'fill it in, or say missing = "drop" to leave out incomplete items, or "keep"'
NOT_FEATURES = (
    (numbering_columns, "numbering", "numbers the items, as an ID does, and may be no feature"),
    (summary_columns, "totals", "sums up the features"),
)


@component
class Table(TableFormat, Stimulus):
    """Your own items by features, from a CSV, TSV, xlsx, npy, netCDF or MATLAB file.

    Every column is a feature unless it is the `item`, one of the `labels`, or ignored. In a netCDF
    or MATLAB file, `item` and `labels` name variables. A long table, as feature norms often are,
    has a row for each item and feature, and `features_from` names the column of features.
    """

    random = False

    path: Path = parameter(help="the file, relative to the scenario")
    item: str | None = parameter(
        default=None,
        help="the column of item names; by default, the first column if it has no name",
    )
    labels: tuple[str, ...] = parameter(
        default=(),
        help="columns that describe the items but are not features, such as their category",
    )
    joined_labels: dict[str, JoinedLabel] = parameter(
        default={}, help="labels looked up by item name, in another file or in rows of this one"
    )
    features: tuple[str, ...] = parameter(default=(), help="take only these columns as features")
    ignore: tuple[str, ...] = parameter(default=(), help="columns to leave out")
    features_from: str | None = parameter(
        default=None, help="in a long table: the column that names each row's feature"
    )
    values_from: str | None = parameter(
        default=None,
        help="in a long table: the column of values; without it, each row stands for a 1",
    )
    combine: Combine | None = parameter(
        default=None, help="in a long table: how to combine several rows for one item and feature"
    )
    symmetric: bool = parameter(
        default=False,
        help="whether the table is items by items, so that an empty cell takes the value across "
        "the diagonal, or 0 on it",
    )
    variable: str | None = parameter(
        default=None, help="the variable to read, if a netCDF or MATLAB file has several"
    )
    missing: Literal["refuse", "drop", "keep"] = parameter(
        default="refuse",
        help="what to do with an item that has a missing value; if it is kept, the value is NaN",
    )
    repeated_names: Literal["refuse", "keep"] = parameter(
        default="refuse",
        help='what to do if items share a name; if they are kept, a second "bat" is named "bat '
        '(2)"',
    )
    numbering: Literal["keep", "drop"] | None = parameter(
        default=None,
        help="what to do with a column that seems only to number the items, as an ID does",
    )

    def validate(self) -> None:
        if self.features_from and not self.item:
            raise InputError("is missing: a long table needs its column of item names", "item")
        if not self.features_from and (self.values_from or self.combine):
            raise InputError("is missing: values_from and combine need it", "features_from")
        if twice := set(self.labels) & set(self.joined_labels):
            raise InputError(f"{list_names(twice)} is one of the labels already", "joined_labels")

    def generate(self, rng: np.random.Generator) -> Items:
        with named_file(self.path):
            stored = self.path.suffix.casefold() in arrays.SUFFIXES
            items = (self._array if stored else self._long if self.features_from else self._wide)()
            items = self._without_gaps(mirrored(items) if self.symmetric else items)
            names = self._distinct(items.names)
        labels, files = dict(items.labels), [self.path]
        for label, source in self.joined_labels.items():
            with located(f"joined_labels.{label}"):
                labels[label] = source.look_up(label, items.names, self, self.path, self.item)
            files.append(source.path or self.path)
        return attrs.evolve(items, names=names, labels=labels, files=tuple(dict.fromkeys(files)))

    def _array(self) -> Items:
        if self.features_from or self.rows or self.without_rows:
            raise InputError("features_from, rows and without_rows need a text file or a workbook")
        items = arrays.read_array(self.path, self.variable, self.item, self.labels)
        return self._chosen_features(items, self.ignore)

    def _wide(self) -> Items:
        named = [*filter(None, [self.item]), *self.labels]
        sheet = self._open(
            self.path, (*named, *self.features, *self.ignore), has_item=bool(self.item)
        )
        header, roles = sheet.names, {name: index_of(name, sheet.names) for name in named}
        unnamed = [column for column, name in enumerate(header) if not name]
        used = [c for c in unnamed if any(r[c:] and r[c] != "" for _, r in sheet.rows(sheet.start))]
        row_names = used.pop(0) if used and not any(header[: used[0]]) else None
        if used and not self.features:
            raise InputError(f"column {used[0] + 1} has values but no name")
        item = roles[self.item] if self.item else row_names
        filters = [index_of(name, header) for name in (*self.rows, *self.without_rows)]
        columns = self._feature_columns(header, {*roles.values(), *unnamed, *filters}, self.ignore)
        body = self._body(sheet, [c for c in (item, *roles.values()) if c is not None], columns)
        self._check_cells(sheet, body, columns, item)
        features, values = [header[column] for column in columns], body.values
        if (commonest := Counter(features).most_common(1)[0])[1] > 1:
            raise InputError(f"more than one feature is named {commonest[0]!r}")
        for find, key, finding in () if self.features or self.symmetric else NOT_FEATURES:
            found = find(values, features)
            if found and self._drops(f"the column {features[found[0]]!r} {finding}", key):
                values, features = np.delete(values, found, 1), np.delete(features, found).tolist()
        return Items(
            values,
            names=np.arange(len(values)) if item is None else np.asarray(body.cells[item], str),
            features=range(len(features)) if self.header is False else features,
            labels={name: as_label(self._column(sheet, body, roles[name])) for name in self.labels},
        )

    def _long(self) -> Items:
        import pandas as pd

        keys, numbers = [str(self.item), str(self.features_from)], filter(None, [self.values_from])
        named = [*keys, *self.labels, *numbers]
        sheet = self._open(self.path, named, has_item=True)
        place = {name: index_of(name, sheet.names) for name in named}
        # `ignore` may name columns and features alike.
        headed = {name.casefold() for name in sheet.names}
        ignored = {name for name in self.ignore if name.casefold() in headed}
        taken = {
            index_of(n, sheet.names) for n in (*named, *ignored, *self.rows, *self.without_rows)
        }
        spare = [name for column, name in enumerate(sheet.names) if name and column not in taken]
        if spare and not self.values_from:
            raise InputError(
                f"say what {list_names(spare)} is for: name it in values_from, labels or ignore"
            )
        numeric = [place[self.values_from]] if self.values_from else []
        body = self._body(sheet, [place[name] for name in (*keys, *self.labels)], numeric)
        self._check_cells(sheet, body, numeric, place[keys[0]], place[keys[1]])
        item, feature = (self._column(sheet, body, place[name], text=True) for name in keys)
        value = pd.Series(body.values[:, 0] if numeric else 1.0, item.index)
        items = widened(item, feature, value, self.combine, np.nan if self.symmetric else 0.0)
        labels = {}
        for name in self.labels:
            column = self._column(sheet, body, place[name]).rename(name)
            by_item = one_for_each(item, column, "a label needs one value for each item")
            labels[name] = as_label(by_item.reindex(items.names))
        items = attrs.evolve(items, labels=labels)
        return self._chosen_features(items, tuple(n for n in self.ignore if n not in ignored))

    def _check_cells(
        self, sheet: Sheet, body: Body, numeric: list[int], item: int | None, *keys: int
    ) -> None:
        """Refuse a blank name, text among the numbers, and a gap that no key allows."""
        naming = [column for column in (item, *keys) if column is not None]
        if cell := first_cell(sheet, body, naming, body.cells[naming].isin([""]).to_numpy()):
            raise InputError(f"{cell}, where a name is needed")
        if np.isfinite(body.values).all():
            return
        names = [] if item is None or keys else body.cells[item].to_numpy(str).tolist()
        remedy = "correct it or, if the column is no feature, name it in item, labels or ignore"
        if len(set(names)) < len(names):
            remedy += (
                "; if the file has a row for each item and feature, name its columns in "
                "features_from and values_from"
            )
        cell = first_cell(sheet, body, numeric, np.isinf(body.values), item)
        if not cell and self.missing == "refuse" and not self.symmetric:
            cell, remedy = first_cell(sheet, body, numeric, np.isnan(body.values), item), IF_MISSING
            if set(names) & set(sheet.names):
                remedy = "if only half of a square table is filled in, say symmetric = true"
        if cell:
            raise InputError(f"{cell}, where a feature needs a number; {remedy}")

    def _without_gaps(self, items: Items) -> Items:
        if self.missing == "keep" or not (gaps := np.isnan(items.values)).any():
            return items
        if self.missing == "refuse":
            raise InputError(f"{items.locate(gaps)}; {IF_MISSING}")
        complete = np.flatnonzero(~gaps.reshape(len(items), -1).any(axis=1))
        if not len(complete):
            raise InputError("every item has a missing value, so dropping them leaves none")
        items = items.take(complete)
        return _take_features(items, complete.tolist()) if self.symmetric else items

    def _distinct(self, names: Array) -> Array:
        ordered = np.sort(names, kind="stable")
        if (ordered[1:] != ordered[:-1]).all():
            return names
        seen, distinct = Counter[object](), []
        for name in names.tolist():
            seen[name] += 1
            if seen[name] > 1 and self.repeated_names == "refuse":
                raise InputError(
                    f'more than one item is named {name!r}; say repeated_names = "keep" if they '
                    "are different items"
                )
            distinct.append(f"{name} ({seen[name]})" if seen[name] > 1 else str(name))
        return np.array(distinct)

    def _chosen_features(self, items: Items, ignore: tuple[str, ...]) -> Items:
        if not self.features and not ignore:
            return items
        names = items.features.astype(str).tolist()
        return _take_features(items, self._feature_columns(names, set(), ignore))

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


def _take_features(items: Items, columns: list[int]) -> Items:
    return attrs.evolve(items, values=items.values[..., columns], features=items.features[columns])
