"""Running scenarios in a terminal, with a closing summary."""

from itertools import islice
from pathlib import Path

import xarray as xr
from rich.text import Text

from cogloop.cli.bars import progress_bars
from cogloop.cli.console import columns, console, errors, say
from cogloop.components.registry import registry
from cogloop.errors import CogloopError
from cogloop.execution.options import Options
from cogloop.report import folder
from cogloop.report.folder import Outcome
from cogloop.report.page import remarks, save_figures
from cogloop.report.replications import write_page
from cogloop.report.scores import mean_scores
from cogloop.report.verdicts import Verdict, shown, tally
from cogloop.scenario.document import Scenario
from cogloop.scenario.plan import Plan
from cogloop.trace.netcdf import open_trace
from cogloop.trace.reading import runs_of

COLOURS = {"holds": "green", "differs": "yellow", "missing": "red"}
SHOWN_FAILURES, SHOWN_SCORES = 5, 20


def execute(plan: Plan, out: Path, options: Options) -> Outcome:
    with progress_bars(plan, out) as bars:
        outcome = folder.run_into(out, plan, options, bars.advance)
    with open_trace(out / folder.TRACE, just_written=True) as trace:
        summarise(trace, outcome, out)
    return outcome


def rebuild(out: Path, figure_format: str | None) -> Outcome:
    with open_trace(out / folder.TRACE) as trace:
        outcome = folder.write_report(trace, out)
        summarise(trace, outcome, out)
        for path in save_figures(trace, out / "figures", figure_format) if figure_format else ():
            say(f"  {path}")
    return outcome


def replicate_all(names: list[str], out: Path, seeds: int | None, options: Options) -> int:
    """Run each scenario that can run, and give the exit status."""
    verdicts, failed, refused = [], [], []
    for name in names:
        try:
            outcome = execute(Plan(Scenario.read(name).override({}, seeds)), out / name, options)
        except CogloopError as error:
            errors.print(f"error: {error}\n")
            refused.append(name)
            continue
        verdicts += outcome.verdicts
        failed += [name] if outcome.failures else []
        say()
    surprises = [each.claim for each in verdicts if each.surprising]
    say("\n".join([*tally(verdicts), f"Unexpected verdicts: {len(surprises)}."]), style="bold")
    for words, lines in (("Unexpected", surprises), ("Failed", failed), ("Not run", refused)):
        for line in lines:
            say(f"{words}: {line}", style="red")
    if refused != names:
        say(f"Published beside measured: {write_page(registry().scenarios, out)}")
    return 2 if refused else 1 if surprises or failed else 0


def summarise(trace: xr.DataTree, outcome: Outcome, out: Path) -> None:
    for line in remarks(trace):
        say(line)
    if outcome.verdicts:
        _show_verdicts(outcome.verdicts)
    else:
        _show_scores(trace)
    for line in outcome.failures[:SHOWN_FAILURES]:
        errors.print(f"failed: {line}")
    if more := len(outcome.failures[SHOWN_FAILURES:]):
        errors.print(f"failed: {more} more; see the report")
    finished = runs_of(trace)["status"] == "finished"
    say(f"\n{int(finished.sum())} of {finished.size} runs finished. The results are in {out}")
    for name in folder.RESULTS:
        say(f"  {out / name}")


def _show_verdicts(verdicts: list[Verdict]) -> None:
    table = columns("claim", "published", "test", "measured", "verdict")
    for each in verdicts:
        verdict = Text(each.verdict, style=COLOURS[each.verdict])
        verdict.append(" (unexpected)" if each.surprising else "", style="red")
        claim, measured = Text(each.claim), Text(shown(each.measured))
        claim.append(each.caveats and f"\n{each.caveats}", style="dim")
        measured.append(each.uncertainty and f"\n({each.uncertainty})", style="dim")
        published = "" if each.published == each.test else shown(each.published)
        published += "" if each.origin == "published" else "\n(our check)"
        table.add_row(claim, published.strip(), each.test, measured, verdict)
    say()
    console.print(table)
    say("\n".join(tally(verdicts)))


def _show_scores(trace: xr.DataTree) -> None:
    scores = list(islice(mean_scores(trace), SHOWN_SCORES + 1))
    if not scores:
        return
    table = columns("measure", "condition" if scores[0].condition else "", "mean", "SD over seeds")
    for each in scores[:SHOWN_SCORES]:
        table.add_row(each.value, each.condition, shown(each.mean), shown(each.deviation))
    console.print(table)
    if scores[SHOWN_SCORES:]:
        say("The report has more scores.")
