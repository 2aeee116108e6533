"""Writing the names of a scatter plot's points so that none covers another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from cogloop import Array
from cogloop_basics.figures.style import literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_TRIED = 400
SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
REACHES = (3, 11, 20, 30)
"""How far a name may stand from its point, in points of type. A line leads to a distant one."""


def name_points(axes: Axes, points: Array, names: Sequence[str]) -> int:
    """In a figure that is laid out, name as many points as there is room for, and count them."""
    scale = 72 / axes.figure.dpi
    spots = axes.transData.transform(points) * scale
    frame = axes.bbox.get_points() * scale
    centres, halves = list(spots), [np.full(2, 1.5)] * len(spots)
    for item in np.linalg.norm(spots - spots.mean(axis=0), axis=1).argsort()[::-1][:MOST_TRIED]:
        text = axes.annotate(
            literal(names[item]), points[item], (0, 0), textcoords="offset points",
            ha="center", va="center", size=6, in_layout=False,
        )  # fmt: skip
        half = np.array(text.get_window_extent().size) * scale / 2 + (1, 0)
        offsets = np.concatenate([SIDES * (half + reach) for reach in REACHES])
        tried = spots[item] + offsets
        covers = (np.abs(tried[:, None] - centres) < half + halves).all(axis=2).any(axis=1)
        inside = ((tried - half > frame[0]) & (tried + half < frame[1])).all(axis=1)
        if not (free := np.flatnonzero(inside & ~covers)).size:
            text.remove()
            continue
        text.set_position(offsets[free[0]])
        centres.append(tried[free[0]])
        halves.append(half)
        distance, side = divmod(free[0], len(SIDES))
        if distance:
            axes.annotate(
                "", points[item], SIDES[side] * REACHES[distance], textcoords="offset points",
                arrowprops={"arrowstyle": "-", "color": "0.7", "lw": 0.4, "shrinkA": 0}, zorder=0,
            )  # fmt: skip
    return len(centres) - len(spots)
