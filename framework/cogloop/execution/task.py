"""A piece of work that any process can carry out, and whose result is saved under a key."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import attrs

from cogloop.scenario.data_cache import DataCache

# However large a task's work grows, saving it takes at most this share of its time.
CHECKPOINT_SHARE = 0.05


@attrs.frozen
class Record:
    """All that a task leaves behind."""

    key: str
    finished: bool
    packed: bytes
    inputs: dict[str, str] = attrs.field(factory=dict)
    """The hashes of the files that it read."""


@attrs.frozen
class Checkpoints:
    """Where checkpoints go, and the least time between two of a task's."""

    save: Callable[[str, bytes], None]
    seconds: float
    latest: Callable[["Task"], bytes | None] | None = None


@attrs.frozen(kw_only=True)
class Task(ABC):
    PART: ClassVar[str]
    CHECKPOINT_PART: ClassVar[str]
    """The parts that its saved record and its checkpoint must hold, to be whole."""

    key: str
    """Stands for all that decides its result, input files and versions aside."""
    name: str
    checkpoint: bytes | None = None
    """Where an earlier attempt got to."""
    code: dict[str, str] = attrs.field(factory=dict)
    """For another process, the hashes that the installed components must have there too."""

    @abstractmethod
    def perform(self, cache: DataCache, checkpoints: Checkpoints | None) -> Record: ...

    @abstractmethod
    def failed(self, reason: str) -> Record:
        """The record of an attempt that left nothing."""

    @abstractmethod
    def progress(self) -> int:
        """How far its checkpoint has got, in any unit."""


class Saver:
    def __init__(self, key: str, checkpoints: Checkpoints | None) -> None:
        self.key, self.checkpoints, self.saving = key, checkpoints, False
        self.last, self.cost = time.monotonic(), 0.0

    def offer(self, packed: Callable[[], bytes]) -> None:
        """Save a checkpoint, if one is due."""
        began = time.monotonic()
        if not self.checkpoints or began - self.last < max(self.checkpoints.seconds, self.cost):
            return
        content = packed()
        self.saving = True
        self.checkpoints.save(self.key, content)
        self.saving = False
        self.last = time.monotonic()
        self.cost = (self.last - began) / CHECKPOINT_SHARE if self.checkpoints.seconds else 0
