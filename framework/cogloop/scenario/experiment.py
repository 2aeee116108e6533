"""An experiment, the agent that meets it, and the two together."""

import json
from collections.abc import Mapping
from typing import Any

from cogloop.components.parameters import (
    Origin,
    Spec,
    component,
    conform,
    parameter,
    parameters,
    to_table,
)
from cogloop.data.items import Items
from cogloop.data.names import Label, label_text
from cogloop.data.records import TrialRecords
from cogloop.data.variables import Array, safe_name
from cogloop.errors import InputError, located
from cogloop.interfaces.choice import Choice, usual_choice
from cogloop.interfaces.inhibition import Inhibition, NoInhibition
from cogloop.interfaces.learner import Learner
from cogloop.interfaces.probe import Observer
from cogloop.interfaces.stimulus import Stimulus
from cogloop.interfaces.trial_source import TrialSource
from cogloop.simulation import replay
from cogloop.simulation.choices import ReplayedChoices
from cogloop.simulation.loop import PhasedRun
from cogloop.simulation.model import Model
from cogloop.simulation.phases import Phase, taught_classes

REPLAYED = "trials"
"""The group in which a replay records its choices."""


@component
class Experiment(Spec):
    """Items, the trials on which they are shown, and what is measured. Any learner can meet it."""

    stimulus: Stimulus | None = parameter(default=None, help="the items")
    training: Phase | None = parameter(default=None, help="the only phase")
    phases: dict[str, Phase] = parameter(default={}, help="several phases, in order")
    trials: TrialSource | None = parameter(default=None, help="people's trials, to replay")
    probes: dict[str, Observer] = parameter(default={}, help="what to record")

    def validate(self) -> None:
        if self.training and self.phases:
            raise InputError("use [training] or [phases.NAME] tables, not both")
        if self.trials and (self.training or self.phases):
            raise InputError("takes the place of [training] and [phases.NAME]", "trials")
        if not (self.stimulus or self.trials):
            raise InputError("is missing (the items)", "stimulus")

    @property
    def all_phases(self) -> dict[str, Phase]:
        if self.trials:
            return {replay.PHASE: Phase(epochs=1)}
        return self.phases or {"training": self.training or Phase()}

    @property
    def data_source(self) -> str:
        """What its data comes from, as a key."""
        return repr((self.stimulus, self.trials))

    def data_seed(self, seed: int) -> int:
        return self.stimulus.data_seed(seed) if self.stimulus else 0

    def probes_at(self, place: int) -> tuple[str, ...]:
        """The probes that record the seed at this place among the scenario's."""
        return tuple(n for n, p in self.probes.items() if place < (p.first_seeds or place + 1))


@component
class Agent(Spec):
    """What is simulated in a participant's place."""

    learner: Learner = parameter(help="the model")
    inhibition: Inhibition = parameter(default=NoInhibition(), help="what follows an answer")
    choice: Choice | None = parameter(default=None, help="from strengths to responses")

    @staticmethod
    def of(tables: Mapping[str, Any], origin: Origin, experiment: Experiment) -> "Agent":
        """In a replay, the learner is taught the feedback. A choice needs no `kind`."""
        own = {key: table for key, table in tables.items() if key in parameters(Agent)}
        agent: Agent = conform(own | {"choice": None}, Agent, origin)
        learner, choice = agent.learner, own.get("choice")
        if experiment.trials and experiment.trials.has_feedback and learner.takes_labels:
            learner = learner.changed(target=learner.taught_label or "feedback")
        if isinstance(choice, Mapping):
            choice = {"kind": learner.usual_choice, **choice}
        with located("choice"):
            choice = conform(choice, Choice | None, origin / "choice")
        return agent.changed(learner=learner, choice=choice)

    @property
    def choice_rule(self) -> Choice:
        return self.choice or usual_choice(self.learner)

    @property
    def chooses(self) -> bool:
        """Whether it gives a probability to each class."""
        taught = self.learner.taught_label is not None
        return taught and self.choice_rule.variable in self.learner.declare_responses()

    def untrained(self, items: Items, classes: Array, seed: int) -> Model:
        return Model.untrained(self.learner, self.inhibition, self.choice, items, classes, seed)


SECTIONS = (*parameters(Experiment), *parameters(Agent))
"""The tables of a scenario that can be swept."""


@component
class Pairing(Spec):
    """An agent in an experiment: what runs at one point of a sweep."""

    experiment: Experiment
    agent: Agent
    participants: dict[str, Agent] = parameter(default={}, help="those with values of their own")

    @staticmethod
    def of(tables: Mapping[str, Any], origin: Origin) -> "Pairing":
        own = {key: table for key, table in tables.items() if key in parameters(Experiment)}
        experiment: Experiment = conform(own, Experiment, origin)
        agent = Agent.of(tables, origin, experiment)
        if experiment.trials and agent.chooses:
            probes = {REPLAYED: ReplayedChoices(), **experiment.probes}
            experiment = experiment.changed(probes=probes)
        individuals = tables.get("participants", {}).items()
        participants = {name: Agent.of(each, origin, experiment) for name, each in individuals}
        return Pairing(experiment=experiment, agent=agent, participants=participants)

    def settings(self, origin: Origin) -> str:
        """Every parameter as JSON, in the tables that `of` takes."""
        tables = to_table(self, origin.folder)
        individuals = {"participants": tables["participants"]} if self.participants else {}
        return json.dumps(tables["agent"] | tables["experiment"] | individuals)

    def agent_of(self, participant: Label) -> Agent:
        return self.participants.get(label_text(participant), self.agent)

    def classes(self, items: Items, records: TrialRecords | None) -> Array:
        if records:
            return records.classes
        phases = self.experiment.all_phases.values()
        return taught_classes(items, self.agent.learner.taught_label, phases)

    def run(
        self,
        name: str,
        seed: int,
        items: Items,
        records: TrialRecords | None,
        probes: tuple[str, ...],
    ) -> PhasedRun | replay.Replay:
        """A run that has not started."""
        experiment, classes = self.experiment, self.classes(items, records)
        self.agent.learner.for_features(items.features).check(items)
        chosen = {safe_name(each): experiment.probes[each] for each in probes}
        if records:
            return replay.Replay(
                name,
                records,
                lambda who: self.agent_of(who).untrained(items, classes, seed),
                chosen,
            )
        model = self.agent.untrained(items, classes, seed)
        return PhasedRun(name, model, items, experiment.all_phases, chosen, experiment.stimulus)
