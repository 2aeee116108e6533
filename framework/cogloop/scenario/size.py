"""How large a trace will be, from what its components declare."""

from math import prod

from cogloop.arrays import safe_name
from cogloop.interfaces.analysis import Layout
from cogloop.interfaces.probe import Probe
from cogloop.items import Items
from cogloop.scenario.experiment import Experiment

Sizes = dict[str, dict[str, int]]
"""The lengths of each group's dimensions."""


def run_sizes(experiment: Experiment, items: Items) -> Sizes:
    """Those of one run. A phase that may stop early counts as one epoch."""
    lengths = {}
    for name, phase in experiment.schedule.items():
        shown = phase.select(items)
        epochs = (
            1 if phase.until else sum(s.epochs for s in phase.stages(experiment.learner, shown))
        )
        lengths[name] = epochs, epochs * len(shown) * phase.repeats
    shared = {"feature": len(items.features), **experiment.learner.sizes(items)}
    sizes = {}
    for name, probe in experiment.probes.items():
        observed = [lengths[phase] for phase in probe.phases or lengths]
        own = probe.sizes(trials=sum(trials for _, trials in observed))
        samples = {probe.axis: _samples(probe, observed)} if probe.axis else {}
        presented = dict.fromkeys(("item", "item_a", "item_b"), len(probe.select(items)))
        sizes[safe_name(name)] = {**shared, **presented, **own, **samples}
    return sizes


def trace_bytes(layout: Layout, sizes: Sizes) -> int:
    """A dimension whose length no component gives counts as 1."""
    return sum(
        variable.itemsize * prod(lengths.get(dim, 1) for dim in variable.dims)
        for group, lengths in sizes.items()
        for variable in layout[group].values()
    )


def _samples(probe: Probe, phases: list[tuple[int, int]]) -> int:
    if probe.every_trials:
        return sum(-(-trials // probe.every_trials) for _, trials in phases)
    if probe.every:
        return sum(-(-epochs // probe.every) for epochs, _ in phases)
    return len(probe.at or probe.phases)
