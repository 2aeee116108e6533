"""Named arrays and their declarations: how states, responses and samples travel.

Building an xarray object costs as much as hundreds of trials, so inside a run arrays stay plain.
Their dimensions are declared once, which also lets a scenario be checked before it runs.
"""

import re
from collections.abc import Mapping
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from cogloop.errors import PluginError, list_names

Array: TypeAlias = NDArray[Any]
"""A NumPy array."""
Arrays: TypeAlias = dict[str, Array]
"""Arrays by name."""


@attrs.frozen(init=False)
class Variable:
    """The declaration of a named array.

    A `coordinate` labels other arrays. Named as its one dimension, it gives that axis its labels.
    `itemsize`, the bytes of one value, serves only to estimate a trace's size.
    """

    dims: tuple[str, ...]
    help: str
    coordinate: bool
    itemsize: int

    def __init__(
        self, *dims: str, help: str = "", coordinate: bool = False, itemsize: int = 8
    ) -> None:
        self.__attrs_init__(dims, help, coordinate, itemsize)

    def over(self, *dims: str) -> "Variable":
        """The same variable with more dimensions in front."""
        return Variable(
            *dims, *self.dims, help=self.help, coordinate=self.coordinate, itemsize=self.itemsize
        )


Variables: TypeAlias = Mapping[str, Variable]
"""Declarations of arrays, by name."""


def as_declared(given: Mapping[str, Any], declared: Variables, owner: str) -> Arrays:
    """Copy the declared arrays out of what a component gave, or say how it broke its word."""
    if missing := [name for name in declared if name not in given]:
        raise PluginError(f"{owner} declares {list_names(missing)} but did not give it")
    arrays = {name: np.array(given[name]) for name in declared}
    sizes: dict[str, int] = {}
    for name, array in arrays.items():
        dims = declared[name].dims
        if array.ndim != len(dims) or any(
            sizes.setdefault(dim, size) != size for dim, size in zip(dims, array.shape, strict=True)
        ):
            raise PluginError(
                f"{owner} declares {name} over ({list_names(dims)}) "
                f"but gave the shape {array.shape}"
            )
        if array.dtype.kind == "O":
            arrays[name] = array.astype(str)
    return arrays


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def factorise(values: Array) -> tuple[Array, Array]:
    """The distinct values in the order in which they first appear, and each value's index."""
    distinct, first, codes = np.unique(values, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return distinct[order], np.argsort(order)[codes]


def safe_name(name: str) -> str:
    """A label, probe or sweep key as it is named in a trace."""
    return re.sub(r"[\s/\\.]", "_", name.strip())
