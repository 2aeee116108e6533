"""Components from a plain Python file."""

import importlib.util
import inspect
import re
import sys
from os import PathLike
from pathlib import Path

from cogloop.components.parameters import Component
from cogloop.components.registry import check_interface, register
from cogloop.errors import InputError, PluginError, failure


def register_file(path: str | PathLike[str]) -> list[str]:
    """Run a file, register the components that it defines, and give their kinds.

    The class RunningMean becomes the kind "running-mean". Its version is the hash of the file and
    of the user's modules that it imports.
    """
    import cloudpickle

    path = Path(path)
    name = re.sub(r"\W", "_", f"cogloop_file_{path.stem}")
    spec = importlib.util.spec_from_file_location(name, path.absolute())
    if not path.is_file() or spec is None:
        raise InputError("is not a Python file", file=str(path))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        # Not through the loader, whose bytecode cache can miss an edit made within a second.
        exec(compile(path.read_bytes(), path.absolute(), "exec"), vars(module))
        check_interface(module)
    except Exception as error:
        raise PluginError(f"{path}: {failure(error)}") from error
    cloudpickle.register_pickle_by_value(module)  # Workers cannot import it.
    kinds = {
        re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", each.__name__).lower(): each
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, Component) and each.__module__ == name
        if not inspect.isabstract(each) and not each.__name__.startswith("_")
    }
    if not kinds:
        raise PluginError(f"{path}: defines no complete component; is an abstract method missing?")
    for kind, cls in kinds.items():
        register(cls, kind)
    return list(kinds)
