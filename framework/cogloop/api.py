"""`run` and `fit`: a scenario, from Python."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

import xarray as xr

from cogloop.errors import InputError, list_names
from cogloop.execution.options import Options
from cogloop.execution.runner import complete
from cogloop.execution.store import MemoryStore
from cogloop.files import storage
from cogloop.fitting.old import Search, fit_into
from cogloop.machine.quotas import memory_quota
from cogloop.report import folder
from cogloop.scenario.document import Scenario, Source
from cogloop.scenario.plan import Plan
from cogloop.trace.assembling import in_memory
from cogloop.trace.netcdf import open_trace
from cogloop.trace.reading import problems

LOADED_BYTES = 256 << 20


def run(
    scenario: Source,
    *,
    settings: Mapping[str, Any] | None = None,
    seeds: int | Sequence[int] | None = None,
    out: str | PathLike[str] | None = None,
    resume: bool = False,
    mix_versions: bool = False,
    shrink: bool = False,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    checkpoint_every: float = 60,
) -> xr.DataTree:
    """Run a scenario (a path, a shipped name or a dict) and return its trace.

    `settings` gives dotted keys new values, as `--set` does; the rest are as on the command line.
    Files are written only with `out`, and a large trace is then opened lazily.
    """
    options = Options(
        resume=resume,
        mix_versions=mix_versions,
        shrink=shrink,
        overwrite=overwrite,
        jobs=jobs,
        scheduler=scheduler,
        checkpoint_every=checkpoint_every,
    )
    plan = Plan(Scenario.read(scenario).override(dict(settings or {}), seeds))
    if out is None:
        trace = _without_files(plan, options)
        failures = problems(trace)
    else:
        failures = folder.run_into(Path(out), plan, options).failures
        trace = _reopened(Path(out))
    _warn(failures)
    return trace


def fit(
    scenario: Source,
    *,
    settings: Mapping[str, Any] | None = None,
    seeds: int | Sequence[int] | None = None,
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> xr.DataTree:
    """Search a scenario's `[fit]` keys. Returns the best trace, with the group `fit`."""
    options = Options(overwrite=overwrite, jobs=jobs, scheduler=scheduler)
    search = Search(Scenario.read(scenario).override(dict(settings or {}), seeds))
    if out is not None:
        _warn(fit_into(Path(out), search, options).failures)
        return _reopened(Path(out))
    with closing(search.runner(options)) as runner:
        plan, history = search.run(runner)
    trace = _without_files(plan, options)
    trace["fit"] = history
    return trace


def _reopened(out: Path) -> xr.DataTree:
    trace = open_trace(out / folder.TRACE, just_written=True)
    if trace.nbytes <= LOADED_BYTES:
        trace.load().close()
    return trace


def _warn(failures: list[str]) -> None:
    if failures:
        warnings.warn(
            f"not everything finished: {list_names(failures)}", RuntimeWarning, stacklevel=3
        )


def _without_files(plan: Plan, options: Options) -> xr.DataTree:
    if options.resume:
        raise InputError("needs `out`, the folder to resume", "resume")
    if 2 * plan.trace_bytes > memory_quota():
        size = storage.in_words(plan.trace_bytes)
        raise InputError(f"a trace of about {size} will not fit in memory; give a folder as `out`")
    store = MemoryStore()
    complete(plan, store, options)
    return in_memory(plan, store)
