import importlib
import os
import subprocess
import sys
import time
from pathlib import Path

import dask
import distributed
import psutil
import pytest

import cogloop
from cogloop.components.parameters import Origin
from toys import Mishap, Tally, scenario

TESTS = str(Path(__file__).parents[2])


@pytest.fixture
def study(tmp_path, monkeypatch):
    """DPAN on a table that only this process can find, since its path is relative."""
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("name,a,b,c\nx,0,1,0.5\ny,1,1,0\nz,0.25,0,1\n")
    tables = {
        "stimulus": {"kind": "table", "path": "t.csv", "item": "name", "hold_out": 0.3},
        "learner": {"kind": "dpan", "tau": 0.01},
        "sweep": {"inhibition.kind": ["subtract", "none"], "learner.units": [4, 2]},
        "probes": {"w": {"kind": "state", "every": 7}, "r": "response"},
        "seeds": 3,
    }
    return cogloop.Scenario(tables, origin=Origin(Path()))


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """A real scheduler and two worker processes on loopback, working in their own folder."""
    with (
        pytest.MonkeyPatch.context() as patched,
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
    ):
        patched.chdir(tmp_path_factory.mktemp("cluster"))
        patched.setenv("PYTHONPATH", TESTS)
        with distributed.LocalCluster(
            host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None
        ) as cluster:
            yield cluster.scheduler_address


BARE_SCHEDULER = """
import asyncio, sys, distributed
sys.modules["cogloop"] = None

async def serve():
    pages = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    async with distributed.Scheduler(host="127.0.0.1", port=0, **pages) as scheduler:
        print(scheduler.address, flush=True)
        await scheduler.finished()

asyncio.run(serve())
"""


@pytest.fixture(scope="module")
def bare_scheduler(tmp_path_factory):
    """On loopback too. It cannot import cogloop, and by itself retries a dead worker's tasks."""
    folder = tmp_path_factory.mktemp("bare")
    environment = os.environ | {"PYTHONPATH": TESTS}
    command = [sys.executable, "-c", BARE_SCHEDULER]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        address = process.stdout.readline().strip()
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-dashboard"]
        command += ["--host", "127.0.0.1", "--nthreads", "1"]
        with subprocess.Popen(command, cwd=folder, env=environment) as worker:
            yield address
            worker.terminate()
        process.terminate()


def with_mishap(folder, **keys):
    (folder / "trigger").touch()
    probes = {
        "p": "state",
        "mishap": Mishap(trigger=str(folder / "trigger"), seed=3, every=1, **keys),
    }
    return scenario(learner=Tally(noise=1), training={"epochs": 3}, probes=probes, seeds=8)


def test_one_worker_many_and_a_cluster_give_identical_traces(scheduler, study):
    alone = cogloop.run(study, jobs=1)
    assert cogloop.run(study, jobs=3).identical(alone)
    assert cogloop.run(study, scheduler=scheduler, out="out", checkpoint_every=0).identical(alone)
    assert not list(Path("out").glob("*/*.checkpoint.zip"))


@pytest.mark.parametrize("where", ["processes", "cluster"])
def test_a_killed_worker_loses_nothing(where, scheduler, tmp_path):
    tables = with_mishap(tmp_path, after=20)
    trace = cogloop.run(
        tables, **({"jobs": 2} if where == "processes" else {"scheduler": scheduler})
    )
    assert not (tmp_path / "trigger").exists()
    assert trace.identical(cogloop.run(tables, jobs=1))


@pytest.mark.parametrize("where", ["processes", "cluster", "cluster that retries"])
def test_a_run_whose_worker_is_killed_goes_on_from_its_checkpoint(where, request, tmp_path):
    @cogloop.component
    class Diary(Mishap):
        def observe(self, moment):
            if moment.model.seed == self.seed:
                with Path(self.trigger).with_name("diary").open("a") as diary:
                    print(moment.model.arrays["seen"], file=diary)
            return super().observe(moment)

    (tmp_path / "trigger").touch()
    probe = Diary(trigger=str(tmp_path / "trigger"), seed=1, after=40, every=1)
    tables = scenario(training={"epochs": 5}, probes={"diary": probe}, seeds=2)
    workers = {"jobs": 2}
    if where != "processes":
        name = "scheduler" if where == "cluster" else "bare_scheduler"
        workers = {"scheduler": request.getfixturevalue(name)}
    cogloop.run(tables, out=tmp_path, checkpoint_every=0, **workers)
    assert (tmp_path / "diary").read_text().split() == ["10", "20", "30", "40", "40", "50"]


def test_a_scheduler_needs_no_cogloop(bare_scheduler, study):
    assert cogloop.run(study, scheduler=bare_scheduler).identical(cogloop.run(study, jobs=1))


def test_a_cluster_fits_participants_as_one_process_does(scheduler, tmp_path):
    rows = [f"{n % 3},{n % 2},{'AB'[n % 2]},{'AB'[n % 2 and n % 7 > 1]}" for n in range(60)]
    (path := tmp_path / "t.csv").write_text("\n".join(["person,x,taught,said", *rows]))
    columns = {"features": ["x"], "participant": "person", "feedback": "taught", "response": "said"}
    tables = {
        "trials": {"path": str(path), **columns},
        "learner": "gcm",
        "fit": {"each": "participant", "keys": ["learner.specificity"]},
    }
    assert cogloop.fit(tables, scheduler=scheduler)["fit"].equals(
        cogloop.fit(tables, jobs=1)["fit"]
    )


def test_a_worker_that_lacks_a_plugin_gets_one_message(scheduler, tmp_path, monkeypatch):
    source = "import cogloop, toys\n@cogloop.component\nclass Local(toys.Tally): pass"
    (tmp_path / "only_here.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    learner = importlib.import_module("only_here").Local()
    with pytest.raises(cogloop.CogloopError, match=r"a worker lacks code .*'only_here'"):
        cogloop.run(scenario(learner=learner), scheduler=scheduler)


def test_a_run_that_always_kills_its_worker_fails_alone(tmp_path):
    with pytest.warns(RuntimeWarning, match="seed 3: its process died"):
        trace = cogloop.run(with_mishap(tmp_path, once=False), jobs=2)
    assert (trace["runs"]["status"] == "failed").values.tolist() == [seed == 3 for seed in range(8)]


def test_a_cluster_sends_its_checkpoints_home(scheduler, tmp_path):
    tables = scenario(learner=Tally(fail_after=25), training={"epochs": 5})
    with pytest.warns(RuntimeWarning, match="epoch 3"):
        cogloop.run(tables, out=tmp_path, scheduler=scheduler, checkpoint_every=0)
    (checkpoint,) = tmp_path.glob("*/*.checkpoint.zip")
    assert cogloop.load(checkpoint).state["seen"] == 20


SCRIPT = """
import os, sys, time, cogloop, threadpoolctl, toys

@cogloop.component
class Threads(cogloop.Probe):
    def declare(self, learner, items):
        return {"own": cogloop.Variable(), "blas": cogloop.Variable()}

    def observe(self, moment):
        open(f"worker-{os.getpid()}", "w").close()
        time.sleep(float(sys.argv[1]) if len(sys.argv) > 1 else 0)
        pools = threadpoolctl.threadpool_info()
        return {"own": cogloop.thread_count(), "blas": max(pool["num_threads"] for pool in pools)}

trace = cogloop.run(toys.scenario(probes={"p": Threads()}), seeds=2, jobs=2)
print(trace["p"]["own"].values.tolist(), trace["p"]["blas"].values.tolist())
"""


def start_script(folder, *arguments):
    (folder / "script.py").write_text(SCRIPT)
    environment = os.environ | {"PYTHONPATH": TESTS, "COGLOOP_THREADS": "6"}
    command = [sys.executable, "script.py", *arguments]
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def test_a_script_with_no_main_guard_sends_its_own_class_and_shares_out_the_threads(tmp_path):
    assert start_script(tmp_path).communicate()[0].strip() == "[3, 3] [1, 1]"


def test_workers_do_not_outlive_a_killed_command(tmp_path):
    with start_script(tmp_path, "600") as script:
        while len(files := list(tmp_path.glob("worker-*"))) < 2:
            assert script.poll() is None
            time.sleep(0.05)
        workers = [psutil.Process(int(file.name.partition("-")[2])) for file in files]
        script.kill()
    _, left = psutil.wait_procs(workers, timeout=5)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in left)
