"""numba's disk cache, made to notice every change to a function's code.

numba itself looks only at the file in which the function stands, although it compiles in the
functions and constants that come from other files. Importing this loads numba.
"""

import os
import sys
from collections.abc import Iterator
from functools import cache
from multiprocessing import current_process
from typing import Any

from numba.core.caching import FunctionCache

from cogloop.fingerprint.files import sha256
from cogloop.fingerprint.objects import LoadedCode
from cogloop.fingerprint.sources import source_file


class CompileCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, dispatcher: Any) -> None:
        super().__init__(dispatcher.py_func)
        self.dispatcher = dispatcher

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except (AttributeError, ImportError):  # Its index names a class that has since moved.
            self.flush()
            found = None
        if found is None:
            _explain_the_wait()
        return found

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        code = LoadedCode((self.dispatcher, list(_field_names(signature))), _may_change)
        # Files count too, for what `numba.extending.overload` puts in a function's place.
        files = filter(None, map(source_file, sorted(filter(_may_change, code.modules))))
        return *super()._index_key(signature, codegen), code.digest, *map(sha256, files)


@cache
def _explain_the_wait() -> None:
    """Once, to someone at a terminal or in a notebook. The first worker speaks for all."""
    watched = os.isatty(2) or "ipykernel" in sys.modules
    if watched and current_process().name in ("MainProcess", "LokyProcess-1"):
        print(
            "Compiling the model's loops, which takes a few seconds. Later runs reuse them.",
            file=sys.stderr,
        )


def _may_change(module: str) -> bool:
    """Installed plugins may, since one can be upgraded without another that builds on it."""
    top = module.partition(".")[0]
    return top not in (*sys.stdlib_module_names, "numba", "numpy", "scipy", "llvmlite")


def _field_names(numba_type: Any) -> Iterator[object]:
    """A named tuple's fields are compiled to positions, so their order matters."""
    if isinstance(fields := getattr(numba_type, "fields", None), tuple):
        yield fields
    inner = numba_type if isinstance(numba_type, tuple) else getattr(numba_type, "types", ())
    for each in getattr(numba_type, "args", inner):
        yield from _field_names(each)
