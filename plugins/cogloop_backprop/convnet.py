"""The ConvNet of Gorman's thesis (figure 5.3), and one that is taught properties too (5.1.3)."""

from typing import Any

import numpy as np

from cogloop import (
    Arrays,
    InputError,
    InputRange,
    Inputs,
    Items,
    Variable,
    Variables,
    component,
    factorise,
    parameter,
)
from cogloop_backprop.classifier import VERDICT, Classifier, Tensors, glorot
from cogloop_basics.devices import load_tensorflow

MOST_WEIGHTS = 1 << 27


@component
class ConvNet(Classifier):
    """A convolutional network that learns to name images by backpropagation.

    Convolutional layers are followed by one dense layer. Units are rectified, convolutions are
    padded with zeros, and pooling takes the maximum of each 2 x 2 region. It needs the extra
    `tensorflow`.
    """

    takes_vectors = False
    usual_epochs = 5
    input_range = InputRange(0, 1, transform="min-max")

    filters: tuple[int, ...] = parameter(
        default=(32, 64),
        at_least=1,
        at_most=4096,
        help="the number of filters in each convolutional layer",
    )
    window: int = parameter(
        default=5, at_least=1, at_most=64, help="a filter's width and height, in pixels"
    )
    hidden: int = parameter(
        default=1024, at_least=1, help="the number of units in the dense layer, the bottleneck"
    )
    rate: float = parameter(default=0.001, above=0, help="the learning rate of the optimiser, Adam")
    batch: int = parameter(
        default=128,
        at_least=1,
        help="the number of trials in each update; an epoch's last update may have fewer",
    )

    def declare_weights(self) -> Variables:
        weights = {}
        for name in self._convolutions:
            dims = (f"{name}_{dim}" for dim in ("dy", "dx", "channel", "unit"))
            weights[f"{name}_weights"] = Variable(*dims, help="the layer's filters", itemsize=4)
            weights[f"{name}_bias"] = Variable(
                f"{name}_unit", help="those filters' biases", itemsize=4
            )
        return weights | {
            "weights": Variable(
                "pooled", "unit", help="the weights into the bottleneck", itemsize=4
            ),
            "bias": Variable("unit", help="the bottleneck's biases", itemsize=4),
            "output_weights": Variable(
                "unit", "output", help="the weights out of the bottleneck", itemsize=4
            ),
            "output_bias": Variable("output", help="the output units' biases", itemsize=4),
        }

    def declare_layers(self) -> Variables:
        return {
            **{
                name: Variable(*(f"{name}_{dim}" for dim in ("y", "x", "unit")), help="when pooled")
                for name in self._convolutions
            },
            "bottleneck": Variable("unit", help="the dense layer's activity"),
        }

    def usual_responses(self) -> tuple[str, ...]:
        return tuple(VERDICT)

    def check_learning(self, items: Items) -> None:
        if self._pooled(items.values.shape[1:]) * self.hidden > MOST_WEIGHTS:
            raise InputError(
                f"on images of {items.values.shape[1:]} its dense layer would have more than "
                f"{MOST_WEIGHTS:,} weights; use smaller images, more layers or fewer units"
            )

    def first_weights(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        image = inputs.values.shape[1:]
        channels = [(*image[2:], 1)[0], *self.filters]
        shapes = {
            f"{name}_": (self.window, self.window, *channels[number : number + 2])
            for number, name in enumerate(self._convolutions)
        }
        shapes[""] = self._pooled(image), self.hidden
        shapes["output_"] = self.hidden, self._outputs(inputs)
        weights = {}
        for prefix, shape in shapes.items():
            weights[f"{prefix}weights"] = glorot(shape, rng).astype(np.float32)
            weights[f"{prefix}bias"] = np.zeros(shape[-1], np.float32)
        return weights

    def forward(self, weights: Tensors, tokens: Any) -> Tensors:
        tf = load_tensorflow()
        layers, below = {}, tf.reshape(tokens, (*tokens.shape[:3], -1))
        for name in self._convolutions:
            sums = tf.nn.conv2d(below, weights[f"{name}_weights"], 1, "SAME")
            active = tf.nn.relu(tf.nn.bias_add(sums, weights[f"{name}_bias"]))
            layers[name] = below = tf.nn.max_pool2d(active, 2, 2, "SAME")
        pooled = tf.reshape(below, (below.shape[0], -1))
        bottleneck = tf.nn.relu(pooled @ weights["weights"] + weights["bias"])
        logits = bottleneck @ weights["output_weights"] + weights["output_bias"]
        return {**layers, "bottleneck": bottleneck, "logits": logits}

    @property
    def _convolutions(self) -> list[str]:
        return [f"convolution_{number + 1}" for number in range(len(self.filters))]

    def _pooled(self, image: tuple[int, ...]) -> int:
        height, width = (-(-side // 2 ** len(self.filters)) for side in image[:2])
        return int(height * width * (*self.filters[::-1], *image[2:], 1)[0])

    def _outputs(self, inputs: Inputs) -> int:
        return len(inputs.classes)


@component
class DescribingConvNet(ConvNet):
    """A ConvNet that is taught descriptions such as "square + green", with an output for each word.

    Each output is a logistic unit. The first word is the category: the prediction is the likeliest
    description that starts with the most active category.
    """

    separator: str = parameter(default=" + ", help="what stands between a description's words")

    def validate(self) -> None:
        if not self.separator:
            raise InputError("must not be empty", "separator")

    def check_learning(self, items: Items) -> None:
        super().check_learning(items)
        descriptions = items.classes(str(self.target))[0].astype(str)
        if len(set(np.char.count(descriptions, self.separator))) > 1:
            raise InputError(f"every {self.target} needs the same number of words")

    def declare_state(self) -> Variables:
        words = Variable("target", "word", help="the output units of each description")
        return {**super().declare_state(), "words": words}

    def declare_layers(self) -> Variables:
        return {**super().declare_layers(), "outputs": Variable("output", help="each word's unit")}

    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        return {**super().start(inputs, rng), "words": self._words(inputs)}

    def forward(self, weights: Tensors, tokens: Any) -> Tensors:
        tf = load_tensorflow()
        layers = dict(super().forward(weights, tokens))
        evidence = layers["logits"]
        by_word = tf.gather(evidence, weights["words"], axis=1)
        leading = by_word[..., 0] == tf.reduce_max(by_word[..., 0], axis=1, keepdims=True)
        logits = tf.where(leading, tf.reduce_sum(by_word, axis=2), -np.inf)
        return layers | {"evidence": evidence, "outputs": tf.sigmoid(evidence), "logits": logits}

    def loss(self, state: Tensors, layers: Tensors, targets: Any) -> Any:
        tf = load_tensorflow()
        words = tf.one_hot(tf.gather(state["words"], targets), layers["evidence"].shape[1])
        errors = tf.nn.sigmoid_cross_entropy_with_logits(
            tf.reduce_max(words, 1), layers["evidence"]
        )
        return tf.reduce_sum(errors, axis=1)

    def _words(self, inputs: Inputs) -> Any:
        words = np.array([each.split(self.separator) for each in inputs.classes.astype(str)])
        return factorise(words.ravel())[1].reshape(words.shape)

    def _outputs(self, inputs: Inputs) -> int:
        return int(self._words(inputs).max()) + 1
