"""`replications.md`: the claims of every shipped scenario, published beside measured."""

import json
import re
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import jinja2

from cogloop.errors import InputError
from cogloop.files import storage
from cogloop.report.folder import TRACE
from cogloop.report.verdicts import ORIGINS, Verdict, shown, tally, verdicts
from cogloop.trace.netcdf import open_trace
from cogloop.trace.reading import problems, runs_of

PAGE = "replications.md"
# An underscore inside a word and a sign between spaces are plain text as they stand.
MARKUP = re.compile(r"[\\`*\[\]|~$#]|[<&](?! )|(?<![^\W_])_|_(?![^\W_])")


class Replication(NamedTuple):
    name: str
    title: str
    seeds: int
    failures: int
    verdicts: list[Verdict]
    versions: list[str]


def write_page(names: Iterable[str], out: Path) -> Path:
    """From the traces in `out`, whichever command left them there."""
    found, absent = [], []
    for name in names:
        try:
            found.append(_replication(name, out / name / TRACE))
        except InputError:
            absent.append(name)
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"text": as_text, "tally": tally, "counts": _counts}
    source = files(__package__).joinpath(f"{PAGE}.jinja").read_text(encoding="utf-8")
    page = environment.from_string(source).render(
        scenarios=found,
        absent=absent,
        verdicts=[verdict for each in found for verdict in each.verdicts],
        versions=sorted({version for each in found for version in each.versions}),
    )
    with storage.replacing(out / PAGE) as draft:
        draft.write_text(page, encoding="utf-8")
    return out / PAGE


def as_text(value: float | str) -> str:
    """On one line, and with nothing that Markdown would take for markup."""
    return MARKUP.sub(r"\\\g<0>", " ".join(shown(value).split()))


def _replication(name: str, path: Path) -> Replication:
    with open_trace(path) as trace:
        versions = json.loads(trace.attrs["versions"])
        return Replication(
            name=name,
            title=trace.attrs["title"],
            seeds=runs_of(trace).sizes["seed"],
            failures=len(problems(trace)),
            verdicts=verdicts(trace),
            # A name of several words is that of a digest of code, which tells a reader nothing.
            versions=[f"{name} {each}" for name, each in versions.items() if " " not in name],
        )


def _counts(judged: list[Verdict]) -> str:
    origins = ([each for each in judged if each.origin == origin] for origin in ORIGINS)
    held = (f"{sum(v.verdict == 'holds' for v in own)} of {len(own)}" for own in origins)
    return " | ".join([*held, str(sum(each.surprising for each in judged))])
