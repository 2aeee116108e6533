"""The one rule for when things go by name and when by position, and how labels are matched."""

import unicodedata
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cogloop.data.variables import Array, read_only
from cogloop.errors import InputError, list_names, unknown_name

Label: TypeAlias = bool | int | float | str
"""One value of a label or coordinate."""
Where: TypeAlias = dict[str, Label | tuple[Label, ...]]
"""For some labels or coordinates, the value or values that are wanted."""

LABEL_DIGITS = 12
"""Numbers that agree to so many digits are one label, as 0.3 and 0.1 + 0.2 are."""


def align(given: ArrayLike | None, wanted: ArrayLike | None, what: str) -> Array | None:
    """The indices that put things named `given` in the order `wanted`; None to leave them be.

    Things go by name when the user named both sides. They go by position when either side has no
    names (None), or has only the numbers 0, 1, 2... that pandas gives and the other side lacks.
    """
    if given is None or wanted is None:
        return None
    given, wanted = as_names(given), as_names(wanted)
    if np.array_equal(given, wanted):
        return None
    places = {label_text(name): place for place, name in enumerate(given.tolist())}
    texts = [label_text(name) for name in wanted.tolist()]
    if lacking := [name for name in texts if name not in places]:
        if len(given) == len(wanted) and (is_count(given) or is_count(wanted)):
            return None
        raise InputError(f"lacks the {what} {list_names(lacking)}")
    if len(places) < len(given):
        raise InputError(f"has more than one {what} named {repeated(given)[0].item()!r}")
    return np.array([places[name] for name in texts], dtype=int)


def names_along(data: Any, axis: int) -> Array | None:
    """The names that a pandas or xarray object has along an axis. A plain array has none."""
    if hasattr(data, "isel"):
        dim = data.dims[axis]
        return as_names(data[dim].values) if dim in data.coords else None
    return as_names(data.axes[axis].get_level_values(0)) if hasattr(data, "axes") else None


def is_count(names: Array) -> bool:
    return names.dtype.kind in "iu" and np.array_equal(names, np.arange(len(names)))


def as_names(values: ArrayLike) -> Array:
    """Numbers, or else text in which a missing value is blank and an accent has one spelling."""
    names = np.asarray(values)
    if names.dtype.kind == "O":
        import pandas as pd

        names = np.where(pd.isna(names), "", names)
        names = pd.Series(names).infer_objects().to_numpy() if names.ndim == 1 else names
    if names.dtype.kind not in "biuf":
        names = np.ascontiguousarray(names, dtype=str)
        if names.view(np.uint32).max(initial=0) > 127:
            names = np.vectorize(label_text)(names)
    return read_only(names)


def is_blank(labels: Array) -> Array:
    """Which labels are empty text or NaN."""
    blank: Array = labels == "" if labels.dtype.kind == "U" else np.isnan(labels)
    return blank


def repeated(names: Array) -> Array:
    # Most items are only numbered, and a stable sort sees at once that numbers are in order.
    ordered = np.sort(names, kind="stable")
    twins: Array = ordered[1:][ordered[1:] == ordered[:-1]]
    return twins


def has_label(values: Array, wanted: Any, name: str) -> Array:
    """Which values are among those wanted. Asking for one that never occurs is a mistake."""
    matches = np.zeros(values.shape, dtype=bool)
    for each in wanted if isinstance(wanted, tuple) else (wanted,):
        if values.dtype.kind in "UO":
            found = values == label_text(each)
        elif values.dtype.kind == "f" and isinstance(each, float):
            found = np.isclose(values, each, rtol=10.0**-LABEL_DIGITS, atol=0)
        else:
            found = is_blank(values) if each == "" else values == each
        if not found.any():
            raise InputError(unknown_name(name, each, dict.fromkeys(values.ravel().tolist())))
        matches |= found
    return matches


def label_text(value: Label) -> str:
    """A label as text, spelt as in a scenario file."""
    if isinstance(value, bool):
        return str(value).lower()
    return unicodedata.normalize("NFC", str(value))
