"""Layers in their places: their names, their shapes, and the ways up and down through them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cogloop import Array, Arrays, InputError, map_tiles, safe_name
from cogloop_convsom.layers import Columns, Layer, Mirroring, Shape, Tensor
from cogloop_convsom.maps import LearningLayer
from cogloop_som import Engine

Result = TypeVar("Result")

IMAGE = "image"
MOST_ACTIVITY = 1 << 28
"""The most values of one layer for one image."""
TILES_A_TASK = 16


class Site(NamedTuple):
    layer: Layer
    sources: tuple[str, ...]
    """The layers whose activity it takes: one, or the last of each column."""
    key: str
    """Where it stands in a scenario."""


def arrange(layers: Sequence[Layer]) -> dict[str, Site]:
    """Every layer by name, those within columns too, each after its sources."""
    sites: dict[str, Site] = {}

    def stack(layers: Sequence[Layer], below: str, key: str, prefix: str) -> str:
        seen: Counter[str] = Counter()
        for number, layer in enumerate(layers):
            here, sources = f"{key}.{number}", [below]
            if isinstance(layer, Columns):
                sources = [
                    stack(layer.columns[name], below, f"{here}.columns.{name}", f"{prefix}{name}_")
                    for name in layer.names
                ]
            kind = re.sub(r"\B([A-Z])", r"_\1", type(layer).__name__).lower()
            seen[kind] += 1
            usual = kind if kind == "top" else f"{prefix}{kind}_{seen[kind]}"
            below = safe_name(layer.name or usual)
            if below in (IMAGE, *sites):
                raise InputError(f"the name {below!r} is taken; give this layer another", here)
            sites[below] = Site(layer, tuple(sources), here)
        return below

    stack(layers, IMAGE, "layers", "")
    return sites


class Network:
    """The layers for images of one shape."""

    def __init__(self, sites: dict[str, Site], image: tuple[int, ...], engine: Engine) -> None:
        self.sites, self.engine = sites, engine
        self.shapes = {IMAGE: Shape(*(image[2:] or (1,)), *image[:2])}
        for name, site in sites.items():
            with self._blaming(name):
                self.shapes[name] = site.layer.shape_above(self.shape_below(name))
                if self.shapes[name].size > MOST_ACTIVITY:
                    raise InputError(f"it would give more than {MOST_ACTIVITY:,} values an image")
        largest = max(each.size for each in self.shapes.values())
        self.tile = max(1, engine.tile_cells // largest)
        """How many images' activity stays in the cache."""

    def shape_below(self, name: str) -> Shape:
        layer, sources, _ = self.sites[name]
        if isinstance(layer, Columns):
            return Shape(sum(self.shapes[each].size for each in sources), 1, 1)
        return self.shapes[sources[0]]

    def needs_many_below(self, name: str) -> bool:
        """Whether any layer below this one is best given many images at once."""
        return any(
            self.sites[each].layer.images_at_once > 1 or self.needs_many_below(each)
            for each in self.sites[name].sources
            if each != IMAGE
        )

    def own(self, state: Arrays, name: str) -> Arrays:
        layer = self.sites[name].layer
        names = layer.declare() if isinstance(layer, LearningLayer) else ()
        return {each: state[f"{name}_{each}"] for each in names}

    def through(
        self, state: Arrays, images: Array, read: Callable[["Ascent"], Result]
    ) -> Iterator[Result]:
        """Pass images up a few at a time, since a layer's activity for all is vast."""
        tile = max(self.tile, *(site.layer.images_at_once for site in self.sites.values()))

        def work(first: int) -> list[Result]:
            starts = range(first, min(first + TILES_A_TASK * tile, len(images)), tile)
            return [read(Ascent(self, state, images[each : each + tile])) for each in starts]

        for results in map_tiles(work, range(0, len(images), TILES_A_TASK * tile)):
            yield from results

    def down(self, state: Arrays, name: str, activity: Array) -> Array:
        """The image that a layer's activity stands for, over (item, channel, y, x).

        Activity over part of a layer gives the part of the image that it sees. Columns are summed.
        """
        if name == IMAGE:
            return activity
        (layer, sources, _), shape = self.sites[name], self.shape_below(name)
        below = layer.down(self.own(state, name), activity, shape)
        if activity.shape[1:] == self.shapes[name]:  # Windows may leave an edge uncovered.
            below = np.pad(
                below, [(0, 0), *((0, a - b) for a, b in zip(shape, below.shape[1:], strict=True))]
            )
        shapes = [self.shapes[each] for each in sources]
        parts = [below]
        if isinstance(layer, Columns):
            rows = np.split(below, np.cumsum([each.size for each in shapes])[:-1], axis=1)
            parts = [row.reshape(-1, *each) for row, each in zip(rows, shapes, strict=True)]
        images = [self.down(state, *each) for each in zip(sources, parts, strict=True)]
        return np.asarray(np.sum(images, axis=0))

    @contextmanager
    def _blaming(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            problem = f"the layer {name!r} cannot take {self.shape_below(name)}: {error.problem}"
            raise InputError(problem, f"{self.sites[name].key}.{error.key}".rstrip(".")) from error


class Ascent:
    """Some images on their way up. A layer's activity is worked out when it is first needed."""

    def __init__(self, network: Network, state: Arrays, images: Array) -> None:
        self.network, self.state, self.images = network, state, images
        self.ops: Any = network.engine.ops
        pixels = images.reshape(*images.shape[:3], -1).transpose(0, 3, 1, 2)
        self.known = {IMAGE: self.ops.array(np.ascontiguousarray(pixels, np.float32))}

    def activity(self, name: str) -> Tensor:
        if name not in self.known:
            own = self.network.own(self.state, name)
            self.known[name] = self.network.sites[name].layer.up(self.ops, own, self.below(name))
        return self.known[name]

    def below(self, name: str) -> Tensor:
        layer, sources, _ = self.network.sites[name]
        images, tile = self.images, self.network.tile
        if len(images) > tile and not self.network.needs_many_below(name):
            parts = (images[first : first + tile] for first in range(0, len(images), tile))
            inputs = [Ascent(self.network, self.state, part).below(name) for part in parts]
            return self.ops.concatenate(inputs)
        activities = [self.activity(each) for each in sources]
        if isinstance(layer, Mirroring):
            mirrored = Ascent(self.network, self.state, images[:, :, ::-1]).activity(sources[0])
            return layer.joined(self.ops, activities[0], mirrored)
        return layer.joined(self.ops, activities) if isinstance(layer, Columns) else activities[0]
