"""Running a plan: one simulation for each condition and seed."""

import logging
import traceback
from collections.abc import Iterator
from pathlib import Path

import attrs
import numpy as np

from cogloop.arrays import safe_name
from cogloop.errors import CogloopError, explain
from cogloop.loop import Simulation
from cogloop.panel import Panel
from cogloop.registry import registry
from cogloop.scenario.plan import RUNS, Plan

log = logging.getLogger("cogloop")


@attrs.frozen
class Record:
    """All that one run leaves behind."""

    condition: int
    seed: int
    groups: dict[str, Panel]
    files: tuple[Path, ...]


def run_all(plan: Plan) -> Iterator[Record]:
    # Seed by seed, so that the conditions share each seed's items.
    for seed in plan.seeds:
        for condition in range(len(plan.conditions)):
            yield run_one(plan, condition, seed)


def run_one(plan: Plan, number: int, seed: int) -> Record:
    """Run one simulation. If it fails, what it had recorded is kept, with the reason."""
    condition, hooks = plan.conditions[number], registry().manager.hook
    experiment, place = condition.experiment, plan.seeds.index(seed)
    name = ", ".join(filter(None, (str(condition), f"seed {seed}")))
    simulation, reason = None, ""
    files: tuple[Path, ...] = ()
    hooks.cogloop_run_start(run=name)
    try:
        items = plan.items.get(experiment.stimulus, seed)
        files = items.files
        experiment.learner.check(items)
        simulation = Simulation(
            name=name,
            seed=seed,
            items=items,
            learner=experiment.learner,
            inhibition=experiment.inhibition,
            phases=experiment.schedule,
            probes={
                safe_name(key): probe
                for key, probe in experiment.probes.items()
                if probe.first_seeds is None or place < probe.first_seeds
            },
            stimulus=experiment.stimulus,
        )
        simulation.run()
    except Exception as error:
        log.debug("%s failed", name, exc_info=True)
        reason = failure(error)
    lengths = dict.fromkeys(experiment.schedule, (0, 0))
    groups = {}
    if simulation:
        lengths |= simulation.lengths
        groups = {key: sampler.panel() for key, sampler in simulation.samplers.items()}
    epochs, trials = np.array(list(lengths.values())).T
    status = "failed" if reason else "finished"
    summary = {
        "status": status,
        "reason": reason,
        "epochs": epochs.sum(),
        "trials": trials.sum(),
        "phase_epochs": epochs,
        "phase_trials": trials,
        "phase": list(lengths),
    }
    groups["runs"] = Panel(dict(RUNS), {key: np.array(value) for key, value in summary.items()})
    hooks.cogloop_run_end(run=name, status=status)
    return Record(number, seed, {key: panel for key, panel in groups.items() if panel}, files)


def failure(error: Exception) -> str:
    """Why a component failed and, if that looks like a bug, where."""
    if isinstance(error, CogloopError):
        return explain(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{explain(error)} ({Path(frame.filename).name}, line {frame.lineno})"
