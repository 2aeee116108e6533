"""Whether the work around the runs grows in a line: each at a usual size and at ten times that."""

from contextlib import redirect_stdout
from functools import cache, partial
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from harness import Row, duration, figure, flagged, race
from PIL import Image

import cogloop
from cogloop.cli.execution import replicate_all
from cogloop.execution.options import Options
from cogloop.execution.runner import complete
from cogloop.execution.store import MemoryStore
from cogloop.report import folder
from cogloop.scenario.plan import Plan
from cogloop.trace import assembling
from cogloop_basics import Images, Table

MOST = 12
"""Ten, with room for caches and for noise."""
STUDY = {
    "stimulus": {"kind": "taxonomy", "tokens": 10},
    "learner": "dpan",
    "inhibition": "subtract",
    "training": {"epochs": 4},
    "probes": {
        "weights": {"kind": "state", "variable": "weights", "every": 1},
        "responses": {"kind": "response", "variable": ["winner", "mismatch"]},
    },
    "claims": [{"claim": "It fits", "source": "-", "value": "responses/mismatch", "at_most": 0.5}],
}


def tenfold(make, size):
    """`make(size)` prepares a job, and gives the function to time."""
    (usual,) = race({"usual": make(size)}, turns=1, seconds=0.2)
    (large,) = race({"large": make(10 * size)}, turns=2, seconds=0.5, warm_up=False)
    ratio = large.seconds / usual.seconds
    cells = {
        "time": duration(usual.seconds),
        "at ten times the size": duration(large.seconds),
        f"ratio (target: at most {MOST})": flagged(figure(ratio), ratio <= MOST),
    }
    return Row(cells, ratio <= MOST)


def table(ending, rows, columns):
    rng, path = np.random.default_rng(0), Path(f"{rows}x{columns}.{ending}")
    frame = pd.DataFrame(rng.random((rows, columns)).round(4)).add_prefix("feature ")
    frame = frame.assign(name=frame.index.map("item {}".format), kind=rng.choice(["a", "b"], rows))
    (frame.to_csv if ending == "csv" else frame.to_excel)(path, index=False)
    return Table(path=path, item="name", labels=("kind",)).items


def pictures(count):
    rng, folder = np.random.default_rng(0), Path(f"{count} pictures")
    for number in range(count):
        (folder / str(number % 10)).mkdir(parents=True, exist_ok=True)
        picture = Image.fromarray(rng.integers(256, size=(32, 32, 3), dtype=np.uint8))
        picture.save(folder / str(number % 10) / f"{number}.png")
    return Images(path=folder).items


def archive(count):
    pixels = np.random.default_rng(0).integers(256, size=(count, 28, 28), dtype=np.uint8)
    np.savez(f"{count}.npz", images=pixels, labels=np.arange(count) % 10)
    return Images(path=f"{count}.npz").items


@cache
def finished(seeds, epochs):
    plan = Plan(cogloop.Scenario(STUDY | {"seeds": seeds, "training": {"epochs": epochs}}))
    complete(plan, store := MemoryStore(), Options(jobs=1))
    return plan, store


def saving(seeds, epochs=4):
    return partial(assembling.write, *finished(seeds, epochs), Path("trace.nc"))


def opening(seeds):
    saving(seeds)()
    return partial(xr.load_datatree, "trace.nc")


def reporting(seeds):
    return partial(folder.write_report, assembling.in_memory(*finished(seeds, 4)), Path())


def fitting(restarts):
    objective = {"kind": "value", "value": "responses/mismatch", "goal": "min"}
    fit = {"keys": {"learner.rate": [0.01, 0.5]}, "objective": objective, "evaluations": 10}
    return partial(cogloop.fit, STUDY | {"fit": fit | {"restarts": restarts}}, jobs=1)


def replicating(seeds):
    def replicate():
        with redirect_stdout(StringIO()):
            replicate_all(["dots/prototype-effect"], Path(), seeds, Options(jobs=1, overwrite=True))

    return replicate


def cases(options):
    for title, make, size in [
        ("reading a CSV file of 5,000 rows x 40", partial(table, "csv", columns=40), 5000),
        ("reading a CSV file of 100 x 1,000 columns", partial(table, "csv", 100), 1000),
        ("reading a workbook of 300 rows x 40", partial(table, "xlsx", columns=40), 300),
        ("reading a folder of 500 pictures", pictures, 500),
        ("reading an npz of 20,000 images", archive, 20_000),
        ("saving a trace of 100 runs", saving, 100),
        ("opening that trace", opening, 100),
        ("building its report", reporting, 100),
        ("saving a run of 500 samples", partial(saving, 1), 500),
        ("a run with 500 samples", lambda n: partial(finished.__wrapped__, 1, n), 500),
        ("`fit`, 20 evaluations", fitting, 2),
        ("`replicate dots`, 10 seeds", replicating, 10),
    ]:
        yield title, partial(tenfold, make, size)
