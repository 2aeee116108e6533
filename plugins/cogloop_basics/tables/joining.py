"""Labels that stand in another file, or in some of the rows of a long table."""

from pathlib import Path
from typing import Literal

from cogloop import Array, InputError, component, parameter, unknown_name
from cogloop_basics.tables.cells import as_label
from cogloop_basics.tables.reading import TableFormat, named_file
from cogloop_basics.tables.reshaping import one_for_each


@component
class JoinedLabel(TableFormat):
    """A label that is looked up by each item's name."""

    path: Path | None = parameter(
        default=None, help="the file to look in; by default, the table's own file"
    )
    item: str | None = parameter(
        default=None, help="that file's column of item names; by default, the same as the table's"
    )
    column: str | None = parameter(
        default=None, help="that file's column of values; by default, the one with the label's name"
    )
    several: Literal["first"] | None = parameter(
        default=None, help="which value to take, if an item has several"
    )
    unlisted: Literal["blank"] | None = parameter(
        default=None, help="what the label becomes for items that the file does not list"
    )

    def look_up(
        self, label: str, names: Array, table: TableFormat, path: Path, item: str | None
    ) -> Array:
        """The label of the items with these names, which `table` has read from `path`."""
        item, column = self.item or item, self.column or label
        reader: TableFormat = self
        if item is None:
            raise InputError("is missing: name the column of item names", "item")
        if self.path is None:
            keys = {key: getattr(table, key) for key in TableFormat.__annotations__}
            keys.update(rows=self.rows, without_rows=self.without_rows)
            reader = TableFormat(**keys)
        frame = reader.read(self.path or path, [column], text=[item], required=[item])
        if self.several:
            frame[column] = frame.groupby(item)[column].transform("first")
        wanted = [name.replace("\N{NO-BREAK SPACE}", " ") for name in names.astype(str).tolist()]
        wanted = [name.lower() for name in wanted] if reader.label_case == "lower" else wanted
        with named_file(self.path or path):
            known = set(frame[item])
            if (
                self.path
                and not self.unlisted
                and (absent := [n for n in wanted if n not in known])
            ):
                raise InputError(
                    f"{unknown_name('item', absent[0], sorted(known))}. To leave the label blank "
                    f'for the items that are not listed ({len(absent)}), say unlisted = "blank"'
                )
            remedy = 'say several = "first" to take the first, or choose among them with rows'
            return as_label(one_for_each(frame[item], frame[column], remedy).reindex(wanted))
