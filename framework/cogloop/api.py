"""`run`, `fit`, `compare`, `recover` and `battery`: scenarios, from Python."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xarray as xr

from cogloop.components.parameters import Origin, conform
from cogloop.errors import InputError, list_names
from cogloop.execution.options import Options
from cogloop.execution.runner import complete
from cogloop.execution.store import MemoryStore
from cogloop.files import storage
from cogloop.interfaces.battery import BatteryExperiment
from cogloop.interfaces.learner import Learner
from cogloop.machine.quotas import memory_quota
from cogloop.report import folder
from cogloop.report.fit_summary import failed_fits
from cogloop.scenario.document import Scenario, Source
from cogloop.scenario.plan import Plan
from cogloop.trace.assembling import in_memory
from cogloop.trace.netcdf import open_trace
from cogloop.trace.reading import problems

if TYPE_CHECKING:  # Fitting loads SciPy's optimisers, which `run` should not wait for.
    from cogloop.fitting.problem import Problem
    from cogloop.fitting.study import Findings

LOADED_BYTES = 256 << 20


def run(
    scenario: Source,
    *,
    settings: Mapping[str, Any] | None = None,
    seeds: int | Sequence[int] | None = None,
    out: str | PathLike[str] | None = None,
    **options: Any,
) -> xr.DataTree:
    """Run a scenario (a path, a shipped name or a dict) and return its trace.

    `settings` gives dotted keys new values, as `--set` does. The other keywords are the command's
    options: `resume`, `overwrite`, `mix_versions`, `shrink`, `jobs`, `scheduler` and
    `checkpoint_every`.
    Files are written only with `out`, and a large trace is then opened lazily.
    """
    chosen = _options(options, out)
    plan = Plan(Scenario.read(scenario).override(dict(settings or {}), seeds))
    if out is None:
        trace = _without_files(plan, chosen)
        failures = problems(trace)
    else:
        failures = folder.run_into(Path(out), plan, chosen).failures
        trace = _reopened(Path(out))
    _warn(failures)
    return trace


def fit(
    scenario: Source,
    *,
    settings: Mapping[str, Any] | None = None,
    seeds: int | Sequence[int] | None = None,
    out: str | PathLike[str] | None = None,
    **options: Any,
) -> xr.DataTree:
    """Fit a scenario, and return the trace at the best values, with the group `fit`.

    The other keywords are those of `run`.
    """
    from cogloop.fitting import results, study

    (problem,), chosen = _problems([scenario], settings, seeds), _options(options, out)
    with study.fitter_for(problem, Path(out) if out else None, chosen, _quietly) as fitter:
        fits = fitter.fit_all()
        if out is not None:
            _warn(study.save(fitter, fits, Path(out)).failures)
            return _reopened(Path(out))
    trace = _without_files(study.fitted_plan(problem, fits), chosen)
    trace["fit"] = results.fit_group(problem, fits)
    _warn(problems(trace) + failed_fits(trace))
    return trace


def compare(
    *scenarios: Source,
    settings: Mapping[str, Any] | None = None,
    seeds: int | Sequence[int] | None = None,
    out: str | PathLike[str] | None = None,
    **options: Any,
) -> Findings:
    """Fit the models of some scenarios to the same data, and compare them.

    The result has a `summary` with a row a model, `fits` with a row a fit, and a `figure`.
    """
    from cogloop.fitting import study

    given = _problems(scenarios, settings, seeds)
    found = study.compare(given, Path(out) if out else None, _options(options, out), _quietly)
    _warn(found.failures)
    return found


def recover(
    *scenarios: Source,
    participants: int | None = None,
    settings: Mapping[str, Any] | None = None,
    seeds: int | Sequence[int] | None = None,
    out: str | PathLike[str] | None = None,
    **options: Any,
) -> Findings:
    """Simulate participants with each scenario's model, and fit every model to them.

    The result has a `summary` with a row a parameter, `fits` with a row a fit, and a `figure`.
    """
    from cogloop.fitting import study

    given = _problems(scenarios, settings, seeds, needs_data=False)
    found = study.recover(
        given, participants, Path(out) if out else None, _options(options, out), _quietly
    )
    _warn(found.failures)
    return found


def battery(
    *learners: str | PathLike[str] | Learner,
    experiments: Sequence[str | PathLike[str] | BatteryExperiment] = (),
    out: str | PathLike[str] | None = None,
    **options: Any,
) -> Findings:
    """Fit some learners to a battery of experiments with people; by default, all to all.

    The result has a `summary` with a row for each model in each experiment, `fits` with a row a
    fit, and a `figure`.
    """
    from cogloop.fitting.battery import entries, grid

    designs = entries.designs([experiments] if isinstance(experiments, str) else experiments)
    entrants, chosen = entries.entrants(learners, designs), _options(options, out)
    found = grid.Battery(designs, entrants, Path(out) if out else None, chosen).run()
    _warn(found.failures)
    return found


def _problems(
    scenarios: Sequence[Source],
    settings: Mapping[str, Any] | None,
    seeds: int | Sequence[int] | None,
    needs_data: bool = True,
) -> list[Problem]:
    from cogloop.fitting.problem import Problem

    if not scenarios:
        raise InputError("at least one scenario is needed")
    read = (Scenario.read(each).override(dict(settings or {}), seeds) for each in scenarios)
    return [Problem(each, needs_data=needs_data) for each in read]


def _options(given: Mapping[str, Any], out: object) -> Options:
    options: Options = conform(given, Options, Origin())
    if options.resume and out is None:
        raise InputError("needs `out`, the folder to resume", "resume")
    return options


def _quietly(done: int, total: int) -> None:
    pass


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
    if 2 * plan.trace_bytes > memory_quota():
        size = storage.in_words(plan.trace_bytes)
        raise InputError(f"a trace of about {size} will not fit in memory; give a folder as `out`")
    store = MemoryStore()
    complete(plan, store, options)
    return in_memory(plan, store)
