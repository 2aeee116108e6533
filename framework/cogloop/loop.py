"""The simulation loop: phases, their stages, their epochs, and blocks of trials."""

from collections.abc import Callable, Mapping
from typing import Any

import attrs
import numpy as np

from cogloop.arrays import Array, as_declared
from cogloop.errors import RunError
from cogloop.interfaces.analysis import split_value
from cogloop.interfaces.block import Block, Inputs, Stage
from cogloop.interfaces.inhibition import Inhibition
from cogloop.interfaces.learner import Learner, SupervisedLearner
from cogloop.interfaces.probe import Probe, Trials
from cogloop.interfaces.stimulus import Stimulus
from cogloop.items import Items
from cogloop.model import Model, block_length
from cogloop.phases import Phase, taught_classes
from cogloop.registry import registry
from cogloop.sampler import Clock, Sampler
from cogloop.streams import stream
from cogloop.threads import one_blas_thread


class Simulation:
    """One learner, with one seed, taken through the phases of an experiment."""

    def __init__(
        self,
        *,
        name: str,
        seed: int,
        items: Items,
        learner: Learner,
        inhibition: Inhibition,
        phases: Mapping[str, Phase],
        probes: Mapping[str, Probe],
        stimulus: Stimulus | None = None,
    ) -> None:
        self.name, self.stimulus, self.phases = name, stimulus, phases
        self.clock = Clock(phase=next(iter(phases)))
        self.shown = {name: phase.select(items) for name, phase in phases.items()}
        self.target = learner.target if isinstance(learner, SupervisedLearner) else None
        self.model = Model(
            learner=learner,
            inhibition=inhibition,
            arrays={},
            shape=items.values.shape[1:],
            features=items.features,
            features_named=items.features_named,
            classes=taught_classes(items, self.target, phases.values())
            if self.target
            else np.arange(0),
            seed=seed,
        )
        self.samplers = {
            name: Sampler(name, probe, self.model, items) for name, probe in probes.items()
        }
        self.stages = {name: phases[name].stages(learner, self.shown[name]) for name in phases}
        self.planned = sum(stage.epochs for stages in self.stages.values() for stage in stages)
        self.lengths: dict[str, tuple[int, int]] = {}
        """The epochs and trials that each phase has taken."""
        self.current: _PhaseRun | None = None
        self.hooks = registry().manager.hook

        first = next((name for name, phase in phases.items() if phase.learn), self.clock.phase)
        with one_blas_thread():
            state = learner.start(self.inputs(first), stream(seed, "start"))
        self.model.arrays = as_declared(state, learner.declare_state(), type(learner).__name__)

    def run(self, checkpoint: Callable[["Simulation"], None] = lambda simulation: None) -> None:
        """Run to the end, offering a checkpoint before each epoch."""
        self.checkpoint = checkpoint
        with one_blas_thread():
            if self.current is None:
                for sampler in self.samplers.values():
                    if 0 in sampler.probe.at:
                        sampler.sample(self.clock)
            for name in [name for name in self.phases if name not in self.lengths]:
                if self.current is None:
                    self.current = _PhaseRun(self, name)
                    self.clock.phase, self.clock.phase_epoch, self.clock.phase_trial = name, 0, 0
                try:
                    self.current.run()
                finally:
                    self.lengths[name] = (self.clock.phase_epoch, self.clock.phase_trial)
                    self.current = None  # It refers back here, which would keep the samples alive.

    def progress(self) -> dict[str, Any]:
        """With the model, all that it takes to go on from a checkpoint."""
        assert self.current
        return {
            "clock": attrs.asdict(self.clock),
            "lengths": self.lengths,
            "phase": self.current.progress(),
            "samplers": {name: sampler.progress() for name, sampler in self.samplers.items()},
        }

    def restore(self, model: dict[str, Any], progress: dict[str, Any]) -> None:
        self.model.arrays, self.model.memory = model["arrays"], model["memory"]
        self.clock = Clock(**progress["clock"])
        self.lengths = {name: tuple(each) for name, each in progress["lengths"].items()}
        self.current = _PhaseRun(self, self.clock.phase)
        self.current.restore(progress["phase"])
        for name, sampler in self.samplers.items():
            sampler.restore(progress["samplers"][name])

    def inputs(self, phase: str) -> Inputs:
        """A phase's items as the learner sees them. A test does not give the answers away."""
        items, classes, targets = self.shown[phase], self.model.classes, None
        if self.target and self.phases[phase].learn:
            present, codes = items.classes(self.target)
            index = {value: number for number, value in enumerate(classes.tolist())}
            targets = np.array([index[value] for value in present.tolist()])[codes]
        return Inputs(items.values, targets, classes, np.arange(len(items)))


class _PhaseRun:
    def __init__(self, simulation: Simulation, name: str) -> None:
        self.simulation, self.name = simulation, name
        self.phase, self.items = simulation.phases[name], simulation.shown[name]
        self.model, self.clock = simulation.model, simulation.clock
        self.samplers = [each for each in simulation.samplers.values() if each.observes(name)]
        self.wanted = frozenset(name for sampler in self.samplers for name in sampler.follows)
        self.order_rng = stream(self.model.seed, "order", name)
        self.learner_rng = stream(self.model.seed, "learner", name)
        self.stage_number = self.stage_epoch = 0
        self.judged = 0
        """The samples of the stopping rule's probe that are old news."""
        self.history: list[float] = []
        self.scratch: dict[str, Any] = {}

    def progress(self) -> dict[str, Any]:
        streams = [rng.bit_generator.state for rng in (self.order_rng, self.learner_rng)]
        place = [self.stage_number, self.stage_epoch, self.judged]
        return {"streams": streams, "place": place, "history": self.history}

    def restore(self, progress: dict[str, Any]) -> None:
        self.order_rng.bit_generator.state, self.learner_rng.bit_generator.state = progress[
            "streams"
        ]
        self.stage_number, self.stage_epoch, self.judged = progress["place"]
        self.history = progress["history"]

    def run(self) -> None:
        clock, model = self.clock, self.model
        inputs = self.simulation.inputs(self.name)
        stages = self.simulation.stages[self.name]
        while self.stage_number < len(stages):
            self._stage(
                stages[self.stage_number], inputs, may_stop=self.stage_number == len(stages) - 1
            )
            self.stage_number, self.stage_epoch = self.stage_number + 1, 0
        if self.phase.learn:
            memory = model.inhibition.prepare(model.view(), inputs.values)
            owner = type(model.inhibition).__name__
            model.memory = as_declared(memory, model.inhibition.declare_memory(), owner)
        for sampler in self.samplers:
            sampler.after_phase(clock, last=self.name == list(self.simulation.phases)[-1])

    def _stage(self, stage: Stage, inputs: Inputs, *, may_stop: bool) -> None:
        clock, learner, state = self.clock, self.model.learner, self.model.arrays
        simulation, learning = self.simulation, self.phase.learn
        clock.stage, self.scratch = stage.name, {}
        if learning:
            rng = stream(self.model.seed, "inputs", self.name, stage.name)
            inputs = learner.stage_inputs(state, stage, inputs, rng)
        if self.stage_epoch == 0:
            self._restart_rule()
        for epoch in range(self.stage_epoch, stage.epochs):
            self.stage_epoch = epoch
            simulation.checkpoint(simulation)
            clock.epoch += 1
            clock.phase_epoch += 1
            stopped = self._epoch(stage, inputs, epoch, may_stop=may_stop)
            self._check_state()
            for sampler in self.samplers:
                sampler.after_epoch(clock)
            done = clock.epoch / simulation.planned
            simulation.hooks.cogloop_epoch_end(run=simulation.name, epoch=clock.epoch, done=done)
            stopped = stopped or (may_stop and self._rule_is_met())
            if stopped or (learning and learner.converged(state, stage)):
                break

    def _epoch(self, stage: Stage, inputs: Inputs, epoch: int, *, may_stop: bool) -> bool:
        """Present one epoch, and say whether the stopping rule cut it short."""
        clock, order = self.clock, self._order(stage, inputs, epoch)
        start, trials = 0, len(inputs) if order is None else len(order)
        while start < trials:
            stop = min(trials, start + (stage.batch or self._length(inputs)))
            block = Block(
                inputs=inputs,
                rows=slice(start, stop) if order is None else order[start:stop],
                inhibition=self.model.inhibition,
                memory=self.model.memory,
                wanted=self.wanted,
                rng=self.learner_rng,
                stage=stage,
                epoch=epoch,
                start=start,
                epoch_length=trials,
                scratch=self.scratch,
            )
            responses = self.model.present(block, learning=self.phase.learn)
            clock.trial += stop - start
            clock.phase_trial += stop - start
            if self.samplers:
                numbers = np.arange(clock.trial - (stop - start), clock.trial) + 1
                seen = Trials(
                    self.model.learner,
                    responses,
                    self.items,
                    block.source,
                    numbers,
                    clock.epoch,
                    self.name,
                )
                for sampler in self.samplers:
                    sampler.after_block(clock, seen)
            if may_stop and self._rule_is_met():
                return True
            start = stop
        return False

    def _order(self, stage: Stage, inputs: Inputs, epoch: int) -> Array | None:
        """The rows of an epoch's trials; None for each row once, as they stand."""
        phase, stimulus = self.phase, self.simulation.stimulus
        fixed = phase.order == "fixed" or (phase.order == "stimulus" and not stage.shuffled)
        if fixed:
            return None if phase.repeats == 1 else np.tile(np.arange(len(inputs)), phase.repeats)
        source = inputs.source if phase.repeats == 1 else np.tile(inputs.source, phase.repeats)
        if stimulus and phase.order == "stimulus":
            order = stimulus.order(self.items, source, epoch, self.order_rng)
        else:
            order = phase.arrange(self.items, source, self.order_rng)
        return order if phase.repeats == 1 else order % len(inputs)

    def _length(self, inputs: Inputs) -> int:
        """How many trials can pass before a probe needs to look."""
        due = (sampler.trials_until_due(self.clock) for sampler in self.samplers)
        return min([block_length(inputs), *filter(None, due)])

    def _restart_rule(self) -> None:
        if self.phase.until:
            probe, _ = split_value(self.phase.until.value)
            self.judged = len(self.simulation.samplers[probe].samples)

    def _rule_is_met(self) -> bool:
        """Ask the stopping rule, if its probe has taken a sample since it was last asked."""
        if not self.phase.until:
            return False
        probe, variable = split_value(self.phase.until.value)
        fresh = self.simulation.samplers[probe].samples[self.judged :]
        self.judged += len(fresh)
        self.history += [float(sample[variable]) for sample in fresh]
        return bool(fresh) and self.phase.until.met(self.history)

    def _check_state(self) -> None:
        for name, given in self.model.arrays.items():
            values = np.asarray(given)
            # On a small array, counting takes half the time of `all`.
            if values.dtype.kind == "f" and np.count_nonzero(np.isfinite(values)) < values.size:
                raise RunError(f"{name} turned NaN or infinite in epoch {self.clock.epoch}")
