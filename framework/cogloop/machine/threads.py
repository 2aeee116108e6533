"""Using several cores in ways that cannot change a result."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ContextDecorator, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from cogloop.errors import InputError
from cogloop.machine.quotas import core_quota

Tile = TypeVar("Tile")
Result = TypeVar("Result")

_thread_limit = ContextVar("thread_limit", default=0)
_own = threading.local()
_blas_lock = threading.Lock()
_blas_holders: list[int] = []
"""The threads that are within `one_blas_thread`, once for each time that they have entered it."""
_blas_counts_before: dict[Any, int] = {}


def thread_count() -> int:
    """The threads that this process may use: COGLOOP_THREADS, or else one for each core."""
    if limit := _thread_limit.get():
        return limit
    if not (given := os.environ.get("COGLOOP_THREADS")):
        return core_quota()
    if not given.isdecimal() or int(given) < 1:
        raise InputError(f"COGLOOP_THREADS must be a whole number, at least 1, not {given!r}")
    return int(given)


def map_tiles(work: Callable[[Tile], Result], tiles: Sequence[Tile]) -> Iterator[Result]:
    """Work on tiles in threads, and give the results in order, with only a few held at a time.

    If the data's shape alone decides how it is cut into tiles, and their results are summed in
    order, the number of threads cannot change a result. `work` should release the GIL, as `jit`
    functions and BLAS do.
    """
    if len(tiles) <= 1 or (threads := thread_count()) == 1:
        yield from map(work, tiles)
        return
    if threading.get_ident() in _blas_holders:
        work = one_blas_thread()(work)
    pool, pending = _pool(threads), deque[Future[Result]]()
    try:
        for tile in tiles:
            pending.append(pool.submit(work, tile))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        wait(pending)  # After an error, no tile may go on writing.


def _pool(threads: int) -> ThreadPoolExecutor:
    """Kept, since starting threads takes as long as a small job.

    Each thread has its own, so that a tile can have tiles. A forked process needs a new one.
    """
    if getattr(_own, "key", None) != (key := (os.getpid(), threads)):
        _own.key, _own.pool = key, ThreadPoolExecutor(threads)
    pool: ThreadPoolExecutor = _own.pool
    return pool


@contextmanager
def limited_threads(count: int) -> Iterator[None]:
    """Keep to a worker's share of the cores."""
    token = _thread_limit.set(count)
    try:
        yield
    finally:
        _thread_limit.reset(token)


class one_blas_thread(ContextDecorator):
    """Hold BLAS to one thread: it rounds differently with each number of threads."""

    # Some libraries keep a setting for each thread, so each thread lowers it. Others keep one for
    # the process, so only the last thread to leave restores it.
    def __enter__(self) -> None:
        holder = threading.get_ident()
        with _blas_lock:
            if holder not in _blas_holders:
                for library in _blas_libraries():
                    if (count := library.num_threads) != 1:
                        _blas_counts_before.setdefault(library, count)
                        _set_blas_threads(library, 1)
            _blas_holders.append(holder)

    def __exit__(self, *error: object) -> None:
        with _blas_lock:
            _blas_holders.remove(threading.get_ident())
            while _blas_counts_before and not _blas_holders:
                _set_blas_threads(*_blas_counts_before.popitem())


def _set_blas_threads(library: Any, count: int) -> None:
    # threadpoolctl gives OpenBLAS to the first thread that sets it, and ignores all others.
    release = getattr(library, "clear_controlling_thread", lambda force: None)
    release(force=True)
    library.set_num_threads(count)
    release(force=True)


@cache
def _blas_libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401  (numba's BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
