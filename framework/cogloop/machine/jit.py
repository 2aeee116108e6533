"""Compiling with numba, which is imported only when something is about to run."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

NUMBA_OPTIONS = {
    "fastmath": {"reassoc"},
    "error_model": "numpy",
    "forceinline": True,
    "nogil": True,
}


def jit(function: Function, **options: Any) -> Function:
    """Compile a function on first use, and keep the result on disk.

    Sums may be reordered so that they use vector instructions. The order is fixed at compile
    time, so on one machine a result repeats exactly. `options` go to `numba.njit`, except
    that a `signature` compiles it at once, for those types alone.
    """
    return cast(Function, _compile(function, **options))


def tight(function: Function, **options: Any) -> Function:
    """`jit` for a function that neither makes nor returns arrays, so need not count references."""
    return jit(function, _nrt=False, **options)


def _compile(
    function: Callable[..., Any], signature: Any = None, **options: Any
) -> Callable[..., Any]:
    import numba

    from cogloop.machine.compile_cache import CompileCache

    options = NUMBA_OPTIONS | options
    cached = options.pop("cache", True) and Path(inspect.getfile(function)).is_file()
    compiled: Any = numba.njit(**options)(function)
    if numba.config.DISABLE_JIT:
        return function
    if cached:
        with suppress(RuntimeError):  # There is no folder that numba can write to.
            compiled._cache = CompileCache(compiled)
    if signature is not None:
        compiled.compile(signature)
        compiled.disable_compile()
    return cast(Callable[..., Any], compiled)
