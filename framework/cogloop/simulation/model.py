"""A learner together with what it has learned."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from cogloop.components.parameters import Origin, conform, to_table
from cogloop.data.convert import as_items
from cogloop.data.items import Items
from cogloop.data.names import align, is_count
from cogloop.data.streams import stream
from cogloop.data.trials import Inputs, Stage, Trials
from cogloop.data.variables import Array, Arrays, Variable, Variables, read_only
from cogloop.errors import (
    InputError,
    list_names,
    located,
    unknown_name,
    unless_damaged,
)
from cogloop.files import storage
from cogloop.files.packing import pack
from cogloop.interfaces.choice import Choice, usual_choice
from cogloop.interfaces.inhibition import Inhibition
from cogloop.interfaces.learner import Learner
from cogloop.interfaces.transform import Recoding
from cogloop.machine.threads import one_blas_thread
from cogloop.simulation.simulate import simulate

if TYPE_CHECKING:
    import xarray as xr


COMPONENTS = {"learner": Learner, "inhibition": Inhibition, "choice": Choice | None}


@attrs.define(eq=False, repr=False, kw_only=True)
class Model:
    """What `train` and `load` return, and what a probe observes."""

    learner: Learner
    inhibition: Inhibition
    choice: Choice | None = None
    arrays: Arrays
    """The state as plain arrays."""
    memory: Arrays = attrs.field(factory=dict)
    """What the inhibition has prepared."""
    shape: tuple[int, ...]
    """The shape of one item."""
    features: Array
    features_named: bool = attrs.field()
    classes: Array
    seed: int
    recoding: Recoding | None = None
    """The fitted transforms that lead from raw data to the learner's features."""
    takes_raw: bool = True
    """False if the data that it is given has been transformed already. This is not saved."""

    @features_named.default
    def _not_numbered(self) -> bool:
        return not is_count(self.features)

    @staticmethod
    def untrained(
        learner: Learner,
        inhibition: Inhibition,
        choice: Choice | None,
        items: Items,
        classes: Array,
        seed: int,
    ) -> Model:
        """A model of such items, which a run has yet to give a state."""
        return Model(
            learner=learner.for_features(items.features),
            inhibition=inhibition,
            choice=choice,
            arrays={},
            shape=items.values.shape[1:],
            features=items.features,
            features_named=items.features_named,
            classes=classes,
            seed=seed,
            recoding=items.recoding,
        )

    @staticmethod
    def from_plain(saved: dict[str, Any]) -> Model:
        problem = "is damaged, or is not a cogloop model"
        with unless_damaged(problem):
            for name, family in COMPONENTS.items():
                with located(name):
                    saved[name] = conform(saved.get(name), family, Origin())
            saved["shape"] = tuple(saved["shape"])
            saved["recoding"] = saved.get("recoding") and Recoding.from_plain(saved["recoding"])
            model = Model(**{name: saved[name] for name in attrs.fields_dict(Model).keys() & saved})
            declared = model.learner.declare_state()
            if any(np.ndim(model.arrays[name]) != len(v.dims) for name, v in declared.items()):
                raise InputError(problem)
        return model

    def __repr__(self) -> str:
        lines = [f"Model (seed {self.seed})", f"  {self.learner}", f"  {self.inhibition}"]
        lines += [f"  transforms: {self.recoding}"] if self.recoding else []
        for name, variable in self.learner.declare_state().items():
            sizes = zip(variable.dims, np.shape(self.arrays[name]), strict=True)
            lines.append(
                f"  state[{name!r}] ({', '.join(f'{dim}: {size}' for dim, size in sizes)})"
            )
        return "\n".join([*lines, f"  responses: {', '.join(self.learner.declare_responses())}"])

    @property
    def state(self) -> xr.Dataset:
        """A labelled copy of what has been learned."""
        state = self._labelled(self.arrays, self.learner.declare_state(), {})
        if self.features_named and type(self.learner).derived_orders is not Learner.derived_orders:
            state = state.assign_coords(feature=self.features)  # For `train` to reorder it by.
        return state.copy(deep=True)

    @property
    def axes(self) -> Arrays:
        """The names along each dimension of its arrays that has names."""
        features = self.learner.feature_dims if self.features_named else ()
        return dict.fromkeys(features, self.features) | {"target": self.classes}

    @property
    def choice_rule(self) -> Choice:
        return self.choice or usual_choice(self.learner)

    def probabilities(self, strengths: Array) -> Array:
        """The probability of choosing each class, along the last axis."""
        return self.choice_rule.probabilities(strengths, self.classes)

    def respond(self, items: Any, *names: str) -> xr.Dataset:
        """The responses to some items (those named, or the usual ones), without learning."""
        items = self.accept(items)
        declared = self.learner.declare_responses()
        for name in names:
            if name not in declared:
                raise InputError(unknown_name("response", name, declared))
        names = names or self.learner.usual_responses()
        variables = {name: declared[name].over("item") for name in names}
        if taken := [name for name in items.labels if name in variables]:
            raise InputError(f"the label {list_names(taken)} has the name of a response; rename it")
        with one_blas_thread():
            responses = self.responses(items.values, variables)
        by_item = {n: v for n, v in items.coordinates.items() if n != "item" or items.named}
        return self._labelled(self.with_classes(responses), variables, by_item)

    def with_classes(self, responses: Arrays) -> Arrays:
        """Responses as users get them: `prediction` is the class itself, and not its index."""
        if "prediction" not in responses or not self.learner.takes_labels:
            return responses
        return responses | {"prediction": self.classes[responses["prediction"]]}

    def responses(self, tokens: Array, names: Iterable[str]) -> Arrays:
        """`respond` for plugins: plain arrays in and out, and no checks on the tokens."""
        inputs = Inputs(tokens, None, self.classes, np.arange(len(tokens)))
        stage = Stage(1, batch="epoch" if self.learner.takes_long_blocks else None)
        responses, _ = simulate(
            self.learner,
            Trials(inputs=inputs, rows=slice(None), learning=False, stage=stage),
            stream(self.seed, "respond"),
            wanted=names,
            state=self.arrays,
            inhibition=self.inhibition,
            memory=self.memory,
        )
        return responses

    def view(self) -> Model:
        """The model as a probe sees it: read-only, and among items that are transformed already."""
        arrays = {name: read_only(np.asarray(array)) for name, array in self.arrays.items()}
        return attrs.evolve(self, arrays=arrays, takes_raw=False)

    def without_transforms(self) -> Model:
        """The same model, for values that have been transformed already."""
        return attrs.evolve(self, takes_raw=False)

    @property
    def given_features(self) -> Array:
        """The features of the data that it takes, before any transforms."""
        return (self.recoding if self.recoding and self.takes_raw else self).features

    def accept(self, data: Any) -> Items:
        """Items that the learner can take, transformed as its training items were."""
        items = self.transform(data)
        self.learner.check(items)
        return items

    def transform(self, data: Any) -> Items:
        """Data as the learner sees it: with named features in its order, and transformed once."""
        if not (self.recoding and self.takes_raw):
            return _in_form(data, self)
        if not (isinstance(data, Items) and data.recoding):
            data = _in_form(data, self.recoding)
        elif not np.array_equal(data.recoding.features, self.recoding.features) and data.raw:
            data = _in_form(data.raw, self.recoding)
        return _in_form(self.recoding.recode(data), self)

    def in_raw_units(self, values: Any) -> Any:
        """Values of the learner's features, such as its weights, with the transforms undone."""
        undone = self.recoding.undo(np.asarray(values)) if self.recoding else np.asarray(values)
        if undone is None:
            raise InputError(f"the model's transforms ({self.recoding}) cannot be undone")
        return values.copy(data=undone) if hasattr(values, "dims") else undone

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as one file, which `cogloop.load` reads."""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with storage.replacing(Path(path)) as draft:
            draft.write_bytes(pack({"model": self.to_plain()}))

    def to_plain(self) -> dict[str, Any]:
        components = {name: to_table(getattr(self, name)) for name in COMPONENTS}
        fields = attrs.asdict(self, recurse=False, filter=attrs.filters.exclude("takes_raw"))
        recoding = {"recoding": self.recoding and self.recoding.to_plain()}
        return storage.stamp("model") | fields | components | recoding

    def _labelled(self, arrays: Arrays, declared: Variables, by_item: Arrays) -> xr.Dataset:
        import xarray as xr

        variables, arrays = dict(declared), dict(arrays)
        used = {dim for variable in declared.values() for dim in variable.dims}
        for dim, labels in self.axes.items():
            if dim in used and dim not in declared:
                variables[dim], arrays[dim] = Variable(dim, coordinate=True), labels
        for name, labels in by_item.items():
            variables[name], arrays[name] = Variable("item", coordinate=True), labels
        data = {
            name: (variable.dims, arrays[name], storage.described(variable))
            for name, variable in variables.items()
        }
        coords = {name: data.pop(name) for name, each in variables.items() if each.coordinate}
        if len(data) == 1 and not coords:
            # This skips xarray's merge, which takes as long as a small map's search for winners.
            ((name, (dims, values, about)),) = data.items()
            return xr.DataArray(values, dims=dims, attrs=about, name=name).to_dataset()
        return xr.Dataset(data, coords)  # Adding coordinates later would cost as much again.


def _in_form(data: Any, form: Model | Recoding) -> Items:
    """Items of this shape, with their named features in this order."""
    if getattr(data, "shape", None) == form.shape:
        data = data.to_frame().T if hasattr(data, "to_frame") else _one_item(data)
    items = as_items(data, allow_missing=True)
    if items.values.shape[1:] != form.shape:
        raise InputError(
            f"the model takes items of shape {form.shape}, not {items.values.shape[1:]}"
        )
    given = items.features if items.features_named else None
    with located("items"):
        order = align(given, form.features if form.features_named else None, "feature")
    if order is not None:
        return attrs.evolve(items, values=items.values[..., order], features=form.features)
    if isinstance(form, Recoding) and form.features_named:  # A transform may ask for one by name.
        return attrs.evolve(items, features=form.features, features_named=True)
    return items


def _one_item(data: Any) -> Any:
    return data.expand_dims("item") if hasattr(data, "expand_dims") else data[np.newaxis]
