"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from cogloop.components.plugin_file import register_file

ScenarioName = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A path, or a shipped name such as dpan/dog-cat.")
]
ScenarioNames = Annotated[
    list[str], typer.Argument(metavar="SCENARIO...", help="Paths, or shipped names.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key, such as learner.units=40."),
]
Seeds = Annotated[int | None, typer.Option(metavar="N", help="Use the seeds 0 to N-1.")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where the results go. [default: a new folder in results/]"),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier result.")]


def _load_plugins(paths: list[Path] | None) -> None:
    for path in paths or ():
        register_file(path)


Plugins = Annotated[
    list[Path] | None,
    typer.Option(
        "--plugin",
        metavar="FILE",
        help="Load the components in a Python file.",
        callback=_load_plugins,
    ),
]
Resume = Annotated[bool, typer.Option("--resume", help="Run only what the folder still lacks.")]
MixVersions = Annotated[
    bool,
    typer.Option("--mix-versions", help="Resume although code was upgraded or edited since."),
]
Shrink = Annotated[
    bool,
    typer.Option("--shrink", help="Resume although the trace will lose seeds or conditions."),
]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Local processes. [default: as many as pay off]")
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
CheckpointEvery = Annotated[
    float, typer.Option(metavar="SECONDS", help="The least time between a run's checkpoints.")
]
