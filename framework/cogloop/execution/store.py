"""Where finished runs wait until the trace is put together."""

import logging
from pathlib import Path

import numpy as np

from cogloop.data.padding import Recorded
from cogloop.errors import InputError
from cogloop.execution.job import STAMP, Job
from cogloop.execution.manifest import Manifest
from cogloop.execution.options import Options
from cogloop.execution.task import Record, Task
from cogloop.files import migration, storage
from cogloop.files.packing import is_intact, pack, unpack, unpack_all
from cogloop.scenario.data_cache import DataCache
from cogloop.scenario.plan import Plan

log = logging.getLogger("cogloop")

FINISHED, FAILED, CHECKPOINT = ".run.zip", ".failed.zip", ".checkpoint.zip"
GROUP = ".group.zip"
MANIFEST = "manifest.json"


class MemoryStore:
    def __init__(self) -> None:
        self.records: dict[str, bytes] = {}

    def save(self, record: Record) -> None:
        self.records[record.key] = record.packed

    def source(self, key: str) -> Path | bytes:
        return self.records[key]

    def recorded(self, key: str, group: str) -> Recorded | None:
        plain = unpack(self.source(key), group)
        return plain and Recorded.from_plain(plain)

    def has(self, task: Task, cache: DataCache) -> bool:
        """Whether this run has finished. One that failed is worth another try."""
        return False

    def checkpoint(self, task: Task) -> bytes | None:
        return None


class FolderStore(MemoryStore):
    """A file for each run, beside a manifest of what they all were made from."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.mixed_versions: dict[str, str] = {}
        """Each package of which its runs were made with several versions."""
        self.stems: dict[str, str] = {}
        self.resumed = False

    def save(self, record: Record) -> None:
        _write(self._path(record.key, FINISHED if record.finished else FAILED), record.packed)
        for stale in (FAILED, CHECKPOINT) if record.finished else (FINISHED,):
            self._path(record.key, stale).unlink(missing_ok=True)

    def source(self, key: str) -> Path:
        finished = self._path(key, FINISHED)
        return finished if finished.exists() else self._path(key, FAILED)

    def has(self, task: Task, cache: DataCache) -> bool:
        """A run from an earlier release is brought up to date on the way."""
        part = storage.MODELS_PART if isinstance(task, Job) and task.keeps_models else task.PART
        if not is_intact(path := self._path(task.key, FINISHED), part):
            return False
        if isinstance(task, Job) and not migration.is_current(unpack(path, STAMP)):
            target, classes = task.pairing.agent.learner.taught_label, np.arange(0)
            if target:
                classes, _ = cache.get(task.pairing.experiment, task.seed).items.classes(target)
            groups = migration.run(unpack_all(path), classes)
            _write(path, pack(groups | {STAMP: storage.stamp("run")}))
        return True

    def checkpoint(self, task: Task) -> bytes | None:
        path = self._path(task.key, CHECKPOINT)
        if not is_intact(path, task.CHECKPOINT_PART):
            return None
        if isinstance(task, Job):
            storage.check_stamp(unpack(path, "model"), "model", path)
        return path.read_bytes()

    def save_checkpoint(self, key: str, packed: bytes) -> None:
        _write(self._path(key, CHECKPOINT), packed)

    def save_group(self, name: str, netcdf: bytes) -> None:
        """Keep a group of the trace that does not come from the runs, such as a fit's record."""
        _write(self.folder / (name + GROUP), pack({"netcdf": np.frombuffer(netcdf, np.uint8)}))

    def groups(self) -> dict[str, bytes]:
        paths = sorted(self.folder.glob(f"*{GROUP}"))
        return {path.name.removesuffix(GROUP): unpack(path, "netcdf").tobytes() for path in paths}

    def is_begun(self) -> bool:
        return (self.folder / MANIFEST).exists()

    def size(self) -> int:
        return sum(path.stat().st_size for path in self.folder.glob("*.zip"))

    def begin(self, plan: Plan) -> None:
        # The manifest goes first and comes back last, so that it never vouches for older runs.
        (self.folder / MANIFEST).unlink(missing_ok=True)
        for ending in (FINISHED, FAILED, CHECKPOINT, GROUP):
            for path in self.folder.glob(f"*{ending}"):
                path.unlink()
        self._record(Manifest.of(plan), plan)

    def resume(self, plan: Plan, options: Options) -> None:
        """Go on from the runs that are here, unless that would mix or drop results unasked."""
        before, now = Manifest.read(self.folder / MANIFEST, plan), Manifest.of(plan)
        if change := before.changed_study(now):
            raise self._refusal(change, "undo that")
        if (change := before.changed_code(now)) and not options.mix_versions:
            raise self._refusal(change, "allow runs of both in one trace with --mix-versions")
        if (lost := before.left_out(now)) and not options.shrink:
            way_on = "ask for them again, drop them from the trace with --shrink"
            raise self._refusal(f"its trace would lose {lost}", way_on)
        if change:
            log.warning(f"warning: {change}; the trace records both")
        self._record(before.extended(now), plan)
        self.resumed = True

    def _refusal(self, reason: str, way_on: str) -> InputError:
        return InputError(
            f"cannot be resumed, because {reason}; {way_on}, choose another folder, or start "
            "again with --overwrite",
            file=str(self.folder.parent),
        )

    def _record(self, manifest: Manifest, plan: Plan) -> None:
        _write(self.folder / MANIFEST, manifest.to_bytes())
        self.mixed_versions = {name: v for name, v in manifest.versions.items() if ", " in v}
        self.stems = manifest.stored_stems(plan)

    def _path(self, key: str, ending: str) -> Path:
        stem, _, seed = key.partition("-")
        return self.folder / f"{self.stems.get(stem, stem)}-{seed}{ending}"


def _write(path: Path, content: bytes) -> None:
    with storage.replacing(path) as draft:
        draft.write_bytes(content)
