"""Workers on this machine."""

import os
import signal
import threading
from concurrent.futures import Future

import loky
import psutil

from cogloop.execution.task import Checkpoints, Task
from cogloop.execution.workers import Batch, Workers, collect_rarely, run_batch
from cogloop.machine.quotas import memory_quota
from cogloop.machine.threads import thread_count
from cogloop.scenario.data_cache import DataCache
from cogloop.scenario.plan import Plan

THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)

_items = DataCache()


class Processes(Workers):
    """A pool for each worker: when one dies, it is known on which batch, and the others go on.

    loky starts them afresh on every system, needs no `__main__` guard in the user's script, and
    can send them classes that were defined in a notebook.
    """

    deaths = (loky.BrokenProcessPool,)

    def __init__(self, count: int) -> None:
        self.count = count
        self.threads = max(1, thread_count() // count)
        self.pools: dict[Future[Batch], loky.ProcessPoolExecutor] = {}

    def slots(self) -> int:
        return self.count

    def submit(
        self, tasks: list[Task], plan: Plan, checkpoints: Checkpoints | None
    ) -> Future[Batch]:
        last = next((future for future in self.pools if future.done()), None)
        pool = self.pools.pop(last) if last else None
        if not (pool and last) or last.exception():
            settings = dict.fromkeys(THREAD_SETTINGS, str(self.threads))
            pool = loky.ProcessPoolExecutor(
                1, initializer=_start, initargs=(os.getpid(),), env=settings
            )
        future: Future[Batch] = pool.submit(_run, tasks, checkpoints, self.threads)
        self.pools[future] = pool
        return future

    def close(self) -> None:
        for pool in self.pools.values():
            pool.shutdown(kill_workers=True)


def affordable() -> int:
    """How many workers the cores and the free memory allow, if each grows as this process has."""
    try:
        import resource
    except ImportError:
        peak = psutil.Process().memory_info()._asdict()["peak_wset"]
    else:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if psutil.MACOS else 1024)
    free = min(psutil.virtual_memory().available, memory_quota() - peak)
    return min(thread_count(), int(free // peak))


def _start(parent: int) -> None:
    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which stops us.
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _leave_with(parent: int) -> None:
    try:
        process, tick = psutil.Process(parent), threading.Event()
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            tick.wait(0.5)
    finally:
        os._exit(1)


def _run(tasks: list[Task], checkpoints: Checkpoints | None, threads: int) -> Batch:
    return run_batch(tasks, _items, checkpoints, threads)
