"""`report.html`: the claims, figures and provenance of a trace, in one self-contained page."""

import base64
import io
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import jinja2
import matplotlib
import matplotlib.figure
import xarray as xr

from cogloop.components.parameters import Origin
from cogloop.components.registry import registry
from cogloop.data.variables import safe_name
from cogloop.errors import PluginError, failure
from cogloop.files import storage
from cogloop.interfaces.figure import Figure
from cogloop.report.fit_summary import failed_fits, fit_summary
from cogloop.report.scores import mean_scores
from cogloop.report.verdicts import Verdict, shown, tally
from cogloop.scenario.document import Scenario
from cogloop.scenario.plan import Study
from cogloop.trace.reading import problems, runs_of, scenario_of, sweep_dims

DOTS_PER_INCH = 130
MOST_SCORES = 100


class Picture(NamedTuple):
    caption: str
    png: str = ""
    error: str = ""


def figures(trace: xr.DataTree) -> list[Figure]:
    """The figures that a trace's scenario names or, if it names none, all that suit it."""
    return list(_named_figures(trace).values())


def draw(trace: xr.DataTree) -> dict[str, matplotlib.figure.Figure]:
    """Those figures, drawn, by name."""
    return {name: figure.draw(trace) for name, figure in _named_figures(trace).items()}


def save_figures(trace: xr.DataTree, folder: Path, ending: str) -> Iterator[Path]:
    folder.mkdir(exist_ok=True)
    for name, figure in draw(trace).items():
        path = folder / f"{safe_name(name)}.{ending}"
        # Journals refuse Type 3 fonts, and text in an SVG should stay editable.
        with (
            matplotlib.rc_context({"pdf.fonttype": 42, "svg.fonttype": "none"}),
            storage.replacing(path) as draft,
        ):
            figure.savefig(draft, format=ending, dpi=300)
        yield path


def _named_figures(trace: xr.DataTree) -> dict[str, Figure]:
    study = Study.of({"figures": scenario_of(trace)["figures"]}, Origin())
    suggested = _suggested(trace, only_of_fits=bool(study.figures))
    return study.figures | {
        f"{number}-{registry().kind_of(type(figure))}": figure
        for number, figure in enumerate(suggested, start=1)
        if type(figure) not in map(type, study.figures.values())
    }


def remarks(trace: xr.DataTree) -> list[str]:
    """What plugins have to say of a trace."""
    try:
        said = registry().manager.hook.cogloop_remarks(trace=trace)
    except Exception as error:
        return [f"A plugin could not remark on this trace: {failure(error)}"]
    return [line for lines in (*said, fit_summary(trace)) for line in lines]


def draw_all(trace: xr.DataTree) -> list[Picture]:
    return [_picture(figure, trace) for figure in figures(trace)]


def template(name: str) -> jinja2.Template:
    loader = jinja2.PackageLoader(__package__, "")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"shown": shown, "png": _png}
    return environment.get_template(name)


def page(trace: xr.DataTree, verdicts: list[Verdict], pictures: list[Picture]) -> str:
    scenario, runs = scenario_of(trace), runs_of(trace)
    return template("report.html.jinja").render(
        scenario=scenario,
        scenario_text=Scenario(scenario).to_toml(),
        runs=runs["status"].size,
        seeds=runs.sizes["seed"],
        sweep={dim: runs[dim].values.tolist() for dim in sweep_dims(trace)},
        problems=problems(trace) + failed_fits(trace),
        remarks=remarks(trace),
        verdicts=verdicts,
        tally=tally(verdicts),
        scores=list(islice(mean_scores(trace), MOST_SCORES + 1)),
        most_scores=MOST_SCORES,
        pictures=pictures,
        versions=json.loads(trace.attrs["versions"]),
        inputs=json.loads(trace.attrs["input_sha256"]),
    )


def _suggested(trace: xr.DataTree, *, only_of_fits: bool) -> Iterator[Figure]:
    if only_of_fits and "fit" not in trace.children:
        return
    for kind in registry().kinds(Figure.family):
        with suppress(PluginError):  # `cogloop list` reports it, and this scenario does not use it.
            figure = registry().load(Figure.family, kind)
            yield from figure.suggest(trace) if figure.shows_fit or not only_of_fits else ()


def _picture(figure: Figure, trace: xr.DataTree) -> Picture:
    caption = figure.caption or (type(figure).__doc__ or "").strip().split("\n")[0]
    try:
        return Picture(caption, _png(figure.draw(trace)))
    except Exception as error:
        return Picture(caption, error=failure(error))


def _png(figure: matplotlib.figure.Figure) -> str:
    figure.savefig(png := io.BytesIO(), format="png", dpi=DOTS_PER_INCH)
    return base64.b64encode(png.getvalue()).decode()
