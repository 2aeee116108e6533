"""Trials that are generated once, so that trying a set of values costs only the simulation."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple, Protocol, cast

import attrs
import numpy as np

from cogloop.components.parameters import with_values
from cogloop.data.items import Items
from cogloop.data.names import Label, label_text
from cogloop.data.records import TrialRecords
from cogloop.data.streams import stream
from cogloop.data.trials import Inputs, Trials
from cogloop.data.variables import Array, Arrays
from cogloop.errors import PluginError, RunError, failure
from cogloop.interfaces.inhibition import Inhibition
from cogloop.interfaces.learner import Learner
from cogloop.machine.trial_loop import is_compiled
from cogloop.scenario.experiment import Agent, Pairing
from cogloop.simulation import replay
from cogloop.simulation.phases import PhaseTrials, first_taught
from cogloop.simulation.recording import Clock, trial_labels
from cogloop.simulation.simulate import NO_INHIBITION, fresh_state, simulate

UNUSED = np.random.default_rng(0)
"""For learners that draw nothing. Making a stream costs as much as a hundred compiled trials."""


class Reader(Protocol):
    """A learner whose `rule` is taught from cues, which it reads off another `learner`.

    A change to the rule alone leaves the cues as they are, so a fit need not simulate them again.
    """

    learner: Learner
    rule: Learner
    reads: str

    def cues(self, activity: Array) -> Array: ...


class Stretch(NamedTuple):
    trials: list[Trials]
    stream: tuple[str, ...]
    """The name of the random stream that a run would give the learner here."""
    recorded: bool = True


@attrs.define(kw_only=True)
class Script:
    """The trials of one run, or of one participant in it."""

    agent: Agent
    seed: int
    classes: Array
    first: Inputs | None
    """What the learner starts from, unless the first trial is a restart."""
    stretches: list[Stretch]
    labels: Arrays
    """The coordinates of each recorded trial."""
    correct: Array
    responded: Array | None = None
    _of_cues: tuple[object, "Script"] | None = attrs.field(init=False, default=None)
    """The learner and inhibition that a reader last read, and the script of their cues."""

    def strengths(self, agent: Agent) -> Iterator[Array]:
        """What the choice rule is given on the recorded trials."""
        learner, variable = agent.learner, agent.choice_rule.variable
        if not (reader := _as_reader(learner)) or variable != "strengths":
            return self._responses(learner, agent.inhibition, variable)
        source = reader.learner, agent.inhibition
        if not self._of_cues or self._of_cues[0] != source:
            self._of_cues = source, self._with_cues(agent, reader)
        return self._of_cues[1]._responses(reader.rule, NO_INHIBITION, variable)

    def _with_cues(self, agent: Agent, reader: Reader) -> "Script":
        """The same trials, showing the cues in place of the items."""
        whole = attrs.evolve(self, stretches=[s._replace(recorded=True) for s in self.stretches])
        activity = whole._responses(agent.learner, agent.inhibition, reader.reads)
        stretches = []
        for epochs, name, recorded in filter(lambda each: each.trials, self.stretches):
            cues = reader.cues(np.concatenate([next(activity) for _ in epochs]))
            rows, told = np.arange(len(cues)), [each.targets for each in epochs]
            feedback = None if told[0] is None else np.concatenate(cast(list[Array], told))
            inputs = Inputs(cues, None, self.classes, rows)
            trials = attrs.evolve(epochs[0], inputs=inputs, rows=rows, feedback=feedback)
            stretches.append(Stretch([trials], name, recorded))
        return attrs.evolve(self, stretches=stretches, first=self.first and inputs)

    def _responses(
        self, learner: Learner, inhibition: Inhibition, variable: str
    ) -> Iterator[Array]:
        state = None
        if self.first:
            state = fresh_state(
                learner, self.first, stream(self.seed, "start") if learner.random else UNUSED
            )
        for epochs, name, recorded in self.stretches:
            rng, wanted = (
                stream(self.seed, *name) if learner.random else UNUSED,
                [variable] * recorded,
            )
            for trials in epochs:
                given, state = simulate(
                    learner, trials, rng, wanted=wanted, state=state, inhibition=inhibition
                )
                yield from given.values()


@attrs.define(slots=False)
class Scripts:
    """Several scripts over the same classes, whose trials are taken end to end."""

    scripts: list[Script]
    _latest: tuple[object, list[Array]] = attrs.field(init=False, default=(None, []))
    """The settings and strengths of the last simulation, which serve any choice rule."""

    def probabilities(self, settings: Mapping[str, Any]) -> Array:
        """Over (trial, class), with these keys of the agents changed."""
        of_choice, others = dict[str, Any](), dict[str, Any]()
        for key, value in settings.items():
            (of_choice if key.startswith("choice.") else others)[key.removeprefix("choice.")] = (
                value
            )
        try:
            if (latest := self._latest)[0] != others:
                latest = self._latest = others, self._strengths(others)
            rules = [
                with_values(others.get("choice", agent.choice_rule), of_choice)
                for agent, _ in self._by_agent
            ]
        except PluginError:
            raise
        except Exception as error:  # As when a run fails, these values are ruled out.
            raise RunError(failure(error)) from error
        classes = self.scripts[0].classes
        return _end_to_end(
            [rule.probabilities(each, classes) for rule, each in zip(rules, latest[1], strict=True)]
        )

    def _strengths(self, settings: Mapping[str, Any]) -> list[Array]:
        changed = ((with_values(agent, settings), scripts) for agent, scripts in self._by_agent)
        return [
            _end_to_end([each for script in scripts for each in script.strengths(agent)])
            for agent, scripts in changed
        ]

    def label(self, name: str) -> Array:
        """A coordinate's value on each trial."""
        return np.concatenate([script.labels[name] for script in self.scripts])

    @cached_property
    def _by_agent(self) -> list[tuple[Agent, list[Script]]]:
        groups: list[tuple[Agent, list[Script]]] = []
        for script in self.scripts:
            if not groups or groups[-1][0] != script.agent:
                groups.append((script.agent, []))
            groups[-1][1].append(script)
        return groups


def can_be_scripted(pairing: Pairing) -> bool:
    """Whether nothing that happens in a run changes which trials come next, or how."""
    experiment, learner = pairing.experiment, pairing.agent.learner
    hooks = ["stages", "stage_inputs", "converged"]
    if _as_reader(learner) and len(learner.stages(1, 1)) == 1:
        hooks.remove("stages")
    return bool(experiment.trials) or (
        all(getattr(type(learner), name) is getattr(Learner, name) for name in hooks)
        and not pairing.agent.inhibition.declare_memory()
        and not any(phase.until for phase in experiment.all_phases.values())
    )


def participant_script(
    pairing: Pairing,
    records: TrialRecords,
    participant: Label,
    seed: int,
    labels: Mapping[str, Label],
) -> Script:
    own, agent = records.of(participant), _ready(pairing.agent_of(participant), records.items)
    trials, clock = replay.trials_for(agent.learner, own), Clock(phase=replay.PHASE)
    presented = replay.describe(own, trials, {}, np.arange(len(trials)) + 1)
    when = trial_labels(presented, clock) | {"epoch": own.restart.cumsum()}
    return Script(
        agent=agent,
        seed=seed,
        classes=records.classes,
        first=None,
        stretches=[Stretch([trials], ("replay", label_text(participant)))],
        labels=when | _constant({**labels, "seed": seed, "participant": participant}, len(trials)),
        correct=own.feedback,
        responded=own.response,
    )


def phases_script(
    pairing: Pairing,
    items: Items,
    seed: int,
    recorded: Collection[str],
    labels: Mapping[str, Label],
) -> Script:
    experiment, agent = pairing.experiment, _ready(pairing.agent, items)
    learner, classes = agent.learner, pairing.classes(items, None)
    phases = {
        name: PhaseTrials(phase, items, learner.taught_label, classes, experiment.stimulus)
        for name, phase in experiment.all_phases.items()
    }
    stretches, described, correct, clock = [], [], [], Clock()
    for clock.phase, phase in phases.items():
        (stage,), order = (
            phase.phase.stages(learner, phase.shown),
            stream(seed, "order", clock.phase),
        )
        epochs = [phase.epoch(stage, phase.inputs, number, order) for number in range(stage.epochs)]
        wanted = not recorded or clock.phase in recorded
        for trials in epochs:
            clock.epoch, clock.trial = clock.epoch + 1, clock.trial + len(trials)
            if wanted:
                presented = phase.describe(trials, {}, np.arange(-len(trials), 0) + clock.trial + 1)
                described.append(trial_labels(presented, clock))
                correct.append(np.asarray(presented.correct))
        joined = _joined(epochs) if is_compiled(type(learner).trial) and epochs else epochs
        stretches.append(Stretch(joined, ("learner", clock.phase), wanted))
    when = {name: np.concatenate([each[name] for each in described]) for name in described[0]}
    return Script(
        agent=agent,
        seed=seed,
        classes=classes,
        first=first_taught(phases),
        stretches=stretches,
        labels=when | _constant({**labels, "seed": seed}, len(when["trial"])),
        correct=np.concatenate(correct),
    )


def _end_to_end(pieces: list[Array]) -> Array:
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def _as_reader(learner: Learner) -> Reader | None:
    # Asked of the class, since isinstance with a protocol takes as long as a hundred trials.
    reads = all(hasattr(type(learner), name) for name in ("reads", "cues", "rule"))
    return cast(Reader, learner) if reads else None


def _ready(agent: Agent, items: Items) -> Agent:
    return agent.changed(
        learner=agent.learner.for_features(items.features), choice=agent.choice_rule
    )


def _joined(epochs: list[Trials]) -> list[Trials]:
    """A compiled `trial` cannot tell one epoch from the next, so one call serves them all."""
    rows, targets = np.concatenate([each.indices for each in epochs]), epochs[0].inputs.targets
    return [attrs.evolve(epochs[0], rows=rows, feedback=None if targets is None else targets[rows])]


def _constant(labels: Mapping[str, Label], count: int) -> Arrays:
    return {name: np.broadcast_to(label, count) for name, label in labels.items()}
