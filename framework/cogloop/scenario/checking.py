"""Checking that an agent and an experiment fit together, and what a run of them will record."""

from collections.abc import Iterable
from math import prod

from cogloop.data.items import Items
from cogloop.data.layout import Layout, find, split_value
from cogloop.data.names import label_text
from cogloop.data.records import TrialRecords
from cogloop.data.trials import Stage
from cogloop.data.variables import Array, Variable, Variables, safe_name
from cogloop.errors import InputError, located, unknown_name
from cogloop.interfaces.learner import Learner
from cogloop.interfaces.probe import Observer
from cogloop.interfaces.stopping import StoppingRule
from cogloop.scenario.experiment import Agent, Experiment, Pairing
from cogloop.simulation.phases import Phase
from cogloop.simulation.recording import Stamp, declaration, stamps_along

MOST_STATE_VALUES = 1_000_000_000
CORE_NAMES = ("seed", "item", "feature", *Stamp._fields)

RUNS = {
    "status": Variable(help='"finished" or "failed"'),
    "reason": Variable(help="why the run failed"),
    "data_seed": Variable(help="the seed of the run's items"),
    "epochs": Variable(help="epochs begun, over all phases"),
    "trials": Variable(help="trials presented, over all phases"),
    "phase_epochs": Variable("phase", help="epochs begun in each phase"),
    "phase_trials": Variable("phase", help="trials presented in each phase"),
    "phase": Variable("phase", coordinate=True),
}


def check(pairing: Pairing, items: Items, records: TrialRecords | None, sweep: list[str]) -> Layout:
    """Refuse parts that do not fit, and say what one run will record."""
    experiment, agent = pairing.experiment, pairing.agent
    with located("learner"):
        learner = agent.learner.for_features(items.features)
    with located("stimulus" if experiment.stimulus else "trials"):
        learner.check(items)
    with located("learner.target"):
        classes = pairing.classes(items, records)
    _check_agent(agent, learner, items, classes)
    epochs = 0
    if records:
        epochs = _check_replay(pairing, learner, records)
    for name, phase in () if records else experiment.all_phases.items():
        with located(_key(experiment, name)):
            epochs += _check_phase(phase, learner, items)
    declared, columns = {}, records.coordinates if records else {}
    for name, probe in experiment.probes.items():
        with located(f"probes.{name}"):
            _check_schedule(probe, experiment, epochs)
            declared[safe_name(name)] = _check_probe(probe, agent, learner, items, columns)
            probe.check_classes(learner, probe.select(items), classes)
    for name, phase in experiment.all_phases.items():
        if phase.until:
            with located(f"{_key(experiment, name)}.until.value"):
                _check_stopping(phase.until, name, experiment, declared)
    outer = ["participant"] if records else []
    _check_labels(learner, items, declared, [*sweep, *outer])
    return {
        safe_name(name): _recorded(probe, declared[safe_name(name)], probe.select(items), outer)
        for name, probe in experiment.probes.items()
    }


def _key(experiment: Experiment, phase: str) -> str:
    return f"phases.{phase}" if experiment.phases else "training"


def _check_agent(agent: Agent, learner: Learner, items: Items, classes: Array) -> None:
    with located("learner"):
        learner.check_learning(items)
    sizes = {"feature": len(items.features), **learner.sizes(items)}
    for name, variable in learner.declare_state().items():
        if (count := prod(sizes.get(dim, 1) for dim in variable.dims)) > MOST_STATE_VALUES:
            problem = f"would have {count:,} {name}; the limit is {MOST_STATE_VALUES:,}"
            raise InputError(problem, "learner")
    with located("inhibition"):
        learner.check_pairing(agent.inhibition)
    if agent.choice:
        with located("choice"):
            _check_strengths(agent)
            agent.choice.biases(classes)


def _check_strengths(agent: Agent) -> None:
    learner, variable = agent.learner, agent.choice_rule.variable
    if learner.taught_label is None:
        raise InputError(f"{type(learner).__name__} has no target, so it makes no choices")
    over_classes = [n for n, v in learner.declare_responses().items() if v.dims == ("target",)]
    if variable not in over_classes:
        raise InputError(
            f"{type(learner).__name__} gives no {variable!r} for each class; as the `variable` of "
            f"[choice], name a response that does: {', '.join(over_classes) or 'it has none'}"
        )


def _check_phase(phase: Phase, learner: Learner, items: Items) -> int:
    """Gives its number of epochs."""
    stages = phase.stages(learner, shown := phase.select(items))
    if phase.absent:
        with located("absent"):
            learner.check(shown)
    if phase.learn and learner.taught_label and not phase.with_feedback(shown).all():
        with located("feedback"):
            _require_single_trials(learner, stages)
    return sum(stage.epochs for stage in stages)


def _check_replay(pairing: Pairing, learner: Learner, records: TrialRecords) -> int:
    """Gives the most epochs that a participant has."""
    with located("learner"):
        _require_single_trials(learner, learner.stages(1, len(records.item)))
    if learner.taught_label and not len(records.classes):
        raise InputError("no trial has feedback, so there are no classes", "trials.feedback")
    known = [label_text(name) for name in records.rows]
    for name in pairing.participants.keys() - set(known):
        raise InputError(unknown_name("participant", name, known), "overrides")
    return max(1 + int(records.restart[rows[1:]].sum()) for rows in records.rows.values())


def _require_single_trials(learner: Learner, stages: tuple[Stage, ...]) -> None:
    if len(stages) > 1 or stages[0].batch not in (None, 1):
        raise InputError(
            f"{type(learner).__name__} learns in batches or stages, and these trials need a "
            'learner that takes one at a time, as a SOM does with training = "online"'
        )


def _check_schedule(probe: Observer, experiment: Experiment, epochs: int) -> None:
    schedule = probe.schedule
    for phase in schedule.phases:
        if phase not in experiment.all_phases:
            raise InputError(unknown_name("phase", phase, experiment.all_phases), "phases")
    if schedule.at and not schedule.every and min(schedule.at) > epochs:
        raise InputError(f"is never reached: the run has {epochs} epochs", "at")
    if probe.by_trial and schedule.axis:
        raise InputError("records every trial, so it takes one phase at most", "phases")


def _check_probe(
    probe: Observer, agent: Agent, learner: Learner, items: Items, columns: Iterable[str]
) -> Variables:
    variables = declaration(probe, learner, probe.select(items), columns)
    responses, axis = learner.declare_responses(), probe.schedule.axis
    if probe.follows_choices:
        _check_strengths(agent)
    for name in probe.follows():
        if name not in responses:
            raise InputError(unknown_name("response", name, responses))
    if any(axis in each.dims for each in variables.values()):
        raise InputError(f"has its own {axis} dimension, so it cannot be on this schedule")
    return variables


def _check_stopping(
    rule: StoppingRule, phase: str, experiment: Experiment, declared: Layout
) -> None:
    if find(declared, rule.value).dims:
        raise InputError(f"{rule.value} is not a single number")
    group, _ = split_value(rule.value)
    probe = next(probe for name, probe in experiment.probes.items() if safe_name(name) == group)
    if probe.schedule.axis not in ("epoch", "trial") or phase not in (probe.phases or [phase]):
        raise InputError(f"the probe {group!r} needs every or every_trials, in this phase")
    if probe.first_seeds:
        raise InputError(f"the probe {group!r} must run for every seed")


def _check_labels(learner: Learner, items: Items, declared: Layout, outer: list[str]) -> None:
    taken = {*CORE_NAMES, *outer, *learner.declare_responses()}
    taken.update(["part"] if items.held_out.any() else [])
    for variables in (learner.declare_state(), *declared.values()):
        # A probe may use a label as an axis of its own, unless it has the items' axis too.
        over_items = any("item" in variable.dims for variable in variables.values())
        own = {name for name, each in variables.items() if each.coordinate and not over_items}
        for name, variable in variables.items():
            taken.update({name, f"{name}_valid", *variable.dims} - own)
    for label in items.labels:
        if label in taken:
            problem = f"the label {label!r} is also the name of a dimension or result"
            raise InputError(f"{problem}; rename it", "stimulus")


def _recorded(probe: Observer, sample: Variables, items: Items, outer: list[str]) -> Variables:
    """A probe's variables over all its samples, with the coordinates that the core adds."""
    axis = probe.schedule.axis
    along = [axis] if axis else []
    recorded = {name: Variable(*along, coordinate=True) for name in stamps_along(axis)}
    if any("item" in variable.dims for variable in sample.values()):
        recorded |= {name: Variable("item", coordinate=True) for name in items.coordinates}
    return recorded | {
        name: variable if variable.coordinate else variable.over(*outer, *along)
        for name, variable in sample.items()
    }
