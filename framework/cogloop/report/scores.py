"""The report's table of scores: what probes record as one number a run, such as an accuracy."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import xarray as xr

from cogloop.trace.reading import conditions, masked, sweep_dims


class MeanScore(NamedTuple):
    value: str
    condition: str
    mean: float
    deviation: float | str
    """Over the seeds; blank if there is only one."""
    seeds: int


def mean_scores(trace: xr.DataTree) -> Iterator[MeanScore]:
    dims = {*sweep_dims(trace), "seed"}
    for value in (
        f"{group}/{name}"
        for group, recorded in trace.children.items()
        if "probe" in recorded.attrs
        for name, variable in recorded.data_vars.items()
        if set(variable.dims) == dims and variable.dtype.kind == "f"
    ):
        for title, labels in conditions(trace).items():
            scores = masked(trace, value, labels).values
            if len(scores := scores[np.isfinite(scores)]):
                deviation = float(scores.std(ddof=1)) if len(scores) > 1 else ""
                yield MeanScore(value, title, float(scores.mean()), deviation, len(scores))
