"""What a component's results depend on: the source files and the libraries that it imports."""

import ast
import hashlib
import importlib.util
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path

from cogloop.fingerprint.files import sha256
from cogloop.fingerprint.objects import LoadedCode

CORE = "cogloop"
CORE_LIBRARIES = (CORE, "numba", "numpy", "scipy")
IMPLIED = {"tensorflow": "keras"}
"""Libraries that are reached through another, with no import of their own."""
WITHOUT_EFFECT = {"attr", "attrs", "matplotlib", "pooch", "rich"}
"""Libraries that components import, but that compute none of their results."""
DIGITS = 12


class Sources:
    """Follows a class's imports, wherever in a file they stand, without running them."""

    def __init__(self, cls: type) -> None:
        self.files: dict[str, Path] = {}
        """Of its own package, and of any module that pip did not put in place."""
        self.packages = {CORE}
        """cogloop and the plugins that it builds on."""
        self._libraries = set(CORE_LIBRARIES)
        self._followed: set[str] = set()
        self._own = {_top(each.__module__) for each in cls.__mro__} - {CORE}
        modules = {each.__module__ for each in cls.__mro__}
        self._loaded = ""
        if is_interactive(cls.__module__):
            code = LoadedCode(cls, is_interactive)
            self._loaded, modules = code.digest, modules | code.modules
        for name in modules:
            self._follow(name)

    def digest(self) -> str:
        return _digest((self.files[name] for name in sorted(self.files)), self._loaded)

    def libraries(self) -> dict[str, str]:
        """The version of each that is installed."""
        names = self._libraries | {IMPLIED[name] for name in self._libraries & IMPLIED.keys()}
        return dict(
            release for name in sorted(names - WITHOUT_EFFECT) for release in _releases(name)
        )

    def _follow(self, name: str) -> None:
        top = _top(name)
        if name in self._followed or name == "__main__" or top in sys.stdlib_module_names:
            return
        self._followed.add(name)
        if top in self._own or not (top.startswith(CORE) or is_library(top)):
            if file := source_file(name):
                self.files[name] = file
                self._follow_imports(name)
        elif top.startswith(CORE):
            self.packages.add(top)
            if top not in (CORE, name):  # A package as a whole imports far more than is used.
                self._follow_imports(name)
        else:
            self._libraries.add(top)

    def _follow_imports(self, name: str) -> None:
        if file := source_file(name):
            package = name if file.name == "__init__.py" else name.rpartition(".")[0]
            for imported in _imports(file, sha256(file), package):
                self._follow(imported)


def package_digest(name: str) -> str:
    file = source_file(name)
    if file and file.name == "__init__.py":
        return _digest(sorted(file.parent.rglob("*.py")))
    return _digest([file] if file else [])


def is_interactive(module: str) -> bool:
    """Whether it is a notebook or a script, in which much besides a component may change."""
    return module == "__main__" or (_top(module) not in sys.stdlib_module_names and not _at(module))


def is_library(module: str) -> bool:
    """Whether it came with Python or was put in place by an installer, so that nobody edits it."""
    place = _at(_top(module))
    installed = place and {"site-packages", "dist-packages"} & set(place.parts)
    return bool(installed) or _top(module) in sys.stdlib_module_names


def source_file(module: str) -> Path | None:
    place = _at(module)
    return place if place and place.suffix == ".py" else None


def _top(module: str) -> str:
    return module.partition(".")[0]


def _at(module: str) -> Path | None:
    """A module's file, or the folder of a package that has no `__init__.py`. Imports nothing."""
    parent, _, name = module.rpartition(".")
    places = [getattr(sys.modules.get(module), "__file__", None)]
    if parent and (home := _at(parent)) and (home.is_dir() or home.name == "__init__.py"):
        stem = (home if home.is_dir() else home.parent) / name
        places += [stem / "__init__.py", stem.with_suffix(".py"), stem]
    elif not parent and not places[0]:
        with suppress(ValueError):  # A module that was made by hand has no specification.
            if spec := importlib.util.find_spec(module):
                places += [spec.origin, *(spec.submodule_search_locations or ())]
    return next((Path(each) for each in places if each and Path(each).exists()), None)


@lru_cache(maxsize=1024)
def _imports(file: Path, digest: str, package: str) -> frozenset[str]:
    """The names that may be modules. `digest` renews the answer when the file changes."""
    names = set()
    with suppress(SyntaxError, ImportError):  # Python says so itself, if it ever gets there.
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                names |= {each.name for each in node.names}
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                names |= {base, *(f"{base}.{each.name}" for each in node.names)}
    return frozenset(names)


def _digest(files: Iterable[Path], more: str = "") -> str:
    content = b"".join(file.read_bytes() for file in files) + more.encode()
    content = content.replace(b"\r\n", b"\n")  # Git gives Windows other line ends.
    return hashlib.sha256(content).hexdigest()[:DIGITS]


@cache
def _releases(module: str) -> list[tuple[str, str]]:
    with suppress(metadata.PackageNotFoundError):
        return [(module, metadata.version(module))]
    # Some libraries, such as pillow, are not named like their modules.
    return [(name, metadata.version(name)) for name in _distributions_by_module().get(module, ())]


_distributions_by_module = cache(metadata.packages_distributions)
