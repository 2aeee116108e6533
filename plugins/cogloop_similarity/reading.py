"""Users' arrays and ready-made distance matrices, checked and put in one order of items."""

import math
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cogloop import Array, InputError, Items, as_items, listed
from cogloop_similarity.geometry import Representation, Source, check_size, pair_count

MATRIX_DIMS = ("item_a", "item_b")
ASYMMETRY = 1e-5
"""What rounding may leave in a ready-made matrix, as a share of its largest distance."""


class Named(NamedTuple):
    representation: Representation
    names: list[Any] | None


def read(data: Any, distance: Source) -> Named:
    """One representation. A DataArray over (item_a, item_b) is always taken as distances."""
    if distance == "precomputed" or set(getattr(data, "dims", ())) == set(MATRIX_DIMS):
        return _ready_made(data)
    values = _checked(data)
    check_size(len(values), fewest=2)
    if _looks_ready_made(values):
        problem = "a matrix that looks like distances is taken as features"
        warnings.warn(f'{problem}; you may want distance="precomputed"', stacklevel=5)
    return Named(flattened(values, distance), _names(data))


def flattened(values: Array, distance: Source) -> Representation:
    """Whatever each item evokes, of any shape, as one vector."""
    return Representation(values.reshape(len(values), -1), distance, len(values))


def condensed(matrix: Array) -> Representation:
    from scipy.spatial.distance import squareform

    return Representation(squareform(matrix, checks=False), "precomputed", len(matrix))


def aligned(named: Mapping[str, Named]) -> list[Representation]:
    """The representations in one order: by name where they have names, else as they stand."""
    with_names = {title: each.names for title, each in named.items() if each.names is not None}
    # Text outranks numbers, which may be no more than a DataFrame's count of its rows.
    leader = min(with_names or named, key=lambda title: _counts(named[title].names))
    names, items = named[leader].names, named[leader].representation.items
    result = []
    for title, (representation, own) in named.items():
        textual = names is not None and not isinstance(names[0], int)
        if (
            names is not None
            and own is not None
            and own != names
            and not (textual and _counts(own))
        ):
            representation = taken(representation, _rows(own, names, title, leader))
        elif representation.items != items:
            raise InputError(f"{leader} has {items} items, but {title} has {representation.items}")
        result.append(representation)
    return result


def taken(representation: Representation, rows: Array) -> Representation:
    """Some of its items, in this order."""
    values, distance, _ = representation
    if distance != "precomputed":
        return Representation(values[rows], distance, len(rows))
    from scipy.spatial.distance import squareform

    return condensed(squareform(values)[np.ix_(rows, rows)])


def _checked(data: Any) -> Array:
    """The values. A sound array of floats skips `as_items`, which takes longer than a small r."""
    plain = type(data) is np.ndarray and data.ndim == 2 and data.dtype.kind == "f" and data.size
    return data if plain and np.isfinite(data).all() else as_items(data).values


def _rows(own: list[Any], wanted: list[Any], title: str, leader: str) -> Array:
    rows, others = {name: row for row, name in enumerate(own)}, dict.fromkeys(wanted)
    only = {
        leader: [name for name in others if name not in rows],
        title: [name for name in rows if name not in others],
    }
    if faults := [f"only {who} has {listed(names)}" for who, names in only.items() if names]:
        raise InputError(f"{leader} and {title} need the same items, but {' and '.join(faults)}")
    if len(rows) < len(own) or len(others) < len(wanted):
        raise InputError(f"{leader} and {title} cannot be aligned: their items' names repeat")
    return np.array([rows[name] for name in wanted])


def flat_name(name: Any) -> Any:
    """A name with several levels becomes one text."""
    return ", ".join(map(str, name)) if isinstance(name, tuple) else name


def _counts(names: list[Any] | None) -> bool:
    return names is None or names == list(range(len(names)))


def _names(data: Any, axis: int = 0) -> list[Any] | None:
    if isinstance(data, Items):
        return list((data.features if axis else data.names).tolist())
    if hasattr(data, "columns"):
        return [flat_name(name) for name in data.axes[axis]]
    if hasattr(data, "coords"):
        dim = "item" if "item" in data.dims and not axis else data.dims[axis]
        return list(map(flat_name, data[dim].values.tolist())) if dim in data.coords else None
    return None


def _looks_ready_made(values: Array) -> bool:
    square = values.shape == (len(values),) * 2
    if not square or values.diagonal().any() or not values[0, 1:].all():
        return False
    return bool(np.array_equal(values, values.T))


def _ready_made(data: Any) -> Named:
    if not isinstance(data, Items) and np.ndim(data) == 1:
        pairs = _checked(np.reshape(np.asarray(data), (-1, 1)))[:, 0]
        items = math.isqrt(2 * len(pairs)) + 1
        if pair_count(items) != len(pairs):
            raise InputError(f"no number of items has {len(pairs)} pairs")
        check_size(items, fewest=2)
        return Named(Representation(pairs, "precomputed", items), None)
    matrix = _checked(data)
    if matrix.shape != (len(matrix),) * 2:
        raise InputError(
            f"a distance matrix must be square, not of shape {matrix.shape}{_unpaired(data)}"
        )
    check_size(len(matrix), fewest=2)
    names, header = _names(data), _names(data, axis=1)
    if _counts(names) and not _counts(header):
        names = header
    elif names and header and not _counts(header):
        # A file's header is text even where its first column was read as numbers.
        rows, columns = list(map(str, names)), list(map(str, header))
        if rows != columns and set(rows) == set(columns):
            matrix = matrix[:, _rows(columns, rows, "its header", "its first column")]
    _check_distances(matrix.astype(np.float64, copy=False), names or range(len(matrix)))
    return Named(condensed(matrix), names)


def _unpaired(data: Any) -> str:
    """For a message: the rows and columns of a named matrix that lack their counterpart."""
    rows, columns = ([str(name) for name in _names(data, axis) or ()] for axis in (0, 1))
    alone = set(rows) ^ set(columns)
    return (
        f"; only one side has {listed(sorted(alone))}" if alone and set(rows) & set(columns) else ""
    )


def _check_distances(matrix: Array, names: Any) -> None:
    from scipy.linalg import issymmetric

    slack = ASYMMETRY * max(matrix.max(), -matrix.min())
    if (own := np.abs(matrix.diagonal())).max() > slack:
        i = own.argmax()
        raise InputError(
            f"item {names[i]!r} is {matrix[i, i]:g} from itself, not 0; if these are similarities, "
            "subtract them from the largest"
        )
    if not issymmetric(matrix) and (gaps := np.abs(matrix - matrix.T)).max() > slack:
        i, j = np.unravel_index(gaps.argmax(), gaps.shape)
        raise InputError(
            f"a distance matrix must be symmetric, but {names[i]!r} to {names[j]!r} is "
            f"{matrix[i, j]:g} and the way back is {matrix[j, i]:g}"
        )
