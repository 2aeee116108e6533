"""Sweeps through the command line, by the clock: workers, overhead, memory and resuming."""

import os
import random
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import psutil
import xarray as xr
from harness import Row, duration, flagged

import cogloop

DPAN = {
    "learner": {"kind": "dpan", "settling": "gradient", "max_winners": 2},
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


@cache
def fixed_cost(jobs):
    """Of a command with this many workers. It is timed twice, in case the first compiles."""
    return min(seconds(tiny(seeds=2), f"fixed-{jobs}-{n}", "--jobs", jobs) for n in range(2))


def scaling():
    tables = {"stimulus": "taxonomy", "training": {"epochs": 400}, "seeds": 16}
    one, two = (-fixed_cost(n) + seconds(tables, f"jobs-{n}", "--jobs", n) for n in (1, 2))
    text = f"{duration(one)} in one, {duration(two)} in two: {one / two:.2f}x"
    return result(text, "1.8x", met=one / two >= 1.8)


def overhead(values, seeds):
    each = (-fixed_cost(1) + seconds(tiny(values, seeds), "many", "--jobs", 1)) / (values * seeds)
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
    tables = {"stimulus": "taxonomy", "sweep": {"training.epochs": [2, 300]}, "seeds": 12}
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
    yield "16 DPAN runs in one worker and in two, past the fixed cost", scaling
    yield "a tiny run, all included, among 1,000 seeds", partial(overhead, 1, 1000)
    yield "the same among 1,000 conditions", partial(overhead, 1000, 1)
    yield "writing a large trace", memory
    yield "killing a sweep at random moments, then `--resume`", partial(kills, 6)
