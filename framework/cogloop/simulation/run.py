"""A run: a learner is simulated on trials while probes watch it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from cogloop.data.items import Items
from cogloop.data.padding import Recorded
from cogloop.data.streams import stream
from cogloop.data.trials import Inputs, Trials
from cogloop.data.variables import Array, Arrays, as_declared
from cogloop.errors import RunError
from cogloop.interfaces.probe import Observer, Presented
from cogloop.simulation.model import Model
from cogloop.simulation.recording import Clock, Recording
from cogloop.simulation.simulate import JoinsEpochs, as_block, block_length, simulate


class Run:
    """What going through phases and replaying a participant's trials have in common."""

    def __init__(
        self,
        model: Model,
        items: Items,
        probes: Mapping[str, Observer],
        first: Inputs,
        phase: str,
        columns: Arrays | None = None,
        participant: tuple[str, ...] = (),
    ) -> None:
        learner, self.model, self.clock = model.learner, model, Clock(phase=phase)
        state = learner.start(first, stream(model.seed, "start"))
        model.arrays = as_declared(state, learner.declare_state(), type(learner).__name__)
        self.recordings = {
            name: Recording(
                name,
                probe,
                model,
                items,
                columns or {},
                stream(model.seed, "probe", name, *participant),
            )
            for name, probe in probes.items()
        }
        self.begin_phase(phase)

    def begin_phase(self, name: str) -> None:
        self.watching = [each for each in self.recordings.values() if each.observes(name)]
        self.wanted = frozenset(name for each in self.watching for name in each.follows)

    def sample_untrained(self) -> None:
        for recording in self.recordings.values():
            if 0 in recording.schedule.at:
                recording.sample(self.clock)

    def show(
        self,
        trials: Trials,
        rng: np.random.Generator,
        scratch: dict[str, Any],
        describe: Callable[[Trials, Arrays, Array], Presented],
        stops: Callable[[], bool],
    ) -> bool:
        """Simulate an epoch, pausing whenever a probe is due, and say if `stops` cut it short."""
        clock, model = self.clock, self.model
        clock.epoch += 1
        clock.phase_epoch += 1
        start, count, stopped = 0, len(trials), False
        while start < count and not stopped:
            stop = min(count, start + self._length(trials))
            part = trials if stop - start == count else trials.between(start, stop)
            responses, model.arrays = simulate(
                model.learner,
                part,
                rng,
                wanted=self.wanted,
                state=model.arrays,
                inhibition=model.inhibition,
                memory=model.memory,
                scratch=scratch,
            )
            clock.trial += stop - start
            clock.phase_trial += stop - start
            presented = None
            if self.wanted:
                presented = describe(part, responses, np.arange(start - stop, 0) + clock.trial + 1)
            for recording in self.watching:
                recording.after_trials(clock, stop - start, presented)
            start, stopped = stop, stops()
        self._end_epochs(1)
        return stopped

    def show_epochs(
        self,
        learner: JoinsEpochs,
        trials: Trials,
        rng: np.random.Generator,
        scratch: dict[str, Any],
    ) -> None:
        """Simulate several epochs in one call. No probe may be due before the last has ended."""
        clock, model = self.clock, self.model
        block = as_block(trials, model.inhibition, model.memory, self.wanted, rng, scratch)
        epochs = learner.learn_epochs(model.arrays, block)
        clock.epoch += epochs
        clock.phase_epoch += epochs
        clock.trial += epochs * trials.epoch_length
        clock.phase_trial += epochs * trials.epoch_length
        self._end_epochs(epochs)

    def end_phase(self, *, last: bool) -> None:
        for recording in self.watching:
            recording.after_phase(self.clock, last=last)

    def results(self) -> dict[str, Recorded | None]:
        return {name: recording.recorded() for name, recording in self.recordings.items()}

    def _length(self, trials: Trials) -> int:
        """How many trials can pass before a probe needs to look. A batch is never cut."""
        if trials.stage.batch or not self.watching:
            return block_length(trials)
        due = (recording.trials_until_due(self.clock) for recording in self.watching)
        return min([block_length(trials), *filter(None, due)])

    def _end_epochs(self, count: int) -> None:
        for name, given in self.model.arrays.items():
            values = np.asarray(given)
            # On a small array, looking for a zero byte takes a quarter of the time of `all`.
            if values.dtype.kind == "f" and 0 in np.isfinite(values).tobytes():
                when = f"{'in' if count == 1 else 'by'} epoch {self.clock.epoch}"
                raise RunError(f"{name} turned NaN or infinite {when}")
        for recording in self.watching:
            recording.after_epoch(self.clock)
