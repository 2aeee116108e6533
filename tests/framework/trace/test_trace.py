import hashlib
import json
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import cogloop
from cogloop.data.padding import Recorded, series, stack
from cogloop.data.variables import Variable
from toys import Line, scenario


def reopened(tables, folder):
    cogloop.run(tables, out=folder)
    return xr.load_datatree(folder / "trace.nc")


def test_the_documented_dimensions(tmp_path):
    text = "name,home range,a,b\nyak,hill,1,0\nNA,bog,0,1\n007,hill,1,1\n"
    (tmp_path / "animals.csv").write_text(text, newline="")
    (tmp_path / "s.toml").write_text(
        """
        seeds = 2
        stimulus = { kind = "table", path = "animals.csv", item = "name", labels = ["home range"] }
        learner = { kind = "dpan", units = 5 }
        training.epochs = 10
        probes.weights = { kind = "state", variable = "weights", every = 5 }
        probes."the winner" = { kind = "response", variable = "winner" }
        probes.often = { kind = "response", variable = "winner", every = 5 }
        sweep."inhibition.kind" = ["subtract", "none"]
        """
    )
    trace = reopened(tmp_path / "s.toml", tmp_path / "out")
    assert trace["weights"]["weights"].dims == (
        "inhibition_kind",
        "seed",
        "epoch",
        "unit",
        "feature",
    )
    assert trace["weights"]["feature"].values.tolist() == ["a", "b"]
    assert trace["the_winner"]["winner"].dims == ("inhibition_kind", "seed", "item")
    for group in ("the_winner", "often"):
        assert trace[group]["item"].values.tolist() == ["yak", "NA", "007"]
        assert trace[group]["home_range"].values.tolist() == ["hill", "bog", "hill"]
    assert (trace["runs"]["trials"] == 30).all()
    assert trace.attrs["format_version"] == 1
    assert json.loads(trace.attrs["versions"])["numpy"] == np.__version__
    hashes = json.loads(trace.attrs["input_sha256"])
    assert hashes == {"animals.csv": hashlib.sha256(text.encode()).hexdigest()}
    assert str(tmp_path) not in str(trace.attrs) + str(trace["runs"]["settings"].values)


def test_winners_stay_integers_in_a_process_without_cogloop(tmp_path):
    cogloop.run(scenario(stimulus=Line(count=3), probes={"p": "response"}), out=tmp_path)
    code = (
        "import sys, xarray; w = xarray.open_datatree('trace.nc')['p']['winner'];"
        "print(w.values.tolist(), w.dtype.kind, 'cogloop' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.strip() == "[[0, 1, 0]] i False"


def test_ragged_axes_are_padded_beside_a_mask(tmp_path):
    sweep = {"learner.units": [1, 3], "training.epochs": [3, 4]}
    trace = reopened(scenario(sweep=sweep, probes={"p": {"kind": "state", "every": 2}}), tmp_path)
    state = trace["p"].to_dataset().sel(seed=0, training_epochs=4)
    assert state["epoch"].values.tolist() == [2, 3, 4]
    assert state["ids"].sel(epoch=4).values.tolist() == [[0, -1, -1], [0, 1, 2]]
    assert state["ids"].dtype.kind == "i"
    assert "_FillValue" not in state["ids"].encoding
    assert state["ids_valid"].sel(epoch=4).values.tolist() == [[True, False, False], [True] * 3]
    assert state["total"].sel(epoch=3).isnull().all()
    assert cogloop.masked(trace, "p/ids").sel(learner_units=1).mean() == 0


def test_labels_that_differ_between_runs_take_the_runs_dimensions():
    tables = scenario(stimulus=Line(hold_out=0.3), probes={"p": "response"}, seeds=2)
    responses = cogloop.run(tables)["p"]
    assert responses["size"].dims == ("item",)
    assert responses["part"].dims == ("seed", "item")
    assert (responses["part"] == "test").sum("item").values.tolist() == [3, 3]


def test_a_probe_can_be_kept_to_the_first_seeds():
    tables = scenario(probes={"p": {"kind": "state", "first_seeds": 2}}, seeds=[7, 3, 5])
    assert cogloop.run(tables)["p"]["seed"].values.tolist() == [7, 3]


named_values = st.dictionaries(st.sampled_from("edcba"), st.integers(0, 255), min_size=1)


@given(st.lists(st.none() | named_values, min_size=1, max_size=5).filter(any))
def test_stacking_keeps_every_value_under_its_label(runs):
    variables = {"v": Variable("name"), "name": Variable("name", coordinate=True)}
    panels = [
        run
        and Recorded(variables, {"v": np.uint8(list(run.values())), "name": np.array(list(run))})
        for run in runs
    ]
    stacked = stack(panels, {"run": len(runs)})
    names = list(dict.fromkeys(name for run in runs for name in run or ()))
    assert stacked.arrays["name"].tolist() == names
    assert stacked.arrays["v"].tolist() == [[(run or {}).get(n, -1) for n in names] for run in runs]
    assert np.all(stacked.masks.get("v", True) == (stacked.arrays["v"] >= 0))


@given(st.lists(named_values, min_size=1, max_size=4), st.booleans())
def test_a_series_is_what_aligning_its_samples_gives(runs, alike):
    variables = {"v": Variable("name"), "name": Variable("name", coordinate=True)}
    runs = [{name: run.get(name, 7) for name in runs[0]} for run in runs] if alike else runs
    samples = [{"v": np.uint8(list(run.values())), "name": np.array(list(run))} for run in runs]
    aligned = stack([Recorded(variables, each) for each in samples], {"epoch": len(runs)})
    np.testing.assert_equal(series(variables, samples, "epoch").to_plain(), aligned.to_plain())


def test_a_failed_analysis_does_not_cost_the_runs(tmp_path):
    @cogloop.component
    class Faulty(cogloop.Analysis):
        def declare(self, layout):
            return {}

        def analyse(self, trace):
            return 1 / 0

    with pytest.warns(RuntimeWarning, match="analysis a: ZeroDivisionError"):
        trace = reopened(scenario(probes={"p": "state"}, analyses={"a": Faulty()}), tmp_path)
    assert trace["p"]["seen"].item() == 10
