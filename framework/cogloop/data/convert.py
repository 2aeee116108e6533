"""Items from the arrays that users have: NumPy, pandas or xarray."""

from typing import Any

import attrs
import numpy as np

from cogloop.data.items import Items
from cogloop.data.names import align, as_names, names_along, repeated
from cogloop.data.variables import Array
from cogloop.errors import InputError


def as_items(data: Any, *, allow_missing: bool = False) -> Items:
    """Checked items from an array, a sparse matrix, a DataFrame or a DataArray.

    Each row is an item. A DataFrame's index names the items, and further levels of it are labels.
    A DataArray's coordinates along its `item` dimension, or else its first, do the same.
    """
    if isinstance(data, Items):
        items = data
    elif hasattr(data, "columns"):
        items = _from_frame(data)
    elif hasattr(data, "isel"):
        items = _from_data_array(data)
    elif np.ma.is_masked(data):
        items = Items(data.astype(float).filled(np.nan))
    else:
        items = Items(data)
    if len(repeated(items.names)):
        # Repeated names, as in a list of trials, say what kind of thing each row is.
        labels = {"name": items.names, **items.labels}
        items = attrs.evolve(items, names=None, labels=labels)
    items.check(allow_missing=allow_missing)
    return items


def as_label(values: Any, items: Items) -> Array:
    """A value for each item: by name if both they and the items have names, else by position."""
    if np.ndim(values) != 1:
        raise InputError(f"needs one value for each item, not the shape {np.shape(values)}")
    names = items.names if items.named else items.labels.get("name")
    rows = align(names_along(values, 0), names, "item")
    return as_names(values) if rows is None else as_names(values)[rows]


def _from_frame(frame: Any) -> Items:
    for column, dtype in frame.dtypes.items():
        if dtype.kind not in "biuf":
            raise InputError(
                f"the column {column!r} does not hold numbers; drop it, or make it a name or "
                "a label with set_index"
            )
    index = frame.index
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    return Items(
        frame.to_numpy(dtype=np.float64, na_value=np.nan),
        names=levels[0],
        features=frame.columns,
        labels={str(level.name or f"label_{n}"): level for n, level in enumerate(levels) if n},
    )


def _from_data_array(array: Any) -> Items:
    if hasattr(array, "data_vars") or array.ndim < 2:
        raise InputError("items need one DataArray, with a dimension of items and one of features")
    along = "item" if "item" in array.dims else array.dims[0]
    array = array.transpose(along, ...)
    return Items(
        array.values,
        names=names_along(array, 0),
        features=names_along(array, -1),
        labels={
            str(name): coordinate.values
            for name, coordinate in array.coords.items()
            if coordinate.dims == (along,) and name != along
        },
    )
