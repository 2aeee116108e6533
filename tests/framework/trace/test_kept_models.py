"""A run's trained models, loaded by condition, seed and participant."""

import shutil

import numpy as np
import pytest

import cogloop
from cogloop import InputError
from cogloop_basics import Taxonomy

STIMULUS = Taxonomy(tokens=5, transforms=["standardise"], hold_out=0.2)
SCENARIO = {
    "stimulus": STIMULUS,
    "learner": {"kind": "som", "cols": 2, "init": "sample"},
    "probes": {"state": {"kind": "state", "variable": "weights"}},
    "sweep": {"learner.rows": [2, 3]},
    "seeds": [4, 7],
}
KEEP = {"keep_models": True}


def assert_all_kept(source, trace):
    for rows, seed in [(2, 4), (2, 7), (3, 4), (3, 7)]:
        model = cogloop.load(source, learner_rows=rows, seed=seed)
        recorded = trace["state/weights"].sel(learner_rows=rows, seed=seed).dropna("unit")
        np.testing.assert_array_equal(model.state["weights"], recorded)
        raw = STIMULUS.changed(transforms=[]).items(seed).values
        np.testing.assert_array_equal(model.accept(raw).values, STIMULUS.items(seed).values)


def test_models_are_kept_in_a_trace_made_in_python():
    trace = cogloop.run(SCENARIO | KEEP, jobs=1)
    assert_all_kept(trace, trace)
    assert cogloop.load(trace, {"learner.rows": 3}, seed=7).learner.rows == 3
    for labels, message in [
        ({"learner_rows": 2}, "a model for each seed; choose one of 4, 7"),
        ({"learner_rows": 2, "seed": 5}, "seed"),
        ({"rows": 2}, "learner_rows"),
        ({"learner_rows": 2, "seed": 4, "participant": 1}, "no participant"),
    ]:
        with pytest.raises(InputError, match=message):
            cogloop.load(trace, labels)


def test_a_folder_without_models_says_how_to_keep_them_and_that_works(tmp_path):
    cogloop.run(SCENARIO, out=tmp_path, seeds=[4], jobs=1)
    with pytest.raises(InputError, match=r"keep_models = true .* --resume"):
        cogloop.load(tmp_path, learner_rows=2)
    cogloop.run(SCENARIO, settings=KEEP, out=tmp_path, resume=True, jobs=2)
    written = {each: each.stat().st_mtime_ns for each in tmp_path.glob("*/*.run.zip")}
    trace = cogloop.run(SCENARIO | KEEP, out=tmp_path, resume=True, jobs=1)
    assert written == {each: each.stat().st_mtime_ns for each in tmp_path.glob("*/*.run.zip")}
    shutil.rmtree(tmp_path / "saved-runs")
    for source in (tmp_path, tmp_path / "trace.nc", trace):
        assert_all_kept(source, trace)


def test_each_participant_has_a_model(tmp_path):
    (tmp_path / "t.csv").write_text("who,x,y,was,said\n12,1,0,A,A\n3,1,0,B,A\n12,0,1,B,B\n")
    columns = {"participant": "who", "feedback": "was", "response": "said"}
    trials = {"path": tmp_path / "t.csv", "features": ["x", "y"], **columns}
    trace = cogloop.run({"trials": trials, "learner": "rescorla-wagner", **KEEP}, jobs=1)
    for who, learned in [(12, "A"), (3, "B")]:
        assert cogloop.load(trace, participant=who).respond([[1, 0]])["prediction"] == learned
    with pytest.raises(InputError, match="for each participant; choose one of 12, 3"):
        cogloop.load(trace)


def test_a_failed_run_leaves_no_model(tmp_path, monkeypatch):
    monkeypatch.setattr("cogloop.simulation.loop.PhasedRun.run", lambda *_: 1 / 0)
    with pytest.warns(RuntimeWarning, match="not everything finished"):
        cogloop.run(SCENARIO | KEEP, out=tmp_path, jobs=1)
    with pytest.raises(InputError, match=r"left no model: .*division by zero"):
        cogloop.load(tmp_path, learner_rows=2, seed=4)
