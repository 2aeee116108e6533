"""Making a shipped scenario one's own: copying it, and picking among its conditions."""

from pathlib import Path

import pytest
import xarray as xr

from cogloop import Scenario
from cogloop.components.registry import registry

INFANTS = "infants/novelty-preference"
NAMED = """
stimulus = { kind = "taxonomy", tokens = 2 }
learner = "som"
probes.errors.kind = "som-errors"

[sweep.size]
small = { "learner.rows" = 2 }
"very large" = { "learner.rows" = 4 }
1 = { "learner.rows" = 1 }

[[claims]]
claim = "About the small map"
value = "errors/quantisation_error"
where = { size = "small" }
at_least = 0
"""


def test_a_copy_has_its_files_and_is_ready_to_run(cli):
    status, said, _ = cli("copy", INFANTS, "my study")
    assert status == 0
    assert {f.name for f in Path("my study").iterdir()} == {
        "novelty-preference.toml",
        "pictures.csv",
    }
    assert "cogloop run " in said
    assert cli("check", "my study/novelty-preference.toml")[0] == 0
    assert cli("copy", INFANTS, "my study/second.toml")[0] == 0


@pytest.mark.parametrize("mine", ["novelty-preference.toml", "pictures.csv"])
def test_a_copy_replaces_nothing(cli, mine):
    Path(mine).write_text("mine")
    status, _, error = cli("copy", INFANTS)
    assert (status, [each.name for each in Path().iterdir()]) == (2, [mine])
    assert Path(mine).read_text() == "mine"
    assert f"{mine}: exists already" in error


def test_every_shipped_scenario_can_be_copied(cli):
    for name in registry().scenarios:
        assert cli("copy", name, f"{name}.toml")[0] == 0
        assert Scenario.read(f"{name}.toml").document == Scenario.read(name).document
    assert "dpan/dog-cat" in cli("copy", "dpan/dogcat")[2]


@pytest.mark.parametrize("label", ["small", "very large", "1"])
def test_set_picks_one_label_of_a_named_sweep(cli, label):
    Path("s.toml").write_text(NAMED)
    status, said, _ = cli("check", "s.toml", "--set", f"size={label}")
    assert status == 0
    assert f"size over {label}\n" in said
    assert cli("run", "s.toml", "--set", f"size={label}", "--out", "out", "--jobs", 1)[0] == 0
    assert xr.load_datatree("out/trace.nc")["runs/size"].values.astype(str).tolist() == [label]
    assert ("About the small map" in Path("out/claims.csv").read_text()) == (label == "small")


def test_a_label_that_the_sweep_lacks_is_refused(cli):
    Path("s.toml").write_text(NAMED)
    status, _, error = cli("check", "s.toml", "--set", "size=smal")
    assert status == 2
    assert "small" in error
