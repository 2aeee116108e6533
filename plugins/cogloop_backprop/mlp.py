"""The multilayer perceptron of Laakso and Cottrell (2000)."""

from typing import Any

import numpy as np

from cogloop import (
    Arrays,
    Inputs,
    Items,
    Variable,
    Variables,
    component,
    parameter,
)
from cogloop_backprop.classifier import Classifier, Tensors, glorot
from cogloop_basics.devices import load_tensorflow


@component
class MLP(Classifier):
    """Learns to name items by backpropagation, through one layer of logistic units.

    It needs the extra `tensorflow`.
    """

    takes_images = False
    usual_epochs = 100

    hidden: int = parameter(
        default=3, at_least=1, at_most=100_000, help="the number of hidden units"
    )

    def declare_weights(self) -> Variables:
        return {
            "weights": Variable("unit", "feature", help="the hidden units' weights"),
            "bias": Variable("unit", help="the hidden units' biases"),
            "output_weights": Variable("target", "unit", help="the output units' weights"),
            "output_bias": Variable("target", help="the output units' biases"),
        }

    def declare_layers(self) -> Variables:
        return {"activity": Variable("unit", help="the hidden units' activity")}

    def sizes(self, items: Items) -> dict[str, int]:
        classes = len(items.classes(self.target)[0]) if self.target else 0
        weights = self.hidden * (len(items.features) + 1) + classes * (self.hidden + 1)
        return {"unit": self.hidden, "target": classes, "parameter": weights}

    def derived_orders(self, state: Arrays, orders: Arrays) -> Arrays:
        places, count = [], 0
        for name, variable in self.declare_weights().items():
            own = count + np.arange(state[name].size).reshape(state[name].shape)
            for axis, dim in enumerate(variable.dims):
                own = own.take(orders[dim], axis) if dim in orders else own
            places.append(own.ravel())
            count += own.size
        return {"parameter": np.concatenate(places)}

    def first_weights(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        return {
            "weights": glorot((self.hidden, inputs.values.shape[1]), rng),
            "bias": np.zeros(self.hidden),
            "output_weights": glorot((len(inputs.classes), self.hidden), rng),
            "output_bias": np.zeros(len(inputs.classes)),
        }

    def forward(self, weights: Tensors, tokens: Any) -> Tensors:
        tf = load_tensorflow()
        hidden = tf.sigmoid(tokens @ tf.transpose(weights["weights"]) + weights["bias"])
        logits = hidden @ tf.transpose(weights["output_weights"]) + weights["output_bias"]
        return {"activity": hidden, "logits": logits}
