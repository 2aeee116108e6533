"""Handing tasks to other processes, whether on this machine or on a cluster."""

import atexit
import gc
import time
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pkgutil import resolve_name

import attrs

from cogloop.components.registry import registry
from cogloop.errors import CogloopError
from cogloop.execution.task import Checkpoints, Record, Task
from cogloop.machine.threads import limited_threads
from cogloop.scenario.data_cache import DataCache
from cogloop.scenario.plan import Plan

BATCH_SECONDS = 0.25
"""Short runs travel in batches about this long, so that sending them costs little."""

Batch = tuple[list[Record], float]
"""The records of some tasks, and the seconds that they took."""


class Workers(ABC):
    deaths: tuple[type[BaseException], ...]
    """What a batch's future raises if its process died."""
    attempts = 2
    """How often a run is tried, unless it gets further each time."""
    batch_size = 1

    @abstractmethod
    def slots(self) -> int:
        """How many batches to have under way."""

    @abstractmethod
    def submit(
        self, tasks: list[Task], plan: Plan, checkpoints: Checkpoints | None
    ) -> Future[Batch]: ...

    @abstractmethod
    def close(self) -> None:
        """Stop at once, abandoning what is under way."""

    def attend(self, checkpoints: Checkpoints | None) -> None:  # noqa: B027
        """Do any work that cannot wait for a batch to finish."""

    def run(
        self, queue: deque[Task], plan: Plan, checkpoints: Checkpoints | None
    ) -> Iterator[Record]:
        """The tasks' records, as they come. A task whose process keeps dying counts as failed."""
        pending: dict[Future[Batch], list[Task]] = {}
        strikes: Counter[str] = Counter()
        records: list[Record] = []
        code = registry().installed_code(plan.classes)
        while queue or pending or records:
            while queue and len(pending) < (slots := self.slots()):
                batch = [queue.popleft()]
                while (
                    queue
                    and len(batch) < min(self.batch_size, len(queue) // slots)
                    and batch[0].key not in strikes
                ):
                    batch.append(queue.popleft())
                batch[0] = attrs.evolve(batch[0], code=code)
                pending[self.submit(batch, plan, checkpoints)] = batch
            # Only now, so that the workers are busy while the caller stores these.
            yield from records
            records = []
            done = wait(pending, timeout=1, return_when=FIRST_COMPLETED).done
            self.attend(checkpoints)
            for future in done:
                batch = pending.pop(future)
                try:
                    results, seconds = future.result()
                except self.deaths:
                    batch = [_from_last_checkpoint(task, checkpoints, strikes) for task in batch]
                    strikes.update({task.key: len(batch) == 1 for task in batch})
                    if strikes[batch[0].key] < self.attempts:
                        queue.extendleft(batch)
                    else:
                        records.append(batch[0].failed("its process died; out of memory?"))
                except ImportError as error:
                    raise CogloopError(
                        f"a worker lacks code that this machine has ({error}); install cogloop "
                        "and its plugins there"
                    ) from error
                else:
                    records += results
                    fitting = 1 + int(BATCH_SECONDS * len(batch) / max(seconds, 1e-6))
                    self.batch_size = min(2 * self.batch_size, fitting)


def _from_last_checkpoint(
    task: Task, checkpoints: Checkpoints | None, strikes: Counter[str]
) -> Task:
    """A task whose process died, to be tried again. Having got further clears its strikes."""
    if not (checkpoints and checkpoints.latest):
        return task
    again = attrs.evolve(task, checkpoint=checkpoints.latest(task))
    if again.progress() > task.progress():
        del strikes[task.key]
    return again


def collect_rarely() -> None:
    """For a process of our own. Imports make millions of lasting objects, and looking through
    them for garbage again and again would take a quarter of a short command's time."""
    gc.set_threshold(50_000)
    # A last collection at exit would add 30 to 45% to each benchmark row of a short command.
    atexit.register(gc.freeze)


def _require_same_code(wanted: dict[str, str]) -> None:
    for path, digest in registry().installed_code(map(resolve_name, wanted)).items():
        if digest != wanted[path]:
            raise CogloopError(
                f"a worker has other code for {path} than this process has loaded; if you have "
                "edited it, restart Python, and on a cluster install the same code everywhere"
            )


def run_batch(
    tasks: list[Task], cache: DataCache, checkpoints: Checkpoints | None, threads: int
) -> Batch:
    _require_same_code(tasks[0].code)
    began = time.monotonic()
    with limited_threads(threads):
        return [task.perform(cache, checkpoints) for task in tasks], time.monotonic() - began
