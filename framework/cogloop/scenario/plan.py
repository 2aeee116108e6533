"""A plan: a scenario in which all that can be checked before running has been."""

import hashlib
import itertools
import json
import math
import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs

from cogloop.components.parameters import (
    Component,
    Origin,
    Spec,
    component,
    conform,
    parameter,
    parameters,
    to_table,
)
from cogloop.components.registry import registry
from cogloop.data.layout import Layout
from cogloop.data.names import Label, label_text
from cogloop.data.variables import Array, Variable, Variables, safe_name
from cogloop.errors import InputError, list_names, located, unknown_name
from cogloop.files.storage import KEPT_MODELS
from cogloop.fingerprint.files import sha256
from cogloop.interfaces.analysis import Analysis
from cogloop.interfaces.figure import Figure
from cogloop.interfaces.probe import Observer
from cogloop.scenario.checking import CORE_NAMES, RUNS, check
from cogloop.scenario.claim import Claim
from cogloop.scenario.conditions import Axis, Override, applied, kinds_at, overridden, read_sweep
from cogloop.scenario.data_cache import DataCache, Loaded
from cogloop.scenario.document import Scenario
from cogloop.scenario.experiment import SECTIONS, Pairing
from cogloop.scenario.fit import Fit
from cogloop.scenario.size import Sizes, run_sizes, trace_bytes

MOST_RUNS = 1_000_000


@component
class Study(Spec):
    """The keys of a scenario that hold for the whole sweep."""

    title: str = parameter(default="", help="the question that the scenario asks")
    description: str = parameter(default="", help="an introduction for the report")
    seeds: int | tuple[int, ...] = parameter(
        default=1, at_least=0, at_most=2**63 - 1, help="a count, from seed 0, or a list"
    )
    keep_models: bool = parameter(
        default=False, help="keep each run's trained model in the trace, for cogloop.load"
    )
    analyses: dict[str, Analysis] = parameter(default={}, help="what to compute from all the runs")
    figures: dict[str, Figure] = parameter(
        default={}, help="the report's figures; by default, all that suit the trace"
    )
    claims: tuple[Claim, ...] = parameter(default=(), help="the findings to test")
    overrides: tuple[Override, ...] = parameter(
        default=(), help="values that hold only for some participants or conditions"
    )
    fit: Fit | None = parameter(default=None, help="what `cogloop fit` searches for")

    def validate(self) -> None:
        if not self.seeds:
            raise InputError("needs at least one seed", "seeds")
        if isinstance(self.seeds, tuple) and len(set(self.seeds)) < len(self.seeds):
            raise InputError("lists a seed twice", "seeds")

    @staticmethod
    def of(document: Mapping[str, Any], origin: Origin) -> "Study":
        own = {key: value for key, value in document.items() if key in parameters(Study)}
        study: Study = conform(own, Study, origin)
        return study


@attrs.frozen
class Condition:
    """One point of the sweep."""

    labels: dict[str, Label]
    pairing: Pairing
    settings: str
    """Every parameter, as JSON."""

    def __str__(self) -> str:
        return ", ".join(f"{name} = {label_text(label)}" for name, label in self.labels.items())


class Plan:
    def __init__(self, scenario: Scenario, cache: DataCache | None = None) -> None:
        self.scenario, self.cache = scenario, cache or DataCache()
        self.data: dict[str, dict[str, Array]] = {}
        """A line on each distinct set of items, and the names that files gave them."""
        self.inputs: dict[str, str] = {}
        """The hash of each file that a stimulus has read or a parameter names."""
        self.data_files: dict[str, dict[str, str]] = {}
        """Those that each source of data has read, if it read any."""
        self.probes: dict[str, list[Observer]] = {}
        """Each group's probe in the conditions that have it."""
        self._sizes: Sizes = {"runs": {}}
        with located(file=scenario.name):
            known = [*parameters(Study), *SECTIONS, "sweep"]
            for key in scenario.document:
                if key not in known:
                    raise InputError(unknown_name("key", key, known), key)
            self.study = Study.of(scenario.document, scenario.origin)
            self.axes = read_sweep(scenario.document.get("sweep", {}))
            seeds = self.study.seeds
            self.seeds = range(seeds) if isinstance(seeds, int) else seeds
            runs = len(self.seeds) * math.prod(len(axis.levels) for axis in self.axes)
            if runs > MOST_RUNS:
                raise InputError(
                    f"the sweep and seeds make {runs:,} runs; the limit is {MOST_RUNS:,}"
                )
            self.conditions = list(_conditions(scenario, self.axes, self.study.overrides))
            self.layout = self._check()

    @property
    def title(self) -> str:
        return self.study.title or Path(self.scenario.name).stem or "Untitled scenario"

    @cached_property
    def resolved(self) -> dict[str, Any]:
        """The scenario, with every default that holds in all its conditions written out."""
        folder = self.scenario.origin.folder
        tables = [json.loads(each.settings) for each in self.conditions]
        for table in tables:
            table.pop("participants", None)
        written = {key: v for key, v in self.scenario.document.items() if key in SECTIONS}
        sweep = {axis.key: axis.to_table() for axis in self.axes}
        study = {**to_table(self.study, folder), "title": self.title, "seeds": list(self.seeds)}
        return {**study, **_with_defaults(written, tables), "sweep": sweep}

    @cached_property
    def classes(self) -> list[type]:
        """Of the components that the runs use."""
        parts = _parts(tuple(each.pairing for each in self.conditions))
        return list(dict.fromkeys(type(each) for each in parts if isinstance(each, Component)))

    @cached_property
    def versions(self) -> dict[str, str]:
        """Of the libraries and plugins on which the runs' results depend."""
        return dict(sorted(pair for c in self.classes for pair in registry().versions(c).items()))

    @property
    def trace_bytes(self) -> int:
        swept = {axis.name: len(axis.levels) for axis in self.axes}
        sizes = {
            g: {**own, **swept, "seed": self.seeds_recorded(g)} for g, own in self._sizes.items()
        }
        return trace_bytes(self.layout, sizes)

    def seeds_recorded(self, group: str) -> int:
        limits = [probe.first_seeds or len(self.seeds) for probe in self.probes.get(group, ())]
        return min(len(self.seeds), max(limits, default=len(self.seeds)))

    def input_hashes(self) -> dict[str, str]:
        """By path from the scenario's folder. Outside it, a path would only give away the disk."""
        folder, named = self.scenario.origin.folder, dict[str, str]()
        for file, digest in sorted(self.inputs.items()):
            name = (
                to_table(Path(file), folder)
                if Path(file).is_relative_to(folder)
                else Path(file).name
            )
            named[file if name in named else name] = digest
        return named

    def data_hash(self, pairing: Pairing) -> str:
        """One hash of the files that a condition reads, and of where each lies among the others."""
        read = self.data_files.get(pairing.experiment.data_source, {})
        shared = len(os.path.commonpath([Path(file).absolute() for file in read])) if read else 0
        read = {str(Path(file).absolute()): digest for file, digest in read.items()}
        places = sorted((file[shared:].replace(os.sep, "/"), each) for file, each in read.items())
        listing = json.dumps([places, list(_named_files(pairing).values())])
        return hashlib.sha256(listing.encode()).hexdigest()

    def _note(self, pairing: Pairing, loaded: Loaded) -> None:
        experiment, (items, records, hashes) = pairing.experiment, loaded
        named = {"names": items.names, "features": items.features} if hashes else {}
        if records:
            self.data[f"Trials: {records!r}"] = {"responses": records.classes.astype(str)}
        self.data[f"Items: {items!r}"] = {
            what: v for what, v in named.items() if v.dtype.kind == "U"
        }
        self.inputs |= _named_files((pairing, self.study.analyses, self.study.fit)) | hashes
        if hashes:
            self.data_files[experiment.data_source] = hashes
        for name, probe in experiment.probes.items():
            self.probes.setdefault(safe_name(name), []).append(probe)
        for group, lengths in run_sizes(pairing, items, records).items():
            longest = self._sizes.setdefault(group, {})
            longest |= {dim: max(length, longest.get(dim, 0)) for dim, length in lengths.items()}

    def _check(self) -> Layout:
        outer = [*(axis.name for axis in self.axes), "seed"]
        layout = {"runs": {n: v if v.coordinate else v.over(*outer) for n, v in RUNS.items()}}
        for condition in self.conditions:
            pairing, experiment = condition.pairing, condition.pairing.experiment
            _check_group_names([*experiment.probes, *self.study.analyses])
            loaded = self.cache.get(experiment, self.seeds[0])
            try:
                _merge(layout, check(pairing, loaded.items, loaded.records, outer), outer)
            except InputError as error:
                error.problem += f" (when {condition})" if len(self.conditions) > 1 else ""
                raise
            self._note(pairing, loaded)
        for name, analysis in self.study.analyses.items():
            with located(f"analyses.{name}"):
                results = dict(analysis.declare(layout))
                _check_result_names(results, layout)
                layout[safe_name(name)] = results
        for name, figure in self.study.figures.items():
            with located(f"figures.{name}"):
                figure.check(layout)
        labels = {axis.name: list(axis.levels) for axis in self.axes}
        labels["phase"] = [
            name for each in self.conditions for name in each.pairing.experiment.all_phases
        ]
        for number, claim in enumerate(self.study.claims):
            with located(f"claims.{number}"):
                claim.check(layout, labels)
        return layout


def _conditions(
    scenario: Scenario, axes: list[Axis], overrides: tuple[Override, ...]
) -> Iterator[Condition]:
    base = {key: value for key, value in scenario.document.items() if key in SECTIONS}
    swept = {key for axis in axes for key in axis.keys}
    points = []
    other_kinds = {key: set(kinds) for key, kinds in scenario.origin.other_kinds.items()}
    for labels in itertools.product(*(axis.levels for axis in axes)):
        chosen = dict(zip((axis.name for axis in axes), labels, strict=True))
        settings = {k: v for axis in axes for k, v in axis.levels[chosen[axis.name]].items()}
        document = applied(base, settings)
        points.append((chosen, document))
        for key, kind in kinds_at(document, swept):
            other_kinds.setdefault(key, set()).add(kind)
    origin = attrs.evolve(scenario.origin, other_kinds=other_kinds)
    for chosen, document in points:
        pairing = Pairing.of(overridden(document, overrides, chosen), origin)
        yield Condition(chosen, pairing, pairing.settings(origin))


def _named_files(specs: object) -> dict[str, str]:
    paths = (part for part in _parts(specs) if isinstance(part, Path))
    return {str(path): sha256(path) for path in paths if path.is_file()}


def _parts(value: Any) -> Iterator[Any]:
    """A value and all that is nested in it."""
    yield value
    if isinstance(value, Spec):
        value = {name: getattr(value, name) for name in parameters(type(value))}
    if isinstance(value, dict | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _parts(each)


def _check_group_names(names: list[str]) -> None:
    taken = ["runs", "fit", KEPT_MODELS, ""]
    for name in names:
        if safe_name(name) in taken:
            raise InputError(f"the name {name!r} is taken; give the probe or analysis another")
        taken.append(safe_name(name))


def _check_result_names(results: Variables, layout: Layout) -> None:
    """A result cannot share its name with a dimension or a label that it will carry."""
    dims = {dim for each in results.values() for dim in each.dims}
    labels = {
        name
        for group in layout.values()
        for name, each in group.items()
        if each.coordinate and dims.intersection(each.dims)
    }
    own = {name for name, each in results.items() if not each.coordinate}
    if clash := own & (dims | labels):
        raise InputError(
            f"has a result named {list_names(clash)}, and so is a label or a dimension of the "
            "sweep; rename that"
        )


def _merge(layout: dict[str, dict[str, Variable]], run: Layout, outer: list[str]) -> None:
    used = {n for group in run.values() for name, v in group.items() for n in (name, *v.dims)}
    used |= {f"{name}_valid" for name in (*used, *RUNS)}
    if clash := {*used, *CORE_NAMES, *RUNS, "settings"} & set(outer[:-1]):
        raise InputError(f"{list_names(clash)} already names a dimension or result", "sweep")
    for group, variables in run.items():
        for name, variable in variables.items():
            variable = variable if variable.coordinate else variable.over(*outer)
            known = layout.setdefault(group, {}).setdefault(name, variable)
            if known.dims != variable.dims:
                raise InputError(
                    f"{name} cannot have the dimensions ({list_names(known.dims)}) in one "
                    f"condition and ({list_names(variable.dims)}) in another",
                    f"probes.{group}",
                )


def _with_defaults(written: Any, tables: list[Any]) -> Any:
    """What was written, with the keys added on which all the conditions agree."""
    if all(table == tables[0] for table in tables) and not isinstance(tables[0], Mapping):
        return tables[0] if written is None else written
    if not all(isinstance(table, Mapping) for table in tables):
        return written
    if len({table.get("kind") for table in tables}) > 1:
        return written
    merged = {"kind": written} if isinstance(written, str) else dict(written or {})
    for key in tables[0]:
        if all(key in table for table in tables):
            value = _with_defaults(merged.get(key), [table[key] for table in tables])
            if value is not None:
                merged[key] = value
    return merged
