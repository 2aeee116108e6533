"""Transforms recode items. Once fitted, they recode new items as they did the training part."""

import hashlib
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from cogloop.components.parameters import Component, Origin, component, conform, to_table
from cogloop.data.items import Items
from cogloop.data.variables import Array, Arrays
from cogloop.errors import InputError, PluginError, located


@component
class Transform(Component):
    """Recodes items, for instance into the range that a learner needs.

    Write `recode`, and `fit` if it needs statistics. Writing `apply` alone also works, but a saved
    model cannot repeat that on new data, since it does not hold the training items.
    """

    family = "transform"

    def fit(self, training: Items) -> Arrays:
        """The statistics that it takes from the training part."""
        return {}

    def recode(self, items: Items, statistics: Arrays) -> Items:
        """Recode each item, using nothing but that item and the statistics."""
        raise PluginError(f"{type(self).__name__} must define recode, or apply")

    def undo(self, values: Array, statistics: Arrays) -> Array | None:
        """Recoded values in their original units, or None if the recoding cannot be reversed."""
        return None

    def apply(self, items: Items, training: Items) -> Items:
        """Recode `items`, taking any statistics from `training` alone."""
        return self.recode(items, self.fit(training))

    @property
    def needs_training_items(self) -> bool:
        return type(self).apply is not Transform.apply


@attrs.frozen(eq=False, slots=False)
class FittedTransform:
    source: Transform | dict[str, Any]
    """The transform or, in a loaded model, its table: its plugin is needed only for raw data."""
    statistics: Arrays
    training: Items | None = None
    """For a transform that needs them. They are never saved."""

    @staticmethod
    def of(transform: Transform, training: Items) -> "FittedTransform":
        if transform.needs_training_items:
            digest = hashlib.sha256(np.ascontiguousarray(training.values).data).hexdigest()
            return FittedTransform(transform, {"training_sha256": np.array(digest)}, training)
        statistics = {name: np.asarray(each) for name, each in transform.fit(training).items()}
        if any(each.dtype.hasobject for each in statistics.values()):
            raise PluginError(f"{type(transform).__name__}.fit must give arrays of numbers or text")
        return FittedTransform(transform, statistics)

    @cached_property
    def transform(self) -> Transform:
        transform: Transform = conform(self.source, Transform, Origin())
        return transform

    @cached_property
    def table(self) -> dict[str, Any]:
        return dict(to_table(self.source))

    def equals(self, other: "FittedTransform") -> bool:
        ours, theirs = self.statistics, other.statistics
        return self is other or (
            self.table == other.table
            and ours.keys() == theirs.keys()
            and all(np.array_equal(v, theirs[n], v.dtype.kind == "f") for n, v in ours.items())
        )

    def recode(self, items: Items) -> Items:
        if self.training is None:
            return self.transform.recode(items, self.statistics)
        return self.transform.apply(items, self.training)

    def undo(self, values: Array) -> Array | None:
        transform = self.transform
        return None if transform.needs_training_items else transform.undo(values, self.statistics)

    @cached_property
    def obstacle(self) -> str | None:
        """Why it cannot recode new items as it did the training part."""
        if not self.transform.needs_training_items:
            return None
        if self.training is None:
            return (
                "it needs the training items, which a saved model does not hold (a Transform "
                "with the methods fit and recode does not need them)"
            )
        among = self.recode(self.training).values[-1:]
        alone = self.recode(self.training.take(np.array([-1]))).values
        if among.shape == alone.shape and np.allclose(among, alone, equal_nan=True):
            return None
        return "what it makes of an item depends on chance or on the other items"


@attrs.frozen(eq=False, kw_only=True)
class Recoding:
    """Fitted transforms in order, and the form of the raw items that go into the first."""

    steps: tuple[FittedTransform, ...]
    shape: tuple[int, ...]
    features: Array
    features_named: bool

    def __str__(self) -> str:
        return ", ".join(step.table["kind"] for step in self.steps)

    def to_plain(self) -> dict[str, Any]:
        steps = [{"transform": step.table, "statistics": step.statistics} for step in self.steps]
        return attrs.asdict(self, recurse=False) | {"steps": steps}

    @staticmethod
    def from_plain(plain: dict[str, Any]) -> "Recoding":
        steps = (FittedTransform(dict(s["transform"]), s["statistics"]) for s in plain["steps"])
        fields: dict[str, Any] = plain | {"steps": tuple(steps), "shape": tuple(plain["shape"])}
        return Recoding(**fields)

    def recode(self, items: Items) -> Items:
        """Take items through the steps that they have not been through."""
        done = items.recoding.steps if items.recoding else ()
        if not all(map(FittedTransform.equals, self.steps, done)):
            items, done = self._raw_again(items), ()
        for step in self.steps[len(done) :]:
            if step.obstacle:
                raise InputError(
                    f"the model cannot repeat the transform {step.table['kind']!r} on new data, "
                    f"because {step.obstacle}; give it the items of its stimulus, or give values "
                    "that are already transformed to model.without_transforms()"
                )
            items = _through(step, items)
        return items

    def undo(self, values: Array) -> Array | None:
        for step in reversed(self.steps):
            if (undone := step.undo(values)) is None:
                return None
            values = undone
        return values

    def _raw_again(self, items: Items) -> Items:
        """Items that the same transforms have recoded, but with the statistics of other data."""
        raw, theirs = items.raw, items.recoding
        assert theirs is not None
        if raw and all(a.table == b.table for a, b in zip(self.steps, theirs.steps, strict=False)):
            again = theirs.recode(raw).values
            if len(theirs.steps) <= len(self.steps) and np.array_equal(again, items.values, True):
                return attrs.evolve(raw, names=items.names, labels=items.labels)
        raise InputError(
            f"these items were transformed in another way ({theirs}) than the model's training "
            f"items ({self}); give it the raw items, or give these to model.without_transforms()"
        )


def fit_and_recode(items: Items, transforms: Iterable[Transform]) -> Items:
    """Fit each transform on the training part, and recode all the items and their prototypes."""
    for number, transform in enumerate(transforms):
        with located(f"transforms.{number}"):
            step = FittedTransform.of(transform, items.select("train"))
            prototypes = items.prototypes and _through(step, items.prototypes)
            items = attrs.evolve(_through(step, items), prototypes=prototypes)
    return items


def _through(step: FittedTransform, items: Items) -> Items:
    """Recoded items, which remember what they were and what was done to them."""
    before = items.recoding or Recoding(
        steps=(),
        shape=items.values.shape[1:],
        features=items.features,
        features_named=items.features_named,
    )
    recoded, raw = step.recode(items), items.raw if items.recoding else items
    recoded = attrs.evolve(
        recoded,
        recoding=attrs.evolve(before, steps=(*before.steps, step)),
        untransformed=raw if np.array_equal(recoded.names, items.names) else None,
        untransformed_rows=None,
    )
    recoded.check(allow_missing=not items.complete)
    return recoded
