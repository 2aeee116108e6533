"""The output folder: trace.nc, claims.csv and report.html."""

from __future__ import annotations

import csv
import itertools
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cogloop import storage
from cogloop.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

    from cogloop.results.verdicts import Verdict

TRACE, CLAIMS, REPORT = RESULTS = ("trace.nc", "claims.csv", "report.html")
COLUMNS = ("claim", "source", "published", "measured", "verdict", "expected")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Reported(NamedTuple):
    verdicts: list[Verdict]
    figure_errors: list[str]


def unused(folder: Path) -> Path:
    """`folder` or, if that exists, the first of `folder-2`, `folder-3`... that does not."""
    numbered = (folder.with_name(f"{folder.name}-{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([folder], numbered) if not each.exists())


def prepare(folder: Path, *, overwrite: bool) -> None:
    """Make sure, before the work, that its results can be written and will replace nothing."""
    if not overwrite and any((folder / name).exists() for name in RESULTS):
        raise InputError(
            "holds an earlier result; choose another folder, or replace it with --overwrite",
            file=str(folder),
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"cannot write results here: {error.strerror}", file=str(folder)
        ) from error


def save(trace: xr.DataTree, folder: Path) -> Reported:
    storage.write(trace, folder / TRACE)
    return write_report(trace, folder)


def write_report(trace: xr.DataTree, folder: Path) -> Reported:
    from cogloop.results.report import draw_all, page
    from cogloop.results.verdicts import verdicts

    judged, pictures = verdicts(trace), draw_all(trace)
    with storage.replacing(folder / CLAIMS) as draft:  # noqa: SIM117
        with draft.open("w", newline="", encoding="utf-8") as file:
            rows = ([_cell(getattr(each, column)) for column in COLUMNS] for each in judged)
            csv.writer(file).writerows([COLUMNS, *rows])
    with storage.replacing(folder / REPORT) as draft:
        draft.write_text(page(trace, judged, pictures), encoding="utf-8")
    return Reported(judged, [f"figure: {each.error}" for each in pictures if each.error])


def _cell(value: float | str) -> float | str:
    """Keep text from being taken for a formula by a spreadsheet."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
