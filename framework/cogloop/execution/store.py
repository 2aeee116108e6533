"""Where finished runs wait until the trace is put together."""

import json
from pathlib import Path
from typing import Any

from cogloop import storage
from cogloop.errors import InputError
from cogloop.execution.job import Record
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

    def save(self, record: Record) -> None:
        self._write(record.key + (FINISHED if record.finished else FAILED), record.packed)
        for stale in (FAILED, CHECKPOINT) if record.finished else (FINISHED,):
            (self.folder / (record.key + stale)).unlink(missing_ok=True)

    def source(self, key: str) -> Path:
        finished = self.folder / (key + FINISHED)
        return finished if finished.exists() else self.folder / (key + FAILED)

    def has(self, key: str) -> bool:
        return is_intact(self.folder / (key + FINISHED))

    def checkpoint(self, key: str) -> bytes | None:
        path = self.folder / (key + CHECKPOINT)
        return path.read_bytes() if is_intact(path) else None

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
        self._write(MANIFEST, json.dumps(_manifest(plan)).encode())

    def resume(self, plan: Plan) -> None:
        """Go on from the runs that are here, unless they would no longer come out the same."""
        path, now = self.folder / MANIFEST, _manifest(plan)
        try:
            before = json.loads(path.read_text(encoding="utf-8"))
            storage.check_stamp(before, "sweep", path)
            change = _change(before, now)
        except (json.JSONDecodeError, UnicodeError, KeyError, AttributeError) as error:
            raise InputError("is damaged; start again with --overwrite", file=str(path)) from error
        if change:
            raise InputError(
                f"cannot be resumed, because {change}; undo that, choose another folder, or start "
                "again with --overwrite",
                file=str(self.folder.parent),
            )
        for section in ("versions", "inputs", "conditions"):
            now[section] = before[section] | now[section]
        self._write(MANIFEST, json.dumps(now).encode())

    def _write(self, name: str, content: bytes) -> None:
        with storage.replacing(self.folder / name) as draft:
            draft.write_bytes(content)


def _manifest(plan: Plan) -> dict[str, Any]:
    conditions = {str(condition): condition.settings for condition in plan.conditions}
    return {
        **storage.stamp("sweep"),
        "axes": sorted(axis.name for axis in plan.axes),
        "versions": plan.versions,
        "inputs": plan.input_hashes(),
        "conditions": conditions,
    }


def _change(before: dict[str, Any], now: dict[str, Any]) -> str | None:
    """What has changed that matters. Seeds and sweep values may come and go."""
    for name, number in now["versions"].items():
        if before["versions"].get(name, number) != number:
            return f"{name} was version {before['versions'][name]} and is now {number}"
    for name, digest in now["inputs"].items():
        if before["inputs"].get(name, digest) != digest:
            return f"the input file {name} has changed"
    kept = set(now["conditions"].values())
    for labels, settings in before["conditions"].items():
        if settings not in kept and (labels in now["conditions"] or before["axes"] != now["axes"]):
            successor = now["conditions"].get(labels) or next(iter(now["conditions"].values()))
            return _difference(json.loads(settings), json.loads(successor), "")
    return None


def _difference(before: Any, now: Any, key: str) -> str:
    if isinstance(before, dict) and isinstance(now, dict):
        for name in {**before, **now}:
            if before.get(name) != now.get(name):
                return _difference(before.get(name), now.get(name), f"{key}.{name}".lstrip("."))
        return "the order of its tables has changed"
    was, is_now = ("left out" if each is None else json.dumps(each) for each in (before, now))
    return f"{key} was {was} and is now {is_now}"
