"""The ConvSOM's parameters, state and responses."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from cogloop import (
    Arrays,
    Block,
    InputError,
    InputRange,
    Inputs,
    Items,
    Stage,
    SupervisedLearner,
    Variable,
    Variables,
    component,
    join,
    located,
    parameter,
)
from cogloop_convsom.convolution import Convolutional
from cogloop_convsom.layers import Layer, Pooling
from cogloop_convsom.maps import LearningLayer
from cogloop_convsom.network import Ascent, Network, Site, arrange
from cogloop_convsom.sampling import Derived, gather
from cogloop_convsom.top import Top
from cogloop_som import CPU, Attention, DistanceActivity, Engine, Responses

VERDICT = {
    "winner": Variable(help="the nearest unit of the top map"),
    "distance": Variable(help="the distance to its weights"),
    "mismatch": Variable(help="mean absolute difference from its weights"),
    "prediction": Variable(help="the class of its strongest label weight"),
    "confidence": Variable(help="that weight"),
    "strengths": Variable("target", help="its label weights, for a choice rule"),
    "label_weights": Variable("target", help="its weight for each class"),
    "answers": Variable("step", help="the top map's winners under an inhibition, then -1"),
}
FEATURES = "features"
MOST_SAMPLE_CELLS = 1 << 30
MOST_FEATURES_HELD = 1 << 24


@component
class ConvSOM(SupervisedLearner):
    """Gorman's convolutional SOM: a stack of maps that learns to name images.

    Layers train one after another, and no error flows down. Only the top map sees the label.
    """

    input_range = InputRange(0, 1, transform="min-max")
    takes_vectors = False
    usual_choice = "luce"
    attends_to = ("cue", "gains", "barred")

    layers: tuple[Layer, ...] = parameter(
        default=(Convolutional(rows=7, cols=7), Pooling(window=8), Top()),
        help='from the image upwards; the last is of the kind "top"',
    )
    max_winners: int = parameter(
        default=3, at_least=1, help="the most answers that an inhibition draws from the top map"
    )
    engine: Engine = parameter(default=CPU(), help='where it runs: "cpu" or "tensorflow"')

    def validate(self) -> None:
        tops = [site.layer for site in self.sites.values() if isinstance(site.layer, Top)]
        if len(tops) != 1 or tops[0] is not self.layers[-1]:
            raise InputError('must end with a layer of the kind "top", and have no other', "layers")

    def check(self, items: Items) -> None:
        super().check(items)
        self.engine.check()

    def check_learning(self, items: Items) -> None:
        if (label := self.taught_label) in items.labels:
            with located(self.sites[self.top[0]].key):
                self.top[1].check_classes(len(np.unique(items.label(label)[~items.held_out])))
        network, images = self.network(items.values.shape[1:]), int((~items.held_out).sum())
        for name, layer in self.learning_layers.items():
            if (cells := layer.sample_cells(network.shape_below(name), images)) > MOST_SAMPLE_CELLS:
                raise InputError(
                    f"the layer {name!r} would learn from {cells:,} values, and the limit is "
                    f"{MOST_SAMPLE_CELLS:,}; pool below it, or give it fewer patches or copies",
                    self.sites[name].key,
                )

    @cached_property
    def sites(self) -> dict[str, Site]:
        return arrange(self.layers)

    @cached_property
    def learning_layers(self) -> dict[str, LearningLayer]:
        layers = {name: site.layer for name, site in self.sites.items()}
        return {name: each for name, each in layers.items() if isinstance(each, LearningLayer)}

    @property
    def top(self) -> tuple[str, Top]:
        name, layer = list(self.learning_layers.items())[-1]
        assert isinstance(layer, Top)
        return name, layer

    def network(self, image: tuple[int, ...]) -> Network:
        return Network(self.sites, image, self.engine)

    def declare_state(self) -> Variables:
        return {
            f"{name}_{own}": Variable(*_dims(name, variable.dims), help=variable.help)
            for name, layer in self.learning_layers.items()
            for own, variable in layer.declare().items()
        }

    def declare_responses(self) -> Variables:
        features = Variable(f"{self.top[0]}_feature", help="the top map's input", itemsize=4)
        layers = {
            name: Variable(
                *_dims(name, ("y", "x", "unit")), help="the layer's activity", itemsize=4
            )
            for name in self.sites
        }
        if taken := [name for name in layers if name in (*VERDICT, FEATURES)]:
            raise InputError(f"the name {taken[0]!r} is a response's", self.sites[taken[0]].key)
        return {**VERDICT, FEATURES: features, **layers}

    def usual_responses(self) -> tuple[str, ...]:
        return tuple(VERDICT)

    def sizes(self, items: Items) -> dict[str, int]:
        network, top = self.network(items.values.shape[1:]), self.top[0]
        sizes = {f"{top}_feature": network.shape_below(top).size, "step": self._steps}
        for name in self.sites:
            sizes |= zip(_dims(name, ("unit", "y", "x")), network.shapes[name], strict=True)
        return sizes

    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        network = self.network(inputs.values.shape[1:])
        state: Arrays = {}
        for name, layer in self.learning_layers.items():
            own = layer.start(network.shape_below(name), len(inputs.classes), rng)
            state |= {f"{name}_{each}": values for each, values in own.items()}
        return state

    def stages(self, epochs: int | None, trials: int) -> tuple[Stage, ...]:
        stages = (
            Stage(layer.stage_length(epochs), name, batch="epoch", shuffled=False)
            for name, layer in self.learning_layers.items()
        )
        return tuple(stage for stage in stages if stage.epochs)

    def stage_inputs(
        self, state: Arrays, stage: Stage, inputs: Inputs, rng: np.random.Generator
    ) -> Inputs:
        network, layer = self.network(inputs.values.shape[1:]), self.learning_layers[stage.name]
        tokens, rows = gather(network, state, stage.name, layer, inputs.values, rng)
        return Derived.of(inputs, self.engine.hold(tokens), rows)

    def learn(self, state: Arrays, block: Block) -> Arrays:
        assert isinstance(block.inputs, Derived)
        responses = Derived.responses(block, lambda shown: self.respond(state, shown))
        own = self.network(block.inputs.items.values.shape[1:]).own(state, block.stage.name)
        self.learning_layers[block.stage.name].learn(own, block, self.engine)
        return responses

    def respond(self, state: Arrays, block: Block) -> Arrays:
        images = block.tokens
        network, (name, top) = self.network(images.shape[1:]), self.top
        asked = block.wanted & set(VERDICT)

        def read(ascent: Ascent) -> Arrays:
            tensors = {each: ascent.activity(each) for each in block.wanted & set(self.sites)}
            given = {n: np.moveaxis(self.engine.to_numpy(t), 1, -1) for n, t in tensors.items()}
            if asked or FEATURES in block.wanted:
                given[FEATURES] = self.engine.to_numpy(top.features(ascent.ops, ascent.below(name)))
            return given

        som, parts = top.map(network.own(state, name), self.engine), []
        attention = Attention(block.inhibition, block.memory, self._steps)
        length = max(1, MOST_FEATURES_HELD // som.weights.shape[1])
        for first in range(0, len(images), length):
            given = join(list(network.through(state, images[first : first + length], read)))
            if asked:
                seen = Responses(som, given[FEATURES], DistanceActivity(), attention)
                given |= {each: getattr(seen, each) for each in asked}
                if top.answer == "reconstruction":
                    given |= top.reconstructed_label(network.own(state, name), given[FEATURES])
            parts.append({each: given[each] for each in block.wanted})
        return join(parts)

    @property
    def _steps(self) -> int:
        return min(self.max_winners, self.top[1].lattice.units)


def _dims(layer: str, dims: Iterable[str]) -> list[str]:
    return [dim if dim == "target" else f"{layer}_{dim}" for dim in dims]
