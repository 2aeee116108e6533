"""A result folder holds runs of one scenario, on one set of files, made by one version of code."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import cogloop
from cogloop import InputError
from cogloop.execution.options import Options
from cogloop.execution.runner import complete
from cogloop.execution.store import MemoryStore
from cogloop.fingerprint.sources import Sources
from cogloop.scenario.plan import Plan
from toys import scenario

TESTS = str(Path(__file__).parents[2])


def python(code, folder, **variables):
    environment = os.environ | {"PYTHONPATH": TESTS, "PYTHONDONTWRITEBYTECODE": "1"} | variables
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture
def pictures(tmp_path):
    for shade, name in enumerate(("cat/a", "cat/b", "dog/c", "dog/d")):
        draw(tmp_path / "pictures" / f"{name}.png", shade)
    return tmp_path / "pictures"


def draw(path, shade):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.full((1, 2), shade, np.uint8)).save(path)


def on_pictures(folder):
    return scenario(stimulus={"kind": "images", "path": folder, "transforms": ["flatten"]})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda folder: draw(folder / "dog/e.png", 9), r"e\.png is new"),
        (lambda folder: (folder / "cat/b.png").unlink(), r"b\.png is gone"),
        (lambda folder: (folder / "cat/b.png").rename(folder / "dog/b.png"), "were moved"),
    ],
)
def test_pictures_may_not_come_go_or_change_class(pictures, tmp_path, change, message):
    cogloop.run(on_pictures(pictures), out=tmp_path / "out")
    change(pictures)
    with pytest.raises(InputError, match=message):
        cogloop.run(on_pictures(pictures), out=tmp_path / "out", resume=True, mix_versions=True)


def test_a_picture_that_arrives_during_a_sweep_is_noticed(pictures):
    plan = Plan(cogloop.Scenario(on_pictures(pictures)))
    draw(pictures / "dog/e.png", 9)
    plan.cache.kept.clear()  # As in a worker, which reads the folder for itself.
    with pytest.raises(cogloop.CogloopError, match=r"e\.png changed while"):
        complete(plan, MemoryStore(), Options())


def test_a_new_sweep_value_may_bring_its_own_file(tmp_path):
    tables, paths = scenario(stimulus="table"), [tmp_path / "a.csv", tmp_path / "b.csv"]
    for count, path in enumerate(paths, start=1):
        path.write_text(f"a,b\n0,{count}\n")
        sweep = {"sweep": {"stimulus.path": paths[:count]}}
        assert cogloop.run(tables | sweep, out=tmp_path, resume=True)["runs/status"].size == count


subsets = st.lists(st.integers(1, 3), min_size=1, unique=True)


@settings(max_examples=8)
@given(st.lists(st.tuples(subsets, subsets), min_size=2, max_size=3))
def test_a_trace_shrinks_only_when_asked(tmp_path_factory, steps):
    out, held = tmp_path_factory.mktemp("out"), set()
    for seeds, units in steps:
        tables = scenario(seeds=seeds, sweep={"learner.units": units})
        asked = {(seed, count) for seed in seeds for count in units}
        if shrinks := not held <= asked:
            with pytest.raises(InputError, match=r"would lose the .*--shrink"):
                cogloop.run(tables, out=out, resume=True)
            assert xr.load_datatree(out / "trace.nc")["runs/status"].size == len(held)
        trace = cogloop.run(tables, out=out, resume=True, shrink=shrinks)
        assert trace.identical(cogloop.run(tables))
        held = asked


def test_a_fits_record_outlives_resuming_and_its_trace_but_not_overwriting(tmp_path):
    objective = {"kind": "value", "value": "p/total", "goal": "min", "pool": ["feature"]}
    search = {"keys": {"learner.noise": [0, 1]}, "objective": objective, "evaluations": 4}
    tables = scenario(probes={"p": "state"}, fit=search | {"restarts": 1})
    record = cogloop.fit(tables, out=tmp_path)["fit"]
    for seeds in (1, 2):
        resumed = cogloop.run(tmp_path / "fitted.toml", out=tmp_path, resume=True, seeds=seeds)
        assert resumed["fit"].identical(record)
        (tmp_path / "trace.nc").unlink()
    assert "fit" not in cogloop.run(tables, out=tmp_path, overwrite=True)


LEARNER = """
import cogloop, toys

@cogloop.component
class Mine(toys.Tally):
    def trial(self, state, trial):
        from %s import GAIN
        return super().trial(state, trial) | {"x": GAIN}
"""
ENTRY = """
import cogloop

@cogloop.hook
def cogloop_components():
    return {"learner": {"mine": "acme.learner:Mine"}}
"""
EDITABLE = {
    "acme-1.0.dist-info/METADATA": "Name: acme\nVersion: 1.0\n",
    "acme-1.0.dist-info/entry_points.txt": "[cogloop]\nacme = acme\n",
    "acme/__init__.py": ENTRY,
    "acme/learner.py": LEARNER % ".gains",
}
COMMAND = """
import sys, toys, cogloop.cli.commands as commands
sys.argv = "cogloop run s.toml --out out --resume %s".split()
commands.main()
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("files", "gains", "flags"),
    [
        (EDITABLE, "acme/gains.py", ""),
        ({"mine.py": LEARNER % "gains"}, "gains.py", "--plugin mine.py"),
    ],
    ids=["editable", "plain file"],
)
def test_an_edit_to_a_module_that_a_plugin_imports_is_refused(tmp_path, files, gains, flags):
    study = cogloop.Scenario(scenario(learner="mine")).to_toml()
    write(tmp_path, files | {"s.toml": study, gains: "GAIN = 1"})
    assert python(COMMAND % flags, tmp_path).returncode == 0
    (tmp_path / gains).write_text("GAIN = 2")
    refused = python(COMMAND % f"{flags} --seeds 2", tmp_path)
    assert refused.returncode == 2
    assert "learner mine was version" in refused.stderr
    assert "its code has changed" in refused.stderr


def test_workers_may_not_load_a_plugin_that_was_edited_meanwhile(tmp_path):
    write(tmp_path, EDITABLE | {"acme/gains.py": "GAIN = 1"})
    code = """
import cogloop, pathlib, toys
cogloop.run(toys.scenario(learner="mine"), jobs=1)
pathlib.Path("acme/gains.py").write_text("GAIN = 2")
cogloop.run(toys.scenario(learner="mine"), jobs=2, seeds=2)
"""
    assert "a worker has other code for acme.learner:Mine" in python(code, tmp_path).stderr


NOTEBOOK = """
import cogloop, numpy as np, toys

WEIGHTS = np.array([1.0, 2.0])

def weighted(token):
    return token @ WEIGHTS

@cogloop.component
class Mine(toys.Tally):
    scale = 4

    @staticmethod
    def shift(by=5):
        return by

    def trial(self, state, trial):
        x = sum(3 * each for each in trial.token if "a" in {"a", "b", "c"})
        return super().trial(state, trial) | {"x": x + weighted(trial.token) + self.shift()}
"""
RUN = "cogloop.run(toys.scenario(learner=Mine()), out='out', resume=True, seeds=%d)"


def test_a_notebooks_component_resumes_after_a_restart_unless_it_was_edited(tmp_path):
    for seeds, source in ((1, NOTEBOOK), (2, f"another_cell = 1\n{NOTEBOOK}")):
        assert python(source + RUN % seeds, tmp_path, PYTHONHASHSEED=str(seeds)).returncode == 0
    edited = python(NOTEBOOK.replace("3 * each", "4 * each") + RUN % 3, tmp_path)
    assert "its code has changed" in edited.stderr


@pytest.mark.parametrize(
    ("old", "new"),
    [("2.0", "2.5"), ("token @", "-token @"), ("scale = 4", "scale = 5"), ("by=5", "by=6")],
)
def test_an_edit_to_anything_that_a_notebooks_component_uses_is_noticed(old, new):
    def digest(source):
        exec(source, cells := {"__name__": "notebook"})
        return Sources(cells["Mine"]).digest()

    assert digest(NOTEBOOK) == digest(f"# A remark.\n{NOTEBOOK}")
    assert digest(NOTEBOOK) != digest(NOTEBOOK.replace(old, new))


@pytest.mark.parametrize("name", ["cogloop", "numpy", "the package cogloop"])
def test_an_upgrade_is_refused_unless_it_is_allowed(tmp_path, name):
    cogloop.run(scenario(), out=tmp_path)
    manifest = json.loads((path := tmp_path / "saved-runs/manifest.json").read_text())
    now, manifest["versions"][name] = manifest["versions"][name], "0.0"
    path.write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=rf"{name} was version 0\.0 .*--mix-versions"):
        cogloop.run(scenario(), out=tmp_path, resume=True, seeds=2)
    mixed = cogloop.run(scenario(), out=tmp_path, resume=True, seeds=2, mix_versions=True)
    assert json.loads(mixed.attrs["versions"])[name] == f"0.0, {now}"


@pytest.mark.parametrize(
    ("learner", "used"),
    [
        ({"kind": "mlp", "target": "category"}, True),
        ({"kind": "som", "engine": "tensorflow"}, True),
        ("som", False),
    ],
)
def test_tensorflow_and_keras_count_where_they_are_used(learner, used):
    pytest.importorskip("tensorflow")
    versions = Plan(cogloop.Scenario({"stimulus": "shepard", "learner": learner})).versions
    assert ("tensorflow" in versions, "keras" in versions) == (used, used)
