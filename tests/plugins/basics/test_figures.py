"""A figure averages over seeds and items, and over another dimension only when asked."""

import numpy as np
import pytest

import cogloop
from cogloop_basics import Bars, Curves, Dots, HeatMap
from toys import scenario


@cogloop.component
class Decided(cogloop.Probe):
    """Every item gives the first of two options 0.9."""

    def declare(self, learner, items):
        return {"probability": cogloop.Variable("item", "option")}

    def observe(self, moment):
        return {"probability": np.tile([0.9, 0.1], (len(moment.items), 1))}


@pytest.fixture(scope="module")
def trace():
    probes = {"p": Decided(every=1)}
    return cogloop.run(scenario(probes=probes, training={"epochs": 2}, seeds=2))


def drawn(figure):
    """The distinct values of all bars, lines, dots and shades."""
    values = []
    for axes in figure.axes:
        values += [bar.get_height() for bar in axes.patches]
        values += [y for line in axes.lines for y in line.get_ydata()]
        values += [v for image in axes.images for v in image.get_array().flat]
        if not values:
            values += [x for dots in axes.collections for x, _ in dots.get_offsets()]
    return set(np.round(values, 9))


@pytest.mark.parametrize(
    "figure",
    [
        Bars(value="p/probability", by="size"),
        Curves(values="p/probability"),
        Dots(values="p/probability"),
        HeatMap(value="p/probability", x="epoch", y="item"),
    ],
    ids=lambda each: type(each).__name__,
)
def test_options_are_drawn_apart_unless_they_are_pooled_or_picked(figure, trace):
    assert drawn(figure.draw(trace)) == {0.9, 0.1}
    assert drawn(figure.changed(pool="option").draw(trace)) == {0.5}
    assert drawn(figure.changed(where={"option": 0}).draw(trace)) == {0.9}
