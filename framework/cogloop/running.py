"""`run`: a scenario, from Python."""

import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import xarray as xr

from cogloop.errors import listed
from cogloop.results import folder
from cogloop.results.reading import problems
from cogloop.results.trace import assemble
from cogloop.runner import run_all
from cogloop.scenario.document import Scenario, Source
from cogloop.scenario.plan import Plan


def run(
    scenario: Source,
    *,
    settings: Mapping[str, Any] | None = None,
    seeds: int | Sequence[int] | None = None,
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
) -> xr.DataTree:
    """Run a scenario (a path, a shipped name or a dict) and return its trace.

    `settings` gives dotted keys new values, as `--set` does. Files are written only with `out`.
    """
    plan = Plan(Scenario.read(scenario).override(dict(settings or {}), seeds))
    if out is not None:
        folder.prepare(Path(out), overwrite=overwrite)
    trace = assemble(plan, run_all(plan))
    failures = problems(trace)
    if out is not None:
        failures += folder.save(trace, Path(out)).figure_errors
    if failures:
        warnings.warn(f"not everything finished: {listed(failures)}", RuntimeWarning, stacklevel=2)
    return trace
