"""`train`: one run of the loop on arrays, with no scenario file."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import attrs
import numpy as np
from numpy.typing import ArrayLike

from cogloop.components.parameters import Spec, component, parameter
from cogloop.data.convert import as_items, as_label
from cogloop.data.items import Items
from cogloop.data.names import align, names_along
from cogloop.data.variables import Arrays
from cogloop.errors import InputError, located, unknown_name
from cogloop.interfaces.inhibition import Inhibition
from cogloop.interfaces.learner import Learner
from cogloop.interfaces.transform import Transform, fit_and_recode
from cogloop.simulation.loop import PhasedRun
from cogloop.simulation.model import Model
from cogloop.simulation.phases import Phase, taught_classes
from cogloop.simulation.simulate import NO_INHIBITION


@component
class _Arguments(Spec):
    learner: Learner
    inhibition: Inhibition
    transforms: tuple[Transform, ...]
    seed: int = parameter(at_least=0, help="")


def train(
    learner: Learner,
    items: Any,
    *,
    targets: ArrayLike | None = None,
    inhibition: Inhibition | None = None,
    transforms: Sequence[Transform | str | Mapping[str, Any]] = (),
    epochs: int | None = None,
    seed: int = 0,
    order: Literal["shuffled", "fixed"] | None = None,
    start: Mapping[Any, Any] | None = None,
) -> Model:
    """Train a learner on an array, DataFrame or DataArray with a row an item.

    `targets` gives a supervised learner each item's class. `start` replaces arrays of the
    initial state: some weights, or the whole `state` of an earlier model. `transforms`, such as
    ["standardise"], are fitted on these items. The model keeps them, after any that a stimulus has
    applied, and repeats them on the raw data that it is given later.
    """
    kinds: Any = transforms  # Names and tables become transforms as they are checked.
    given = _Arguments(
        learner=learner, inhibition=inhibition or NO_INHIBITION, transforms=kinds, seed=seed
    )
    learner, items = given.learner, as_items(items, allow_missing=True)
    if targets is not None:
        learner, items = _with_targets(learner, items, targets)
    items = fit_and_recode(items, given.transforms)
    learner = learner.for_features(items.features)
    learner.check(items)
    learner.check_learning(items)
    learner.check_pairing(given.inhibition)
    phases = {"training": Phase(epochs=epochs, order=order or "stimulus")}
    classes = taught_classes(items, learner.taught_label, phases.values())
    model = Model.untrained(learner, given.inhibition, None, items, classes, given.seed)
    run = PhasedRun(f"seed {seed}", model, items, phases, probes={})
    with located("start"):
        if start is not None:
            _start_from(model, start)
    run.run()
    return model


def _with_targets(learner: Learner, items: Items, targets: Any) -> tuple[Learner, Items]:
    if not learner.takes_labels:
        raise InputError(f"{type(learner).__name__} learns without targets")
    name = learner.taught_label or "target"
    with located("targets"):
        items = attrs.evolve(items, labels={**items.labels, name: as_label(targets, items)})
    return learner.changed(target=name), items


def _start_from(model: Model, start: Mapping[Any, Any]) -> None:
    derived, declared = _derived_orders(model, start), model.learner.declare_state()
    for name, values in start.items():
        _replace(model, name, values, derived)
    lengths: dict[str, int] = {}
    for name, variable in declared.items():
        for dim, length in zip(variable.dims, model.arrays[name].shape, strict=True):
            if dim in model.learner.grows and lengths.setdefault(dim, length) != length:
                raise InputError(
                    f"has {length} along {dim}, but another array has {lengths[dim]}; give the "
                    "whole state",
                    name,
                )


def _derived_orders(model: Model, start: Any) -> Arrays:
    """How to reorder the dimensions that have no names, but follow the features or classes."""
    orders, named = {}, getattr(start, "coords", {})
    features = model.features if model.features_named else None
    for dim, dims, ours in (
        ("feature", ("feature", *model.learner.feature_dims), features),
        ("target", ("target",), model.classes),
    ):
        theirs = next((named[each].values for each in dims if each in named), ())
        count = len(model.features if ours is None else ours)
        order = align(theirs, ours, dim) if len(theirs) == count else None
        orders[dim] = np.arange(count) if order is None else order
    return model.learner.derived_orders(model.arrays, orders)


def _replace(model: Model, name: str, values: Any, derived: Arrays) -> None:
    declared = model.learner.declare_state()
    if name not in declared:
        raise InputError(unknown_name("state variable", name, declared))
    dims, initial = declared[name].dims, model.arrays[name]
    if set(getattr(values, "dims", ())) == set(dims) and dims:
        values = values.transpose(*dims)
    given, values = values, np.array(values, dtype=initial.dtype, order="C")
    for axis, dim in enumerate(dims if values.ndim == len(dims) else ()):
        with located(name):
            order = align(names_along(given, axis), model.axes.get(dim), dim)
        order = derived.get(dim, order)
        if order is not None and len(order) == values.shape[axis]:
            values = values.take(order, axis)
    fixed = [axis for axis, dim in enumerate(dims) if dim not in model.learner.grows]
    if values.ndim != initial.ndim or any(values.shape[n] != initial.shape[n] for n in fixed):
        raise InputError(
            f"must have the shape {initial.shape} over {dims}, not {values.shape}", name
        )
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise InputError("must be finite", name)
    model.arrays[name] = values
