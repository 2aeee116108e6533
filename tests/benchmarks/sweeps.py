"""Measure what surrounds the runs, through the command line.

Usage: python tests/benchmarks/sweeps.py [scaling] [overhead] [memory] [kills]
"""

import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import xarray as xr

import cogloop

DPAN = {
    "learner": {"kind": "dpan", "max_winners": 2},
    "inhibition": "subtract",
    "probes": {"weights": {"kind": "state", "variable": "weights"}},
}


def start(folder, tables, out, *options):
    (folder / "s.toml").write_text(cogloop.Scenario(DPAN | tables).to_toml(), encoding="utf-8")
    command = [sys.executable, "-m", "cogloop", "run", "s.toml", "--out", out, *map(str, options)]
    return psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def seconds(*arguments):
    began = time.perf_counter()
    if start(*arguments).wait():
        raise SystemExit("the command failed")
    return time.perf_counter() - began


def scaling(folder):
    tables = {"stimulus": "taxonomy", "training": {"epochs": 400}, "seeds": 80}
    one = seconds(folder, tables, "one", "--jobs", 1)
    two = seconds(folder, tables, "two", "--jobs", 2)
    default = seconds(folder, tables, "default")
    print(f"80 runs: {one:.1f} s with --jobs 1, {two:.1f} s with 2 ({one / two:.2f}x),", end=" ")
    print(f"{default:.1f} s by default ({one / default:.2f}x)")
    return one / two >= 1.8


def overhead(folder):
    """Tiny runs: all their time is counted as the framework's."""
    tiny = {"stimulus": {"kind": "taxonomy", "tokens": 1}, "training": {"epochs": 1}}
    fixed = min(seconds(folder, tiny, f"single-{n}", "--jobs", 1) for n in range(2))
    costs = []
    for values, seeds in ((1, 1000), (1, 10_000), (1000, 1), (10_000, 1)):
        sweep = {"learner.rate": [(n + 1) / 10_000 for n in range(values)]}
        took = seconds(
            folder, tiny | {"sweep": sweep, "seeds": seeds}, f"{values}x{seeds}", "--jobs", 1
        )
        costs.append((took - fixed) / (values * seeds) * 1e3)
        print(f"{values:,} conditions x {seeds:,} seeds: {took:.1f} s, {costs[-1]:.1f} ms a run")
    return max(costs) < 10


def memory(folder):
    tables = {
        "stimulus": {"kind": "taxonomy", "tokens": 2},
        "learner": {"kind": "dpan", "units": 350},
        "training": {"epochs": 100},
        "probes": {"weights": {"kind": "state", "variable": "weights", "every": 1}},
        "seeds": 200,
    }
    began, peak = time.perf_counter(), 0
    process = start(folder, tables, "large", "--jobs", 1)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.005)
    size = (folder / "large/trace.nc").stat().st_size
    print(
        f"a trace of {size / 1e9:.2f} GB: {time.perf_counter() - began:.0f} s, "
        f"peak {peak / 1e6:.0f} MB"
    )
    return process.returncode == 0 and size > 2e9 and peak < 500e6


def kills(folder):
    tables = {"stimulus": "taxonomy", "sweep": {"training.epochs": [2, 300]}, "seeds": 80}
    seconds(folder, tables, "calm")
    rng, finished, lost, killed = random.Random(0), {}, 0, 0
    for attempt in range(20):
        options = ("--resume", "--checkpoint-every", 0.05, "--jobs", 1 + attempt % 2)
        process = start(folder, tables, "killed", *options)
        time.sleep(rng.uniform(0.3, 5))
        killed += process.poll() is None
        with suppress(psutil.NoSuchProcess):
            process.kill()
        process.wait()
        now = {path: path.stat().st_mtime_ns for path in folder.glob("killed/*/*.run.zip")}
        lost += len(finished.items() - now.items())
        finished = now
    seconds(folder, tables, "killed", "--resume")
    calm_trace, killed_trace = (
        xr.load_datatree(folder / out / "trace.nc") for out in ("calm", "killed")
    )
    same = killed_trace.identical(calm_trace)
    print(
        f"{killed} kills, with {len(finished)} of 160 runs done by the last: {lost} lost or run",
        end=" ",
    )
    print(f"again; the trace is {'identical' if same else 'different'}")
    return killed == 20 and same and not lost


if __name__ == "__main__":
    measures = {each.__name__: each for each in (scaling, overhead, memory, kills)}
    short = []
    for name in sys.argv[1:] or measures:
        with tempfile.TemporaryDirectory() as scratch:
            short += [] if measures[name](Path(scratch)) else [name]
    sys.exit(f"short of the target: {', '.join(short)}" if short else 0)
