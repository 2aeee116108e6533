"""What every component promises. Each failure says what to fix."""

import random
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from cogloop.errors import InputError
from cogloop.interfaces.analysis import Analysis
from cogloop.model import load
from cogloop.packing import pack, unpack
from cogloop.testing.rig import Rig, Watcher

Check = Callable[[Rig], None]
CHECKS: dict[Check, tuple[str, ...]] = {}
"""Each check, with the families that it is for; none means all."""


def check(*families: str) -> Callable[[Check], Check]:
    def add(function: Check) -> Check:
        CHECKS[function] = families
        return function

    return add


def require(holds: Any, rig: Rig, advice: str) -> None:
    if not holds:
        raise AssertionError(f"{rig.name} {advice}")


@check()
def the_same_seed_repeats(rig: Rig) -> None:
    advice = (
        "differs between two runs with one seed. Draw only from the generator that it is given."
    )
    require(rig.trace().identical(rig.trace()), rig, advice)


@check()
def global_random_state_is_untouched(rig: Rig) -> None:
    def state() -> str:
        _, key, *position = np.random.get_state()  # noqa: NPY002
        return repr((random.getstate(), list(key), position))

    rig.trace()  # A library may draw a number when it is first imported.
    before = state()
    rig.trace()
    advice = "uses or seeds a global generator. Draw only from the generator that it is given."
    require(state() == before, rig, advice)


@check("learner", "inhibition", "probe", "transform", "analysis")
def inputs_are_unchanged(rig: Rig) -> None:
    """Items are read-only inside a run, so a write to them makes it fail."""
    trace = rig.trace()
    if isinstance(rig.subject, Analysis):
        del rig.tables["analyses"]["subject"]
        advice = "changes the trace that it analyses. Work on a copy."
        require(_includes(trace, rig.trace()), rig, advice)


@check("learner", "inhibition")
def responding_is_pure(rig: Rig) -> None:
    rig.trace()
    simulation, items = rig.simulation()
    simulation.run()
    model = simulation.model
    before, first = pack({"model": model.to_plain()}), model.respond(items)
    advice = "responds differently the second time. Keep all that it remembers in its state."
    require(model.respond(items).identical(first), rig, advice)
    after = pack({"model": model.to_plain()})
    advice = "changes its state or memory when it responds. Change them only when learning."
    require(_same(unpack(before, "model"), unpack(after, "model")), rig, advice)


@check("learner", "inhibition")
def responding_is_independent_of_the_batch(rig: Rig) -> None:
    simulation, items = rig.simulation()
    simulation.run()
    names, tokens = simulation.model.learner.declare_responses(), items.values[:20]
    together = simulation.model.responses(tokens, names)
    for row in range(len(tokens)):
        alone = simulation.model.responses(tokens[row : row + 1], names)
        for name in names:
            advice = f"gives an item another {name} alone than among others. Treat each by itself."
            require(_close(alone[name][0], together[name][row]), rig, advice)


@check("learner", "inhibition", "probe", "stimulus")
def block_cuts_and_probes_change_nothing(rig: Rig) -> None:
    names = tuple(rig.plan().conditions[0].experiment.learner.declare_responses())
    plain, cut = rig.trace(), rig.trace(watcher=Watcher(names=names, every_trials=3))
    advice = (
        "gives other results when blocks are cut elsewhere or more is recorded. Do nothing once a "
        "block, or declare a Stage with a batch."
    )
    require(_includes(cut, plain), rig, advice)


@check("learner", "inhibition", "probe")
def state_survives_saving(rig: Rig) -> None:
    advice = (
        "does not go on from a saved state as it would have. Keep all it has learned in arrays."
    )
    (whole, items), checkpoints = rig.simulation(), []
    whole.run(
        lambda each: checkpoints.append(pack({"m": each.model.to_plain(), "p": each.progress()}))
    )
    for packed in checkpoints[-1:]:
        resumed, _ = rig.simulation()
        resumed.restore(unpack(packed, "m"), unpack(packed, "p"))
        resumed.run()
        for name, sampler in whole.samplers.items():
            require(_same(resumed.samplers[name].samples, sampler.samples), rig, advice)
    with tempfile.TemporaryDirectory() as folder:
        whole.model.save(Path(folder, "model"))
        loaded = load(Path(folder, "model"))
    require(loaded.respond(items).identical(whole.model.respond(items)), rig, advice)


@check("learner", "probe", "analysis")
def declared_dimensions_hold(rig: Rig) -> None:
    """The loop itself refuses a state or a sample that breaks its declaration."""
    trace, layout = rig.trace(), rig.plan().layout
    if isinstance(rig.subject, Analysis):
        found: xr.Dataset = trace.children["subject"].to_dataset()
        for name, declared in layout["subject"].items():
            advice = f"declares {name} over {declared.dims}, but does not give it so."
            holds = declared.coordinate or (name in found and found[name].dims == declared.dims)
            require(holds, rig, advice)


@check("learner")
def bad_input_is_refused(rig: Rig) -> None:
    simulation, items = rig.simulation()
    simulation.run()
    values, (low, high, _) = items.values.astype(float), simulation.model.learner.input_range
    bad = {"NaN": values * np.nan, "no items": values[:0], "another width": values[..., 1:]}
    bad |= (
        {"values below its range": np.full_like(values, low - 1 - abs(low))}
        if np.isfinite(low)
        else {}
    )
    bad |= (
        {"values above its range": np.full_like(values, high + 1 + abs(high))}
        if np.isfinite(high)
        else {}
    )
    for what, each in bad.items():
        try:
            simulation.model.respond(each)
        except InputError:
            continue
        require(False, rig, f"accepts {what}. If it overrides `check`, call `super().check`.")


def _includes(larger: xr.DataTree, smaller: xr.DataTree) -> bool:
    """Whether a trace has all the results of another. `runs` lists the probes, so it differs."""
    names = smaller.children.keys() - {"runs"}
    return all(larger.children[name].identical(smaller.children[name]) for name in names)


def _same(a: Any, b: Any) -> bool:
    try:
        np.testing.assert_equal(a, b)
    except AssertionError:
        return False
    return True


def _close(a: Any, b: Any) -> bool:
    if a.dtype.kind != "f" or a.shape != b.shape:
        return np.array_equal(a, b)
    rounding = float(np.finfo(a.dtype).eps) ** 0.5
    return np.allclose(a, b, rtol=rounding, atol=rounding, equal_nan=True)
