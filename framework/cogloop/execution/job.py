"""One run as a self-contained job, which any process can carry out."""

import hashlib
import logging
import time
from collections.abc import Callable

import attrs
import numpy as np

from cogloop.components.registry import registry
from cogloop.data.padding import Recorded
from cogloop.errors import failure
from cogloop.files import migration, storage
from cogloop.files.packing import pack, unpack
from cogloop.scenario.checking import RUNS
from cogloop.scenario.data_cache import DataCache
from cogloop.scenario.experiment import Pairing
from cogloop.simulation.loop import PhasedRun
from cogloop.simulation.replay import Replay

log = logging.getLogger("cogloop")

# However large a run's samples grow, saving them takes at most this share of its time.
CHECKPOINT_SHARE = 0.05
STAMP = "(stamp)"
"""The part of a saved run that says which release wrote it. No probe can have this name."""


@attrs.frozen(kw_only=True)
class Job:
    key: str
    """Stands for all that decides the run's results, input files and versions aside."""
    name: str
    seed: int
    pairing: Pairing
    probes: tuple[str, ...]
    checkpoint: bytes | None = None
    """Where an earlier attempt got to."""
    code: dict[str, str] = attrs.field(factory=dict)
    """For another process, the hashes that the installed components must have there too."""


@attrs.frozen
class Record:
    """All that a run leaves behind."""

    key: str
    finished: bool
    packed: bytes
    inputs: dict[str, str] = attrs.field(factory=dict)
    """The hashes of the files that it read."""


@attrs.frozen
class Checkpoints:
    """Where checkpoints go, and the least time between two of a run's."""

    save: Callable[[str, bytes], None]
    seconds: float
    latest: Callable[[str], bytes | None] | None = None
    """Gives a run's last checkpoint."""


def trials_done(job: Job) -> int:
    return int(unpack(job.checkpoint, "progress")["clock"]["trial"]) if job.checkpoint else 0


def key_stem(settings: str, probes: tuple[str, ...]) -> str:
    """What the keys of a condition's runs share. Stored runs are found by it, so it must stay."""
    return hashlib.sha256(repr((settings, probes)).encode()).hexdigest()[:16]


def run_job(job: Job, cache: DataCache, checkpoints: Checkpoints | None) -> Record:
    """Run one simulation. If it fails, what it had recorded is kept, with the reason."""
    hooks, saver = registry().manager.hook, _Saver(job.key, checkpoints)
    run, reason, inputs = None, "", dict[str, str]()
    hooks.cogloop_run_start(run=job.name)
    try:
        items, records, inputs = cache.get(job.pairing.experiment, job.seed)
        run = job.pairing.run(job.name, job.seed, items, records, job.probes)
        if isinstance(run, Replay):
            run.run()
        else:
            _restore(run, job.checkpoint)
            run.run(saver)
    except Exception as error:
        if saver.saving:  # A full disk is no fault of this run, and will not spare the next.
            raise
        log.debug("%s failed", job.name, exc_info=True)
        reason = failure(error)
    hooks.cogloop_run_end(run=job.name, status="failed" if reason else "finished")
    return attrs.evolve(record_of(job, run, reason), inputs=inputs)


def record_of(job: Job, run: PhasedRun | Replay | None, reason: str) -> Record:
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
    return Record(job.key, not reason, pack(parts | {STAMP: storage.stamp("run")}))


def _restore(run: PhasedRun, checkpoint: bytes | None) -> None:
    if checkpoint:
        model, progress = migration.checkpoint(
            *(unpack(checkpoint, n) for n in ("model", "progress"))
        )
        # An upgraded learner may keep other state. Starting again then costs only time.
        same_state = model["arrays"].keys() == run.model.arrays.keys()
        if same_state and np.array_equal(model["classes"], run.model.classes):
            run.restore(model, progress)


class _Saver:
    def __init__(self, key: str, checkpoints: Checkpoints | None) -> None:
        self.key, self.checkpoints, self.saving = key, checkpoints, False
        self.last, self.cost = time.monotonic(), 0.0

    def __call__(self, run: PhasedRun) -> None:
        began = time.monotonic()
        if not self.checkpoints or began - self.last < max(self.checkpoints.seconds, self.cost):
            return
        packed = pack({"model": run.model.to_plain(), "progress": run.progress()})
        self.saving = True
        self.checkpoints.save(self.key, packed)
        self.saving = False
        self.last = time.monotonic()
        self.cost = (self.last - began) / CHECKPOINT_SHARE if self.checkpoints.seconds else 0
