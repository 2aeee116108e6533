"""Using several cores in ways that cannot change a result."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

from cogloop.errors import InputError

Tile = TypeVar("Tile")
Result = TypeVar("Result")


def thread_count() -> int:
    """The threads that this process may use: COGLOOP_THREADS, or else one for each core."""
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
    threads = min(thread_count(), len(tiles))
    if threads <= 1:
        yield from map(work, tiles)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for tile in tiles:
            pending.append(pool.submit(work, tile))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        yield from (each.result() for each in pending)


def one_blas_thread() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread: it rounds differently with each number of threads."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (numba's BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
