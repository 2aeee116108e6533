"""The loop over an experiment's phases, their stages and their epochs."""

from collections.abc import Callable, Mapping
from typing import Any

import attrs

from cogloop.components.registry import registry
from cogloop.data.items import Items
from cogloop.data.layout import split_value
from cogloop.data.streams import stream
from cogloop.data.trials import Stage, Trials
from cogloop.data.variables import as_declared
from cogloop.interfaces.probe import Observer
from cogloop.interfaces.stimulus import Stimulus
from cogloop.machine.threads import one_blas_thread
from cogloop.simulation.model import Model
from cogloop.simulation.phases import Phase, PhaseTrials, first_taught
from cogloop.simulation.recording import Clock
from cogloop.simulation.run import Run
from cogloop.simulation.simulate import block_length, joins_epochs

FIRST_JOINED = 16
"""The most epochs in a stage's first call. Later calls take as many as have passed, so that a
learner that converges leaves few trials unused."""

Checkpoint = Callable[["PhasedRun"], None]


class PhasedRun(Run):
    """One learner, with one seed, taken through the phases of an experiment."""

    def __init__(
        self,
        name: str,
        model: Model,
        items: Items,
        phases: Mapping[str, Phase],
        probes: Mapping[str, Observer],
        stimulus: Stimulus | None = None,
    ) -> None:
        self.name, learner = name, model.learner
        self.phases = {
            name: PhaseTrials(phase, items, learner.taught_label, model.classes, stimulus)
            for name, phase in phases.items()
        }
        self.stages = {n: each.phase.stages(learner, each.shown) for n, each in self.phases.items()}
        self.planned = sum(stage.epochs for stages in self.stages.values() for stage in stages)
        self.lengths: dict[str, tuple[int, int]] = {}
        """The epochs and trials that each phase has taken."""
        self.current: _PhaseLoop | None = None
        with one_blas_thread():
            super().__init__(model, items, probes, first_taught(self.phases), next(iter(phases)))

    def run(self, checkpoint: Checkpoint = lambda run: None) -> None:
        """Run to the end, offering checkpoints between epochs."""
        with one_blas_thread():
            if self.current is None:
                self.sample_untrained()
            for name in [name for name in self.phases if name not in self.lengths]:
                if self.current is None:
                    self.current = _PhaseLoop(self, name)
                    self.clock.phase, self.clock.phase_epoch, self.clock.phase_trial = name, 0, 0
                try:
                    self.current.run_stages(checkpoint)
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
            "samplers": {name: each.progress() for name, each in self.recordings.items()},
        }

    def restore(self, model: dict[str, Any], progress: dict[str, Any]) -> None:
        self.model.arrays, self.model.memory = model["arrays"], model["memory"]
        self.clock = Clock(**progress["clock"])
        self.lengths = {name: tuple(each) for name, each in progress["lengths"].items()}
        self.current = _PhaseLoop(self, self.clock.phase)
        self.current.restore(progress["phase"])
        for name, recording in self.recordings.items():
            recording.restore(progress["samplers"][name])


class _PhaseLoop:
    def __init__(self, run: PhasedRun, name: str) -> None:
        self.run, self.name, self.model = run, name, run.model
        self.trials, self.phase = run.phases[name], run.phases[name].phase
        self.order_rng = stream(self.model.seed, "order", name)
        self.learner_rng = stream(self.model.seed, "learner", name)
        self.stage_number = self.stage_epoch = 0
        self.judged = 0
        """How many samples the stopping rule has already seen."""
        self.history: list[float] = []
        run.begin_phase(name)

    def progress(self) -> dict[str, Any]:
        streams = [rng.bit_generator.state for rng in (self.order_rng, self.learner_rng)]
        place = [self.stage_number, self.stage_epoch, self.judged]
        return {"streams": streams, "place": place, "history": self.history}

    def restore(self, progress: dict[str, Any]) -> None:
        for rng, state in zip((self.order_rng, self.learner_rng), progress["streams"], strict=True):
            rng.bit_generator.state = state
        self.stage_number, self.stage_epoch, self.judged = progress["place"]
        self.history = progress["history"]

    def run_stages(self, checkpoint: Checkpoint) -> None:
        model, stages = self.model, self.run.stages[self.name]
        while self.stage_number < len(stages):
            last = self.stage_number == len(stages) - 1
            stops = self._should_stop if last and self.phase.until else lambda: False
            self._stage(stages[self.stage_number], stops, checkpoint)
            self.stage_number, self.stage_epoch = self.stage_number + 1, 0
        if self.phase.learn:
            memory = model.inhibition.prepare(model.view(), self.trials.inputs.values)
            owner = type(model.inhibition).__name__
            model.memory = as_declared(memory, model.inhibition.declare_memory(), owner)
        self.run.end_phase(last=self.name == list(self.run.phases)[-1])

    def _stage(self, stage: Stage, stops: Callable[[], bool], checkpoint: Checkpoint) -> None:
        run, model, inputs = self.run, self.model, self.trials.inputs
        run.clock.stage, scratch = stage.name, dict[str, Any]()
        epoch_end = registry().manager.hook.cogloop_epoch_end
        if self.phase.learn:
            rng = stream(model.seed, "inputs", self.name, stage.name)
            inputs = model.learner.stage_inputs(model.arrays, stage, inputs, rng)
        if self.stage_epoch == 0:
            self._unseen_values()
        learner, clock, heard = model.learner, run.clock, epoch_end.get_hookimpls()
        while self.stage_epoch < stage.epochs:
            checkpoint(run)
            trials = self.trials.epoch(stage, inputs, self.stage_epoch, self.order_rng)
            before, stopped = clock.epoch, False
            if not stage.batch and joins_epochs(learner) and (count := self._joinable(trials)) > 1:
                trials = self.trials.epochs(trials, count, self.order_rng)
                run.show_epochs(learner, trials, self.learner_rng, scratch)
            else:
                stopped = run.show(trials, self.learner_rng, scratch, self.trials.describe, stops)
            self.stage_epoch += clock.epoch - before
            for epoch in range(before + 1, clock.epoch + 1) if heard else ():
                epoch_end(run=run.name, epoch=epoch, done=epoch / run.planned)
            if stopped or stops():
                break
            if self.phase.learn and model.learner.converged(model.arrays, stage):
                break

    def _joinable(self, first: Trials) -> int:
        """How many epochs, from this one, can be one call."""
        # Trials that convergence left unused would change the order of a later stage's.
        last_stage = self.stage_number == len(self.run.stages[self.name]) - 1
        if not (last_stage and self.phase.learn and self.trials.epochs_are_alike):
            return 1
        due = (each.epochs_until_due(self.run.clock) for each in self.run.watching)
        left, fitting = first.stage.epochs - first.epoch, block_length(first) // len(first)
        return int(min(left, fitting, max(FIRST_JOINED, first.epoch), *due))

    def _unseen_values(self) -> list[float]:
        """What the stopping rule's probe has recorded since this was last asked."""
        if not self.phase.until:
            return []
        probe, variable = split_value(self.phase.until.value)
        unseen = self.run.recordings[probe].samples[self.judged :]
        self.judged += len(unseen)
        return [float(sample[variable]) for sample in unseen]

    def _should_stop(self) -> bool:
        self.history += (unseen := self._unseen_values())
        return bool(unseen and self.phase.until and self.phase.until.met(self.history))
