"""Gathering what a layer learns from, without ever holding its whole input."""

import numpy as np

from cogloop import Array, Arrays, InputError, Inputs
from cogloop_convsom.maps import LearningLayer
from cogloop_convsom.network import Ascent, Network


def lesson(
    network: Network,
    state: Arrays,
    name: str,
    layer: LearningLayer,
    inputs: Inputs,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """A layer's tokens, and the row of `inputs` that each comes from."""

    def read(ascent: Ascent) -> Array:
        return network.engine.to_numpy(layer.tokens(ascent.ops, ascent.below(name)))

    (first,) = network.through(state, inputs.values[:1], read)
    _, places, features = first.shape
    images, rows, wanted = layer.choose(inputs.values, places, rng)
    an_image = -(-wanted // len(rows))

    tokens, source = np.empty((wanted, features), np.float32), np.empty(wanted, np.int64)
    filled = seen = 0
    for tile in network.through(state, images, read):
        eligible = layer.eligible(tile)
        if an_image < places:  # Give each eligible token a lot, and take an image's highest.
            lots = np.where(eligible, rng.random(eligible.shape), -1)
            eligible &= lots >= np.partition(lots, -an_image, axis=1)[:, -an_image, None]
        image, place = (each[: wanted - filled] for each in np.nonzero(eligible))
        into = slice(filled, filled + len(image))
        tokens[into], source[into] = tile[image, place], rows[seen + image]
        filled, seen = into.stop, seen + len(tile)
    if not filled:
        raise InputError(f"the layer {name!r} has nothing to learn from: its input is blank")
    return layer.recoded(tokens[:filled]), source[:filled]
