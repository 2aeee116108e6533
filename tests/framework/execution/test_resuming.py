import errno
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import attrs
import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import cogloop
from cogloop import InputError
from cogloop.components.registry import registry
from cogloop.execution.options import Options
from cogloop.execution.runner import complete, job_of
from cogloop.execution.store import FolderStore, MemoryStore
from cogloop.execution.task import Checkpoints
from cogloop.files.packing import pack, unpack
from cogloop.report import folder
from cogloop.scenario.plan import Plan
from cogloop.trace import assembling
from toys import Familiar, Greedy, Layers, Line, Mishap, Settler, Tally, scenario

NOISY = scenario(learner=Tally(noise=1), probes={"p": "state"}, seeds=3)


@pytest.fixture
def started():
    """The names of the runs that start in this process."""
    names = []

    class Listener:
        @cogloop.hook
        def cogloop_run_start(self, run):
            names.append(run)

    registry().manager.register(listener := Listener())
    yield names
    registry().manager.unregister(listener)


@pytest.mark.parametrize(
    "tables",
    [
        scenario(
            learner=Tally(noise=1),
            phases={
                "first": {
                    "epochs": 9,
                    "until": {"kind": "habituation", "value": "m/mismatch", "share": 0.1},
                },
                "test": {"learn": False, "epochs": 2},
                "second": {"epochs": 3, "where": {"size": "big"}},
            },
            probes={
                "m": {"kind": "mean-response", "variable": "mismatch", "every_trials": 3},
                "g": {"kind": "toy-greedy", "every": 2, "at": [0]},
                "log": {"kind": "trials", "variable": "x"},
                "end": "state",
            },
        ),
        scenario(learner=Layers(), probes={"p": {"kind": "state", "every": 1}}),
        scenario(
            learner=Settler(),
            inhibition=Familiar(),
            phases={"a": {"epochs": 2}, "b": {"learn": False, "epochs": 2}},
            probes={"p": "response"},
        ),
    ],
)
def test_going_on_from_any_checkpoint_gives_the_same_run(tables):
    plan, saved = Plan(cogloop.Scenario(tables)), []
    job = job_of(plan, plan.conditions[0], 0)
    whole = job.perform(plan.cache, Checkpoints(lambda key, packed: saved.append(packed), 0))
    assert whole.finished
    assert len(saved) >= 4
    for checkpoint in saved:
        resumed = attrs.evolve(job, checkpoint=checkpoint).perform(plan.cache, None)
        for group in ("runs", *tables["probes"]):
            np.testing.assert_equal(unpack(resumed.packed, group), unpack(whole.packed, group))


@pytest.mark.parametrize(("interrupt", "status"), [(False, 9), (True, 130)])
def test_100_epochs_equal_37_and_a_new_process_and_63(tmp_path, interrupt, status):
    mishap = Mishap(
        trigger=str(tmp_path / "trigger"), seed=1, after=380, every=1, interrupt=interrupt
    )
    tables = NOISY | {"training": {"epochs": 100}, "probes": {"p": "state", "mishap": mishap}}
    (tmp_path / "s.toml").write_text(cogloop.Scenario(tables).to_toml())
    (tmp_path / "trigger").touch()
    command = [sys.executable, "-c", "import toys, cogloop.cli.commands as c; c.main()"]
    command += [
        "run",
        "s.toml",
        "--out",
        "out",
        "--resume",
        "--checkpoint-every",
        "0",
        "--jobs",
        "1",
    ]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}

    def run():
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    assert run().returncode == status
    (checkpoint,) = (tmp_path / "out").glob("*/*.checkpoint.zip")
    assert cogloop.load(checkpoint).state["seen"] == 370
    assert "Saved: 1 of 3" in run().stdout
    assert xr.load_datatree(tmp_path / "out/trace.nc").identical(cogloop.run(tmp_path / "s.toml"))
    assert not checkpoint.exists()


def test_a_run_that_turns_nan_leaves_its_last_good_checkpoint(tmp_path):
    tables = scenario(learner=Tally(fail_after=25), training={"epochs": 5})
    with pytest.warns(RuntimeWarning, match="epoch 3"):
        cogloop.run(tables, out=tmp_path, checkpoint_every=0)
    (checkpoint,) = tmp_path.glob("*/*.checkpoint.zip")
    assert cogloop.load(checkpoint).state["total"].values.tolist() == [90, 200]


def test_only_new_seeds_and_values_are_run(tmp_path, started):
    cogloop.run(NOISY | {"sweep": {"stimulus.count": [4]}, "seeds": 2}, out=tmp_path, resume=True)
    more = NOISY | {"sweep": {"stimulus.count": [6, 4]}, "title": "More"}
    started.clear()
    resumed = cogloop.run(more, out=tmp_path, resume=True)
    new = [(6, 0), (6, 1), (6, 2), (4, 2)]
    assert started == [f"stimulus_count = {count}, seed {seed}" for count, seed in new]
    assert resumed.identical(cogloop.run(more))


def test_a_damaged_run_is_run_again(tmp_path, started):
    whole = cogloop.run(NOISY, out=tmp_path)
    (path,) = tmp_path.glob("*/*-seed-1.run.zip")
    path.write_bytes(path.read_bytes().replace(b"total", b"tutal"))
    started.clear()
    assert cogloop.run(NOISY, out=tmp_path, resume=True).identical(whole)
    assert started == ["seed 1"]


@pytest.mark.parametrize("method", ["save", "save_checkpoint"])
def test_a_full_disk_stops_the_sweep_and_loses_nothing(tmp_path, monkeypatch, method):
    original = getattr(FolderStore, method)

    def until_full(store, *arguments):
        if list(store.folder.glob("*.run.zip")):
            raise OSError(errno.ENOSPC, "No space left on device")
        original(store, *arguments)

    with monkeypatch.context() as patched:
        patched.setattr(FolderStore, method, until_full)
        with pytest.raises(OSError, match="No space"):
            cogloop.run(NOISY, out=tmp_path, checkpoint_every=0)
    assert cogloop.run(NOISY, out=tmp_path, resume=True).identical(cogloop.run(NOISY))


def test_a_changed_scenario_input_or_version_is_refused(tmp_path):
    table, out = tmp_path / "t.csv", tmp_path / "out"
    table.write_text("a,b\n0,1\n")
    tables = NOISY | {"stimulus": {"kind": "table", "path": table}}
    cogloop.run(tables, out=out)
    before = (out / "trace.nc").read_bytes()

    def refused(message, **settings):
        with pytest.raises(InputError, match=message):
            cogloop.run(tables, settings=settings, out=out, resume=True)

    refused(r"learner\.noise was 1\.0 and is now 2\.0", **{"learner.noise": 2})
    refused(r"learner\.units was 3 and is now 4", **{"sweep.learner.units": [4, 5]})
    table.write_text("a,b\n1,1\n")
    refused(r"input file t\.csv has changed")
    table.write_text("a,b\n0,1\n")
    manifest = out / "saved-runs/manifest.json"
    edited = json.loads(manifest.read_text())
    edited["versions"]["learner toy-tally"] = "0.9"
    manifest.write_text(json.dumps(edited))
    refused(r"toy-tally was version 0\.9")
    assert (out / "trace.nc").read_bytes() == before


def test_a_file_that_changes_during_a_sweep_is_noticed(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n0,1\n1,1\n")
    stimulus = {"kind": "table", "path": tmp_path / "t.csv", "hold_out": 0.5}
    plan = Plan(cogloop.Scenario(NOISY | {"stimulus": stimulus}))
    (tmp_path / "t.csv").write_text("a,b\n0,0\n1,1\n")
    with pytest.raises(cogloop.CogloopError, match="changed while the sweep was running"):
        complete(plan, MemoryStore(), Options())


def test_a_folder_serves_one_command_at_a_time(tmp_path):
    plan = Plan(cogloop.Scenario(NOISY))
    with folder.claimed(tmp_path, plan, Options()), pytest.raises(InputError, match="in use"):
        cogloop.run(NOISY, out=tmp_path, overwrite=True)
    assert cogloop.run(NOISY, out=tmp_path, resume=True)["runs"]["status"].size == 3


def test_overwriting_removes_only_our_files(tmp_path):
    cogloop.run(NOISY, out=tmp_path)
    (tmp_path / "saved-runs/mine.zip").touch()
    cogloop.run(NOISY, out=tmp_path, overwrite=True, seeds=1)
    assert len(list(tmp_path.glob("*/*.run.zip"))) == 1
    assert (tmp_path / "saved-runs/mine.zip").exists()


def test_the_size_of_a_trace_is_estimated_and_one_that_cannot_fit_is_refused(tmp_path, cli):
    tables = {
        "stimulus": {"kind": "taxonomy", "tokens": 30},
        "learner": "dpan",
        "training": {"epochs": 6},
        "sweep": {"learner.units": [7, 30]},
        "probes": {
            "w": {"kind": "state", "every": 4},
            "r": {"kind": "response", "every_trials": 500},
        },
        "seeds": 3,
    }
    assert Plan(cogloop.Scenario(tables)).trace_bytes == pytest.approx(
        cogloop.run(tables).nbytes, rel=0.1
    )
    Path("s.toml").write_text(cogloop.Scenario(tables).to_toml())
    for command in ("check", "run"):
        huge = ("--set", "training.epochs=1_000_000_000", "--seeds", 300)
        status, _, errors = cli(command, "s.toml", *huge)
        assert status == 2
        assert "PB, but th" in errors
    assert not Path("results").exists()


@settings(max_examples=5)
@given(st.integers(1, 2000))
def test_a_trace_written_in_slabs_equals_one_built_in_memory(tmp_path_factory, slab_bytes):
    tables = scenario(
        stimulus=Line(hold_out=0.3),
        sweep={"stimulus.count": [4, 6, 5], "learner.units": [2, 1]},
        probes={
            "s": {"kind": "state", "every_trials": 2},
            "r": {"kind": "response", "first_seeds": 2},
        },
        analyses={"mean": {"kind": "summary", "value": "s/total"}},
        seeds=3,
    )
    plan, store = Plan(cogloop.Scenario(tables)), MemoryStore()
    complete(plan, store, Options(jobs=1))
    path = tmp_path_factory.mktemp("slabs") / "trace.nc"
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(assembling, "SLAB_BYTES", slab_bytes)
        assembling.write(plan, store, path)
    written = xr.load_datatree(path)
    assert written.identical(assembling.in_memory(plan, store))
    assert written["s"]["seen_valid"].dtype == bool


@given(st.data())
def test_a_damaged_model_is_refused_or_unharmed(tmp_path_factory, data):
    model = cogloop.train(Tally(), [[1, 2]])
    damaged = bytearray(pack({"model": model.to_plain()}))
    damaged[data.draw(st.integers(0, len(damaged) - 1))] ^= data.draw(st.integers(1, 255))
    path = tmp_path_factory.mktemp("damaged") / "model"
    path.write_bytes(damaged)
    with suppress(InputError):
        assert cogloop.load(path).state.identical(model.state)


def test_a_file_that_a_probe_names_is_an_input_too(tmp_path):
    @cogloop.component
    class Referring(Greedy):
        reference: Path = cogloop.parameter(help="any file")

    (tmp_path / "mine.csv").write_text("1")
    tables = scenario(probes={"p": Referring(reference=tmp_path / "mine.csv")})
    cogloop.run(tables, out=tmp_path)
    (tmp_path / "mine.csv").write_text("2")
    with pytest.raises(InputError, match=r"input file mine\.csv has changed"):
        cogloop.run(tables, out=tmp_path, resume=True)
