"""What the networks share: a softmax over the classes, cross-entropy, and Adam."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from cogloop import (
    Array,
    Arrays,
    Block,
    Inputs,
    Items,
    Stage,
    SupervisedLearner,
    Variable,
    Variables,
    component,
    parameter,
)
from cogloop_basics.devices import load_tensorflow, require_tensorflow

Tensors: TypeAlias = Mapping[str, Any]

ADAM = {
    "mean_gradient": Variable("parameter", help="Adam's first moment, for all weights end to end"),
    "mean_square": Variable("parameter", help="Adam's second moment"),
    "updates": Variable(help="updates so far"),
}
VERDICT = {
    "strengths": Variable("target", help="the classes' probabilities, for a choice rule"),
    "probability": Variable("target", help="the probability of each class"),
    "prediction": Variable(help="the most probable class"),
    "mismatch": Variable(help="1 minus the probability of that class"),
}


@component
class Classifier(SupervisedLearner):
    """A network that is a pure function of its weights. TensorFlow holds no state of its own."""

    usual_choice = "luce"

    rate: float = parameter(default=0.01, above=0, help="the learning rate of the optimiser, Adam")
    batch: int = parameter(
        default=32,
        at_least=1,
        help="the number of trials in each update; an epoch's last update may have fewer",
    )

    @abstractmethod
    def declare_weights(self) -> Variables: ...

    @abstractmethod
    def declare_layers(self) -> Variables:
        """The activities that `forward` gives besides the logits."""

    @abstractmethod
    def first_weights(self, inputs: Inputs, rng: np.random.Generator) -> Arrays: ...

    @abstractmethod
    def forward(self, weights: Tensors, tokens: Any) -> Tensors:
        """Each layer's activity and the `logits`, in TensorFlow's operations."""

    def loss(self, state: Tensors, layers: Tensors, targets: Any) -> Any:
        """Of each trial."""
        tf = load_tensorflow()
        return tf.nn.sparse_softmax_cross_entropy_with_logits(targets, layers["logits"])

    def declare_state(self) -> Variables:
        return {**self.declare_weights(), **ADAM}

    def declare_responses(self) -> Variables:
        return {**self.declare_layers(), **VERDICT}

    def check(self, items: Items) -> None:
        require_tensorflow(type(self).__name__)
        super().check(items)

    def stages(self, epochs: int | None, trials: int) -> tuple[Stage, ...]:
        (stage,) = super().stages(epochs, trials)
        return (stage._replace(batch=self.batch),)

    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        weights = self.first_weights(inputs, rng)
        zeros = np.zeros_like(np.concatenate([each.ravel() for each in weights.values()]))
        return {**weights, "mean_gradient": zeros, "mean_square": zeros, "updates": np.array(0)}

    def learn(self, state: Arrays, block: Block) -> Arrays:
        from cogloop_backprop.descent import update

        return update(self, state, block)

    def respond(self, state: Arrays, block: Block) -> Arrays:
        from cogloop_backprop.descent import respond

        return respond(self, state, block)


def glorot(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Glorot and Bengio's (2010) starting weights. The last two axes are the two layers' units."""
    reach = math.sqrt(6 / (math.prod(shape[:-2]) * sum(shape[-2:])))
    return rng.uniform(-reach, reach, shape)
