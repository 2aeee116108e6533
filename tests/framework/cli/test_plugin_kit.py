import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import xarray as xr

from cogloop.cli.scaffold import Family

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("family", Family)
def test_a_new_plugin_builds_and_passes_its_tests(cli, family):
    assert cli("new-plugin", "Some Model", "--family", family)[0] == 0
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd="Some Model", check=True
    )
    (wheel,) = Path("Some Model/dist").glob("*.whl")
    shutil.unpack_archive(wheel, "installed", "zip")
    environment = os.environ | {"PYTHONPATH": str(Path("installed").absolute())}
    tests = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd="Some Model", env=environment
    )
    assert tests.returncode == 0


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("3d", "starts with a letter"),
        ("dpan", "exists already"),
        ("json", "exists already"),
        (".", "not empty"),
    ],
)
def test_a_new_plugin_replaces_and_shadows_nothing(cli, name, problem):
    Path("notes.txt").touch()
    status, _, errors = cli("new-plugin", name)
    assert status == 2
    assert problem in errors
    assert [path.name for path in Path().iterdir()] == ["notes.txt"]


def test_a_plain_file_serves_with_workers_and_its_hash_is_its_version(cli):
    cli("new-plugin", "file-model")
    source = Path("file-model/src/file_model/learner.py")
    command = ["run", "file-model/scenarios/demo.toml", "--out", "out", "--resume"]
    status, _, errors = cli(*command)
    assert status == 2
    assert "unknown learner 'file-model'" in errors
    assert cli(*command, "--plugin", source, "--jobs", 2)[0] == 0
    version = json.loads(xr.load_datatree("out/trace.nc").attrs["versions"])["learner file-model"]
    assert version == hashlib.sha256(source.read_text().encode()).hexdigest()[:12]
    source.write_text(source.read_text().replace("self.rate *", "2 * self.rate *"))
    assert f"was version {version}" in cli(*command, "--plugin", source)[2]


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("x = 1", "defines no complete component"),
        ("\n1 / 0", "ZeroDivisionError: division by zero (mine.py, line 2)"),
        ("COGLOOP_INTERFACE = 2", "built for version 2 of the interfaces"),
    ],
)
def test_a_file_that_will_not_do_is_named(cli, source, problem):
    Path("mine.py").write_text(source)
    status, _, errors = cli("list", "--plugin", "mine.py")
    assert status == 2
    assert problem in errors


def test_the_reference_pages_are_current():
    """If not, run `python docs/make_reference.py`."""
    subprocess.run([sys.executable, ROOT / "docs/make_reference.py", "--check"], check=True)


@pytest.mark.parametrize("family", Family)
def test_the_guide_shows_what_new_plugin_writes(cli, family):
    cli("new-plugin", "x", "--family", family)
    guide = (ROOT / "docs/5-plugins/plugins.md").read_text(encoding="utf-8")
    assert all(part in guide for part in Path(f"x/src/x/{family}.py").read_text().split("class X"))
