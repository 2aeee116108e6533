"""Subjects' judgements or measurements of pairs of items, in the forms that they come in."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_type_hints

import numpy as np

from cogloop import InputError, Items, component, parameter, unknown_name, unless_damaged
from cogloop_basics import Table, TableFormat
from cogloop_basics.tables.reading import named_file
from cogloop_similarity.arrays import Named
from cogloop_similarity.geometry import check_size, pair_count
from cogloop_similarity.group.matlab import matlab_matrices
from cogloop_similarity.group.stacks import Measure, Stack, each_matrix, stacked

if TYPE_CHECKING:
    import pandas as pd

ASK_MEASURE = 'is missing: say whether the values are "distances" or "similarities"'
IF_LONG = "If it is a long table, name its columns in pair, value and subject"


@component
class Ratings(TableFormat):
    """A long table with a row for each rating, or else square matrices.

    A text file or workbook holds one matrix, with the items' names in its first row and column.
    A MATLAB or npy file may hold several.
    """

    path: tuple[Path, ...] = parameter(help="the file, or a list with one for each subject")
    measure: Measure | None = parameter(
        default=None,
        help="whether the values are distances or similarities; matrices are taken to hold "
        "distances by default",
    )
    pair: tuple[str, ...] = parameter(
        default=(), help="in a long table: the two columns that name the items"
    )
    value: str | None = parameter(default=None, help="in a long table: the column of ratings")
    subject: str | None = parameter(
        default=None,
        help="in a long table: the column of subjects; by default, each file is one subject",
    )
    by: str | None = parameter(
        default=None, help="in a long table: a column whose groups are evaluated one at a time"
    )
    combine: Literal["mean"] | None = parameter(
        default=None,
        help="how to combine a subject's ratings of one pair, if there are several that differ",
    )
    variable: str | None = parameter(
        default=None, help="the variable to read, if a MATLAB file has several"
    )

    def validate(self) -> None:
        if self.pair or self.value or self.subject or self.by:
            if len(set(self.pair)) != 2:
                raise InputError("a long table needs its two columns of items", "pair")
            if not self.value:
                raise InputError("is missing: a long table needs its column of ratings", "value")
            if not self.measure:
                raise InputError(ASK_MEASURE, "measure")

    def groups(self) -> dict[Any, Stack]:
        """The subjects' distances for each value of `by`; without that column, under None."""
        if not self.path:
            raise InputError("needs at least one file", "path")
        if len(set(self.path)) < len(self.path):
            raise InputError("lists a file twice", "path")
        if not self.pair:
            matrices = {}
            for path in self.path:
                with named_file(path):
                    own = self._matrices(path)
                for label, matrix in own.items():
                    unnamed = len(own) == 1 and label == 0
                    within = label if len(self.path) == 1 else f"{self._title(path)}, {label}"
                    matrices[self._title(path) if unnamed else within] = matrix
            return {None: stacked(matrices, "subject")}
        import pandas as pd

        keys = list(filter(None, (self.subject, self.by)))
        tables = {
            self._title(path): self.read(
                path, keys, numbers=[str(self.value)], text=self.pair, required=[*keys, *self.pair]
            )
            for path in self.path
        }
        return self._long(pd.concat(tables, names=["file of ratings"]))

    def of_table(self, table: pd.DataFrame) -> dict[Any, Stack]:
        """The same, of a long table that has been read already."""
        import pandas as pd

        if not self.pair:
            raise InputError("is missing: a DataFrame is read as a long table", "pair")
        if self.rows or self.without_rows:
            raise InputError("rows and without_rows are for files; filter the DataFrame itself")
        keys = list(filter(None, (*self.pair, self.subject, self.by)))
        for name in (*keys, self.value):
            if name not in table.columns:
                raise InputError(unknown_name("column", name, table.columns))
            if name in keys and table[name].isna().any():
                raise InputError(f"the column {name!r} has a blank, where a value is needed")
        values = table[str(self.value)]
        if values.dtype.kind not in "biuf" or values.isin([np.inf, -np.inf]).any():
            raise InputError(f"the column {self.value!r} must hold finite numbers, or NaN")
        return self._long(pd.concat({0: table.reset_index(drop=True)}))

    def _title(self, path: Path) -> str:
        stems = [each.stem for each in self.path]
        return path.stem if len(set(stems)) == len(stems) else f"{path.parent.name}/{path.name}"

    def _matrices(self, path: Path) -> dict[Any, Named]:
        data: Any
        if path.suffix.casefold() == ".mat":
            data = matlab_matrices(path, self.variable)
        elif path.suffix.casefold() == ".npy":
            with unless_damaged("is damaged, or is not an array of numbers in npy format"):
                data = np.array(np.lib.format.open_memmap(path, mode="r"))
        else:
            data = self._square_table(path)
        return each_matrix(data, "matrix", self.measure or "distances", averaged=bool(self.combine))

    def _square_table(self, path: Path) -> Items:
        form = {name: getattr(self, name) for name in get_type_hints(TableFormat)}
        if self.header is False:
            return Table(path=path, missing="keep", **form).items()
        header = self._open(path, (), has_item=False).names
        table = Table(path=path, item=header[0] or None, symmetric=True, missing="keep", **form)
        try:
            matrix = table.items()
        except InputError as error:
            raise InputError(
                f"{error.problem.removeprefix(f'{path.name}: ')}. {IF_LONG}"
            ) from error
        if len(matrix) > len(header):  # Half of a matrix may lack one item's column.
            raise InputError(f"its first column must name the same items as its header. {IF_LONG}")
        return matrix

    def _long(self, table: pd.DataFrame) -> dict[Any, Stack]:
        if not self.by:
            return {None: self._stack(table)}
        return {label: self._stack(rows) for label, rows in table.groupby(self.by, sort=False)}

    def _stack(self, table: pd.DataFrame) -> Stack:
        import pandas as pd

        written = pd.Series(table[list(self.pair)].to_numpy().ravel())
        numbered = written.astype(str).str.fullmatch(r"0|[1-9]\d{0,15}").all()
        codes, names = pd.factorize(
            written.astype(int) if numbered else written, sort=bool(numbered)
        )
        who = table[self.subject] if self.subject else table.index.get_level_values(0)
        subject, labels = pd.factorize(who)
        check_size(len(names), len(labels))
        a, b = np.sort(codes.reshape(-1, 2), axis=1).T
        cells = subject * pair_count(len(names)) + a * (2 * len(names) - a - 3) // 2 + b - 1
        values = table[str(self.value)].to_numpy(float, na_value=np.nan)
        ratings = pd.Series(values[a != b]).groupby(cells[a != b])
        if not self.combine and (counts := ratings.nunique()).max() > 1:
            row = np.flatnonzero((cells == counts.idxmax()) & (a != b))[0]
            whose = f"{self.subject} {labels[subject[row]]}" if self.subject else "the table"
            raise InputError(
                f"{whose} has different ratings for {names[a[row]]} and {names[b[row]]}; name the "
                'column of subjects in `subject`, or say combine = "mean" to average them'
            )
        distances, means = np.full((len(labels), pair_count(len(names))), np.nan), ratings.mean()
        distances.flat[means.index] = means
        if self.measure == "similarities":
            distances = np.fmax.reduce(distances, axis=1, keepdims=True) - distances
        return Stack(labels.tolist(), distances, names.tolist(), len(names))
