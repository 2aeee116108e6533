"""Compiling with numba, which is imported only when something is about to run."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from cogloop.arrays import Arrays
from cogloop.interfaces.inhibition import CompiledInhibition, Episode, Inhibition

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
    time, so on one machine a result repeats exactly. `options` go to `numba.njit`.
    """
    return cast(Function, _compile(function, **options))


def tight(function: Function, **options: Any) -> Function:
    """`jit` for a function that neither makes nor returns arrays, so need not count references."""
    return jit(function, _nrt=False, **options)


class EpisodeKernel:
    """A learner's loop `(inhibit, settings, *arguments)`, written once for every inhibition.

    The loop calls `inhibit(episode, settings)`. With a compiled inhibition it is compiled too;
    with any other, the same source runs as Python. Its arguments keep their types between calls.
    """

    def __init__(self, loop: Callable[..., None]) -> None:
        update_wrapper(self, loop)
        self.loop = loop
        self.compiled: Callable[..., None] | None = None

    def __call__(self, inhibition: Inhibition, memory: Arrays, *arguments: Any) -> None:
        if not isinstance(inhibition, CompiledInhibition):
            self.loop(inhibition.inhibit, memory, *arguments)
            return
        settings = np.array(inhibition.settings(memory), dtype=np.float64)
        if self.compiled is None:
            import numba

            # Typed by its signature rather than its identity, a rule leaves the disk cache valid.
            rule = numba.types.FunctionType(_rule_signature())
            self.compiled = _compile(self.loop, (rule, *map(numba.typeof, (settings, *arguments))))
        self.compiled(_compiled_rule(inhibition.rule), settings, *arguments)


def _compile(
    function: Callable[..., Any], signature: Any = None, **options: Any
) -> Callable[..., Any]:
    import numba

    from cogloop.compile_cache import CompileCache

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


@cache
def _rule_signature() -> Any:
    import numba

    return numba.boolean(numba.typeof(Episode.blank(1, 1)), numba.float64[::1])


@cache
def _compiled_rule(rule: Callable[..., bool]) -> Callable[..., bool]:
    return _compile(rule, _rule_signature())
