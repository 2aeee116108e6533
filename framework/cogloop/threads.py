"""Using several cores in ways that cannot change a result."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from cogloop.errors import InputError

Tile = TypeVar("Tile")
Result = TypeVar("Result")

_thread_limit = ContextVar("thread_limit", default=0)
_blas_lock = threading.Lock()
_blas_holds: list[dict[Any, int]] = []


def thread_count() -> int:
    """The threads that this process may use: COGLOOP_THREADS, or else one for each core."""
    if limit := _thread_limit.get():
        return limit
    if not (given := os.environ.get("COGLOOP_THREADS")):
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    if not given.isdecimal() or int(given) < 1:
        raise InputError(f"COGLOOP_THREADS must be a whole number, at least 1, not {given!r}")
    return int(given)


def map_tiles(work: Callable[[Tile], Result], tiles: Sequence[Tile]) -> Iterator[Result]:
    """Work on tiles in threads, and give the results in order, with only a few held at a time.

    Cut tiles by the data's shape alone and reduce them in order: the number of threads then
    changes nothing. `work` should release the GIL, as `jit` functions and BLAS do.
    """
    if len(tiles) <= 1 or (threads := min(thread_count(), len(tiles))) == 1:
        yield from map(work, tiles)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for tile in tiles:
            pending.append(pool.submit(work, tile))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        yield from (each.result() for each in pending)


@contextmanager
def limited_threads(count: int) -> Iterator[None]:
    """Keep to a worker's share of the cores."""
    token = _thread_limit.set(count)
    try:
        yield
    finally:
        _thread_limit.reset(token)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread: it rounds differently with each number of threads."""
    # The setting is the process's, so whichever thread leaves last restores the first value.
    with _blas_lock:
        _blas_holds.append({} if _blas_holds else _lower_blas_threads())
    try:
        yield
    finally:
        with _blas_lock:
            for library, count in _blas_holds.pop().items():
                library.set_num_threads(count)


def _lower_blas_threads() -> dict[Any, int]:
    """Set each library to one thread, and give the counts of those that had more."""
    counts = {each: count for each in _blas_libraries() if (count := each.num_threads) != 1}
    for library in counts:
        library.set_num_threads(1)
    return counts


@cache
def _blas_libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401  (numba's BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
