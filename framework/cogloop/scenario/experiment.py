"""An experiment: what runs at one point of a sweep, and the checks that its parts fit."""

from math import prod

from cogloop.arrays import Variable, Variables, safe_name
from cogloop.errors import InputError, located, unknown
from cogloop.interfaces.analysis import Layout, find, split_value
from cogloop.interfaces.inhibition import Inhibition, NoInhibition
from cogloop.interfaces.learner import Learner, SupervisedLearner
from cogloop.interfaces.probe import Probe, StoppingRule
from cogloop.interfaces.stimulus import Stimulus
from cogloop.items import Items
from cogloop.loop import Simulation
from cogloop.phases import Phase, taught_classes
from cogloop.sampler import Stamp, stamps_along
from cogloop.spec import Spec, component, parameter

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


@component
class Experiment(Spec):
    """The tables of a scenario that can be swept."""

    stimulus: Stimulus = parameter(help="the items")
    learner: Learner = parameter(help="the model")
    inhibition: Inhibition = parameter(default=NoInhibition(), help="what follows an answer")
    training: Phase | None = parameter(default=None, help="the only phase")
    phases: dict[str, Phase] = parameter(default={}, help="several phases, in order")
    probes: dict[str, Probe] = parameter(default={}, help="what to record")

    def validate(self) -> None:
        if self.training and self.phases:
            raise InputError("use [training] or [phases.NAME] tables, not both")

    @property
    def schedule(self) -> dict[str, Phase]:
        return self.phases or {"training": self.training or Phase()}

    def probes_at(self, place: int) -> tuple[str, ...]:
        """The probes that record the seed at this place among the scenario's."""
        return tuple(n for n, p in self.probes.items() if place < (p.first_seeds or place + 1))

    def simulation(self, name: str, seed: int, items: Items, probes: tuple[str, ...]) -> Simulation:
        self.learner.check(items)
        return Simulation(
            name=name,
            seed=seed,
            items=items,
            learner=self.learner,
            inhibition=self.inhibition,
            phases=self.schedule,
            probes={safe_name(each): self.probes[each] for each in probes},
            stimulus=self.stimulus,
        )

    def check(self, items: Items, sweep: list[str]) -> Layout:
        """Refuse parts that do not fit, and say what one run will record."""
        with located("stimulus"):
            self.learner.check(items)
        if isinstance(self.learner, SupervisedLearner) and self.learner.target:
            with located("learner.target"):
                taught_classes(items, self.learner.target, self.schedule.values())
        with located("learner"):
            self.learner.check_learning(items)
        self._check_state_size(items)
        with located("inhibition"):
            self.learner.check_pairing(self.inhibition)
        epochs = 0
        for name, phase in self.schedule.items():
            with located(self._key(name)):
                epochs += sum(
                    each.epochs for each in phase.stages(self.learner, phase.select(items))
                )
        declared = {}
        for name, probe in self.probes.items():
            with located(f"probes.{name}"):
                declared[safe_name(name)] = self._declare(probe, items, epochs)
        for name, phase in self.schedule.items():
            if phase.until:
                with located(f"{self._key(name)}.until.value"):
                    self._check_rule(phase.until, name, declared)
        self._check_labels(items, declared, sweep)
        return {
            safe_name(name): _recorded(probe, declared[safe_name(name)], probe.select(items))
            for name, probe in self.probes.items()
        }

    def _key(self, phase: str) -> str:
        return f"phases.{phase}" if self.phases else "training"

    def _check_state_size(self, items: Items) -> None:
        sizes = {"feature": len(items.features), **self.learner.sizes(items)}
        for name, variable in self.learner.declare_state().items():
            if (count := prod(sizes.get(dim, 1) for dim in variable.dims)) > MOST_STATE_VALUES:
                problem = f"would have {count:,} {name}; the limit is {MOST_STATE_VALUES:,}"
                raise InputError(problem, "learner")

    def _declare(self, probe: Probe, items: Items, epochs: int) -> Variables:
        for phase in probe.phases:
            if phase not in self.schedule:
                raise InputError(unknown("phase", phase, self.schedule), "phases")
        if probe.at and not probe.every and min(probe.at) > epochs:
            raise InputError(f"is never reached: the run has {epochs} epochs", "at")
        variables = probe.declare(self.learner, probe.select(items))
        responses = self.learner.declare_responses()
        for name in probe.follows():
            if name not in responses:
                raise InputError(unknown("response", name, responses))
        if any(probe.axis in each.dims for each in variables.values()):
            raise InputError(
                f"has its own {probe.axis} dimension, so it cannot be on this schedule"
            )
        return variables

    def _check_rule(self, rule: StoppingRule, phase: str, declared: Layout) -> None:
        if find(declared, rule.value).dims:
            raise InputError(f"{rule.value} is not a single number")
        group, _ = split_value(rule.value)
        probe = next(probe for name, probe in self.probes.items() if safe_name(name) == group)
        if probe.axis not in ("epoch", "trial") or phase not in (probe.phases or self.schedule):
            raise InputError(f"the probe {group!r} needs every or every_trials, in this phase")
        if probe.first_seeds:
            raise InputError(f"the probe {group!r} must run for every seed")

    def _check_labels(self, items: Items, declared: Layout, sweep: list[str]) -> None:
        taken = {*CORE_NAMES, *sweep, *self.learner.declare_responses()}
        taken.update(["part"] if items.held_out.any() else [])
        for variables in (self.learner.declare_state(), *declared.values()):
            # A probe may use a label as an axis of its own, unless it has the items' axis too.
            over_items = any("item" in variable.dims for variable in variables.values())
            own = {name for name, each in variables.items() if each.coordinate and not over_items}
            for name, variable in variables.items():
                taken.update({name, f"{name}_valid", *variable.dims} - own)
        for label in items.labels:
            if label in taken:
                problem = f"the label {label!r} is also the name of a dimension or result"
                raise InputError(f"{problem}; rename it", "stimulus")


def _recorded(probe: Probe, sample: Variables, items: Items) -> Variables:
    """A probe's variables over all its samples, with the coordinates that the core adds."""
    axis = (probe.axis,) if probe.axis else ()
    recorded = {name: Variable(*axis, coordinate=True) for name in stamps_along(probe.axis)}
    if any("item" in variable.dims for variable in sample.values()):
        recorded |= {name: Variable("item", coordinate=True) for name in items.coordinates}
    return recorded | {
        name: variable if variable.coordinate else variable.over(*axis)
        for name, variable in sample.items()
    }
