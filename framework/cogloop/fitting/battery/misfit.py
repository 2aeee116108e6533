"""How badly a trace fits people's data."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cogloop.components.parameters import component, parameter
from cogloop.data.layout import Layout, check_dims, find
from cogloop.data.names import Where
from cogloop.data.variables import Variable, Variables, safe_name
from cogloop.errors import located
from cogloop.interfaces.analysis import Analysis
from cogloop.interfaces.objective import LEAST_PROBABILITY, ValueObjective
from cogloop.scenario.experiment import REPLAYED
from cogloop.trace.reading import runs_of
from cogloop.trace.selection import require_runs, selected

if TYPE_CHECKING:
    import xarray as xr

LIKELIHOOD = f"{REPLAYED}/likelihood"


@component
class Misfit(Analysis):
    """The loss that a fit minimises, for each condition of one dimension of the sweep."""

    by: str = parameter(help="the dimension, such as that of the models")
    objective: ValueObjective | None = parameter(
        default=None, help="by default, minus the log-likelihood of the responses in [trials]"
    )

    def declare(self, layout: Layout) -> Variables:
        if self.objective:
            with located("objective"):
                self.objective.check(layout)
        value = self.objective.value if self.objective else LIKELIHOOD
        check_dims([self.by], find(layout, value).dims, "by")
        return {"loss": Variable(safe_name(self.by), help="lower is a better fit")}

    def analyse(self, trace: xr.DataTree) -> xr.Dataset:
        import xarray as xr

        labels = runs_of(trace)[by := safe_name(self.by)].values
        losses = [self._loss(trace, {by: label}) for label in labels.tolist()]
        return xr.Dataset({"loss": (by, losses)}, {by: labels})

    def _loss(self, trace: xr.DataTree, where: Where) -> float:
        from cogloop.fitting.evaluators import lined_up  # It loads xarray, which `list` need not.

        require_runs(trace, where)
        if self.objective:
            scorer, values = lined_up(self.objective, trace, where, {})
            return scorer.score(values).loss
        likelihood = selected(trace, LIKELIHOOD, where).mean("seed")
        return -float(np.log(likelihood.clip(LEAST_PROBABILITY)).sum())
