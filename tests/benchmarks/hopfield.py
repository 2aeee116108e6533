"""Time the Hopfield net beside a plain implementation, on one thread, and check that they agree.

Usage: python tests/benchmarks/hopfield.py BASELINE.py

BASELINE.py costs what the thesis's listing costs. It has a class `Hopfield(units, rng)` with `w`
(receiver, sender), `fit(tokens)`, which gives the epochs run, and `probe(start)`, which gives
whether it settled, its steps and its last state, first.
"""

import os
import runpy
import sys
import time
from collections import Counter

import numpy as np

import cogloop
from cogloop_hopfield import Hopfield, Prototypes

TRAINING_TARGET = 15
# Units, classes, tokens of each, data sets, and the target for probing.
NETS = {
    "A": (100, 1, 50, 5, 400),
    "F": (400, 2, 50, 2, 30),
    "small": (36, 2, 6, 3, None),
    "odd": (731, 3, 7, 1, None),
}
PLAIN_PROBES, PROBES = 100, 5000


def timed(work, *arguments, repeats=1, **keywords):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work(*arguments, **keywords)
        times.append(time.process_time() - start)
    return float(np.median(times)), result


def measure(baseline, sizes, seed):
    """Seconds an epoch and seconds a probe, for both, and the outcomes that differ."""
    rng, units = np.random.default_rng(seed), sizes["units"]
    tokens = Prototypes(**sizes).items(seed).values.astype(float)
    plain = baseline["Hopfield"](units, rng)
    plain_training, plain_epochs = timed(plain.fit, tokens)
    training, model = timed(cogloop.train, Hopfield(), tokens, seed=seed, repeats=3)
    # Either may stop early. A scenario with the same seed repeats the run, and records its length.
    study = {"stimulus": {"kind": "prototypes", **sizes}, "learner": "hopfield", "seeds": [seed]}
    epochs = cogloop.run(study)["runs/epochs"].item()

    plain.w = model.state["weights"].values
    starts = rng.choice([-1.0, 1.0], (PROBES, units))
    plain_probing, expected = timed(lambda: [plain.probe(each) for each in starts[:PLAIN_PROBES]])
    probing, given = timed(model.respond, starts, repeats=3)
    outcomes = zip(*(given[name].values for name in ("settled", "steps", "state")), strict=True)
    differing = sum(
        not all(map(np.array_equal, ours, theirs))
        for ours, theirs in zip(outcomes, expected, strict=False)
    )
    return {
        "plain epoch": plain_training / plain_epochs,
        "epoch": training / epochs,
        "plain probe": plain_probing / PLAIN_PROBES,
        "probe": probing / PROBES,
        "differing": differing,
    }


def main(path):
    baseline, passed = runpy.run_path(path), True
    first, _ = timed(lambda: cogloop.train(Hopfield(), np.eye(4)).respond(np.eye(4)))
    print(f"first call, loading or compiling: {first:.2f} s")
    for name, (units, classes, tokens, seeds, target) in NETS.items():
        total = Counter()
        for seed in range(seeds):
            sizes = {"units": units, "classes": classes, "tokens": tokens}
            total.update(measure(baseline, sizes, seed))
        print(f"{name}: {units} units, {classes} x {tokens} tokens")
        for work, wanted in (("epoch", TRAINING_TARGET), ("probe", target)):
            slow, fast = (total[each] / seeds * 1e6 for each in (f"plain {work}", work))
            print(f"  {work}: baseline {slow:,.0f} µs, cogloop {fast:,.1f} µs, {slow / fast:.0f}x")
            passed &= target is None or slow / fast >= wanted
        print(f"  outcomes that differ: {total['differing']} of {seeds * PLAIN_PROBES}")
        passed &= not total["differing"]
    return passed


if __name__ == "__main__":
    os.environ["COGLOOP_THREADS"] = "1"
    with cogloop.one_blas_thread():
        sys.exit(0 if main(*sys.argv[1:]) else "short of a target, or the outcomes differ")
