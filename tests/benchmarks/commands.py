"""What a user waits for at the command line, in CPU time: starting up, and compiling."""

import os
import resource
import sys
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, check_call

from harness import Row, duration, figure, flagged, race

import cogloop

# Python finds this in every process, workers included.
WATCH = """
from numba.core import event

class Log(event.Listener):
    def on_start(self, event):
        with open("compiled.log", "a") as log:
            print(event.data["dispatcher"], file=log)

    def on_end(self, event):
        pass

event.register("numba:compile", Log())
"""
RESPONSES = {"kind": "response"}
SIMILARITY = {"kind": "similarity", "variable": "activity", "permutations": 99}
MODELS = {
    "DPAN": {"learner": "dpan", "inhibition": "subtract", "probes": {"end": RESPONSES}},
    "Hopfield net": {
        "learner": {"kind": "hopfield", "rule": "thermal"},
        "probes": {"end": RESPONSES},
    },
    "SOM, with similarity": {"learner": "som", "probes": {"end": SIMILARITY}},
}
LIBRARIES = """
import atexit, gc
gc.disable(), atexit.register(gc.freeze)
import h5netcdf, matplotlib.figure, numba, scipy.linalg, typer, xarray
xarray.Dataset({"x": ("x", [0])}).to_netcdf("x.nc", engine="h5netcdf")
figure = matplotlib.figure.Figure()
figure.subplots().imshow([[0]])
figure.savefig("x.png")
"""


def children_time():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


race_commands = partial(race, clock=children_time)


def python(*arguments, **variables):
    """A function that runs Python on these arguments. An installed package has its bytecode."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | variables
    command = [sys.executable, *arguments]
    return partial(check_call, command, env=environment, stdout=DEVNULL, stderr=DEVNULL)


def run(tables, *options, **variables):
    scenario = cogloop.Scenario({"stimulus": {"kind": "taxonomy", "tokens": 10}, **tables})
    Path("s.toml").write_text(scenario.to_toml(), encoding="utf-8")
    options = ("--out", "out", "--overwrite", *options)
    return python("-m", "cogloop", "run", "s.toml", *options, **variables)


def start_up(make, most=None):
    ours, xarray = race_commands({"cogloop": make(), "": python("-c", "import xarray")}, turns=4)
    ratio = ours.seconds / xarray.seconds
    met = most is None or ratio <= most
    cells = {
        "cogloop": duration(ours.seconds),
        "`import xarray`": duration(xarray.seconds),
        "ratio": flagged(figure(ratio), met),
        "target, at most": figure(most) if most else "",
    }
    return Row(cells, met)


def compiling(tables):
    """Two runs with an empty cache, and then the same two in two workers."""
    Path("sitecustomize.py").write_text(WATCH, encoding="utf-8")
    paths = os.pathsep.join(filter(None, [str(Path.cwd()), os.environ.get("PYTHONPATH")]))
    variables = {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": str(Path("cache").resolve())}
    log, cells, counts = Path("compiled.log"), {}, []
    for name, jobs in (("first time", "1"), ("later, in two workers", "2")):
        log.write_text("")
        command = run(tables, "--seeds", "2", "--jobs", jobs, **variables)
        (lap,) = race_commands({name: command}, turns=1, seconds=0, warm_up=False)
        counts.append(len(log.read_text().splitlines()))
        cells[name] = f"{duration(lap.seconds)}, {counts[-1]} functions compiled"
    return Row(cells, met=counts[1] == 0, right=counts[0] > 0)


def cases(options):
    for words, most in [
        ("--help", 1),
        ("list", 1),
        ("check dpan/dog-cat", 1.5),
        ("check hopfield/networks", 1.5),
    ]:
        command = partial(python, "-m", "cogloop", *words.split())
        yield f"`cogloop {words}`", partial(start_up, command, most)
    yield (
        "`cogloop run`, one tiny run with a figure",
        partial(start_up, partial(run, MODELS["DPAN"] | {"probes": {"end": {"kind": "state"}}}), 3),
    )
    yield (
        "its libraries alone, saving one number and one picture",
        partial(start_up, partial(python, "-c", LIBRARIES)),
    )
    for name, tables in MODELS.items():
        yield f"two tiny runs, {name}", partial(compiling, tables)
