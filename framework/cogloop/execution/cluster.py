"""Workers on a Dask cluster. They need cogloop and its plugins, but none of the user's files."""

import pickle
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import cloudpickle

from cogloop.errors import CogloopError, InputError
from cogloop.execution.job import Job
from cogloop.execution.task import Checkpoints, Task
from cogloop.execution.workers import Batch, Workers, run_batch
from cogloop.scenario.data_cache import DataCache, Loaded
from cogloop.scenario.plan import Plan

try:
    import distributed
except ImportError as error:
    raise InputError(
        'a cluster needs the extra "dask": in cogloop\'s folder, pip install ".[dask]"'
    ) from error

CONNECT_SECONDS = 10


class Restarted(Exception):
    """Dask has begun a batch again by itself, from before the checkpoints that it has written."""


class Cluster(Workers):
    deaths = (distributed.KilledWorker, Restarted)
    attempts = 4  # A cluster also loses workers for reasons of its own.

    def __init__(self, address: str) -> None:
        try:
            self.client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address} ({error})") from error
        self.executor = self.client.get_executor(pure=False)
        self.inbox = distributed.Queue(f"cogloop-{uuid.uuid4()}", self.client)
        self.sent: dict[tuple[str, int], Any] = {}
        self.threads = 0
        self.attend(None)

    def slots(self) -> int:
        # Even with no worker yet, waiting tasks are what makes an adaptive cluster grow.
        return 2 * self.threads + 2

    def submit(
        self, tasks: list[Task], plan: Plan, checkpoints: Checkpoints | None
    ) -> Future[Batch]:
        relay = checkpoints and Checkpoints(partial(_relay, self.inbox.name), checkpoints.seconds)
        data = [self._data(task, plan) for task in tasks]
        work = _opaque(partial(_run_once, f"cogloop-{uuid.uuid4()}", tasks, relay, plan.versions))
        future: Future[Batch] = self.executor.submit(work, data)
        return future

    def attend(self, checkpoints: Checkpoints | None) -> None:
        self.threads = sum(self.client.nthreads().values())
        for key, packed in self.inbox.get(batch=True):
            if checkpoints:
                checkpoints.save(key, packed)

    def close(self) -> None:
        self.executor.shutdown(wait=False)
        self.client.close()

    def _data(self, task: Task, plan: Plan) -> Any:
        """Items that come from files are read here, and sent once."""
        if not isinstance(task, Job):
            return None
        experiment = task.pairing.experiment
        if experiment.data_source not in plan.data_files:
            return None
        name = experiment.data_source, experiment.data_seed(task.seed)
        if name not in self.sent:
            self.sent = {key: each for key, each in self.sent.items() if key[0] != name[0]}
            # As a task rather than scattered data, they outlive the workers that hold them.
            loaded = plan.cache.get(experiment, task.seed)
            self.sent[name] = self.client.submit(pickle.loads, pickle.dumps(loaded), pure=False)
        return self.sent[name]


def _opaque(function: Callable[..., Batch]) -> Callable[..., Batch]:
    """The same function, in a form that the scheduler can unpack without having cogloop."""
    packed = cloudpickle.dumps(function)

    def run_cogloop(*arguments):  # type: ignore[no-untyped-def]  # Types would name cogloop.
        return pickle.loads(packed)(*arguments)

    return run_cogloop


def _relay(inbox: str, key: str, packed: bytes) -> None:
    distributed.Queue(inbox).put([key, packed])


def _run_once(name: str, *arguments: Any) -> Batch:
    under_way = distributed.Event(name)  # It stays set if this process dies.
    try:
        if under_way.is_set():
            raise Restarted
        under_way.set()
        return _run(*arguments)
    finally:
        under_way.clear()


def _run(
    tasks: list[Task],
    relay: Checkpoints | None,
    versions: dict[str, str],
    data: list[Loaded | None],
) -> Batch:
    for package, wanted in versions.items():
        with suppress(PackageNotFoundError):  # Classes that are in no package travel with the task.
            if (found := version(package)) != wanted:
                raise CogloopError(f"a Dask worker has {package} {found}, but this has {wanted}")
    cache, records, seconds = DataCache(), [], 0.0
    for task, loaded in zip(tasks, data, strict=True):
        if loaded and isinstance(task, Job):
            cache.put(task.pairing.experiment, task.seed, loaded)
        (record,), took = run_batch([task], cache, relay, threads=1)
        records.append(record)
        seconds += took
    return records, seconds
