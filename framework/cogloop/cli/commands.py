"""The commands. Each imports what it needs, so that `--help` and `list` start quickly."""

import io
import os
import shlex
import shutil
import subprocess
import sys
from enum import StrEnum
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from cogloop.cli import catalogue
from cogloop.cli.console import errors, say
from cogloop.cli.copying import copy_scenario
from cogloop.cli.flags import (
    CheckpointEvery,
    Jobs,
    MixVersions,
    Out,
    Overwrite,
    Plugins,
    Resume,
    ScenarioName,
    ScenarioNames,
    Scheduler,
    Seeds,
    Settings,
    Shrink,
)
from cogloop.cli.scaffold import Family, write_plugin
from cogloop.components.registry import registry
from cogloop.errors import CogloopError, InputError, unknown_name
from cogloop.execution.options import Options
from cogloop.execution.workers import collect_rarely
from cogloop.files.storage import in_words
from cogloop.report import folder
from cogloop.report.default_folder import default_folder, record_owner
from cogloop.scenario.document import Scenario
from cogloop.scenario.parsing import parse_setting
from cogloop.scenario.plan import Plan

RESULTS = Path("results")
ALL_SHIPPED = "(the shipped scenarios)"


class FigureFormat(StrEnum):
    PDF = "pdf"
    SVG = "svg"
    PNG = "png"


app = typer.Typer(
    help="Run models of category learning from scenario files.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def run(
    scenario: ScenarioName,
    out: Out = None,
    settings: Settings = None,
    seeds: Seeds = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: Resume = False,
    mix_versions: MixVersions = False,
    shrink: Shrink = False,
    overwrite: Overwrite = False,
    checkpoint_every: CheckpointEvery = 60,
    plugins: Plugins = None,
) -> None:
    """Run a scenario, and write its trace, claims and report."""
    options = Options(
        jobs=jobs,
        scheduler=scheduler,
        resume=resume,
        mix_versions=mix_versions,
        shrink=shrink,
        overwrite=overwrite,
        checkpoint_every=checkpoint_every,
    )
    plan = Plan(_scenario(scenario, settings, seeds))
    out = out or default_folder(RESULTS / Path(scenario).stem, scenario, options)

    from cogloop.cli.execution import execute

    if execute(plan, out, options).failures:
        raise typer.Exit(1)


@app.command()
def check(
    scenario: ScenarioName, settings: Settings = None, seeds: Seeds = None, plugins: Plugins = None
) -> None:
    """Check a scenario and its data, and show what it would record."""
    plan = Plan(_scenario(scenario, settings, seeds))
    if plan.study.fit:
        from cogloop.fitting.problem import Problem

        Problem(plan.scenario, needs_data=plan.study.fit.objective is not None)
    catalogue.show_plan(plan)
    catalogue.show_layout(plan.layout)
    if 2 * plan.trace_bytes > (free := shutil.disk_usage(Path()).free):
        raise InputError(
            f"the trace and the saved runs need about {in_words(2 * plan.trace_bytes)}, but this "
            f"disk has {in_words(free)} free; record less, or run it with --out on another disk",
            file=scenario,
        )
    say("The scenario is ready to run.", style="green")


@app.command()
def copy(
    name: Annotated[str, typer.Argument(help="A shipped scenario, such as dpan/dog-cat.")],
    destination: Annotated[
        Path, typer.Argument(metavar="[TO]", help="A folder, or a name that ends in .toml.")
    ] = Path(),
) -> None:
    """Copy a shipped scenario and its data files, to edit. No file is ever replaced."""
    for path in (copies := copy_scenario(name, destination)):
        say(f"Wrote {path}")
    say(f"Edit it, and then run it with: {_typed(['cogloop', 'run', str(copies[0])])}")


@app.command("list")
def list_installed(
    plugins: Plugins = None,
    reference: Annotated[
        str | None,
        typer.Option(metavar="PACKAGE", help="Print a package's components in full, as Markdown."),
    ] = None,
) -> None:
    """List the installed components and scenarios."""
    if reference:
        say(catalogue.reference(reference))
    else:
        catalogue.show_installed()


@app.command()
def describe(
    kind: Annotated[str, typer.Argument(help="A kind such as dpan, or training, or claims.")],
    plugins: Plugins = None,
) -> None:
    """Show a component's parameters."""
    catalogue.show_kind(kind)


@app.command()
def report(
    directory: Annotated[Path, typer.Argument(metavar="DIR")],
    figures: Annotated[
        FigureFormat | None, typer.Option(help="Save each figure in DIR/figures too.")
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Rebuild report.html and claims.csv from the trace in a folder."""
    from cogloop.cli.execution import rebuild

    if directory.name == folder.TRACE and directory.is_file():
        directory = directory.parent
    if rebuild(directory, figures).failures:
        raise typer.Exit(1)


@app.command()
def replicate(
    topic: Annotated[
        str | None, typer.Argument(help="A topic such as dpan. [default: all]")
    ] = None,
    out: Out = None,
    seeds: Seeds = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: Resume = False,
    mix_versions: MixVersions = False,
    shrink: Shrink = False,
    overwrite: Overwrite = False,
) -> None:
    """Run the shipped scenarios, and fail if any verdict is not the one expected."""
    options = Options(
        jobs=jobs,
        scheduler=scheduler,
        resume=resume,
        mix_versions=mix_versions,
        shrink=shrink,
        overwrite=overwrite,
    )
    shipped = list(registry().scenarios)
    names = [
        name for name in shipped if topic is None or f"{name}/".startswith(f"{topic.strip('/')}/")
    ]
    if not names:
        topics = dict.fromkeys(name.split("/")[0] for name in shipped)
        raise InputError(unknown_name("topic", topic, [*topics, *shipped]))
    out = out or default_folder(RESULTS / "replication", ALL_SHIPPED, options)
    for name in names:
        folder.refuse_to_replace(out / name, options)
    record_owner(out, ALL_SHIPPED)

    from cogloop.cli.execution import replicate_all

    raise typer.Exit(replicate_all(names, out, seeds, options))


@app.command()
def fit(
    scenario: ScenarioName,
    out: Out = None,
    settings: Settings = None,
    seeds: Seeds = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: Resume = False,
    mix_versions: MixVersions = False,
    overwrite: Overwrite = False,
    plugins: Plugins = None,
) -> None:
    """Fit a scenario's model to data, and write the best values with their results."""
    from cogloop.cli import fitting

    options = Options(
        jobs=jobs,
        scheduler=scheduler,
        resume=resume,
        mix_versions=mix_versions,
        overwrite=overwrite,
    )
    out = out or default_folder(RESULTS / f"{Path(scenario).stem}-fit", scenario, options)
    if fitting.fit(_scenario(scenario, settings, seeds), out, options):
        raise typer.Exit(1)


@app.command()
def compare(
    scenarios: ScenarioNames,
    out: Out = None,
    settings: Settings = None,
    seeds: Seeds = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: Resume = False,
    mix_versions: MixVersions = False,
    overwrite: Overwrite = False,
    plugins: Plugins = None,
) -> None:
    """Fit several models to the same data, and compare them by AIC, BIC and held-out likelihood."""
    from cogloop.cli import fitting

    options = Options(
        jobs=jobs,
        scheduler=scheduler,
        resume=resume,
        mix_versions=mix_versions,
        overwrite=overwrite,
    )
    read = [_scenario(each, settings, seeds) for each in scenarios]
    if fitting.compare(read, out or _folder_for(scenarios, "comparison", options), options):
        raise typer.Exit(1)


@app.command()
def recover(
    scenarios: ScenarioNames,
    participants: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=2,
            max=100_000,
            help="How many to simulate. [default: as many as the trials have, or 40]",
        ),
    ] = None,
    out: Out = None,
    settings: Settings = None,
    seeds: Seeds = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: Resume = False,
    mix_versions: MixVersions = False,
    overwrite: Overwrite = False,
    plugins: Plugins = None,
) -> None:
    """Simulate participants and refit them, to see whether parameters and models are recovered."""
    from cogloop.cli import fitting

    options = Options(
        jobs=jobs,
        scheduler=scheduler,
        resume=resume,
        mix_versions=mix_versions,
        overwrite=overwrite,
    )
    read = [_scenario(each, settings, seeds) for each in scenarios]
    if fitting.recover(
        read, participants, out or _folder_for(scenarios, "recovery", options), options
    ):
        raise typer.Exit(1)


@app.command()
def battery(
    learners: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[LEARNER]...",
            help="Kinds of learner, or scenario files with a [learner]. [default: the usual ones]",
        ),
    ] = None,
    experiments: Annotated[
        list[str] | None,
        typer.Option(
            "--experiment", metavar="NAME", help="An experiment, or a scenario file. [default: all]"
        ),
    ] = None,
    out: Out = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: Resume = False,
    mix_versions: MixVersions = False,
    overwrite: Overwrite = False,
    plugins: Plugins = None,
) -> None:
    """Fit learners to a battery of experiments with people, and test each human finding."""
    from cogloop.cli.battery import battery

    options = Options(
        jobs=jobs,
        scheduler=scheduler,
        resume=resume,
        mix_versions=mix_versions,
        overwrite=overwrite,
    )
    out = out or _folder_for(learners or ["all"], "battery", options)
    if battery(learners or [], experiments or [], out, options):
        raise typer.Exit(1)


@app.command()
def new_plugin(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="Its name names the plugin.")],
    family: Annotated[Family, typer.Option(help="The interface to start from.")] = Family.LEARNER,
) -> None:
    """Write an installable package with a working component, a scenario and tests."""
    kind = write_plugin(directory, family)
    say(f"Wrote the {family} {kind!r}. Next:")
    for command in (
        ["pip", "install", "-e", f"{directory.absolute()}[test]"],
        ["pytest", str(directory)],
        ["cogloop", "run", f"{kind}/demo"],
    ):
        say(f"  {_typed(command)}")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal can show every name.
    collect_rarely()
    try:
        # Typer would load Pydantic to find no options, and add 40% to this row of the benchmarks.
        if sys.argv[1:] == ["list"]:
            _report_broken_plugins()
            list_installed()
            sys.exit(0)
        app(prog_name="cogloop")
    except (CogloopError, OSError) as error:
        errors.print(f"error: {error}")
        sys.exit(2)
    except MemoryError as error:
        errors.print(f"error: this needs more memory than there is. {error}")
        sys.exit(2)


def _show_version(asked: bool) -> None:
    if asked:
        say(f"cogloop {version('cogloop')}")
        raise typer.Exit


@app.callback()
def _report_broken_plugins(
    _: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    for name, problem in registry().broken.items():
        errors.print(f"warning: the plugin {name} is broken, and was left out: {problem}")


def _folder_for(scenarios: list[str], purpose: str, options: Options) -> Path:
    """A default folder that belongs to these scenarios together."""
    owner = ", ".join(Path(each).as_posix() for each in scenarios)
    out = default_folder(RESULTS / f"{Path(scenarios[0]).stem}-{purpose}", owner, options)
    out.mkdir(parents=True, exist_ok=True)
    record_owner(out, owner)
    return out


def _typed(command: list[str]) -> str:
    return subprocess.list2cmdline(command) if os.name == "nt" else shlex.join(command)


def _scenario(name: str, settings: list[str] | None, seeds: int | None) -> Scenario:
    return Scenario.read(name).override(dict(map(parse_setting, settings or [])), seeds)
