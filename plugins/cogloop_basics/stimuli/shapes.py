"""Coloured, textured shapes, after section 5.1.3 of Gorman's thesis."""

import itertools
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from cogloop import Array, InputError, Items, Stimulus, component, parameter, unknown_name

SIDE = 32
TYPICAL = {
    "square": ("blue", "plain"),
    "circle": ("red", "striped"),
    "triangle": ("green", "dotted"),
    "cross": ("yellow", "plain"),
    "ring": ("orange", "barred"),
    "diamond": ("cyan", "checked"),
    "star": ("violet", "slanted"),
    "crescent": ("pink", "barred"),
}
HUES = {
    **{"blue": 240, "red": 0, "green": 120, "yellow": 60},
    **{"orange": 30, "cyan": 180, "violet": 270, "pink": 330},
}
SHAPES = {
    "first": ("square", "circle", "triangle", "cross"),
    "second": ("ring", "diamond", "star", "crescent"),
}
WITHHELD = {
    "first": ("green square", "blue circle", "striped cross"),
    "second": ("checked ring", "slanted diamond", "cyan star", "orange crescent"),
}
RADII, SHIFT, HUE_JITTER = (9.5, 12.0), 2.5, 10.0
SHADE = 0.3
"""The brightness of a texture's darker parts."""
JOINER = " + "


class Kind(NamedTuple):
    shape: str
    colour: str
    texture: str

    @property
    def odd(self) -> list[str]:
        return [each for each in self[1:] if each not in TYPICAL[self.shape]]

    @property
    def odd_pairings(self) -> list[str]:
        return [f"{each} {self.shape}" for each in self.odd]


@component
class Shapes(Stimulus):
    """Four shapes on 32 x 32 colour images, each with a typical colour and texture.

    Size, place, hue and the texture's phase are jittered. The labels are `shape`, `colour`,
    `texture`, all three as `description`, the `odd` properties, and the `case`: typical, odd,
    withheld, or double for two odd properties. The test part has all 48 kinds equally often.
    """

    repertoire: Literal["first", "second"] = parameter(
        default="first",
        help="which of two sets of shapes to use; they share no shape, colour or texture",
    )
    count: int = parameter(
        default=2000, at_least=1, at_most=200_000, help="the number of training images"
    )
    test_per_kind: int = parameter(
        default=25,
        at_least=1,
        at_most=2000,
        help="the number of test images of each combination of shape, colour and texture",
    )
    typicality: float = parameter(
        default=0.8,
        above=0,
        at_most=1,
        help="how often a training image has its shape's typical colour, and likewise texture",
    )
    withheld: tuple[str, ...] | None = parameter(
        default=None,
        help='pairings of an odd property and a shape, such as "green square", that no training '
        "image has; by default there are three in the first set and four in the second",
    )

    def validate(self) -> None:
        pairings = dict.fromkeys(pairing for kind in self._kinds for pairing in kind.odd_pairings)
        for pairing in self.withheld or ():
            if pairing not in pairings:
                raise InputError(unknown_name("odd pairing", pairing, pairings), "withheld")

    @cached_property
    def _properties(self) -> list[tuple[str, ...]]:
        """Its colours, and its textures."""
        typical = (TYPICAL[shape] for shape in SHAPES[self.repertoire])
        return [tuple(dict.fromkeys(each)) for each in zip(*typical, strict=True)]

    @cached_property
    def _kinds(self) -> list[Kind]:
        shapes = SHAPES[self.repertoire]
        return [Kind(*each) for each in itertools.product(shapes, *self._properties)]

    def generate(self, rng: np.random.Generator) -> Items:
        chances = np.array([self._chance(kind) for kind in self._kinds])
        drawn = rng.choice(len(self._kinds), self.count, p=chances / chances.sum())
        kinds = [self._kinds[number] for number in drawn] + self._kinds * self.test_per_kind
        shapes = SHAPES[self.repertoire]
        typical = [Kind(shape, *TYPICAL[shape]) for shape in shapes]
        prototypes = np.stack([paint(kind, np.zeros(6)) for kind in typical])
        return Items(
            np.stack([paint(kind, rng.uniform(-1, 1, 6)) for kind in kinds]),
            labels=self._labels(kinds),
            held_out=np.arange(len(kinds)) >= self.count,
            prototypes=Items(prototypes, names=list(shapes), labels=self._labels(typical)),
        )

    def _chance(self, kind: Kind) -> float:
        if self._is_withheld(kind):
            return 0.0
        colour, texture = (
            (1 - self.typicality) / (len(choices) - 1) if each in kind.odd else self.typicality
            for each, choices in zip(kind[1:], self._properties, strict=True)
        )
        return colour * texture

    def _is_withheld(self, kind: Kind) -> bool:
        withheld = WITHHELD[self.repertoire] if self.withheld is None else self.withheld
        return any(pairing in withheld for pairing in kind.odd_pairings)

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
    darker = _darker(kind.texture, y, x, phase)
    brightness = (0.5 - outside).clip(0, 1) * np.where(darker, SHADE, 1.0)
    # Red, green and blue each rise and fall round the circle of hues, a third of it apart.
    apart = abs((HUES[kind.colour] + HUE_JITTER * hue - np.array([0, 120, 240]) + 180) % 360 - 180)
    return np.asarray(brightness[..., None] * (2 - apart / 60).clip(0, 1), np.float32)


def _darker(texture: str, y: Array, x: Array, phase: list[float]) -> Array:
    """Which pixels a texture shades."""

    def bands(at: Array, period: float, by: float) -> Array:
        return np.asarray(np.sin(2 * np.pi * at / period + np.pi * by) > 0)

    match texture:
        case "striped":
            return bands(y, 4, phase[0])
        case "dotted":
            return np.asarray(bands(y, 4, phase[0]) & bands(x, 4, phase[1]))
        case "barred":
            return bands(x, 5, phase[0])
        case "checked":
            return np.asarray(bands(y, 6, phase[0]) ^ bands(x, 6, phase[1]))
        case "slanted":
            return bands(x + y, 5, phase[0])
        case _:
            return np.zeros(y.shape, bool)


def _outside(shape: str, y: Array, x: Array, radius: float) -> Array:
    """About how many pixels each one lies beyond the shape's edge."""
    box, centre = np.maximum(abs(y), abs(x)), np.hypot(y, x)
    match shape:
        case "square":
            beyond = box - 0.9 * radius
        case "circle":
            beyond = centre - radius
        case "triangle":
            beyond = np.maximum(y - radius, (2 * abs(x) - y - radius) / 5**0.5)
        case "ring":
            beyond = abs(centre - 0.72 * radius) - 0.28 * radius
        case "diamond":
            beyond = (abs(y) + abs(x) - 1.1 * radius) / 2**0.5
        case "star":
            beyond = centre - radius * (0.8 + 0.28 * np.cos(5 * np.arctan2(x, -y)))
        case "crescent":
            beyond = np.maximum(centre - radius, 0.75 * radius - np.hypot(y, x - 0.7 * radius))
        case _:
            beyond = np.maximum(box - radius, np.minimum(abs(y), abs(x)) - 0.4 * radius)
    return np.asarray(beyond)
