"""Time DPAN beside a plain per-item implementation, and check that they agree.

Usage: python tests/benchmarks/dpan.py BASELINE.py

BASELINE.py costs what the thesis's listing costs. It has `dog_cat_tokens(n, rng)` and a class
`Dpan(rng, features, units)` with `w` (feature, unit), `episode(token)` and
`fit(tokens, epochs, rng)`.
"""

import runpy
import statistics
import sys
import time

import numpy as np

import cogloop
from cogloop_basics import Subtract
from cogloop_dpan import DPAN

TARGET = 300


def seconds(work, *arguments, **keywords):
    start = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - start


def train(tokens, units=25, **keywords):
    return cogloop.train(DPAN(units=units), tokens, inhibition=Subtract(), **keywords)


def speed_up(baseline, name, tokens, units, epochs):
    slow = fast = 0
    for seed in range(3):
        rng = np.random.default_rng(seed)
        slow += seconds(baseline["Dpan"](rng, tokens.shape[1], units).fit, tokens, epochs, rng)
        fast += statistics.median(
            seconds(train, tokens, units, epochs=epochs, seed=seed) for _ in range(7)
        )
    print(f"{name}: baseline {slow / 3:.2f} s, cogloop {fast / 3 * 1e3:.1f} ms, {slow / fast:.0f}x")
    return slow / fast


def largest_difference(baseline, tokens):
    plain = baseline["Dpan"](np.random.default_rng(0))
    model = train(tokens, epochs=8, order="fixed", start={"weights": plain.w.T})
    for token in np.tile(tokens, (8, 1)):
        plain.episode(token)
    return np.abs(model.state["weights"].values - plain.w.T).max()


def time_per_competition(tokens):
    for done in (0, 8, 100, 500):
        start = train(tokens, epochs=done).state
        wins = train(tokens, epochs=8, start=start).state["wins"] - start["wins"]
        took = min(seconds(train, tokens, epochs=8, start=start) for _ in range(7))
        print(f"8 epochs from epoch {done}: {took / int(wins.sum()) * 1e9:.0f} ns a competition")


def main(path):
    baseline, rng = runpy.run_path(path), np.random.default_rng(0)
    tokens, _ = baseline["dog_cat_tokens"](5000, rng)
    print(f"first call, loading or compiling: {seconds(train, tokens, epochs=1):.2f} s")
    ratio = speed_up(baseline, "5,000 x 36, 25 units, 8 epochs", tokens, 25, 8)
    speed_up(baseline, "200 x 36, 25 units, 8 epochs", tokens[:200], 25, 8)
    wide = rng.random((10, 400)).round()[rng.integers(10, size=2000)]
    wide = np.abs(wide - (rng.random(wide.shape) < 0.05))
    speed_up(baseline, "2,000 x 400, 100 units, 4 epochs", wide, 100, 4)
    difference = largest_difference(baseline, tokens)
    print(f"largest difference in the weights after 8 epochs: {difference:.1e}")
    time_per_competition(tokens)
    return ratio >= TARGET and difference < 1e-12


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else "short of the target, or the weights differ")
