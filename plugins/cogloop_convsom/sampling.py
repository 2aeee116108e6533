"""Gathering what a layer learns from, without ever holding its whole input."""

from collections.abc import Callable

import attrs
import numpy as np

from cogloop import Array, Arrays, Block, InputError, Inputs
from cogloop_convsom.maps import LearningLayer
from cogloop_convsom.network import Ascent, Network


@attrs.frozen(eq=False)
class Derived(Inputs):
    """Tokens made from items, such as their patches, which remember those items."""

    items: Inputs
    rows: Array
    """The one of `items` that each token comes from."""

    @staticmethod
    def of(items: Inputs, tokens: Array, rows: Array) -> "Derived":
        derived = attrs.asdict(items.derive(tokens, rows), recurse=False)
        return Derived(**derived, items=items, rows=rows)

    @staticmethod
    def responses(block: Block, respond: Callable[[Block], Arrays]) -> Arrays:
        """What a probe wants of each trial. A token's responses are those to its item."""
        if not block.wanted:
            return {}
        if not isinstance(block.inputs, Derived):
            return respond(block)
        shown, each = np.unique(block.inputs.rows[block.rows], return_inverse=True)
        given = respond(attrs.evolve(block, inputs=block.inputs.items, rows=shown))
        return {name: given[name][each] for name in block.wanted}


def gather(
    network: Network,
    state: Arrays,
    name: str,
    layer: LearningLayer,
    images: Array,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """A layer's tokens, and the image that each comes from."""

    def read(ascent: Ascent) -> Array:
        return network.engine.to_numpy(layer.tokens(ascent.ops, ascent.below(name)))

    (first,) = network.through(state, images[:1], read)
    _, places, features = first.shape
    images, rows, wanted = layer.choose(images, places, rng)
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
