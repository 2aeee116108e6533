"""Sweeps through the command line, by the clock: workers, overhead, memory and resuming."""

import os
import random
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import xarray as xr
from harness import Row, duration, flagged

import cogloop

DPAN = {
    "learner": {"kind": "dpan", "max_winners": 2},
    "inhibition": "subtract",
    "probes": {"weights": {"kind": "state", "variable": "weights"}},
}


def start(tables, out, *options):
    Path("s.toml").write_text(cogloop.Scenario(DPAN | tables).to_toml(), encoding="utf-8")
    command = [sys.executable, "-m", "cogloop", "run", "s.toml", "--out", out, *map(str, options)]
    # The number of workers is what is measured here, so the command may use every core.
    environment = {name: value for name, value in os.environ.items() if name != "COGLOOP_THREADS"}
    return psutil.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def seconds(*arguments):
    began = time.perf_counter()
    if start(*arguments).wait():
        raise SystemExit("the command failed")
    return time.perf_counter() - began


def result(text, target, *, met=True, right=True):
    return Row({"result": flagged(text, met and right), "target": target}, met, right)


def tiny(values=1, seeds=1):
    """Runs so short that all their time counts as the framework's."""
    return {
        "stimulus": {"kind": "taxonomy", "tokens": 1},
        "training": {"epochs": 1},
        "sweep": {"learner.rate": [(n + 1) / 10_000 for n in range(values)]},
        "seeds": seeds,
    }


def fixed_cost():
    return min(seconds(tiny(), f"single-{n}", "--jobs", 1) for n in range(2))


def scaling():
    tables = {"stimulus": "taxonomy", "training": {"epochs": 400}, "seeds": 24}
    fixed = fixed_cost()
    one, two = (seconds(tables, f"jobs-{jobs}", "--jobs", jobs) for jobs in (1, 2))
    ratio = (one - fixed) / (two - fixed)
    text = f"{duration(one)} with one, {duration(two)} with two: {ratio:.2f}x past the fixed cost"
    return result(text, "1.8x", met=ratio >= 1.8)


def overhead(values, seeds):
    fixed = fixed_cost()
    each = (seconds(tiny(values, seeds), "many", "--jobs", 1) - fixed) / (values * seeds)
    return result(f"{duration(each)} a run", "10 ms", met=each < 0.01)


def memory():
    tables = {
        "stimulus": {"kind": "taxonomy", "tokens": 2},
        "learner": {"kind": "dpan", "units": 350},
        "training": {"epochs": 100},
        "probes": {"weights": {"kind": "state", "variable": "weights", "every": 1}},
        "seeds": 200,
    }
    process, peak = start(tables, "large", "--jobs", 1), 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.005)
    size = Path("large/trace.nc").stat().st_size
    text = f"{size / 1e9:.2f} GB, in {peak / 1e6:.0f} MB of memory"
    return result(text, "500 MB", met=peak < 500e6, right=process.returncode == 0 and size > 2e9)


def kills(attempts):
    tables = {"stimulus": "taxonomy", "sweep": {"training.epochs": [2, 300]}, "seeds": 20}
    seconds(tables, "calm")
    rng, finished, lost, killed = random.Random(0), {}, 0, 0
    for attempt in range(attempts):
        options = ("--resume", "--checkpoint-every", 0.05, "--jobs", 1 + attempt % 2)
        process = start(tables, "killed", *options)
        time.sleep(rng.uniform(0.3, 4))
        killed += process.poll() is None
        with suppress(psutil.NoSuchProcess):
            process.kill()
        process.wait()
        now = {path: path.stat().st_mtime_ns for path in Path().glob("killed/*/*.run.zip")}
        lost += len(finished.items() - now.items())
        finished = now
    seconds(tables, "killed", "--resume")
    same = xr.load_datatree("killed/trace.nc").identical(xr.load_datatree("calm/trace.nc"))
    text = (
        f"{killed} kills: {lost} of {len(finished)} finished runs lost, "
        f"and the trace is {'identical' if same else 'different'}"
    )
    return result(text, "none lost; identical", right=same and killed > 0 and not lost)


def cases(options):
    yield "24 DPAN runs, in one worker and in two", scaling
    yield "a tiny run, all included, among 1,000 seeds", partial(overhead, 1, 1000)
    yield "the same among 1,000 conditions", partial(overhead, 1000, 1)
    yield "writing a large trace", memory
    yield "killing a sweep at random moments, then `--resume`", partial(kills, 8)
