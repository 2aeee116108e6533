"""Running what a plan still lacks, in as many processes as pay off."""

import itertools
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

import attrs

from cogloop.components.registry import registry
from cogloop.errors import CogloopError
from cogloop.execution.job import Job, key_stem
from cogloop.execution.options import Options
from cogloop.execution.store import FolderStore, MemoryStore
from cogloop.execution.task import Checkpoints, Record, Task
from cogloop.execution.workers import Workers
from cogloop.scenario.plan import Condition, Plan

WORTH_WORKERS_SECONDS = 4
"""Starting a worker takes a second or two, so less work than this is done sooner without."""
WARM_UP_SECONDS, LONG_RUN_SECONDS = 0.3, 8

Progress = Callable[[int, int], None]
"""Is told how many runs are done, and of how many."""


def job_of(plan: Plan, condition: Condition, place: int) -> Job:
    """The run of a condition with the plan's seed at `place`."""
    seed, probes = plan.seeds[place], condition.pairing.experiment.probes_at(place)
    return Job(
        key=f"{key_stem(condition.settings, probes)}-seed-{seed}",
        name=", ".join(filter(None, (str(condition), f"seed {seed}"))),
        seed=seed,
        pairing=condition.pairing,
        probes=probes,
        keeps_models=plan.study.keep_models,
    )


def complete(
    plan: Plan, store: MemoryStore, options: Options, progress: Progress = lambda done, total: None
) -> None:
    with closing(Runner(options)) as runner:
        runner.complete(plan, store, progress)


class Runner:
    """Carries out one plan or a series of them, and keeps its workers in between."""

    def __init__(self, options: Options) -> None:
        self.options, self.tasks_to_follow = options, 0
        self.processes, self.pace = options.jobs or 1, _Pace()
        self.workers: Workers | None = None

    def complete(
        self, plan: Plan, store: MemoryStore, progress: Progress = lambda done, total: None
    ) -> None:
        """Put every run of the plan in the store. Conditions that come to the same share a run."""
        # Seed by seed, so that the conditions share each seed's items.
        places = itertools.product(range(len(plan.seeds)), plan.conditions)
        self.carry_out([job_of(plan, each, place) for place, each in places], plan, store, progress)

    def carry_out(
        self,
        tasks: Iterable[Task],
        plan: Plan,
        store: MemoryStore,
        progress: Progress,
        *,
        here: bool = False,
    ) -> None:
        """Put each task's record in the store. `here` keeps them in this process."""
        distinct = {task.key: task for task in tasks}
        queue = deque(distinct.values())
        if self.options.resume:
            lacking = (task for task in queue if not store.has(task, plan.cache))
            queue = deque(attrs.evolve(task, checkpoint=store.checkpoint(task)) for task in lacking)
        checkpoints = None
        if isinstance(store, FolderStore):
            seconds = self.options.checkpoint_every
            checkpoints = Checkpoints(store.save_checkpoint, seconds, store.checkpoint)
        done = len(distinct) - len(queue)
        progress(done, len(distinct))
        in_turn = (task.perform(plan.cache, checkpoints) for task in queue)
        for record in in_turn if here else self._records(plan, queue, checkpoints):
            _check_inputs(plan, distinct[record.key], record)
            store.save(record)
            done += 1
            progress(done, len(distinct))

    def close(self) -> None:
        if self.workers:
            self.workers.close()

    def _records(
        self, plan: Plan, tasks: deque[Task], checkpoints: Checkpoints | None
    ) -> Iterator[Record]:
        registry().installed_code(plan.classes)  # Note it now, in case it is edited while we run.
        while tasks and not (workers := self._workers_for(len(tasks))):
            yield tasks.popleft().perform(plan.cache, checkpoints)
            ahead = self.pace.seconds_a_run() * (len(tasks) + self.tasks_to_follow)
            if self.options.jobs is None and ahead > WORTH_WORKERS_SECONDS:
                from cogloop.execution.processes import affordable

                self.processes = max(1, affordable())
        if tasks and workers:
            yield from workers.run(tasks, plan, checkpoints)

    def _workers_for(self, tasks: int) -> Workers | None:
        if not self.workers and self.options.scheduler:
            from cogloop.execution.cluster import Cluster

            self.workers = Cluster(self.options.scheduler)
        if not self.workers and min(self.processes, tasks) > 1:
            from cogloop.execution.processes import Processes

            self.workers = Processes(min(self.processes, tasks))
        return self.workers


def _check_inputs(plan: Plan, job: Task, record: Record) -> None:
    """Refuse a run that read other data than the plan did."""
    if not record.inputs or not isinstance(job, Job):
        return
    changed = {file for file, h in record.inputs.items() if plan.inputs.setdefault(file, h) != h}
    experiment = job.pairing.experiment
    if not (experiment.stimulus and experiment.stimulus.random):  # Then all read the same files.
        changed |= record.inputs.keys() ^ plan.data_files.get(experiment.data_source, {}).keys()
    if changed:
        raise CogloopError(f"{min(changed)} changed while the sweep was running")


class _Pace:
    """Times the runs. The first may have had to compile, so it counts only if it was long."""

    def __init__(self) -> None:
        self.since, self.runs = time.monotonic(), -1

    def seconds_a_run(self) -> float:
        """Call after each run. Gives 0 until there is enough to go by."""
        self.runs += 1
        elapsed = time.monotonic() - self.since
        if self.runs == 0:
            self.since += elapsed
            return elapsed if elapsed > LONG_RUN_SECONDS else 0
        return elapsed / self.runs if elapsed > WARM_UP_SECONDS else 0
