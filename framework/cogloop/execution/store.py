"""Where finished runs wait until the trace is put together."""

from pathlib import Path

from cogloop import storage
from cogloop.errors import InputError
from cogloop.execution.job import Record
from cogloop.execution.manifest import Manifest
from cogloop.packing import is_intact, unpack
from cogloop.panel import Panel
from cogloop.scenario.plan import Plan

FINISHED, FAILED, CHECKPOINT = ".run.zip", ".failed.zip", ".checkpoint.zip"
MANIFEST = "manifest.json"


class MemoryStore:
    def __init__(self) -> None:
        self.records: dict[str, bytes] = {}

    def save(self, record: Record) -> None:
        self.records[record.key] = record.packed

    def source(self, key: str) -> Path | bytes:
        return self.records[key]

    def panel(self, key: str, group: str) -> Panel | None:
        plain = unpack(self.source(key), group)
        return plain and Panel.from_plain(plain)

    def has(self, key: str) -> bool:
        """Whether this run has finished. One that failed is worth another try."""
        return False

    def checkpoint(self, key: str) -> bytes | None:
        return None


class FolderStore(MemoryStore):
    """A file for each run, beside a manifest of what they all were made from."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.versions: dict[str, str] = {}
        """All that its runs were made with, once it is begun or resumed."""

    def save(self, record: Record) -> None:
        self._write(record.key + (FINISHED if record.finished else FAILED), record.packed)
        for stale in (FAILED, CHECKPOINT) if record.finished else (FINISHED,):
            (self.folder / (record.key + stale)).unlink(missing_ok=True)

    def source(self, key: str) -> Path:
        finished = self.folder / (key + FINISHED)
        return finished if finished.exists() else self.folder / (key + FAILED)

    def has(self, key: str) -> bool:
        return is_intact(self.folder / (key + FINISHED), "runs")

    def checkpoint(self, key: str) -> bytes | None:
        path = self.folder / (key + CHECKPOINT)
        if not is_intact(path, "model"):
            return None
        storage.check_stamp(unpack(path, "model"), "model", path)
        return path.read_bytes()

    def save_checkpoint(self, key: str, packed: bytes) -> None:
        self._write(key + CHECKPOINT, packed)

    def is_begun(self) -> bool:
        return (self.folder / MANIFEST).exists()

    def size(self) -> int:
        return sum(path.stat().st_size for path in self.folder.glob("*.zip"))

    def begin(self, plan: Plan) -> None:
        # The manifest goes first and comes back last, so that it never vouches for older runs.
        (self.folder / MANIFEST).unlink(missing_ok=True)
        for ending in (FINISHED, FAILED, CHECKPOINT):
            for path in self.folder.glob(f"*{ending}"):
                path.unlink()
        self._record(Manifest.of(plan))

    def resume(self, plan: Plan) -> None:
        """Go on from the runs that are here, unless they would no longer come out the same."""
        before, stems = Manifest.read(self.folder / MANIFEST).restated(plan)
        now = Manifest.of(plan)
        if conflict := before.conflict(now):
            raise InputError(
                f"cannot be resumed, because {conflict}; undo that, choose another folder, or "
                "start again with --overwrite",
                file=str(self.folder.parent),
            )
        for path in list(self.folder.glob("*.zip")) if stems else ():
            stem, _, rest = path.name.partition("-")
            if stem in stems:
                path.replace(self.folder / f"{stems[stem]}-{rest}")
        self._record(before.extended(now))

    def _record(self, manifest: Manifest) -> None:
        self._write(MANIFEST, manifest.to_bytes())
        self.versions = manifest.versions

    def _write(self, name: str, content: bytes) -> None:
        with storage.replacing(self.folder / name) as draft:
            draft.write_bytes(content)
