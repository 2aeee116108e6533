"""How large a trace will be, from what its components declare."""

from math import prod

from cogloop.data.items import Items
from cogloop.data.layout import Layout, pair_of
from cogloop.data.records import TrialRecords
from cogloop.data.variables import safe_name
from cogloop.interfaces.probe import Schedule
from cogloop.scenario.experiment import Pairing

Sizes = dict[str, dict[str, int]]
"""The lengths of each group's dimensions."""


def run_sizes(pairing: Pairing, items: Items, records: TrialRecords | None) -> Sizes:
    """Those of one run. A phase that may stop early counts as one epoch."""
    learner, lengths = pairing.agent.learner, {}
    shared = {"feature": len(items.features), **learner.sizes(items)}
    for name, phase in pairing.experiment.all_phases.items():
        shown = phase.select(items)
        epochs = 1 if phase.until else sum(each.epochs for each in phase.stages(learner, shown))
        lengths[name] = epochs, epochs * phase.epoch_length(shown)
        if records:
            lengths[name] = 1, max(map(len, records.rows.values()))
            shared |= {"participant": len(records.rows), "target": len(records.classes)}
    sizes = {}
    for name, probe in pairing.experiment.probes.items():
        observed = [lengths[phase] for phase in probe.phases or lengths]
        trials, schedule = sum(trials for _, trials in observed), probe.schedule
        own = {"trial": trials} if probe.by_trial else {}
        samples = {schedule.axis: _samples(schedule, observed)} if schedule.axis else {}
        presented = dict.fromkeys(("item", *pair_of("item")), len(probe.select(items)))
        sizes[safe_name(name)] = {**shared, **presented, **own, **probe.sizes(trials), **samples}
    return sizes


def trace_bytes(layout: Layout, sizes: Sizes) -> int:
    """A dimension whose length no component gives counts as 1."""
    return sum(
        variable.itemsize * prod(lengths.get(dim, 1) for dim in variable.dims)
        for group, lengths in sizes.items()
        for variable in layout[group].values()
    )


def _samples(schedule: Schedule, phases: list[tuple[int, int]]) -> int:
    if schedule.every_trials:
        return sum(-(-trials // schedule.every_trials) for _, trials in phases)
    if schedule.every:
        return sum(-(-epochs // schedule.every) for epochs, _ in phases)
    return len(schedule.at or schedule.phases)
