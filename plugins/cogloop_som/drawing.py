"""Drawing a map's units as squares or hexagons, row 0 at the top."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from cogloop import Array

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.collections import PolyCollection

Size: TypeAlias = tuple[float, float]

LONGEST_SIDE = 1.8
"""A panel is at most so many times as wide as it is high, or the other way round."""
SMALLEST_TYPE, LARGEST_TYPE = 3.5, 9.0
BORDER_COLOUR = "crimson"


def centres(survey: xr.Dataset) -> Array:
    return np.stack([survey["map_x"].values, survey["map_y"].values], axis=1)


def panel_size(survey: xr.Dataset, inches: float) -> Size:
    width, height = np.ptp(centres(survey), axis=0) + 1
    stretch = np.clip(width / height, 1 / LONGEST_SIDE, LONGEST_SIDE) ** 0.5
    return inches * stretch, inches / stretch


def paint(axes: Axes, survey: xr.Dataset, **style: Any) -> PolyCollection:
    """Regular polygons that tile the lattice. `style` goes to matplotlib's PolyCollection."""
    from matplotlib.collections import PolyCollection

    sides = int(survey["sides"][0])
    angles = (2 * np.arange(sides) + 1) * np.pi / sides
    corners = np.stack([np.cos(angles), np.sin(angles)], axis=1) / (2 * np.cos(np.pi / sides))
    style = {"edgecolors": "face", "linewidths": 0.3, **style}
    cells = PolyCollection(list(centres(survey)[:, None] + corners), **style)
    axes.add_collection(cells)
    axes.margins(0.01)
    axes.autoscale_view()
    axes.yaxis.set_inverted(True)
    axes.set_aspect("equal")
    axes.set_axis_off()
    if "unit_cluster" in survey:
        _draw_borders(axes, survey, sides)
    return cells


def _draw_borders(axes: Axes, survey: xr.Dataset, sides: int) -> None:
    """A line along each side that two cells of different clusters share."""
    from matplotlib.collections import LineCollection
    from scipy.spatial import KDTree

    places, cluster = centres(survey), survey["unit_cluster"].values
    pairs = KDTree(places).query_pairs(1.01, output_type="ndarray")
    a, b = places[pairs[cluster[pairs[:, 0]] != cluster[pairs[:, 1]]].T]
    middle, half_side = (a + b) / 2, (b - a)[:, ::-1] * [1, -1] * np.tan(np.pi / sides) / 2
    ends = np.stack([middle - half_side, middle + half_side], axis=1)
    lines = LineCollection(list(ends), colors=BORDER_COLOUR, linewidths=2, capstyle="round")
    axes.add_collection(lines, autolim=False)


def write(
    axes: Axes, survey: xr.Dataset, texts: dict[int, str], panel: Size, dark: Array | None = None
) -> None:
    """Write in units' cells, unless the type would be too small to read."""
    places, lines = centres(survey), [text.split("\n") for text in texts.values()]
    cell = 0.8 * 72 * min(np.array(panel) / (np.ptp(places, axis=0) + 1))
    if not lines or cell < 2 * SMALLEST_TYPE:
        return
    widest = np.quantile([max(map(len, each)) for each in lines], 0.75)
    size = np.clip(
        cell / max(0.62 * widest, 1.2 * max(map(len, lines))), SMALLEST_TYPE, LARGEST_TYPE
    )
    for unit, text in texts.items():
        colour = "white" if dark is not None and dark[unit] else "black"
        x, y = places[unit]
        axes.text(x, y, text, size=size, color=colour, ha="center", va="center", parse_math=False)
