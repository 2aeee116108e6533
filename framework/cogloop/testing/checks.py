"""What every component promises. Each failure says what to fix."""

import random
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from cogloop.components.parameters import component, parameters
from cogloop.data.trials import Trials
from cogloop.errors import InputError
from cogloop.files.packing import pack, unpack
from cogloop.interfaces.analysis import Analysis
from cogloop.machine.trial_loop import is_compiled
from cogloop.simulation.phases import first_taught
from cogloop.simulation.simulate import simulate
from cogloop.testing.rig import Rig, Watcher
from cogloop.trace.kept_models import load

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
    run, items = rig.unstarted()
    run.run()
    model = run.model
    before, first = pack({"model": model.to_plain()}), model.respond(items)
    advice = "responds differently the second time. Keep all that it remembers in its state."
    require(model.respond(items).identical(first), rig, advice)
    after = pack({"model": model.to_plain()})
    advice = "changes its state or memory when it responds. Change them only when learning."
    require(_same(unpack(before, "model"), unpack(after, "model")), rig, advice)


@check("learner", "inhibition")
def responding_is_independent_of_the_batch(rig: Rig) -> None:
    run, items = rig.unstarted()
    run.run()
    names, tokens = run.model.learner.declare_responses(), items.values[:20]
    together = run.model.responses(tokens, names)
    for row in range(len(tokens)):
        alone = run.model.responses(tokens[row : row + 1], names)
        for name in names:
            advice = f"gives an item another {name} alone than among others. Treat each by itself."
            require(_close(alone[name][0], together[name][row]), rig, advice)


@check("learner", "inhibition", "probe", "stimulus")
def block_cuts_and_probes_change_nothing(rig: Rig) -> None:
    names = tuple(rig.plan().conditions[0].pairing.agent.learner.declare_responses())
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
    (whole, items), checkpoints = rig.unstarted(), []
    whole.run(
        lambda each: checkpoints.append(pack({"m": each.model.to_plain(), "p": each.progress()}))
    )
    for packed in checkpoints[-1:]:
        resumed, _ = rig.unstarted()
        resumed.restore(unpack(packed, "m"), unpack(packed, "p"))
        resumed.run()
        for name, recording in whole.recordings.items():
            require(_same(resumed.recordings[name].samples, recording.samples), rig, advice)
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
def the_state_keeps_its_arrays_and_shapes(rig: Rig) -> None:
    run, _ = rig.unstarted()
    learner, before = run.model.learner, {n: a.shape for n, a in run.model.arrays.items()}
    run.run()
    declared = learner.declare_state()
    advice = "keeps an array that `declare_state` does not name, or has lost one."
    require(run.model.arrays.keys() == declared.keys(), rig, advice)
    for name, variable in declared.items():
        after = np.shape(run.model.arrays[name])
        lengths = zip(variable.dims, before[name], after, strict=False)
        kept = len(after) == len(variable.dims) and all(
            a == b or dim in learner.grows for dim, a, b in lengths
        )
        advice = f"changes the shape of {name}. Name any dimension that may lengthen in `grows`."
        require(kept, rig, advice)


@check("learner")
def compiled_and_python_trials_agree(rig: Rig) -> None:
    kind = type(rig.subject)
    if not is_compiled(trial := kind.trial):  # type: ignore[attr-defined]
        return
    plain = component(type("InPython", (kind,), {"trial": lambda *given: trial(*given)}))
    twin = Rig(plain(**{name: getattr(rig.subject, name) for name in parameters(kind)}), rig.tables)
    compiled, python = rig.trace(), twin.trace()
    for group in ("sample", "learned"):
        for name, values in compiled.children[group].data_vars.items():
            advice = (
                f"gives another {name} when its `trial` is compiled than when it runs as Python."
            )
            require(_close(values.values, python.children[group][str(name)].values), rig, advice)


@check("learner")
def it_is_random_only_if_it_says_so(rig: Rig) -> None:
    run, _ = rig.unstarted()
    if not run.model.learner.random:
        trials = Trials(inputs=first_taught(run.phases), rows=slice(None))
        first, second = (simulate(run.model.learner, trials, seed) for seed in (0, 1))
        require(_same(first, second), rig, "draws random numbers. Do not set `random = False`.")


@check("learner")
def bad_input_is_refused(rig: Rig) -> None:
    run, items = rig.unstarted()
    run.run()
    values, (low, high, _) = items.values.astype(float), run.model.learner.input_range
    bad = {} if run.model.learner.takes_missing else {"NaN": values * np.nan}
    bad |= {"no items": values[:0], "another width": values[..., 1:]}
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
            run.model.respond(each)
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
