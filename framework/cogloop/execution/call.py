"""A long calculation as a task, such as the fit of one participant."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import attrs

from cogloop.errors import InputError, failure
from cogloop.execution.task import Checkpoints, Record, Saver, Task
from cogloop.files.packing import pack, unpack
from cogloop.machine.threads import one_blas_thread
from cogloop.scenario.data_cache import DataCache

log = logging.getLogger("cogloop")


class Remembered:
    """What a calculation has worked out so far, which is saved as its checkpoint."""

    def __init__(self, known: dict[str, Any], saver: Saver) -> None:
        self.known, self.saver = known, saver

    def keep(self, key: str, value: Any) -> None:
        self.known[key] = value
        self.saver.offer(self.packed)

    def packed(self) -> bytes:
        return pack({Call.CHECKPOINT_PART: self.known})


@attrs.frozen(kw_only=True)
class Call(Task):
    PART, CHECKPOINT_PART = "result", "known"

    work: Callable[[Remembered], Any]
    """Gives plain data and arrays."""

    @staticmethod
    def result(saved: Path | bytes) -> Any:
        """What the work gave or, if it failed, the reason as text."""
        return unpack(saved, Call.PART)

    def perform(self, cache: DataCache, checkpoints: Checkpoints | None) -> Record:
        known = unpack(self.checkpoint, self.CHECKPOINT_PART) if self.checkpoint else {}
        memory = Remembered(known, Saver(self.key, checkpoints))
        try:
            with one_blas_thread():
                return Record(self.key, True, pack({self.PART: self.work(memory)}))
        except KeyboardInterrupt:
            if checkpoints:
                checkpoints.save(self.key, memory.packed())
            raise
        except Exception as error:
            if memory.saver.saving or isinstance(error, InputError):  # It would fail them all.
                raise
            log.debug("%s failed", self.name, exc_info=True)
            return self.failed(failure(error))

    def failed(self, reason: str) -> Record:
        return Record(self.key, False, pack({self.PART: reason}))

    def progress(self) -> int:
        return len(unpack(self.checkpoint, self.CHECKPOINT_PART)) if self.checkpoint else 0
