"""Coloured, textured shapes, after section 5.1.3 of Gorman's thesis."""

import itertools
from typing import NamedTuple

import numpy as np

from cogloop import Array, InputError, Items, Stimulus, component, parameter, unknown_name

SIDE = 32
HUES = {"blue": 240, "red": 0, "green": 120, "yellow": 60}
TEXTURES = ("plain", "striped", "dotted")
TYPICAL = {
    "square": ("blue", "plain"),
    "circle": ("red", "striped"),
    "triangle": ("green", "dotted"),
    "cross": ("yellow", "plain"),
}
RADII, SHIFT, HUE_JITTER = (9.5, 12.0), 2.5, 10.0
PERIOD, SHADE = 4, 0.3
"""Of a texture: the pixels after which it repeats, and the brightness of its darker parts."""
JOINER = " + "


class Kind(NamedTuple):
    shape: str
    colour: str
    texture: str

    @property
    def odd(self) -> list[str]:
        return [each for each in self[1:] if each not in TYPICAL[self.shape]]


KINDS = [Kind(*each) for each in itertools.product(TYPICAL, HUES, TEXTURES)]


@component
class Shapes(Stimulus):
    """Four shapes on 32 x 32 colour images, each with a typical colour and texture.

    Size, place, hue and the texture's phase are jittered. The labels are `shape`, `colour`,
    `texture`, all three as `description`, the `odd` properties, and the `case`: typical, odd,
    withheld, or double for two odd properties. The test part has all 48 kinds equally often.
    """

    count: int = parameter(default=2000, at_least=1, at_most=200_000, help="training images")
    test_per_kind: int = parameter(
        default=25, at_least=1, at_most=2000, help="test images of each shape, colour and texture"
    )
    typicality: float = parameter(
        default=0.8,
        above=0,
        at_most=1,
        help="how often a training image has its shape's typical colour, and likewise texture",
    )
    withheld: tuple[str, ...] = parameter(
        default=("green square", "blue circle", "striped cross"),
        help="pairings of an odd property and a shape that no training image has",
    )

    def validate(self) -> None:
        pairings = dict.fromkeys(f"{each} {kind.shape}" for kind in KINDS for each in kind.odd)
        for pairing in self.withheld:
            if pairing not in pairings:
                raise InputError(unknown_name("odd pairing", pairing, pairings), "withheld")

    def generate(self, rng: np.random.Generator) -> Items:
        chances = np.array([self._chance(kind) for kind in KINDS])
        drawn = rng.choice(len(KINDS), self.count, p=chances / chances.sum())
        kinds = [KINDS[number] for number in drawn] + KINDS * self.test_per_kind
        typical = [Kind(shape, *properties) for shape, properties in TYPICAL.items()]
        prototypes = np.stack([paint(kind, np.zeros(6)) for kind in typical])
        return Items(
            np.stack([paint(kind, rng.uniform(-1, 1, 6)) for kind in kinds]),
            labels=self._labels(kinds),
            held_out=np.arange(len(kinds)) >= self.count,
            prototypes=Items(prototypes, names=list(TYPICAL), labels=self._labels(typical)),
        )

    def _chance(self, kind: Kind) -> float:
        if self._is_withheld(kind):
            return 0.0
        colour, texture = (
            (1 - self.typicality) / (len(choices) - 1) if each in kind.odd else self.typicality
            for each, choices in ((kind.colour, HUES), (kind.texture, TEXTURES))
        )
        return colour * texture

    def _is_withheld(self, kind: Kind) -> bool:
        return any(f"{each} {kind.shape}" in self.withheld for each in kind.odd)

    def _labels(self, kinds: list[Kind]) -> dict[str, list[str]]:
        def case(kind: Kind) -> str:
            return ("typical", "withheld" if self._is_withheld(kind) else "odd", "double")[
                len(kind.odd)
            ]

        return {
            **{name: [getattr(kind, name) for kind in kinds] for name in Kind._fields},
            "description": [JOINER.join(kind) for kind in kinds],
            "odd": [JOINER.join(kind.odd) for kind in kinds],
            "case": [case(kind) for kind in kinds],
        }


def paint(kind: Kind, jitter: Array) -> Array:
    """One image on black. Each of the six jitters runs from -1 to 1."""
    size, down, right, hue, *phase = jitter
    y, x = np.indices((SIDE, SIDE)) - (SIDE - 1) / 2
    outside = _outside(
        kind.shape, y - SHIFT * down, x - SHIFT * right, np.interp(size, (-1, 1), RADII)
    )
    rows, columns = (
        np.sin(2 * np.pi * at / PERIOD + np.pi * by) > 0
        for at, by in zip((y, x), phase, strict=True)
    )
    darker = {"plain": False, "striped": rows, "dotted": rows & columns}[kind.texture]
    brightness = (0.5 - outside).clip(0, 1) * np.where(darker, SHADE, 1.0)
    # Red, green and blue each rise and fall round the circle of hues, a third of it apart.
    apart = abs((HUES[kind.colour] + HUE_JITTER * hue - np.array([0, 120, 240]) + 180) % 360 - 180)
    return np.asarray(brightness[..., None] * (2 - apart / 60).clip(0, 1), np.float32)


def _outside(shape: str, y: Array, x: Array, radius: float) -> Array:
    """About how many pixels each one lies beyond the shape's edge."""
    box = np.maximum(abs(y), abs(x))
    match shape:
        case "square":
            beyond = box - 0.9 * radius
        case "circle":
            beyond = np.hypot(y, x) - radius
        case "triangle":
            beyond = np.maximum(y - radius, (2 * abs(x) - y - radius) / 5**0.5)
        case _:
            beyond = np.maximum(box - radius, np.minimum(abs(y), abs(x)) - 0.4 * radius)
    return np.asarray(beyond)
