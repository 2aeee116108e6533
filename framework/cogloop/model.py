"""A learner together with what it has learned."""

from __future__ import annotations

import json
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from cogloop import storage
from cogloop.arrays import Array, Arrays, Variable, Variables, join, read_only
from cogloop.convert import as_items
from cogloop.errors import InputError, PluginError, listed, located, unknown
from cogloop.interfaces.block import Block, Inputs
from cogloop.interfaces.inhibition import Inhibition
from cogloop.interfaces.learner import Learner
from cogloop.items import Items
from cogloop.spec import Origin, conform, to_table
from cogloop.streams import stream
from cogloop.threads import one_blas_thread

if TYPE_CHECKING:
    import xarray as xr

BLOCK_TRIALS = 8192
BLOCK_CELLS = 1 << 22


def block_length(inputs: Inputs) -> int:
    """The most trials in a block: enough to hide its overhead, few enough to bound its memory."""
    return max(1, min(BLOCK_TRIALS, BLOCK_CELLS // inputs.values[0].size))


@attrs.define(eq=False, repr=False, kw_only=True)
class Model:
    """What `train` and `load` return, and what a probe observes."""

    learner: Learner
    inhibition: Inhibition
    arrays: Arrays
    """The state as plain arrays."""
    memory: Arrays = attrs.field(factory=dict)
    """What the inhibition has prepared."""
    shape: tuple[int, ...]
    """The shape of one item."""
    features: Array
    classes: Array
    seed: int

    def __repr__(self) -> str:
        return f"Model({self.learner}, inhibition={self.inhibition}, seed={self.seed})"

    @property
    def state(self) -> xr.Dataset:
        """A labelled copy of what has been learned."""
        return self._labelled(self.arrays, self.learner.declare_state()).copy(deep=True)

    def respond(self, items: Any, *names: str) -> xr.Dataset:
        """The responses to some items (those named, or all), without learning."""
        items = self.accept(items)
        declared = self.learner.declare_responses()
        for name in names:
            if name not in declared:
                raise InputError(unknown("response", name, declared))
        variables = {name: declared[name].over("item") for name in names or declared}
        if taken := [name for name in items.labels if name in variables]:
            raise InputError(f"the label {listed(taken)} has the name of a response; rename it")
        with one_blas_thread():
            responses = self.responses(items.values, variables)
        labels = {name: ("item", values) for name, values in items.coordinates.items()}
        return self._labelled(responses, variables).assign_coords(labels)

    def responses(self, tokens: Array, names: Iterable[str]) -> Arrays:
        """`respond` for plugins: plain arrays in and out, and no checks on the tokens."""
        inputs = Inputs(tokens, None, self.classes, np.arange(len(tokens)))
        wanted, rng, length = frozenset(names), stream(self.seed, "respond"), block_length(inputs)
        shared: dict[str, Any] = {"inhibition": self.inhibition, "memory": self.memory}
        blocks = (
            Block(
                inputs=inputs, rows=slice(start, start + length), wanted=wanted, rng=rng, **shared
            )
            for start in range(0, len(tokens), length)
        )
        return join([self.present(block, learning=False) for block in blocks])

    def present(self, block: Block, *, learning: bool) -> Arrays:
        """Show the learner a block, and return the responses that are wanted."""
        if learning:
            given = self.learner.learn(self.arrays, block)
        else:
            given = self.learner.respond(self.view().arrays, block)
        for name in block.wanted:
            if name not in given or len(given[name]) != len(block):
                raise PluginError(f"{type(self.learner).__name__} must give {name} for each trial")
        return {name: given[name] for name in block.wanted}

    def view(self) -> Model:
        """The same model, with a state that cannot be written to."""
        arrays = {name: read_only(np.asarray(array)) for name, array in self.arrays.items()}
        return attrs.evolve(self, arrays=arrays)

    def accept(self, data: Any) -> Items:
        """Items that fit the model. Named features are put in the order that it learned."""
        if getattr(data, "shape", None) == self.shape:
            data = data.to_frame().T if hasattr(data, "to_frame") else _one_item(data)
        items = as_items(data)
        if items.values.shape[1:] != self.shape:
            raise InputError(
                f"the model takes items of shape {self.shape}, not {items.values.shape[1:]}"
            )
        named = not any(_numbered(names) for names in (items.features, self.features))
        if named and not np.array_equal(items.features, self.features):
            columns = {name: column for column, name in enumerate(items.features.tolist())}
            if missing := [name for name in self.features.tolist() if name not in columns]:
                raise InputError(f"the items lack the model's features {listed(missing)}")
            order = [columns[name] for name in self.features.tolist()]
            items = attrs.evolve(items, values=items.values[..., order], features=self.features)
        self.learner.check(items)
        return items

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as one netCDF file, which `cogloop.load` reads."""
        import xarray as xr

        root = xr.Dataset(
            {"features": ("features", self.features), "classes": ("classes", self.classes)},
            attrs={
                **storage.stamp("model"),
                "learner": json.dumps(to_table(self.learner)),
                "inhibition": json.dumps(to_table(self.inhibition)),
                "shape": json.dumps(self.shape),
                "seed": str(self.seed),
            },
        )
        memory = self._labelled(
            self.memory, self.inhibition.declare_memory() if self.memory else {}
        )
        groups = {"/": root, "state": self.state, "memory": memory}
        storage.write(xr.DataTree.from_dict(groups), Path(path))

    def _labelled(self, arrays: Arrays, declared: Variables) -> xr.Dataset:
        import xarray as xr

        variables, arrays = dict(declared), dict(arrays)
        dims = {dim for variable in declared.values() for dim in variable.dims}
        for dim, labels in (("feature", self.features), ("target", self.classes)):
            if dim in dims and dim not in declared:
                variables[dim], arrays[dim] = Variable(dim, coordinate=True), labels
        dataset = xr.Dataset(
            {
                name: (variable.dims, arrays[name], storage.described(variable))
                for name, variable in variables.items()
            }
        )
        return dataset.set_coords([name for name, each in variables.items() if each.coordinate])


def load(path: str | PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote. Nothing in the file is run as code."""
    tree = storage.read(Path(path), "model")
    with located(file=str(path)):
        learner = conform(json.loads(tree.attrs["learner"]), Learner, Origin())
        inhibition = conform(json.loads(tree.attrs["inhibition"]), Inhibition, Origin())
    state, memory = tree["state"], tree["memory"]
    return Model(
        learner=learner,
        inhibition=inhibition,
        arrays={name: storage.plain(state[name]) for name in learner.declare_state()},
        memory={
            name: storage.plain(memory[name])
            for name in inhibition.declare_memory()
            if name in memory
        },
        shape=tuple(json.loads(tree.attrs["shape"])),
        features=storage.plain(tree["features"]),
        classes=storage.plain(tree["classes"]),
        seed=int(tree.attrs["seed"]),
    )


def _one_item(data: Any) -> Any:
    return data.expand_dims("item") if hasattr(data, "expand_dims") else data[np.newaxis]


def _numbered(names: Array) -> bool:
    return np.array_equal(names, np.arange(len(names)))
