"""Whole fits, comparisons and recoveries: from scenarios to results, in memory or in a folder."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from cogloop.execution.options import Options
from cogloop.execution.runner import Progress, Runner
from cogloop.execution.store import FolderStore, MemoryStore
from cogloop.files import storage
from cogloop.fitting import comparison, recovery
from cogloop.fitting.fitter import Fitted, Fitter
from cogloop.fitting.problem import Problem
from cogloop.fitting.results import fit_group, fits_table, fitted_scenario, relocated
from cogloop.report import folder, model_tables
from cogloop.report.model_tables import Section
from cogloop.scenario.plan import Plan

FITTED = "fitted.toml"
SAVED_FITS = "saved-fits"


class Findings(NamedTuple):
    """What `compare` and `recover` give."""

    sections: list[Section]
    fits: pd.DataFrame
    """A row for each fit, as in fits.csv."""
    files: list[Path]
    failures: list[str]

    @property
    def summary(self) -> pd.DataFrame:
        """The comparison of the models, or the recovery of their parameters."""
        return self.sections[0].table

    @property
    def figure(self) -> Figure | None:
        return self.sections[0].figure

    def __repr__(self) -> str:
        return "\n\n".join(each.table.to_string(index=False) for each in self.sections)


@contextmanager
def fitter_for(
    problem: Problem, out: Path | None, options: Options, progress: Progress
) -> Iterator[Fitter]:
    """With a folder, each finished fit is saved there, so that the rest can be resumed."""
    with ExitStack() as stack:
        store = (
            stack.enter_context(folder.claimed(out, problem.plan, options, SAVED_FITS))
            if out
            else MemoryStore()
        )
        runner = stack.enter_context(closing(Runner(options)))
        yield Fitter(problem, runner, store, progress)


def fitted_plan(problem: Problem, fits: list[Fitted]) -> Plan:
    return Plan(fitted_scenario(problem, fits), problem.plan.cache)


def save(fitter: Fitter, fits: list[Fitted], out: Path) -> folder.Outcome:
    """Run the scenario with its best values, and write that with all the results."""
    problem, store = fitter.problem, FolderStore(out / folder.SAVED_RUNS)
    plan = fitted_plan(problem, fits)
    with storage.replacing(out / FITTED) as draft:
        draft.write_text(relocated(plan.scenario, out).to_toml(), encoding="utf-8")
    store.begin(plan)
    fitter.runner.complete(plan, store)
    outcome = folder.save(plan, store, out, fit=fit_group(problem, fits))
    model_tables.write_table(fits_table(problem, fits), out / folder.FITS)
    return outcome


def compare(
    problems: Sequence[Problem], out: Path | None, options: Options, progress: Progress
) -> Findings:
    """Fit every model, also to folds of the data, and set their scores side by side."""
    comparison.require_same_data(problems)
    tables, failures = [], []
    with _fitters(problems, out, options, progress) as fitters:
        for fitter, own in fitters.items():
            fits = fitter.fit_all()
            tables.append(comparison.scores(fitter, fits))
            failures += save(fitter, fits, own).failures if own else []
    table = pd.concat(
        [*tables, comparison.guessing(problems[0], problems[0].fit.folds)], ignore_index=True
    )
    each = problems[0].each if all(each.each == problems[0].each for each in problems) else []
    sections = [model_tables.comparison(comparison.summary(table, each))]
    return _findings("Comparison of models", sections, table, out, failures)


def recover(
    problems: Sequence[Problem],
    participants: int | None,
    out: Path | None,
    options: Options,
    progress: Progress,
) -> Findings:
    with _fitters(problems, out, options, progress) as fitters:
        table = recovery.recover(list(fitters), participants)
    sections = [model_tables.parameter_recovery(recovery.parameter_recovery(table), table)]
    if table["model"].nunique() > 1:
        sections.append(model_tables.model_recovery(recovery.model_recovery(table)))
    return _findings("Recovery of parameters and models", sections, table, out, [])


@contextmanager
def _fitters(
    problems: Sequence[Problem], out: Path | None, options: Options, progress: Progress
) -> Iterator[dict[Fitter, Path | None]]:
    """One for each scenario, with a folder of its own inside `out`. They share their workers."""
    comparison.distinct_names(problems)
    if out and (not options.resume or (out / folder.TRACE).exists()):
        folder.refuse_to_replace(
            out, options.changed(resume=False, mix_versions=False, shrink=False)
        )
    with ExitStack() as stack:
        fitters: dict[Fitter, Path | None] = {}
        for number, problem in enumerate(problems, start=1):
            own = out and out / f"{number}-{Path(problem.scenario.name).stem}".rstrip("-")
            fitter = stack.enter_context(fitter_for(problem, own, options, progress))
            fitter.runner = next(iter(fitters), fitter).runner
            fitters[fitter] = own
        yield fitters


def _findings(
    title: str, sections: list[Section], fits: pd.DataFrame, out: Path | None, failures: list[str]
) -> Findings:
    failed = fits[fits["failure"].fillna("") != ""]
    failures = failures or [
        f"{row.model}, {row.participant}: {row.failure}" for row in failed.itertuples()
    ]
    return Findings(
        sections, fits, model_tables.write(title, sections, fits, out) if out else [], failures
    )
