"""What a scenario asks to have fitted: its models, and the cases that each is fitted to."""

import itertools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import attrs
import numpy as np

from cogloop.components.parameters import parameters
from cogloop.components.registry import registry
from cogloop.data.layout import split_value
from cogloop.data.names import Label, Where, has_label, label_text
from cogloop.data.records import TrialRecords
from cogloop.data.trials import NO_CLASS
from cogloop.data.variables import safe_name
from cogloop.errors import InputError, list_names, located, unknown_name
from cogloop.fitting.evaluators import SCRIPTED_VALUES, ByRuns, ByScripts, Evaluator
from cogloop.fitting.keys import FreeKeys
from cogloop.fitting.likelihood import ResponseLikelihood
from cogloop.fitting.scripts import (
    Script,
    Scripts,
    can_be_scripted,
    participant_script,
    phases_script,
)
from cogloop.fitting.space import as_settings
from cogloop.interfaces.objective import ValueObjective
from cogloop.scenario.document import Scenario
from cogloop.scenario.experiment import Agent
from cogloop.scenario.fit import Fit
from cogloop.scenario.plan import Condition, Plan
from cogloop.simulation.choices import TrialChoices

Labels = dict[str, Label]
AGENT_KEYS = tuple(f"{name}." for name in parameters(Agent))


class Case(NamedTuple):
    """What gets values of its own: a participant, a condition, or all the data."""

    labels: Labels
    where: Where
    """The conditions and participants that its values hold for."""
    evaluate: Evaluator


class Candidate(NamedTuple):
    """One model: a scenario, or one point of those dimensions of its sweep that are left open."""

    name: str
    labels: Labels
    keys: FreeKeys
    cases: list[Case]


class Problem:
    def __init__(self, scenario: Scenario, *, needs_data: bool = True) -> None:
        self.scenario, self.plan = scenario, Plan(scenario)
        self.fit = self.plan.study.fit or Fit()
        self.objective, self.each = self.fit.objective, [safe_name(name) for name in self.fit.each]
        self.swept = {axis.name: list(axis.levels) for axis in self.plan.axes}
        with self.located():
            if self.objective:
                with located("objective"):
                    self.objective.check(self.plan.layout)
            elif needs_data and not all(
                each.pairing.experiment.trials for each in self.plan.conditions
            ):
                key = "objective" if self.plan.study.fit else ""
                raise InputError("is missing; `cogloop describe fit` shows what it needs", key)
            self.open = self._open_dims()
            self.keys = [self._free_keys(labels) for labels in self._points(self.open, {})]
            self._check_keys()
            self.candidates = [
                Candidate(
                    self._name(labels),
                    labels,
                    keys,
                    list(self._cases(labels, keys)) if needs_data or self.has_responses else [],
                )
                for labels, keys in zip(self._points(self.open, {}), self.keys, strict=True)
            ]
        if needs_data and not self.objective and not self.has_responses:
            problem = "is missing, or its column is blank, so there is nothing to fit"
            raise InputError(problem, "trials.response", scenario.name)

    @contextmanager
    def located(self) -> Iterator[None]:
        with located("fit", file=self.scenario.name):
            yield

    @property
    def has_responses(self) -> bool:
        found = map(self.records, self.plan.conditions)
        return any(records and (records.response != NO_CLASS).any() for records in found)

    def conditions(self, labels: Mapping[str, Label]) -> list[Condition]:
        """Those with these labels that the objective's `where` allows."""
        return [
            condition
            for condition in self.plan.conditions
            if all(
                labels.get(dim, label) == label and label in self._allowed(dim)
                for dim, label in condition.labels.items()
            )
        ]

    def records(self, condition: Condition) -> TrialRecords | None:
        return self.plan.cache.get(condition.pairing.experiment, self.plan.seeds[0]).records

    def scripts(
        self, conditions: list[Condition], people: list[Label] | None, phases: tuple[str, ...] = ()
    ) -> list[list[Script]]:
        """For each seed that can matter, the scripts of these conditions and participants."""
        pairings = [each.pairing for each in conditions]
        fixed = all(
            p.experiment.trials
            and not p.agent.learner.random
            and len({*map(p.experiment.data_seed, self.plan.seeds[:2])}) == 1
            for p in pairings
        )
        by_seed = []
        for seed in self.plan.seeds[: 1 if fixed else None]:
            scripts = []
            for labels, pairing in ((each.labels, each.pairing) for each in conditions):
                items, records, _ = self.plan.cache.get(pairing.experiment, seed)
                if records is None:
                    scripts.append(phases_script(pairing, items, seed, phases, labels))
                    continue
                present = (who for who in people or records.rows if who in records.rows)
                scripts += [
                    participant_script(pairing, records, who, seed, labels) for who in present
                ]
            by_seed.append(scripts)
        return by_seed

    def _allowed(self, dim: str) -> list[Label]:
        labels, where = self.swept[dim], getattr(self.objective, "where", {})
        for name in (name for name in where if safe_name(name) == dim):
            labels = list(
                itertools.compress(labels, has_label(np.array(labels), where[name], name))
            )
        return labels

    def _points(self, dims: list[str], labels: Labels) -> Iterator[Labels]:
        for point in itertools.product(*map(self._allowed, dims)):
            yield labels | dict(zip(dims, point, strict=True))

    def _open_dims(self) -> list[str]:
        """The swept dimensions that nothing takes together. Each of their points is a model."""
        together = []
        if isinstance(self.objective, ValueObjective):
            together = [*self.objective.coordinates, *self.objective.pool]
        elif self.objective:
            return []  # It is shown the whole trace, and decides for itself.
        return [dim for dim in self.swept if dim not in (*map(safe_name, together), *self.each)]

    def _name(self, labels: Labels) -> str:
        varied = [label_text(label) for dim, label in labels.items() if len(self._allowed(dim)) > 1]
        learner = self.conditions(labels)[0].pairing.agent.learner
        return (
            ", ".join(varied) or Path(self.scenario.name).stem or registry().kind_of(type(learner))
        )

    def _free_keys(self, labels: Labels) -> FreeKeys:
        pairing = self.conditions(labels)[0].pairing
        items = self.plan.cache.get(pairing.experiment, self.plan.seeds[0]).items
        return FreeKeys(self.fit, pairing, len(items.features))

    def _check_keys(self) -> None:
        for key in self.keys[0].unknown:
            if all(key in each.unknown for each in self.keys):
                raise self.keys[0].refusal(key)
        for key in self.fit.shared:
            if not any(each.space.split([key])[0].size for each in self.keys):
                raise InputError(unknown_name("fitted key", key, self.keys[0].space.keys), "shared")
        for labels, keys in zip(self._points(self.open, {}), self.keys, strict=True):
            if not keys.space.size:
                raise InputError(
                    f"is missing: {self._name(labels)} has no usual keys to fit", "keys"
                )
            for key in {*keys.space.keys, *keys.lists} & {axis.key for axis in self.plan.axes}:
                raise InputError("is swept, so it cannot be fitted", f"keys.{key}")
            for part in keys.space.parts:  # Both ends must be valid values.
                for end in (0.0, 1.0):
                    settings = as_settings(part.values([end] * part.size), keys.lists)
                    self._check_settings(labels, settings)

    def _check_settings(self, labels: Labels, settings: Mapping[str, object]) -> None:
        try:
            Plan(self.scenario.narrowed(labels).override(dict(settings)), self.plan.cache)
        except InputError as error:
            raise InputError(error.problem, f"keys.{error.key}") from error

    def _cases(self, model: Labels, keys: FreeKeys) -> Iterator[Case]:
        for labels in self._points([dim for dim in self.each if dim in self.swept], model):
            conditions = self.conditions(labels)
            for group, people in self._groups(conditions).items():
                own = {dim: labels[dim] for dim in self.each if dim in self.swept} | dict(group)
                among: Where = {"participant": tuple(people)} if people else {}
                evaluate = self._evaluator(conditions, labels | own, people, keys)
                yield Case({dim: own[dim] for dim in self.each}, {**labels, **among}, evaluate)

    def _groups(
        self, conditions: list[Condition]
    ) -> dict[tuple[tuple[str, Label], ...], list[Label]]:
        """The participants, by their values of the columns in `each`."""
        columns = [name for name in self.each if name not in self.swept]
        groups: dict[tuple[tuple[str, Label], ...], dict[Label, None]] = {}
        for records in map(self.records, conditions) if columns else ():
            known = {"participant": records.participant, **records.labels} if records else {}
            for name in set(columns) - known.keys():
                raise InputError(
                    unknown_name("dimension or label", name, [*self.swept, *known]), "each"
                )
            for who, rows in records.rows.items() if records else ():
                if varying := [name for name in columns if len(np.unique(known[name][rows])) > 1]:
                    raise InputError(
                        f"{list_names(varying)} changes within participant {who}; to fit such "
                        "conditions apart, sweep over the rows, as in "
                        f'"trials.rows.{varying[0]}" = [...], and name that dimension',
                        "each",
                    )
                groups.setdefault(
                    tuple((name, known[name][rows[0]].item()) for name in columns), {}
                )[who] = None
        return {group: list(people) for group, people in groups.items()} or {(): []}

    def _evaluator(
        self, conditions: list[Condition], case: Labels, people: list[Label], keys: FreeKeys
    ) -> Evaluator:
        if self.objective is None:
            return self._by_responses(conditions, people, keys)
        if isinstance(self.objective, ValueObjective):
            with located("objective"):
                if quick := self._by_scripts(self.objective, conditions, case, people, keys):
                    return quick
        return ByRuns(
            lists=keys.lists,
            scenario=self.scenario.narrowed({d: case[d] for d in case.keys() & self.swept.keys()}),
            cache=self.plan.cache,
            objective=self.objective,
            case=case,
            where={"participant": tuple(people)} if people else {},
        )

    def _by_responses(
        self, conditions: list[Condition], people: list[Label], keys: FreeKeys
    ) -> ByScripts:
        if not keys.all_start_with(AGENT_KEYS) or not all(
            each.pairing.agent.chooses for each in conditions
        ):
            raise InputError(
                "the likelihood of responses needs a learner that is taught the feedback, and "
                "keys of the learner, inhibition or choice alone; or else give an `objective`"
            )
        by_seed = self.scripts(conditions, people)
        responses = np.concatenate([np.asarray(script.responded) for script in by_seed[0]])
        about = {n: Scripts(by_seed[0]).label(n) for n in ("participant", "trial", "response")}
        scorer = ResponseLikelihood(responses, len(by_seed[0][0].classes), about)
        return ByScripts(
            lists=keys.lists, scripts=Scripts([*itertools.chain(*by_seed)]), scorer=scorer
        )

    def _by_scripts(
        self,
        objective: ValueObjective,
        conditions: list[Condition],
        case: Labels,
        people: list[Label],
        keys: FreeKeys,
    ) -> ByScripts | None:
        """None if only a whole run can give the objective's value."""
        group, variable = split_value(objective.value)
        pairings = [each.pairing for each in conditions]
        probe, *others = (each.experiment.probes.get(group) for each in pairings)
        if not probe or any(each != probe for each in others) or probe.first_seeds:
            return None
        averager, own_keys = None, AGENT_KEYS
        if not isinstance(probe, TrialChoices):
            has_rule = all(probe.error_rule(each.agent.choice_rule) for each in pairings)
            if not has_rule or "epoch" not in objective.coordinates:
                return None
            averager, own_keys = (f"probes.{group}.", probe), (*AGENT_KEYS, f"probes.{group}.")
        if (
            variable not in SCRIPTED_VALUES
            or not keys.all_start_with(own_keys)
            or not all(map(can_be_scripted, pairings))
        ):
            return None
        scripts = [*itertools.chain(*self.scripts(conditions, people, probe.phases))]
        if len({script.classes.tobytes() for script in scripts}) > 1:
            return None
        return attrs.evolve(
            ByScripts.of(Scripts(scripts), objective, case, keys.lists), averager=averager
        )
