"""Which components and scenarios are installed, and who supplies them."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

import attrs
import pluggy

from cogloop.components import hooks
from cogloop.errors import InputError, PluginError, explain, list_names, unknown_name
from cogloop.fingerprint.sources import Sources, is_interactive, package_digest

INTERFACE = 1
"""Goes up when a change to the interfaces would break plugins."""

CORE_KINDS = {
    ("analysis", "misfit"): "cogloop.fitting.battery.misfit:Misfit",
    ("inhibition", "none"): "cogloop.interfaces.inhibition:NoInhibition",
    ("probe", "trial-choices"): "cogloop.simulation.choices:TrialChoices",
    ("probe", "replayed-choices"): "cogloop.simulation.choices:ReplayedChoices",
}

Class = TypeVar("Class", bound=type)


@attrs.frozen
class Entry:
    """A kind of component: where its class is, and the package that supplies it."""

    target: str | type
    package: str
    version: str = ""


class Registry:
    """The plugins, asked for names only. A class is imported when it is first needed."""

    def __init__(self, points: list[EntryPoint]) -> None:
        self.manager = pluggy.PluginManager(hooks.GROUP)
        self.manager.add_hookspecs(hooks)
        self.broken: dict[str, str] = {}
        self.scenarios: dict[str, Path] = {}
        self.entries: dict[tuple[str, str], list[Entry]] = {
            key: [Entry(target, "cogloop")] for key, target in CORE_KINDS.items()
        }
        for point in points:
            self._add_plugin(point)

    def load(self, family: str, kind: object) -> Any:
        """The class of a kind."""
        kinds = self.kinds(family)
        if kind is None:
            raise InputError(f"is missing; choose from {list_names(kinds)}")
        if str(kind).casefold() not in kinds:
            broken = "".join(f" (plugin {name} is broken: {e})" for name, e in self.broken.items())
            raise InputError(unknown_name(family, kind, kinds) + broken)
        entry, *rivals = self.entries[family, str(kind).casefold()]
        if rivals:
            raise PluginError(
                f"the {family} {kind!r} is supplied by both {entry.package} and "
                f"{rivals[0].package}; uninstall one of them"
            )
        try:
            return resolve_name(entry.target) if isinstance(entry.target, str) else entry.target
        except Exception as error:
            problem = f"the {family} {kind!r} of {entry.package} is broken: {explain(error)}"
            raise PluginError(problem) from error

    def kinds(self, family: str) -> list[str]:
        return sorted(kind for each, kind in self.entries if each == family)

    def kind_of(self, cls: Any) -> str:
        """The kind of a class. One that no plugin supplies is registered under its own name."""
        for (family, kind), (entry, *_) in self.entries.items():
            named = isinstance(entry.target, str) and entry.target.endswith(f":{cls.__name__}")
            if family == cls.family and (entry.target is cls or named):  # noqa: SIM102
                if self.load(family, kind) is cls:
                    return kind
        return self.register(cls, f"{cls.__module__}.{cls.__name__}")

    def entry_of(self, cls: Any) -> Entry:
        return self.entries[cls.family, self.kind_of(cls)][0]

    def versions(self, cls: Any) -> dict[str, str]:
        """Of its package and the libraries that it imports. Without a package, a hash stands in."""
        entry = self.entry_of(cls)
        return {entry.package: entry.version or Sources(cls).digest()} | _libraries(cls)

    def code(self, classes: Iterable[Any]) -> dict[str, str]:
        """Hashes of source code, which can change while every version number stays the same."""
        sources = {f"the {cls.family} {self.kind_of(cls)}": Sources(cls) for cls in classes}
        packages = sorted({name for each in sources.values() for name in each.packages})
        hashes = {name: each.digest() for name, each in sources.items()}
        return hashes | {f"the package {name}": package_digest(name) for name in packages}

    def installed_code(self, classes: Iterable[Any]) -> dict[str, str]:
        """By import path, the hash that each installed class had at its first use here."""
        targets = {self.entry_of(cls).target: cls for cls in classes}
        return {path: _first_digest(cls) for path, cls in targets.items() if isinstance(path, str)}

    def register(self, cls: Any, kind: str) -> str:
        key = (cls.family, kind.casefold())
        # An earlier class from Python gives way, as when a notebook's cell is run again.
        installed = [entry for entry in self.entries.get(key, []) if isinstance(entry.target, str)]
        if installed:
            raise PluginError(f"the {cls.family} {kind!r} is taken by {installed[0].package}")
        # A file may be edited once it is loaded. A notebook's class is hashed when it is used.
        version = "" if is_interactive(cls.__module__) else Sources(cls).digest()
        self.entries[key] = [Entry(cls, f"{cls.family} {key[1]}", version)]
        return key[1]

    def _add_plugin(self, point: EntryPoint) -> None:
        package, version = (point.dist.name, point.dist.version) if point.dist else (point.name, "")
        name = f"{point.name} ({package})"
        try:
            module = point.load()
            check_interface(module)
            self.manager.register(module, name)
            self.manager.check_pending()
            entries = [
                ((family, kind.casefold()), Entry(target, package, version))
                for families in self._ask(module, "cogloop_components")
                for family, kinds in families.items()
                for kind, target in kinds.items()
            ]
            scenarios = {
                f"{point.name if path.parent == folder else path.parent.name}/{path.stem}": path
                for folder in self._ask(module, "cogloop_scenarios")
                for path in sorted([*folder.glob("*.toml"), *folder.glob("*/*.toml")])
            }
            if taken := scenarios.keys() & self.scenarios.keys():
                raise PluginError(f"another plugin has the scenario {list_names(taken)}")
        except Exception as error:
            self.broken[name] = explain(error)
            self.manager.set_blocked(name)
            return
        self.scenarios.update(scenarios)
        for key, entry in entries:
            self.entries.setdefault(key, []).append(entry)

    def _ask(self, module: object, hook: str) -> Iterator[Any]:
        """Call one plugin's hook alone, so that its answer and its faults are known as its own."""
        for implementation in getattr(self.manager.hook, hook).get_hookimpls():
            if implementation.plugin is module:
                yield implementation.function()


def check_interface(module: object) -> None:
    if (built_for := getattr(module, "COGLOOP_INTERFACE", INTERFACE)) != INTERFACE:
        outdated = "the plugin" if built_for < INTERFACE else "cogloop"
        raise PluginError(
            f"it was built for version {built_for} of the interfaces, and this cogloop has "
            f"version {INTERFACE}; upgrade {outdated}"
        )


@cache  # A fit makes many plans.
def _libraries(cls: type) -> dict[str, str]:
    return Sources(cls).libraries()


@cache
def _first_digest(cls: type) -> str:
    return Sources(cls).digest()


@cache
def registry() -> Registry:
    return Registry(sorted(entry_points(group=hooks.GROUP), key=lambda point: point.name))


def register(cls: Class, kind: str | None = None) -> Class:
    """Let scenarios and saved models in this process use a component that is in no package."""
    if kind is None:
        registry().kind_of(cls)
    else:
        registry().register(cls, kind)
    return cls
