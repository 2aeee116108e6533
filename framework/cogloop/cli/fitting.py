"""Fits, comparisons and recoveries in a terminal."""

from pathlib import Path

import pandas as pd

from cogloop.cli.bars import progress_bars
from cogloop.cli.console import console, errors, say
from cogloop.cli.execution import SHOWN_FAILURES, summarise
from cogloop.execution.options import Options
from cogloop.fitting import study
from cogloop.fitting.problem import Problem
from cogloop.report import folder
from cogloop.scenario.document import Scenario
from cogloop.trace.netcdf import open_trace


def fit(scenario: Scenario, out: Path, options: Options) -> list[str]:
    """Gives what has failed, as the other commands here do."""
    problem = Problem(scenario)
    with (
        progress_bars(problem.plan, out, "fits") as bars,
        study.fitter_for(problem, out, options, bars.advance) as fitter,
    ):
        outcome = study.save(fitter, fitter.fit_all(), out)
    with open_trace(out / folder.TRACE, just_written=True) as trace:
        summarise(trace, outcome, out)
    for name in (folder.FITS, study.FITTED):
        say(f"  {out / name}")
    return outcome.failures


def compare(scenarios: list[Scenario], out: Path, options: Options) -> list[str]:
    problems = [Problem(each) for each in scenarios]
    with progress_bars(problems[0].plan, out, "fits") as bars:
        findings = study.compare(problems, out, options, bars.advance)
    return show(findings, out)


def recover(
    scenarios: list[Scenario], participants: int | None, out: Path, options: Options
) -> list[str]:
    problems = [Problem(each, needs_data=False) for each in scenarios]
    with progress_bars(problems[0].plan, out, "fits") as bars:
        findings = study.recover(problems, participants, out, options, bars.advance)
    return show(findings, out)


def show(findings: study.Findings, out: Path) -> list[str]:
    for section in findings.sections:
        say(f"\n{section.heading}", style="bold")
        table = pd.DataFrame(section.cells(), columns=section.table.columns)
        say(table.set_index(table.columns[0]).rename_axis(None).to_string(line_width=console.width))
        console.print(section.text, style="dim")
    for line in findings.failures[:SHOWN_FAILURES]:
        errors.print(f"failed: {line}")
    say(f"\nThe results are in {out}")
    for path in findings.files:
        say(f"  {path}")
    return findings.failures
