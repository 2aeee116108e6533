"""Statistics over seeds."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

from cogloop import (
    Analysis,
    InputError,
    Layout,
    Variable,
    Variables,
    component,
    find,
    masked,
    parameter,
    split_value,
)

if TYPE_CHECKING:
    import xarray as xr

STATISTICS = {
    "mean": "mean over seeds",
    "sd": "standard deviation over seeds",
    "median": "median over seeds",
    "low": "lower end of the mean's confidence interval",
    "high": "upper end of the mean's confidence interval",
    "n": "seeds that have a value",
}


@component
class Summary(Analysis):
    """A value's mean, median, spread and Student's confidence interval over seeds."""

    value: str = parameter(help='what to summarise, as "GROUP/VARIABLE"')
    confidence: float = parameter(
        default=0.95, above=0, at_most=0.9999, help="the confidence level of the interval"
    )

    def declare(self, layout: Layout) -> Variables:
        dims = find(layout, self.value).dims
        if "seed" not in dims:
            raise InputError(f"{self.value} has no seed dimension")
        kept = [dim for dim in dims if dim != "seed"]
        group = layout[split_value(self.value)[0]]
        labels = {name: each for name, each in group.items() if each.coordinate}
        if clash := STATISTICS.keys() & labels.keys():
            raise InputError(
                f"has a result named {min(clash)}, which is also a label; rename the label"
            )
        return labels | {name: Variable(*kept, help=text) for name, text in STATISTICS.items()}

    def analyse(self, trace: xr.DataTree) -> xr.Dataset:
        return over_seeds(masked(trace, self.value), self.confidence)


def over_seeds(values: xr.DataArray, confidence: float = 0.95) -> xr.Dataset:
    import xarray as xr
    from scipy.special import stdtrit

    values = values.drop_vars(STATISTICS.keys() & values.coords.keys())
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # One seed has no sd.
        mean, sd, median = values.mean("seed"), values.std("seed", ddof=1), values.median("seed")
    n = values.count("seed")
    reach = stdtrit(n - 1, (1 + confidence) / 2) * sd / n**0.5
    results = (mean, sd, median, mean - reach, mean + reach, n)
    return xr.Dataset(
        {
            name: result.drop_attrs(deep=False).assign_attrs(description=text)
            for (name, text), result in zip(STATISTICS.items(), results, strict=True)
        }
    )
