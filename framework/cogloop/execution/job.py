"""One run as a self-contained job, which any process can carry out."""

import hashlib
import logging
from functools import partial
from typing import Any

import attrs
import numpy as np

from cogloop.components.registry import registry
from cogloop.data.padding import Recorded
from cogloop.errors import failure
from cogloop.execution.task import Checkpoints, Record, Saver, Task
from cogloop.files import migration, storage
from cogloop.files.packing import pack, unpack
from cogloop.scenario.checking import RUNS
from cogloop.scenario.data_cache import DataCache
from cogloop.scenario.experiment import Pairing
from cogloop.simulation.loop import PhasedRun
from cogloop.simulation.replay import Replay

log = logging.getLogger("cogloop")

STAMP = "(stamp)"
"""The part of a saved run that says which release wrote it. No probe can have this name."""


@attrs.frozen(kw_only=True)
class Job(Task):
    PART, CHECKPOINT_PART = "runs", "model"

    seed: int
    pairing: Pairing
    probes: tuple[str, ...]
    keeps_models: bool = False

    def perform(self, cache: DataCache, checkpoints: Checkpoints | None) -> Record:
        """If the run fails, what it had recorded is kept, with the reason."""
        hooks, saver = registry().manager.hook, Saver(self.key, checkpoints)
        run, reason, inputs = None, "", dict[str, str]()
        hooks.cogloop_run_start(run=self.name)
        try:
            items, records, inputs = cache.get(self.pairing.experiment, self.seed)
            run = self.pairing.run(self.name, self.seed, items, records, self.probes)
            if isinstance(run, Replay):
                run.models = {} if self.keeps_models else None
                run.run()
            else:
                _restore(run, self.checkpoint)
                run.run(lambda each: saver.offer(partial(_checkpoint, each)))
        except Exception as error:
            if saver.saving:  # A full disk is no fault of this run, and will not spare the next.
                raise
            log.debug("%s failed", self.name, exc_info=True)
            reason = failure(error)
        hooks.cogloop_run_end(run=self.name, status="failed" if reason else "finished")
        return attrs.evolve(_record(self, run, reason), inputs=inputs)

    def failed(self, reason: str) -> Record:
        return _record(self, None, reason)

    def progress(self) -> int:
        return int(unpack(self.checkpoint, "progress")["clock"]["trial"]) if self.checkpoint else 0


def key_stem(settings: str, probes: tuple[str, ...]) -> str:
    """What the keys of a condition's runs share. Stored runs are found by it, so it must stay."""
    return hashlib.sha256(repr((settings, probes)).encode()).hexdigest()[:16]


def _record(job: Job, run: PhasedRun | Replay | None, reason: str) -> Record:
    lengths = dict.fromkeys(job.pairing.experiment.all_phases, (0, 0))
    groups = {}
    if run:
        lengths |= run.lengths
        groups = run.results()
    epochs, trials = np.array(list(lengths.values())).T
    summary = {
        "status": "failed" if reason else "finished",
        "reason": reason,
        "data_seed": job.pairing.experiment.data_seed(job.seed),
        "epochs": epochs.sum(),
        "trials": trials.sum(),
        "phase_epochs": epochs,
        "phase_trials": trials,
        "phase": list(lengths),
    }
    groups["runs"] = Recorded(
        dict(RUNS), {name: np.array(value) for name, value in summary.items()}
    )
    parts = {name: recorded.to_plain() for name, recorded in groups.items() if recorded}
    kept = _models(run, finished=not reason) if job.keeps_models else {}
    models = {storage.MODELS_PART: np.frombuffer(pack(kept), np.uint8)} if kept else {}
    return Record(job.key, not reason, pack(parts | models | {STAMP: storage.stamp("run")}))


def _models(run: PhasedRun | Replay | None, *, finished: bool) -> dict[str, Any]:
    """The models that have been trained to the end, numbered, and whose they are."""
    if not isinstance(run, Replay):
        return {"0": run.model.to_plain()} if run and finished else {}
    if not run.models:
        return {}
    numbered = {str(number): each.to_plain() for number, each in enumerate(run.models.values())}
    return numbered | {"participants": list(run.models)}


def _restore(run: PhasedRun, checkpoint: bytes | None) -> None:
    if checkpoint:
        model, progress = migration.checkpoint(
            *(unpack(checkpoint, n) for n in ("model", "progress"))
        )
        # An upgraded learner may keep other state. Starting again then costs only time.
        same_state = model["arrays"].keys() == run.model.arrays.keys()
        if same_state and np.array_equal(model["classes"], run.model.classes):
            run.restore(model, progress)


def _checkpoint(run: PhasedRun) -> bytes:
    return pack({"model": run.model.to_plain(), "progress": run.progress()})
