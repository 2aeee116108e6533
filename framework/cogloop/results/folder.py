"""The output folder: trace.nc, claims.csv, report.html, and the runs that they were made from."""

from __future__ import annotations

import csv
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cogloop import storage
from cogloop.errors import InputError
from cogloop.execution.store import FolderStore
from cogloop.execution.sweep import Options
from cogloop.results.reading import problems
from cogloop.scenario.plan import Plan

if TYPE_CHECKING:
    import xarray as xr

    from cogloop.results.verdicts import Verdict

TRACE, CLAIMS, REPORT = RESULTS = ("trace.nc", "claims.csv", "report.html")
SAVED_RUNS = "saved-runs"
COLUMNS = ("claim", "source", "published", "measured", "verdict", "expected")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Outcome(NamedTuple):
    verdicts: list[Verdict]
    failures: list[str]
    """The runs, analyses and figures that failed."""


def numbered(folder: Path, options: Options) -> Path:
    """The first of `folder`, `folder-2`... that is new; to resume or overwrite, the last used."""
    names = (
        folder if n == 1 else folder.with_name(f"{folder.name}-{n}") for n in itertools.count(1)
    )
    used = list(itertools.takewhile(Path.exists, names))
    if used and (options.resume or options.overwrite):
        return used[-1]
    return folder.with_name(f"{folder.name}-{len(used) + 1}") if used else folder


def refuse_to_replace(folder: Path, options: Options) -> None:
    begun = FolderStore(folder / SAVED_RUNS).is_begun()
    if options.overwrite or (begun and options.resume):
        return
    if begun or any((folder / name).exists() for name in RESULTS):
        way_on = "add to it with --resume, " if begun else ""
        raise InputError(
            f"holds an earlier result; choose another folder, {way_on}or replace it with "
            "--overwrite",
            file=str(folder),
        )


@contextmanager
def claimed(folder: Path, plan: Plan, options: Options) -> Iterator[FolderStore]:
    """Take a folder for this plan alone, if its results will fit and replace nothing."""
    import filelock

    store = FolderStore(folder / SAVED_RUNS)
    refuse_to_replace(folder, options)
    storage.require_space(folder, 2 * plan.trace_bytes - store.size())  # The runs, and the trace.
    lock = filelock.FileLock(store.folder / "lock")
    try:
        store.folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except filelock.Timeout as error:
        raise InputError("is in use by another cogloop command", file=str(folder)) from error
    except OSError as error:
        raise InputError(
            f"cannot write results here: {error.strerror}", file=str(folder)
        ) from error
    try:
        refuse_to_replace(folder, options)  # Another command may have got in before the lock.
        for place in (folder, store.folder):
            for draft in place.glob(f"*{storage.DRAFT}"):
                draft.unlink(missing_ok=True)
        if options.resume and store.is_begun():
            store.resume(plan)
        else:
            store.begin(plan)
        yield store
    finally:
        lock.release()


def save(plan: Plan, store: FolderStore, folder: Path, **more: xr.Dataset) -> Outcome:
    from cogloop.results import trace

    plan.versions |= store.versions
    trace.write(plan, store, folder / TRACE, **more)
    with storage.open_lazily(folder / TRACE, "trace") as written:
        return write_report(written, folder)


def write_report(trace: xr.DataTree, folder: Path) -> Outcome:
    from cogloop.results.report import draw_all, page
    from cogloop.results.verdicts import verdicts

    judged, pictures = verdicts(trace), draw_all(trace)
    with (
        storage.replacing(folder / CLAIMS) as draft,
        draft.open("w", newline="", encoding="utf-8") as file,
    ):
        rows = ([_cell(getattr(each, column)) for column in COLUMNS] for each in judged)
        csv.writer(file).writerows([COLUMNS, *rows])
    with storage.replacing(folder / REPORT) as draft:
        draft.write_text(page(trace, judged, pictures), encoding="utf-8")
    return Outcome(judged, problems(trace) + [f"figure: {p.error}" for p in pictures if p.error])


def _cell(value: float | str) -> float | str:
    """Keep text from being taken for a formula by a spreadsheet."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
