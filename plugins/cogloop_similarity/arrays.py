"""Users' arrays and ready-made matrices, checked and put in one order of items."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from cogloop import Array, InputError, Items, align, as_items, list_names
from cogloop_similarity.geometry import Representation, Source, check_size, pair_count

Given: TypeAlias = Literal["euclidean", "cosine", "correlation", "precomputed", "similarities"]
"""A distance to compute from features, or what a ready-made matrix holds."""

READY_MADE = ("precomputed", "similarities")
MATRIX_DIMS = ("item_a", "item_b")
ASYMMETRY = 1e-5
"""What rounding may leave in a ready-made matrix, as a share of its largest value."""


class Named(NamedTuple):
    representation: Representation
    names: list[Any] | None
    """None if the user gave none."""


def read(
    data: Any, given: Given | None, *, usual: Source = "euclidean", key: str = "distance"
) -> Named:
    """One representation. Unless `key` has said what it is, it is features or is asked about."""
    if given == "precomputed" or given == "similarities" or _is_matrix(data):
        return ready_made(data, similarities=given == "similarities")
    values = _checked(data)
    check_size(len(values), fewest=2)
    if given is None and _looks_ready_made(values, data):
        raise InputError(
            f'is a square matrix of items by items. Set {key} = "precomputed" if it holds '
            f'distances, "similarities" if it holds those, or "{usual}" if its columns are features'
        )
    return Named(flattened(values, given or usual), _names(data))


def ready_made(
    data: Any, *, similarities: bool = False, gaps: bool = False, averaged: bool = False
) -> Named:
    """A square or condensed matrix, as distances.

    With `gaps`, NaN is a pair without a value. If `averaged`, the two halves may differ.
    """
    if hasattr(data, "condensed_form"):  # scikit-bio's, which invents names if it is given none.
        pairs = ready_made(data.condensed_form(), similarities=similarities, gaps=gaps)
        numbered = list(data.ids) == list(map(str, range(len(data.ids))))
        return pairs._replace(names=None if numbered else list(data.ids))
    is_condensed = not isinstance(data, Items) and np.ndim(data) == 1
    representation, names = (
        _condensed(data, gaps) if is_condensed else _square(data, similarities, gaps, averaged)
    )
    if similarities:
        values = representation.values.astype(np.float64)
        representation = representation._replace(values=np.fmax.reduce(values) - values)
    return Named(representation, names)


def flattened(values: Array, distance: Source) -> Representation:
    """Whatever each item evokes, of any shape, as one vector."""
    return Representation(values.reshape(len(values), -1), distance, len(values))


def condensed(matrix: Array) -> Representation:
    from scipy.spatial.distance import squareform

    return Representation(squareform(matrix, checks=False), "precomputed", len(matrix))


def aligned(named: Mapping[str, Named]) -> list[Representation]:
    """Representations of the same items in one order: by name, or else as they stand."""
    leader = best_named(named)
    names, items = named[leader].names, named[leader].representation.items
    result = []
    for title, each in named.items():
        if each.names != names and each.names and names:
            _require_same_items({leader: names, title: each.names})
        if each.representation.items != items:
            raise InputError(
                f"{leader} has {items} items, but {title} has {each.representation.items}"
            )
        result.append(each.representation if each.names == names else matched(each, names, items))
    return result


def best_named(named: Mapping[str, Named]) -> str:
    """Whose names the others follow. Any outrank 0, 1, 2..., which may be pandas' own."""
    return min(named, key=lambda title: (_is_count(named[title].names), not named[title].names))


def matched(named: Named, wanted: Sequence[Any] | Array | None, count: int) -> Representation:
    """The `count` items that are named `wanted`. By name it may have others too."""
    if (rows := align(named.names, wanted, "item")) is not None:
        return taken(named.representation, rows)
    if (items := named.representation.items) != count:
        raise InputError(f"has {items} items, and not {count}; only named items can be picked out")
    return named.representation


def taken(representation: Representation, rows: Array) -> Representation:
    """Some of its items, in this order."""
    values, distance, _ = representation
    if distance != "precomputed":
        return Representation(values[rows], distance, len(rows))
    from scipy.spatial.distance import squareform

    return condensed(squareform(values)[np.ix_(rows, rows)])


def flat_name(name: Any) -> Any:
    """A name with several levels becomes one text."""
    return ", ".join(map(str, name)) if isinstance(name, tuple) else name


def _require_same_items(sides: dict[str, list[Any]]) -> None:
    (first, ours), (second, theirs) = sides.items()
    faults = []
    for title, own, other in ((second, theirs, ours), (first, ours, theirs)):
        try:
            align(own, other, "item")
        except InputError as error:
            faults.append(f"{title} {error.problem}")
    if faults:
        raise InputError(f"{first} and {second} need the same items, but {' and '.join(faults)}")


def _checked(data: Any, gaps: bool = False) -> Array:
    """The values. A sound array of floats skips `as_items`, which takes longer than a small r."""
    plain = type(data) is np.ndarray and data.ndim == 2 and data.dtype.kind == "f" and data.size
    return data if plain and np.isfinite(data).all() else as_items(data, allow_missing=gaps).values


def _is_matrix(data: Any) -> bool:
    """Whether its type says that it holds distances."""
    return hasattr(data, "condensed_form") or set(getattr(data, "dims", ())) == set(MATRIX_DIMS)


def _is_count(names: list[Any] | None) -> bool:
    return names is None or names == list(range(len(names)))


def _names(data: Any, axis: int = 0) -> list[Any] | None:
    if isinstance(data, Items):
        names, given = (data.features, data.features_named) if axis else (data.names, data.named)
        return names.tolist() if given else None
    if hasattr(data, "columns"):
        return [flat_name(name) for name in data.axes[axis]]
    if hasattr(data, "isel"):
        dim = "item" if "item" in data.dims and not axis else data.dims[axis]
        return list(map(flat_name, data[dim].values.tolist())) if dim in data.coords else None
    return None


def _looks_ready_made(values: Array, data: Any) -> bool:
    """Whether the columns seem to be the items again. One-hot items are symmetric too."""
    if values.shape != (len(values),) * 2:
        return False
    rows, columns = _names(data), _names(data, axis=1)
    if not _is_count(rows) and set(map(str, rows or ())) == set(map(str, columns or ())):
        return _has_geometry(values)
    slack = ASYMMETRY * float(np.abs(values).max())
    diagonal = values.diagonal().astype(np.float64)
    extreme = np.abs(diagonal).max() <= slack or (diagonal >= values.max(axis=1) - slack).all()
    return bool(extreme and np.allclose(values, values.T, 0, slack)) and _has_geometry(values)


def _has_geometry(matrix: Array) -> bool:
    return len(np.unique(matrix[~np.eye(len(matrix), dtype=bool)])) > 1


def _condensed(data: Any, gaps: bool) -> Named:
    pairs = _checked(np.reshape(np.asanyarray(data), (-1, 1)), gaps)[:, 0]
    items = math.isqrt(2 * len(pairs)) + 1
    if pair_count(items) != len(pairs):
        raise InputError(
            f"no number of items has {len(pairs)} pairs; a condensed matrix "
            "needs one distance for each pair, n (n - 1) / 2 in all"
        )
    check_size(items, fewest=2)
    return Named(Representation(pairs, "precomputed", items), None)


def _square(data: Any, similarities: bool, gaps: bool, averaged: bool) -> Named:
    matrix = _checked(data, gaps)
    if matrix.shape != (len(matrix),) * 2:
        raise InputError(
            f"a distance matrix must be square, not of shape {matrix.shape}{_unpaired(data)}"
        )
    check_size(len(matrix), fewest=2)
    names, header = _names(data), _names(data, axis=1)
    if names and header and set(map(str, names)) == set(map(str, header)):
        if (columns := align(header, names, "item")) is not None:
            matrix = matrix[:, columns]
    elif _is_count(names) and not _is_count(header):
        names = header
    if gaps:  # Either half of the matrix may hold a pair.
        matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    if averaged:
        matrix = matrix / 2 + matrix.T / 2
    _check_matrix(matrix.astype(np.float64, copy=False), names or range(len(matrix)), similarities)
    return Named(condensed(matrix), names)


def _unpaired(data: Any) -> str:
    """For a message: the rows and columns of a named matrix that lack their counterpart."""
    rows, columns = ([str(name) for name in _names(data, axis) or ()] for axis in (0, 1))
    alone = set(rows) ^ set(columns)
    return (
        f"; only one side has {list_names(sorted(alone))}"
        if alone and set(rows) & set(columns)
        else ""
    )


def _check_matrix(matrix: Array, names: Any, similarities: bool) -> None:
    from scipy.linalg import issymmetric

    slack = ASYMMETRY * max(np.fmax.reduce(matrix, None), -np.fmin.reduce(matrix, None))
    if not similarities and (apart := np.abs(matrix.diagonal()) > slack).any():
        i = apart.argmax()
        raise InputError(
            f"item {names[i]!r} is {matrix[i, i]:g} from itself, not 0; if the matrix holds "
            'similarities, give it as "similarities"'
        )
    if not issymmetric(matrix) and (uneven := np.abs(matrix - matrix.T) > slack).any():
        i, j = np.unravel_index(uneven.argmax(), uneven.shape)
        raise InputError(
            f"a distance matrix must be symmetric, but {names[i]!r} to {names[j]!r} is "
            f"{matrix[i, j]:g} and the way back is {matrix[j, i]:g}; average its two halves, as "
            'combine = "mean" does for a file of ratings'
        )
