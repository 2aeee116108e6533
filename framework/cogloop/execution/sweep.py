"""Running what a plan still lacks, in as many processes as pay off."""

import hashlib
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing

import attrs

from cogloop.errors import CogloopError, InputError
from cogloop.execution.job import Checkpoints, Job, Record, run_job
from cogloop.execution.store import FolderStore, MemoryStore
from cogloop.execution.workers import Workers
from cogloop.scenario.plan import Condition, Plan
from cogloop.spec import Spec, component, parameter

WORTH_WORKERS_SECONDS = 4
"""Starting a worker takes a second or two, so less work than this is done sooner without."""
WARM_UP_SECONDS, LONG_RUN_SECONDS = 0.3, 8


@component
class Options(Spec):
    """How a sweep is run. Nothing here changes its results."""

    resume: bool = False
    overwrite: bool = False
    jobs: int | None = parameter(default=None, at_least=1, at_most=1024, help="local processes")
    scheduler: str | None = None
    checkpoint_every: float = parameter(default=60, at_least=0, help="seconds")

    def validate(self) -> None:
        if self.resume and self.overwrite:
            raise InputError("choose --resume or --overwrite, not both")
        if self.jobs and self.scheduler:
            raise InputError("choose --jobs or --scheduler, not both")


def job_of(plan: Plan, condition: Condition, place: int) -> Job:
    """The run of a condition with the plan's seed at `place`."""
    seed, experiment = plan.seeds[place], condition.experiment
    probes = tuple(n for n, p in experiment.probes.items() if place < (p.first_seeds or place + 1))
    digest = hashlib.sha256(repr((condition.settings, probes)).encode()).hexdigest()
    return Job(
        key=f"{digest[:16]}-seed-{seed}",
        name=", ".join(filter(None, (str(condition), f"seed {seed}"))),
        seed=seed,
        experiment=experiment,
        probes=probes,
    )


def complete(
    plan: Plan,
    store: MemoryStore,
    options: Options,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """Put every run of the plan in the store. Conditions that come to the same share a run."""
    # Seed by seed, so that the conditions share each seed's items.
    every = (
        job_of(plan, each, place) for place in range(len(plan.seeds)) for each in plan.conditions
    )
    distinct = {job.key: job for job in every}
    jobs = list(distinct.values())
    if options.resume:
        jobs = [
            attrs.evolve(j, checkpoint=store.checkpoint(j.key))
            for j in jobs
            if not store.has(j.key)
        ]
    checkpoints = None
    if isinstance(store, FolderStore):
        checkpoints = Checkpoints(store.save_checkpoint, options.checkpoint_every)
    done = len(distinct) - len(jobs)
    progress(done, len(distinct))
    with closing(_records(plan, jobs, options, checkpoints)) as records:
        for record in records:
            for file, digest in record.inputs.items():
                if plan.inputs.setdefault(file, digest) != digest:
                    raise CogloopError(f"{file} changed while the sweep was running")
            store.save(record)
            done += 1
            progress(done, len(distinct))


def _records(
    plan: Plan, jobs: list[Job], options: Options, checkpoints: Checkpoints | None
) -> Generator[Record, None, None]:
    count, pace, rest = options.jobs or 1, _Pace(), deque(jobs)
    while rest and not options.scheduler and min(count, len(rest)) == 1:
        yield run_job(rest.popleft(), plan.items, checkpoints)
        if options.jobs is None and pace.seconds_a_run() * len(rest) > WORTH_WORKERS_SECONDS:
            from cogloop.execution.processes import affordable

            count = max(1, affordable())
    if not rest:
        return
    workers: Workers
    if options.scheduler:
        from cogloop.execution.cluster import Cluster

        workers = Cluster(options.scheduler, plan, checkpoints)
    else:
        from cogloop.execution.processes import Processes

        workers = Processes(min(count, len(rest)), checkpoints)
    with closing(workers):
        yield from workers.run(list(rest))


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
