"""Running scenarios in a terminal: the progress bars and the closing summary."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import xarray as xr
from rich import progress
from rich.text import Text

from cogloop import storage
from cogloop.cli.catalogue import show_plan
from cogloop.cli.console import columns, console, errors, say
from cogloop.errors import CogloopError
from cogloop.hooks import hook
from cogloop.registry import registry
from cogloop.results import folder
from cogloop.results.reading import problems, runs_of
from cogloop.results.report import remarks
from cogloop.results.trace import assemble
from cogloop.results.verdicts import Verdict, shown
from cogloop.runner import run_all
from cogloop.scenario.document import Scenario
from cogloop.scenario.plan import Plan

COLOURS = {"holds": "green", "differs": "yellow", "missing": "red"}
SHOWN_FAILURES = 5


class Outcome(NamedTuple):
    verdicts: list[Verdict]
    failures: list[str]


def execute(plan: Plan, out: Path) -> Outcome:
    show_plan(plan)
    with _progress_bars(len(plan.conditions) * len(plan.seeds)):
        records = list(run_all(plan))
    with errors.status("Writing the results"):
        trace = assemble(plan, records)
        reported = folder.save(trace, out)
    return _summarise(trace, reported, out)


def rebuild(out: Path) -> Outcome:
    trace = storage.read(out / folder.TRACE, "trace")
    return _summarise(trace, folder.write_report(trace, out), out)


def replicate_all(names: list[str], out: Path, seeds: int | None) -> int:
    """Run each scenario that can run, and give the exit status."""
    verdicts, failed, refused = [], [], []
    for name in names:
        try:
            plan = Plan(Scenario.read(name).override({}, seeds))
        except CogloopError as error:
            errors.print(f"error: {error}\n")
            refused.append(name)
            continue
        outcome = execute(plan, out / name)
        verdicts += outcome.verdicts
        failed += [name] if outcome.failures else []
        say()
    counts = ", ".join(f"{v}: {sum(each.verdict == v for each in verdicts)}" for v in COLOURS)
    surprises = [each.claim for each in verdicts if each.surprising]
    say(f"Claims: {len(verdicts)} ({counts}). Unexpected verdicts: {len(surprises)}.", style="bold")
    for words, lines in (("Unexpected", surprises), ("Failed", failed), ("Not run", refused)):
        for line in lines:
            say(f"{words}: {line}", style="red")
    return 2 if refused else 1 if surprises or failed else 0


class _Bars:
    def __init__(self, bars: progress.Progress, runs: int) -> None:
        self.bars = bars
        self.sweep, self.run = bars.add_task("all runs", total=runs), bars.add_task("", total=1)

    @hook
    def cogloop_run_start(self, run: str) -> None:
        self.bars.update(self.run, description=run, completed=0)

    @hook
    def cogloop_epoch_end(self, done: float) -> None:
        self.bars.update(self.run, completed=done * 0.999)  # A finished bar would stop its clock.

    @hook
    def cogloop_run_end(self) -> None:
        self.bars.advance(self.sweep)


@contextmanager
def _progress_bars(runs: int) -> Iterator[None]:
    with progress.Progress(
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=errors,
        transient=True,
        refresh_per_second=5,
    ) as bars:
        listener = _Bars(bars, runs)
        registry().manager.register(listener)
        try:
            yield
        finally:
            registry().manager.unregister(listener)


def _summarise(trace: xr.DataTree, reported: folder.Reported, out: Path) -> Outcome:
    for line in (lines := remarks(trace)):
        say(line)
    if reported.verdicts:
        table = columns("claim", "published", "measured", "verdict")
        for each in reported.verdicts:
            verdict = Text(each.verdict, style=COLOURS[each.verdict])
            verdict.append(" (unexpected)" if each.surprising else "", style="red")
            claim = each.claim + (f" [{each.note}]" if each.verdict == "missing" else "")
            table.add_row(claim, shown(each.published), shown(each.measured), verdict)
        console.print(*([""] if lines else []), table, "", sep="\n")
    failures = problems(trace) + reported.figure_errors
    for line in failures[:SHOWN_FAILURES]:
        errors.print(f"failed: {line}")
    if more := len(failures[SHOWN_FAILURES:]):
        errors.print(f"failed: {more} more; see the report")
    finished = runs_of(trace)["status"] == "finished"
    say(f"{int(finished.sum())} of {finished.size} runs finished. The results are in {out}")
    for name in folder.RESULTS:
        say(f"  {out / name}")
    return Outcome(reported.verdicts, failures)
