"""The output folder: trace.nc, claims.csv, report.html, and the runs that they were made from."""

from __future__ import annotations

import csv
import io
import itertools
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from cogloop.errors import InputError
from cogloop.execution.options import Options
from cogloop.execution.runner import Progress, complete
from cogloop.execution.store import FolderStore
from cogloop.files import migration, storage
from cogloop.report.default_folder import record_owner
from cogloop.scenario.plan import Plan
from cogloop.trace import netcdf
from cogloop.trace.reading import problems

if TYPE_CHECKING:
    import xarray as xr

    from cogloop.report.verdicts import Verdict

log = logging.getLogger("cogloop")

TRACE, CLAIMS, REPORT = RESULTS = (netcdf.TRACE, "claims.csv", "report.html")
FITS = "fits.csv"
SAVED_RUNS = "saved-runs"
COLUMNS = (
    *("claim", "source", "published", "measured", "verdict", "expected"),
    *("origin", "seeds", "uncertainty", "control", "note", "tuned"),
)
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Outcome(NamedTuple):
    verdicts: list[Verdict]
    failures: list[str]
    """The runs, analyses and figures that failed."""


def refuse_to_replace(folder: Path, options: Options, saved: str = SAVED_RUNS) -> None:
    begun = FolderStore(folder / saved).is_begun()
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
def claimed(
    folder: Path, plan: Plan, options: Options, saved: str = SAVED_RUNS
) -> Iterator[FolderStore]:
    """Take a folder for this plan alone, if its results will fit and replace nothing."""
    store = FolderStore(folder / saved)
    refuse_to_replace(folder, options, saved)
    storage.require_space(folder, 2 * plan.trace_bytes - store.size())  # The runs, and the trace.
    with _locked(folder):
        refuse_to_replace(
            folder, options, saved
        )  # Another command may have got in before the lock.
        store.folder.mkdir(exist_ok=True)
        for place in (folder, store.folder):
            for draft in place.glob(f"*{storage.DRAFT}"):
                draft.unlink(missing_ok=True)
        if options.resume and store.is_begun():
            store.resume(plan, options)
        else:
            store.begin(plan)
        record_owner(folder, plan.scenario.name)
        yield store


def run_into(
    folder: Path, plan: Plan, options: Options, progress: Progress = lambda done, total: None
) -> Outcome:
    with claimed(folder, plan, options) as store:
        complete(plan, store, options, progress)
        return save(plan, store, folder)


def save(plan: Plan, store: FolderStore, folder: Path, **more: xr.Dataset) -> Outcome:
    """Write the results. `more` groups go in the trace, also when the folder is resumed."""
    import xarray as xr

    from cogloop.trace import assembling

    if store.resumed and (folder / TRACE).is_file():
        _keep_unsealed(folder / TRACE, plan, store)
    for name, dataset in more.items():
        _save_group(store, name, dataset)
    kept = {n: xr.load_dataset(io.BytesIO(f), engine="h5netcdf") for n, f in store.groups().items()}
    plan.versions |= store.mixed_versions
    assembling.write(plan, store, folder / TRACE, **kept)
    with netcdf.open_trace(folder / TRACE, just_written=True) as written:
        return write_report(written, folder)


def write_report(trace: xr.DataTree, folder: Path) -> Outcome:
    from cogloop.report.fit_summary import failed_fits
    from cogloop.report.page import draw_all, page
    from cogloop.report.verdicts import verdicts

    judged, pictures = verdicts(trace), draw_all(trace)
    with storage.replacing(folder / REPORT) as draft:
        draft.write_text(page(trace, judged, pictures), encoding="utf-8")
    # Last, since on Windows a spreadsheet that has it open will not let it be replaced.
    rows = ([getattr(each, column) for column in COLUMNS] for each in judged)
    write_csv(folder / CLAIMS, [COLUMNS, *rows])
    undrawn = [f"figure: {each.error}" for each in pictures if each.error]
    return Outcome(judged, problems(trace) + failed_fits(trace) + undrawn)


def write_csv(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    with storage.replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(map(_cell, row) for row in rows)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    import filelock

    path = folder / SAVED_RUNS / "lock"
    lock: filelock.BaseFileLock = filelock.FileLock(path)
    advice = ""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except (OSError, NotImplementedError) as error:
            if isinstance(error, OSError) and error.errno not in storage.NO_LOCKS:
                raise
            # On a disk without locks, a file's presence must do, though it can outlive a kill.
            lock = filelock.SoftFileLock(path.with_name("in-use"))
            advice = f"; if none is running, delete {lock.lock_file}"
            lock.acquire(blocking=False)
    except filelock.Timeout as error:
        problem = f"is in use by another cogloop command{advice}"
        raise InputError(problem, file=str(folder)) from error
    except OSError as error:
        problem = f"cannot write results here: {error.strerror}"
        raise InputError(problem, file=str(folder)) from error
    try:
        yield
    finally:
        lock.release()


def _keep_unsealed(trace: Path, plan: Plan, store: FolderStore) -> None:
    """Move a trace aside if the user has added to it, or an earlier release wrote it."""
    with suppress(OSError):
        netcdf.require_readable(trace)
    if netcdf.is_sealed(trace) or netcdf.is_damaged(trace):
        return
    if plan.study.fit:
        with suppress(InputError), netcdf.open_trace(trace) as earlier:
            for name in migration.groups_only_in(earlier):
                _save_group(store, name, earlier[name].to_dataset())
    names = (trace.with_stem(f"{trace.stem}-earlier-{n}") for n in itertools.count(1))
    storage.move(trace, aside := next(each for each in names if not each.exists()))
    log.warning(f"{trace} may hold more than its saved runs do, so it is kept as {aside.name}")


def _save_group(store: FolderStore, name: str, dataset: xr.Dataset) -> None:
    store.save_group(name, bytes(dataset.drop_encoding().to_netcdf(engine="h5netcdf")))


def _cell(value: float | str) -> float | str:
    """Keep text from being taken for a formula by a spreadsheet."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
