"""Replaying people's trials: each participant's own sequence, through a learner of their own."""

from collections.abc import Callable, Mapping
from functools import partial

import attrs
import numpy as np

from cogloop.components.registry import registry
from cogloop.data.names import Label, label_text
from cogloop.data.padding import Recorded, stack
from cogloop.data.records import TrialRecords
from cogloop.data.streams import stream
from cogloop.data.trials import Trials
from cogloop.data.variables import Array, Arrays
from cogloop.errors import RunError, failure, list_names
from cogloop.interfaces.learner import Learner
from cogloop.interfaces.probe import Observer, Presented
from cogloop.machine.threads import one_blas_thread
from cogloop.simulation.model import Model
from cogloop.simulation.run import Run
from cogloop.simulation.simulate import fresh_state

PHASE = "trials"
"""The name of a replay's only phase. Its epochs are the stretches between restarts."""


def replay_stream(seed: int, participant: Label) -> np.random.Generator:
    return stream(seed, "replay", label_text(participant))


def trials_for(learner: Learner, records: TrialRecords) -> Trials:
    """One participant's trials, as this learner is to meet them."""
    trials = records.trials(with_feedback=learner.taught_label is not None)
    (trials.stage,) = learner.stages(1, len(trials))
    return trials


class Replay:
    def __init__(
        self,
        name: str,
        records: TrialRecords,
        model_for: Callable[[Label], Model],
        probes: Mapping[str, Observer],
    ) -> None:
        self.name, self.records, self.model_for, self.probes = name, records, model_for, probes
        self.lengths = {PHASE: (0, 0)}
        self.recorded: dict[Label, dict[str, Recorded | None]] = {}
        self.models: dict[Label, Model] | None = None
        """Set this to a dict, to be given each participant's model."""

    def run(self) -> None:
        """If some participants fail, the others are still recorded."""
        epoch_end = registry().manager.hook.cogloop_epoch_end
        failures = []
        for number, participant in enumerate(self.records.rows, start=1):
            try:
                with one_blas_thread():
                    run = self._replay(participant)
            except Exception as error:
                failures.append(f"participant {participant}: {failure(error)}")
                continue
            self.recorded[participant] = run.results()
            if self.models is not None:
                self.models[participant] = run.model
            epochs, trials = self.lengths[PHASE]
            self.lengths[PHASE] = epochs + run.clock.epoch, trials + run.clock.trial
            done = number / len(self.records.rows)
            epoch_end(run=self.name, epoch=self.lengths[PHASE][0], done=done)
        if failures:
            raise RunError(list_names(failures))

    def results(self) -> dict[str, Recorded | None]:
        """Each probe's samples, over the dimension `participant`."""
        groups: dict[str, Recorded | None] = {}
        for name in self.probes:
            pieces = [each[name] for each in self.recorded.values()]
            if any(pieces):
                groups[name] = recorded = stack(pieces, {"participant": len(pieces)})
                recorded.label("participant", ("participant",), np.array(list(self.recorded)))
        return groups

    def _replay(self, participant: Label) -> Run:
        records, model = self.records.of(participant), self.model_for(participant)
        stretches = trials_for(model.learner, records).by_learner
        first, own = stretches[0].taught, (label_text(participant),)
        run = Run(model, records.items, self.probes, first, PHASE, records.coordinates, own)
        rng = replay_stream(model.seed, participant)
        run.sample_untrained()
        for trials in stretches:
            # Started here, from all of its trials, since a probe may cut them anywhere.
            model.arrays = fresh_state(model.learner, trials.taught, rng)
            run.show(
                attrs.evolve(trials, restart=None),
                rng,
                {},
                partial(describe, records),
                stops=lambda: False,
            )
        run.end_phase(last=True)
        return run


def describe(records: TrialRecords, trials: Trials, responses: Arrays, numbers: Array) -> Presented:
    rows = numbers - 1
    return Presented(
        responses=responses,
        items=records.items,
        source=trials.source,
        numbers=numbers,
        correct=records.feedback[rows],
        responded=records.response[rows],
        columns={name: values[rows] for name, values in records.coordinates.items()},
    )
