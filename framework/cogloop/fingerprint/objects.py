"""The hash of functions and classes as they are loaded, with all that they refer to."""

import dis
import hashlib
import inspect
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes, range, np.generic, np.dtype)


class LoadedCode:
    """Comes out the same in every process, and wherever in a file or notebook the code stands.

    `look_inside` says which modules' functions and classes are followed. Others count by name.
    """

    def __init__(self, value: object, look_inside: Callable[[str], bool]) -> None:
        self.look_inside = look_inside
        self.modules: set[str] = set()
        """Every module that the code refers to."""
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}
        self._add(value)
        self.digest = self._hash.hexdigest()

    def _add(self, value: object) -> None:
        if isinstance(value, PLAIN):
            self._hash.update(f"{value!r},".encode())
            return
        if not isinstance(value, tuple | frozenset | CodeType):  # Python may or may not share them.
            if id(value) in self._seen:
                self._add(("again", self._seen[id(value)][0]))
                return
            self._seen[id(value)] = len(self._seen), value
        self._hash.update(f"{type(value).__name__}(".encode())
        for part in self._parts(value):
            self._add(part)
        self._hash.update(b")")

    def _parts(self, value: Any) -> Iterator[object]:
        if isinstance(value, tuple | list):
            yield getattr(value, "_fields", None)
            yield from value
        elif isinstance(value, set | frozenset):
            yield from sorted(value, key=repr)
        elif isinstance(value, dict):
            yield from value.items()
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape
            yield value.tolist() if value.dtype.hasobject else _digest(value.tobytes())
        elif isinstance(value, CodeType):
            yield value.co_code, value.co_exceptiontable, value.co_consts
            yield value.co_names, value.co_varnames
        elif isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            yield value.__name__
        elif isinstance(value, type | FunctionType):
            self.modules.add(module := str(value.__module__))
            yield module, value.__qualname__
            if self.look_inside(module):
                yield from _members(value) if isinstance(value, type) else self._function(value)
        else:
            yield from _instance(value)

    def _function(self, function: FunctionType) -> Iterator[object]:
        yield function.__code__, function.__defaults__, function.__kwdefaults__
        steps = list(_instructions(function.__code__))
        self.modules.update(step.argval for step in steps if step.opname == "IMPORT_NAME")
        attributes = [step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")]
        names = dict.fromkeys(step.argval for step in steps if step.opname == "LOAD_GLOBAL")
        used: list[Any] = [function.__globals__.get(name) for name in names]
        used += [_content(cell) for cell in function.__closure__ or ()]
        opened = set()
        for value in used:  # It grows by what is taken from modules, as in `constants.GAIN`.
            yield value
            fresh = isinstance(value, ModuleType) and value not in opened
            if fresh and self.look_inside(value.__name__):
                opened.add(value)
                used.extend(vars(value)[name] for name in attributes if name in vars(value))


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def _content(cell: Any) -> object:
    try:
        return cell.cell_contents
    except ValueError:  # Its variable has not been assigned yet.
        return None


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _instructions(inner)


def _members(cls: type) -> Iterator[object]:
    """What its author wrote. The `__hash__` that attrs adds is different in each process."""
    yield cls.__bases__
    for name, member in vars(cls).items():
        if isinstance(member, FunctionType):
            if not member.__code__.co_filename.startswith("<attrs generated"):
                yield name, member
        elif not name.startswith(("__", "_abc_")):
            yield name, member


def _instance(value: Any) -> Iterator[object]:
    if isinstance(value, property):
        yield value.fget
    elif inspect.getattr_static(value, "__wrapped__", None):  # Compiled, cached or static.
        yield value.__wrapped__
        options = getattr(value, "targetoptions", {})  # numba's
        yield sorted(options.items())
    else:
        yield type(value)
        try:
            state = value.__reduce_ex__(4)
        except Exception:  # What cannot be copied, such as an open file, counts by its type.
            return
        yield from (list(each) if isinstance(each, Iterator) else each for each in state)
