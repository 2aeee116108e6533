"""Items: what a stimulus gives, with names and labels."""

import math
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

import attrs
import numpy as np
from numpy.typing import ArrayLike

from cogloop.data.names import Where, as_names, has_label, repeated
from cogloop.data.variables import Array, Arrays, factorise, read_only, safe_name
from cogloop.errors import InputError, list_names, unknown_name

if TYPE_CHECKING:
    from cogloop.interfaces.transform import Recoding

Part: TypeAlias = Literal["all", "train", "test", "prototypes"]

NO_NAMES = np.arange(0)


def _numbers(values: ArrayLike) -> Array:
    try:
        array = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
        if array.dtype.kind not in "biufc":
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"items must be numbers, in rows of one length ({error})") from error
    if array.dtype.kind == "c":
        raise InputError("items must be real numbers, not complex ones")
    if array.ndim < 2 or array.size == 0:
        raise InputError(f"items need a row an item and a column a feature, not {array.shape}")
    return read_only(array)


def _names(values: ArrayLike | None) -> Array:
    return NO_NAMES if values is None else as_names(values)


def _labels(labels: Mapping[str, ArrayLike]) -> Arrays:
    renamed = {safe_name(name): as_names(values) for name, values in labels.items()}
    if len(renamed) < len(labels):
        raise InputError(f"the labels {list_names(labels)} must differ by more than punctuation")
    return renamed


@attrs.frozen(eq=False, repr=False, slots=False)
class Items:
    """Vectors or images. Items and features without names are numbered from 0."""

    values: Array = attrs.field(converter=_numbers)
    names: Array = attrs.field(kw_only=True, default=None, converter=_names)
    features: Array = attrs.field(kw_only=True, default=None, converter=_names)
    """Names along the last axis."""
    named: bool = attrs.field(kw_only=True, default=True)
    features_named: bool = attrs.field(kw_only=True, default=True)
    """False for the numbers that stand in for names, which align with nothing."""
    labels: Arrays = attrs.field(kw_only=True, factory=dict, converter=_labels)
    dims: tuple[str, ...] = attrs.field(kw_only=True)
    """The dimensions of one item."""
    held_out: Array = attrs.field(kw_only=True)
    """Which items form the test part."""
    has_parts: bool = attrs.field(kw_only=True, default=False)
    """Whether these items are drawn from a set with a test part."""
    prototypes: "Items | None" = attrs.field(kw_only=True, default=None)
    """What the items were drawn from. A label that does not apply to a prototype is empty."""
    files: tuple[Path, ...] = attrs.field(kw_only=True, default=())
    """The files that were read, whose hashes go into the trace."""
    recoding: "Recoding | None" = attrs.field(kw_only=True, default=None)
    """The fitted transforms that these items have been through."""
    untransformed: "Items | None" = attrs.field(kw_only=True, default=None)
    untransformed_rows: Array | None = attrs.field(kw_only=True, default=None)
    """The set from before the transforms and, if these are only some of it, their rows there."""

    @dims.default
    def _usual_dims(self) -> tuple[str, ...]:
        return (
            ("feature",) if self.values.ndim == 2 else ("y", "x", "channel")[: self.values.ndim - 1]
        )

    @held_out.default
    def _no_test_part(self) -> Array:
        return np.zeros(len(self.values), dtype=bool)

    def __attrs_post_init__(self) -> None:
        for names, flag, axis in (("names", "named", 0), ("features", "features_named", -1)):
            if getattr(self, names) is NO_NAMES:
                object.__setattr__(self, names, np.arange(self.values.shape[axis]))
                object.__setattr__(self, flag, False)
        object.__setattr__(self, "has_parts", self.has_parts or bool(self.held_out.any()))
        if len(self.dims) != self.values.ndim - 1 or len(self.features) != self.values.shape[-1]:
            raise InputError(f"the dims or features do not fit the shape {self.values.shape}")
        for name, values in {"names": self.names, "held_out": self.held_out, **self.labels}.items():
            if values.shape != (len(self),):
                raise InputError(f"{len(self)} items need as many {name}, not {values.shape}")

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        size = " x ".join(map(str, self.values.shape[1:]))
        held_out = f" ({self.held_out.sum()} held out)" if self.held_out.any() else ""
        named = (
            f" ({list_names(self.features[:3])}{', ...' * (len(self.features) > 3)})"
            if self.features.dtype.kind == "U"
            else ""
        )
        labels = f"labels {list_names(self.labels)}" if self.labels else "no labels"
        return f"{len(self)} items{held_out}, {size} features{named}, {labels}"

    @cached_property
    def coordinates(self) -> Arrays:
        """All that items can be picked by: name, labels and, if some are held out, part."""
        part = {"part": np.where(self.held_out, "test", "train")} if self.has_parts else {}
        return {"item": self.names, **self.labels, **part}

    @cached_property
    def span(self) -> tuple[float, float]:
        """The lowest and highest of the values that are not missing."""
        lowest = self._lowest if self.complete else np.fmin.reduce(self.values, None)
        return float(lowest), float(np.fmax.reduce(self.values, None))

    @property
    def complete(self) -> bool:
        """Whether no value is missing (NaN)."""
        return not math.isnan(self._lowest)

    @cached_property
    def _lowest(self) -> float:
        """NaN if any value is."""
        return float(self.values.min())

    @property
    def raw(self) -> "Items | None":
        """These items as they were before their transforms."""
        whole, rows = self.untransformed, self.untransformed_rows
        return whole if whole is None or rows is None else whole.take(rows)

    def label(self, name: str) -> Array:
        """Each item's value of a label; "item" gives the names."""
        for known in (safe_name(name), *self.coordinates):
            if known in self.coordinates and known.casefold() == safe_name(name).casefold():
                return self.coordinates[known]
        raise InputError(unknown_name("label", name, self.coordinates))

    def classes(self, name: str) -> tuple[Array, Array]:
        """A label's distinct values in order of appearance, and each item's index among them."""
        if name not in self._classes:
            self._classes[name] = factorise(self.label(name))
        return self._classes[name]

    @cached_property
    def _classes(self) -> dict[str, tuple[Array, Array]]:
        return {}

    def matching(self, where: Where) -> Array:
        """Which items have, for every label in `where`, one of the values given."""
        matches = np.ones(len(self), dtype=bool)
        for name, wanted in where.items():
            matches &= has_label(self.label(name), wanted, name)
        return matches

    def select(self, part: Part = "all", where: Where | None = None) -> "Items":
        """The items of a part that match `where`."""
        if part == "prototypes":
            if self.prototypes is None:
                raise InputError("this stimulus has no prototypes")
            return self.prototypes.select("all", where)
        if not where and (part == "all" or (part == "train" and not self.has_parts)):
            return self
        chosen = self.matching(where or {})
        if part != "all":
            chosen &= self.held_out == (part == "test")
        if not chosen.any():
            raise InputError(
                f"no item is in the part {part!r}" + (f" with {where}" if where else "")
            )
        return self if chosen.all() else self.take(np.flatnonzero(chosen))

    def take(self, rows: Array) -> "Items":
        earlier = self.untransformed_rows
        return attrs.evolve(
            self,
            values=self.values[rows],
            names=self.names[rows],
            labels={name: values[rows] for name, values in self.labels.items()},
            held_out=self.held_out[rows],
            untransformed_rows=rows if earlier is None else earlier[rows],
        )

    def locate(self, faulty: Array) -> str:
        """Name the first cell that a mask over the values marks, with its value."""
        cell = np.unravel_index(faulty.argmax(), faulty.shape)
        item, feature = self.names[cell[0]].item(), self.features[cell[-1]].item()
        read = self.raw or self
        if read.values.shape != self.values.shape:
            read = self
        place = f"data row {item + 1}" if self.files and not self.named else f"item {item!r}"
        place += f" in {self.files[0].name}" if len(self.files) == 1 else ""
        same = np.array_equal(read.values[cell], self.values[cell], equal_nan=True)
        became = "" if same else f", which the transforms make {self.values[cell]:g}"
        return f"{place} has {read.values[cell]:g} for feature {feature!r}{became}"

    def require_vectors(self, taker: str) -> None:
        if self.values.ndim != 2:
            raise InputError(
                f"{taker} takes vectors, not items of shape {self.values.shape[1:]}; "
                'reshape them, or set transforms = ["flatten"]'
            )

    def require_images(self, taker: str) -> None:
        if self.values.ndim not in (3, 4):
            raise InputError(
                f"{taker} takes images, over (y, x) or (y, x, channel), not items of shape "
                f"{self.values.shape[1:]}"
            )

    def check(self, *, allow_missing: bool = False) -> None:
        """Refuse cells that are not finite, and names that are not unique."""
        if any(map(math.isinf, self.span)) or not (self.complete or allow_missing):
            faulty = np.isinf(self.values) if allow_missing else ~np.isfinite(self.values)
            raise InputError(f"{self.locate(faulty)}; every cell needs a number")
        for what, names in (("item", self.names), ("feature", self.features)):
            if len(twins := repeated(names)):
                raise InputError(f"more than one {what} is named {twins[0].item()!r}")
