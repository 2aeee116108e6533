"""What makes a result depend on the scenario and seed alone."""

from contextlib import AbstractContextManager
from functools import cache
from hashlib import blake2s
from typing import Any

import numpy as np


def stream(seed: int, *name: str) -> np.random.Generator:
    """The random stream of this seed and name, whatever other streams exist."""
    digest = blake2s("\0".join(name).encode(), digest_size=16).digest()
    return np.random.default_rng([seed, int.from_bytes(digest)])


def one_blas_thread() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread: it rounds differently with each number of threads."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (numba's BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
