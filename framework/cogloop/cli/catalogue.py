"""What `list`, `describe` and `check` print."""

import inspect
import json
import tomllib
from collections.abc import Collection, Mapping
from itertools import groupby
from pathlib import Path
from textwrap import fill
from typing import Any

import attrs

from cogloop.cli.console import columns, console, say
from cogloop.components.parameters import Component, describe_type, parameters, to_table
from cogloop.components.registry import registry
from cogloop.data.layout import Layout
from cogloop.data.variables import Array, Variables
from cogloop.errors import CogloopError, InputError, list_names, unknown_name
from cogloop.files.storage import in_words
from cogloop.interfaces.learner import Learner
from cogloop.scenario.claim import Claim
from cogloop.scenario.conditions import Override
from cogloop.scenario.document import Scenario
from cogloop.scenario.fit import Fit
from cogloop.scenario.plan import Plan, Study
from cogloop.simulation.phases import Phase

TABLES: dict[str, type] = {
    "scenario": Study,
    "training": Phase,
    "phases": Phase,
    "claims": Claim,
    "overrides": Override,
    "fit": Fit,
}
NAMES_AT_AN_END = 5
FAMILY_ORDER = (
    "stimulus",
    "transform",
    "trials",
    "learner",
    "inhibition",
    "choice",
    "probe",
    "stopping",
    "analysis",
)


def show_installed() -> None:
    installed = registry()
    for family in _families():
        _show_list(family, {kind: _summary(family, kind) for kind in installed.kinds(family)})
    _show_list("scenarios", {name: _title(path) for name, path in installed.scenarios.items()})


def _summary(family: str, kind: str) -> str | CogloopError:
    try:
        return _help(registry().load(family, kind)).split("\n")[0]
    except CogloopError as error:
        return error


def _title(path: Path) -> str:
    """From the keys before the first table, since parsing all the claims takes ten times longer."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig").partition("\n[")[0])
    except ValueError:
        document = dict(Scenario.read(path).document)
    return str(document.get("title", ""))


def _show_list(heading: str, entries: Mapping[str, str | CogloopError]) -> None:
    """Wrapped here, since laying out Rich's tables would take a tenth of the command's time."""
    say(heading, style="bold")
    indent = " " * (max(map(len, entries), default=0) + 4)
    for broken, group in groupby(entries.items(), lambda each: not isinstance(each[1], str)):
        width = max(console.width, len(indent) + 20)
        lines = (
            fill(f"  {name}".ljust(len(indent)) + str(text), width, subsequent_indent=indent)
            for name, text in group
        )
        say("\n".join(lines), style="red" if broken else None)


def show_kind(kind: str) -> None:
    kind = kind.casefold()
    found = {
        f"{family} {kind}": registry().load(family, kind)
        for family, each in registry().entries
        if each == kind
    }
    found |= {
        f"{kind} {each}": registry().load(kind, each)
        for each in registry().kinds(kind)
        if kind in ("trials", "choice")
    }
    found |= {kind: TABLES[kind]} if kind in TABLES else {}
    if not found:
        raise InputError(
            unknown_name("kind", kind, [*(each for _, each in registry().entries), *TABLES])
        )
    for title, cls in found.items():
        say(title, style="bold")
        say(_help(cls) + "\n")
        table = columns("parameter", "default", "meaning")
        for name, field in _required_first(cls):
            table.add_row(name, _default(field), _meaning(field))
        if table.row_count:
            console.print(table)
        if issubclass(cls, Learner):
            _show_learner(cls)


def reference(package: str) -> str:
    """A package's components as Markdown. What a family's kinds all inherit is listed once."""
    installed = registry()
    own = {key for key, entries in installed.entries.items() if entries[0].package == package}
    if not own:
        packages = {entry.package for entries in installed.entries.values() for entry in entries}
        raise InputError(unknown_name("package", package, sorted(packages)))
    lines = ["# Reference", "", f"Made by `cogloop list --reference {package}`."]
    for family in _families():
        classes = {
            k: installed.load(family, k) for k in installed.kinds(family) if (family, k) in own
        }
        if classes:
            base = next(c for c in next(iter(classes.values())).__mro__ if "family" in vars(c))
            lines += _section(f"## {family}", base, ())
            for kind, cls in classes.items():
                lines += _section(f"### {kind}", cls, parameters(base))
    return "\n".join(lines)


def _section(heading: str, cls: type, inherited: Collection[str]) -> list[str]:
    rows = [
        " | ".join(
            cell.replace("|", "\\|") for cell in (f"`{name}`", _default(field), _meaning(field))
        )
        for name, field in _required_first(cls)
        if name not in inherited
    ]
    table = [
        "",
        "| parameter | default | meaning |",
        "|---|---|---|",
        *(f"| {row} |" for row in rows),
    ]
    return ["", heading, "", _help(cls), *(table if rows else [])]


def _families() -> list[str]:
    return list(dict.fromkeys([*FAMILY_ORDER, *sorted(family for family, _ in registry().entries)]))


def show_plan(plan: Plan) -> None:
    say(plan.title, style="bold")
    for line, named in list(plan.data.items())[:3]:
        say(f"  {line}")
        for what, names in named.items():
            say(f"         {what}: {_ends(names)}")
    for axis in plan.axes:
        say(f"  Sweep: {axis.name} over {list_names(axis.levels)}")
    conditions, seeds = len(plan.conditions), len(plan.seeds)
    say(f"  Runs:  {conditions * seeds} (conditions: {conditions}, seeds: {seeds})")
    say(f"  Trace: about {in_words(plan.trace_bytes)}")


def _ends(names: Array) -> str:
    """The first and the last, where a stray row or column would be."""
    cut = len(names) > 2 * NAMES_AT_AN_END
    return ", ".join([*names[:NAMES_AT_AN_END], "...", *names[-NAMES_AT_AN_END:]] if cut else names)


def show_layout(layout: Layout) -> None:
    variables = {f"{group}/{name}": v for group, each in layout.items() for name, v in each.items()}
    _show_variables("The trace will hold", variables)


def _show_learner(cls: type[Learner]) -> None:
    if all(field.default is not attrs.NOTHING for field in parameters(cls).values()):
        _show_variables("state", cls().declare_state())
        _show_variables("responses", cls().declare_responses())


def _show_variables(title: str, variables: Variables) -> None:
    table = columns("", "")
    for name, variable in variables.items():
        if not variable.coordinate:
            table.add_row(name, f"{variable.help} ({', '.join(variable.dims)})".removesuffix(" ()"))
    say(f"\n{title}", style="bold")
    console.print(table)


def _required_first(cls: type) -> list[tuple[str, "attrs.Attribute[Any]"]]:
    return sorted(parameters(cls).items(), key=lambda each: each[1].default is not attrs.NOTHING)


def _help(cls: type) -> str:
    return inspect.cleandoc(cls.__doc__ or "")


def _default(field: "attrs.Attribute[Any]") -> str:
    if field.default is attrs.NOTHING:
        return "required"
    if field.default is None or isinstance(field.default, attrs.Factory):  # type: ignore[arg-type]
        return ""
    text = json.dumps(to_table(field.default))
    if isinstance(field.default, Component):
        return json.dumps(registry().kind_of(type(field.default)))
    return text if len(text) <= 24 else "see above"


def _meaning(field: "attrs.Attribute[Any]") -> str:
    bounds = [f"{words} {bound:.10g}" for words, bound in field.metadata.get("bounds", {}).items()]
    return f"{field.metadata.get('help', '')} ({', '.join([describe_type(field.type), *bounds])})"
