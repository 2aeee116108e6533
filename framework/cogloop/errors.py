"""The exceptions, and the wording that all messages share."""

import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

LISTED_CHOICES = 12


class CogloopError(Exception):
    """The root of all that cogloop raises on purpose."""


class InputError(CogloopError, ValueError):
    """A mistake in a scenario, a parameter or a data file, which the user can mend."""

    def __init__(self, problem: str, key: str = "", file: str = "") -> None:
        super().__init__(problem)
        self.problem, self.key, self.file = problem, key, file

    def __str__(self) -> str:
        return ": ".join(part for part in (self.file, self.key, self.problem) if part)


class PluginError(CogloopError):
    """A plugin cannot be loaded, or breaks its interface."""


class RunError(CogloopError):
    """A run cannot go on."""


@contextmanager
def located(key: str = "", *, file: str = "") -> Iterator[None]:
    """Say under which key, or in which file, a mistake found inside this block lies."""
    try:
        yield
    except InputError as error:
        error.key = ".".join(part for part in (key, error.key) if part)
        error.file = error.file or file
        raise


@contextmanager
def unless_damaged(problem: str, path: Path | str = "") -> Iterator[None]:
    """Around the decoding of a file, where a library may raise nearly anything at a wrong byte."""
    try:
        yield
    except (CogloopError, PermissionError, MemoryError):
        raise
    except Exception as error:
        raise InputError(problem, file=str(path)) from error


def unknown_name(what: str, name: object, known: Collection[object]) -> str:
    """Word a name that is not known, with the nearest one that is."""
    names = {str(choice).casefold(): choice for choice in known}
    problem = f"unknown {what} {name!r}"
    if not names:
        return f"{problem}; there are none"
    if nearest := get_close_matches(str(name).casefold(), names, n=1):
        return f"{problem}; did you mean {names[nearest[0]]!r}?"
    return f"{problem}; choose from {list_names(known)}"


def list_names(names: Collection[object]) -> str:
    """Join names for a message, cutting a long list short."""
    shown = [str(name) for name in list(names)[:LISTED_CHOICES]]
    more = len(names) - len(shown)
    between = "; " if any(", " in name for name in shown) else ", "
    return between.join(shown) + (f" and {more} more" if more else "")


def explain(error: Exception) -> str:
    """One line on an error, with its type unless we worded it ourselves."""
    return str(error) if isinstance(error, CogloopError) else f"{type(error).__name__}: {error}"


def failure(error: Exception) -> str:
    """Why a component failed and, if that looks like a bug, where."""
    if isinstance(error, CogloopError):
        return explain(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{explain(error)} ({Path(frame.filename).name}, line {frame.lineno})"
