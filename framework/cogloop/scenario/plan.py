"""A plan: a scenario in which all that can be checked before running has been."""

import itertools
import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs

from cogloop.arrays import Variable, safe_name
from cogloop.errors import InputError, listed, located, unknown
from cogloop.interfaces.analysis import Analysis, Figure, Layout
from cogloop.interfaces.stimulus import Stimulus
from cogloop.items import Items, Label, label_text
from cogloop.scenario.claim import Claim
from cogloop.scenario.document import Scenario
from cogloop.scenario.experiment import CORE_NAMES, Experiment
from cogloop.scenario.sweep import SECTIONS, Axis, applied, kinds_at, read_sweep
from cogloop.spec import Origin, Spec, component, conform, parameter, parameters, to_table

MOST_RUNS = 1_000_000
KEPT_STIMULI = 4

RUNS = {
    "status": Variable(help='"finished" or "failed"'),
    "reason": Variable(help="why the run failed"),
    "epochs": Variable(help="epochs begun, over all phases"),
    "trials": Variable(help="trials presented, over all phases"),
    "phase_epochs": Variable("phase", help="epochs begun in each phase"),
    "phase_trials": Variable("phase", help="trials presented in each phase"),
    "phase": Variable("phase", coordinate=True),
}


@component
class Study(Spec):
    """The keys of a scenario that hold for the whole sweep."""

    title: str = parameter(default="", help="the question that the scenario asks")
    description: str = parameter(default="", help="an introduction for the report")
    seeds: int | tuple[int, ...] = parameter(
        default=1, at_least=0, at_most=2**63 - 1, help="a count, from seed 0, or a list"
    )
    analyses: dict[str, Analysis] = parameter(default={}, help="what to compute from all the runs")
    figures: dict[str, Figure] = parameter(
        default={}, help="the report's figures; left out, all that suit the trace"
    )
    claims: tuple[Claim, ...] = parameter(default=(), help="the findings to test")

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
    experiment: Experiment

    def __str__(self) -> str:
        return ", ".join(f"{name} = {label_text(label)}" for name, label in self.labels.items())


class ItemCache:
    """The items of the last few stimuli and seeds, so that conditions share them."""

    def __init__(self) -> None:
        self.kept: list[tuple[Stimulus, int, Items]] = []

    def get(self, stimulus: Stimulus, seed: int) -> Items:
        seed = stimulus.data_seed(seed)
        for kept_stimulus, kept_seed, items in self.kept:
            if kept_seed == seed and kept_stimulus == stimulus:
                return items
        with located("stimulus"):
            items = stimulus.items(seed)
        others = [each for each in self.kept if each[0] != stimulus]
        self.kept = [(stimulus, seed, items), *others][:KEPT_STIMULI]
        return items


class Plan:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.items = scenario, ItemCache()
        self.data: dict[str, None] = {}
        """A line on each distinct set of items, for the user to see what was read."""
        with located(file=scenario.name):
            known = [*parameters(Study), *SECTIONS, "sweep"]
            for key in scenario.document:
                if key not in known:
                    raise InputError(unknown("key", key, known), key)
            self.study = Study.of(scenario.document, scenario.origin)
            self.axes = read_sweep(scenario.document.get("sweep", {}))
            seeds = self.study.seeds
            self.seeds = range(seeds) if isinstance(seeds, int) else seeds
            runs = len(self.seeds) * math.prod(len(axis.levels) for axis in self.axes)
            if runs > MOST_RUNS:
                raise InputError(
                    f"the sweep and seeds make {runs:,} runs; the limit is {MOST_RUNS:,}"
                )
            self.conditions = list(_conditions(scenario, self.axes))
            self.layout = self._check()

    @property
    def title(self) -> str:
        return self.study.title or Path(self.scenario.name).stem or "Untitled scenario"

    @cached_property
    def resolved(self) -> dict[str, Any]:
        """The scenario, with every default that holds in all its conditions written out."""
        folder = self.scenario.origin.folder
        tables = [to_table(each.experiment, folder) for each in self.conditions]
        written = {key: v for key, v in self.scenario.document.items() if key in SECTIONS}
        sweep = {axis.key: axis.to_table() for axis in self.axes}
        study = {**to_table(self.study, folder), "title": self.title, "seeds": list(self.seeds)}
        return {**study, **_with_defaults(written, tables), "sweep": sweep}

    def _check(self) -> Layout:
        outer = [*(axis.name for axis in self.axes), "seed"]
        layout = {"runs": {n: v if v.coordinate else v.over(*outer) for n, v in RUNS.items()}}
        for condition in self.conditions:
            experiment = condition.experiment
            _check_group_names([*experiment.probes, *self.study.analyses])
            try:
                items = self.items.get(experiment.stimulus, self.seeds[0])
                _merge(layout, experiment.check(items, outer), outer)
            except InputError as error:
                error.problem += f" (when {condition})" if len(self.conditions) > 1 else ""
                raise
            self.data[repr(items)] = None
        for name, analysis in self.study.analyses.items():
            with located(f"analyses.{name}"):
                layout[safe_name(name)] = dict(analysis.declare(layout))
        for name, figure in self.study.figures.items():
            with located(f"figures.{name}"):
                figure.check(layout)
        labels = {axis.name: list(axis.levels) for axis in self.axes}
        labels["phase"] = [name for each in self.conditions for name in each.experiment.schedule]
        for number, claim in enumerate(self.study.claims):
            with located(f"claims.{number}"):
                claim.check(layout, labels)
        return layout


def _conditions(scenario: Scenario, axes: list[Axis]) -> Iterator[Condition]:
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
        yield Condition(chosen, conform(document, Experiment, origin))


def _check_group_names(names: list[str]) -> None:
    taken = ["runs", ""]
    for name in names:
        if safe_name(name) in taken:
            raise InputError(f"the name {name!r} is taken; give the probe or analysis another")
        taken.append(safe_name(name))


def _merge(layout: dict[str, dict[str, Variable]], run: Layout, outer: list[str]) -> None:
    used = {n for group in run.values() for name, v in group.items() for n in (name, *v.dims)}
    if clash := {*used, *CORE_NAMES, *RUNS, "settings"} & set(outer[:-1]):
        raise InputError(f"{listed(clash)} already names a dimension or result", "sweep")
    for group, variables in run.items():
        for name, variable in variables.items():
            variable = variable if variable.coordinate else variable.over(*outer)
            known = layout.setdefault(group, {}).setdefault(name, variable)
            if known.dims != variable.dims:
                raise InputError(
                    f"{name} cannot have the dimensions ({listed(known.dims)}) in one condition "
                    f"and ({listed(variable.dims)}) in another",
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
