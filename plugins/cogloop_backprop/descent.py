"""Gradient descent in TensorFlow. A compiled step takes the state's arrays and gives new ones."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from cogloop import Arrays, Block
from cogloop_backprop.classifier import ADAM, Classifier, Tensors
from cogloop_basics.devices import load_tensorflow

tf = load_tensorflow()

# Kingma and Ba's (2015) settings.
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8


def update(network: Classifier, state: Arrays, block: Block) -> Arrays:
    """Learn from one batch, and give the responses from before."""
    changed, responses = _run(_step, network, state, block, np.asarray(block.targets))
    state.update({name: np.asarray(tensor.numpy()) for name, tensor in changed.items()})
    return {name: tensor.numpy() for name, tensor in responses.items()}


def respond(network: Classifier, state: Arrays, block: Block) -> Arrays:
    return {name: tensor.numpy() for name, tensor in _run(_answer, network, state, block).items()}


def _step(
    network: Classifier, wanted: frozenset[str], state: Tensors, tokens: Any, targets: Any
) -> tuple[Tensors, Tensors]:
    weights = {name: state[name] for name in network.declare_weights()}
    with tf.GradientTape() as tape:
        tape.watch(weights)
        layers = network.forward(state, tokens)
        loss = tf.reduce_mean(network.loss(state, layers, targets))
    gradients = tape.gradient(loss, list(weights.values()))
    change, moments = _adam(tf.concat([tf.reshape(g, [-1]) for g in gradients], 0), state)
    changes = tf.split(change, [each.shape.num_elements() for each in weights.values()])
    moved = {
        name: weight - network.rate * tf.reshape(own, weight.shape)
        for (name, weight), own in zip(weights.items(), changes, strict=True)
    }
    return {**moved, **moments}, _responses(layers, wanted)


def _adam(gradient: Any, state: Tensors) -> tuple[Any, Tensors]:
    """Algorithm 1 of Kingma and Ba: the step at a rate of 1, and the new moments."""
    updates = state["updates"] + 1
    m = BETA_1 * state["mean_gradient"] + (1 - BETA_1) * gradient
    v = BETA_2 * state["mean_square"] + (1 - BETA_2) * gradient**2
    t = tf.cast(updates, gradient.dtype)
    step = m / (1 - BETA_1**t) / (tf.sqrt(v / (1 - BETA_2**t)) + EPSILON)
    return step, dict(zip(ADAM, (m, v, updates), strict=True))


def _answer(network: Classifier, wanted: frozenset[str], state: Tensors, tokens: Any) -> Tensors:
    return _responses(network.forward(state, tokens), wanted)


def _responses(layers: Tensors, wanted: frozenset[str]) -> Tensors:
    probability = tf.nn.softmax(layers["logits"])
    verdict = {
        "strengths": probability,
        "probability": probability,
        "prediction": tf.argmax(layers["logits"], axis=1),
        "mismatch": 1 - tf.reduce_max(probability, axis=1),
    }
    return {name: each for name, each in {**layers, **verdict}.items() if name in wanted}


def _run(
    function: Callable[..., Any], network: Classifier, state: Arrays, block: Block, *more: Any
) -> Any:
    tokens = block.tokens.astype(state["mean_gradient"].dtype, copy=False)
    arrays = (*state.values(), tokens, *more)
    shapes = tuple((each.shape, each.dtype) for each in arrays)
    return _graph(function, network, block.wanted, tuple(state), shapes)(*map(tf.constant, arrays))


@lru_cache(maxsize=64)
def _graph(
    function: Callable[..., Any],
    network: Classifier,
    wanted: frozenset[str],
    names: tuple[str, ...],
    shapes: tuple[tuple[tuple[int, ...], Any], ...],
) -> Any:
    """A function traced for these shapes, over plain arguments, which are the quickest to pass."""

    def flat(*tensors: Any) -> Any:
        state = dict(zip(names, tensors, strict=False))
        return function(network, wanted, state, *tensors[len(names) :])

    specs = [tf.TensorSpec(shape, dtype) for shape, dtype in shapes]
    return tf.function(flat, autograph=False).get_concrete_function(*specs)
