import numpy as np
import pandas as pd
import pytest
import xarray as xr

import cogloop
from cogloop import InputError
from cogloop.files.packing import pack, unpack
from cogloop_basics import Subtract, Taxonomy
from cogloop_dpan import DPAN
from toys import Familiar, Means, Tally, scenario

FRAME = pd.DataFrame(
    np.random.default_rng(3).random((7, 3)), index=list("gcafbed"), columns=["z", "x", "y"]
)


def weights(items, **keywords):
    return cogloop.train(DPAN(units=4), items, epochs=3, **keywords).state["weights"]


def test_arrays_frames_and_data_arrays_train_alike():
    array = xr.DataArray(FRAME, dims=("item", "property"))
    for items in (FRAME, array, array.T, np.asfortranarray(FRAME), FRAME.values.tolist()):
        assert np.array_equal(weights(items), weights(FRAME.values))
    assert weights(FRAME).dims == ("unit", "feature")
    assert weights(FRAME)["feature"].values.tolist() == ["z", "x", "y"]


def test_train_and_run_give_the_same_model():
    tables = {"stimulus": Taxonomy(tokens=20), "learner": DPAN(), "inhibition": Subtract()}
    trace = cogloop.run(tables | {"probes": {"p": "state"}}, seeds=[4])
    model = cogloop.train(DPAN(), Taxonomy(tokens=20).items(4), inhibition=Subtract(), seed=4)
    assert np.array_equal(trace["p"]["weights"].sel(seed=4), model.state["weights"])


def test_another_seed_gives_another_model():
    assert not np.array_equal(weights(FRAME, seed=0), weights(FRAME, seed=1))


def test_responses_are_labelled_and_columns_are_matched_by_name():
    model = cogloop.train(DPAN(units=4), FRAME)
    responses = model.respond(FRAME)
    assert responses["item"].values.tolist() == list("gcafbed")
    assert responses.identical(model.respond(FRAME[["y", "z", "x"]]))
    assert model.respond(FRAME.loc["a"])["mismatch"].item() == responses["mismatch"].sel(item="a")
    with pytest.raises(InputError, match="lacks the feature x"):
        model.respond(FRAME.rename(columns={"x": "w"}))
    with pytest.raises(InputError, match=r"shape \(3,\), not \(2,\)"):
        model.respond(np.zeros((4, 2)))


def test_the_callers_arrays_and_the_model_do_not_touch():
    items, start = FRAME.to_numpy(copy=True), np.full((4, 3), 0.5)
    model = cogloop.train(DPAN(units=4), items, start={"weights": start})
    model.state["weights"].values[:] = 9
    assert model.state["weights"].max() < 1
    assert np.array_equal(items, FRAME)
    assert (start == 0.5).all()
    assert items.flags.writeable


def test_a_saved_model_comes_back_whole(tmp_path):
    learner = DPAN(units=4, settling="drift", drift_window=3, drift_limit=1)
    model = cogloop.train(learner, FRAME, inhibition=Subtract(gain=0.9), seed=5)
    model.save(tmp_path / "new" / "model")
    loaded = cogloop.load(tmp_path / "new" / "model")
    assert (loaded.learner, loaded.inhibition) == (learner, Subtract(gain=0.9))
    assert loaded.state.identical(model.state)
    assert loaded.respond(FRAME).identical(model.respond(FRAME))


def test_training_goes_on_from_a_saved_state(tmp_path):
    keywords = {"inhibition": Subtract(), "order": "fixed"}
    items = Taxonomy(tokens=10).items()
    cogloop.train(DPAN(), items, epochs=37, **keywords).save(tmp_path / "m")
    start = cogloop.load(tmp_path / "m").state
    whole = cogloop.train(DPAN(), items, epochs=100, **keywords)
    assert cogloop.train(DPAN(), items, epochs=63, start=start, **keywords).state.identical(
        whole.state
    )


def test_targets_are_matched_by_name_and_survive_saving(tmp_path):
    targets = pd.Series(list("bbbaaaa"), index=list("abcdefg"))
    cogloop.train(Means(), FRAME, targets=targets, epochs=1).save(tmp_path / "m")
    sums = cogloop.load(tmp_path / "m").state["sums"]
    assert sums.sel(target="b").values == pytest.approx(FRAME.loc[list("abc")].sum().values)


def test_files_that_are_not_models_are_refused(tmp_path):
    cogloop.run(scenario(), out=tmp_path)
    cogloop.train(Tally(), np.ones((2, 2))).save(tmp_path / "m")
    (tmp_path / "cut").write_bytes((tmp_path / "m").read_bytes()[:300])
    later = unpack(tmp_path / "m", "model") | {"format_version": 2}
    (tmp_path / "later").write_bytes(pack({"model": later}))
    problems = {
        "trace.nc": "did not keep its models",
        "report.html": "not a cogloop model",
        "cut": "damaged",
        "no": "no such",
        "later": "upgrade",
    }
    for name, problem in problems.items():
        with pytest.raises(InputError, match=problem):
            cogloop.load(tmp_path / name)


@pytest.mark.parametrize(
    ("items", "keywords", "message"),
    [
        (FRAME.mask(FRAME.x.at["a"] == FRAME), {}, "item 'a' has nan for feature 'x'"),
        (np.ma.masked_equal([[0, 1], [0, 0]], 1), {}, "item 0 has nan for feature 1"),
        ([[0, 3]], {}, 'from 0 to 1, but item 0 has 3 for feature 1.*"min-max"'),
        (FRAME.assign(kind="dog"), {}, "column 'kind' does not hold numbers"),
        (np.zeros((0, 3)), {}, "a row an item"),
        ([0.5, 0.5], {}, "a row an item"),
        ([[0, 1], [0]], {}, "rows of one length"),
        (FRAME, {"epochs": -1}, "epochs: must be at least 0"),
        (FRAME, {"seed": 1.5}, "seed: must be a whole number"),
        (FRAME, {"targets": range(7)}, "learns without targets"),
        (FRAME, {"inhibition": Familiar()}, "Familiar acts on settling, but DPAN attends to cue"),
        (
            FRAME,
            {"start": {"weights": np.zeros((3, 25))}},
            r"start.weights: must have the shape \(25, 3\)",
        ),
    ],
)
def test_mistakes_in_python_are_named(items, keywords, message):
    with pytest.raises(InputError, match=message):
        cogloop.train(DPAN(), items, **keywords)


def test_components_are_checked_and_frozen_in_python_too():
    assert DPAN(units=np.int64(3), rate=1) == DPAN(units=3, rate=1.0)
    assert Taxonomy(tokens=1e1, transforms="min-max") == Taxonomy(tokens=10, transforms=["min-max"])
    with pytest.raises(InputError, match="units: must be at least 1, not 0"):
        DPAN(units=0)
    with pytest.raises(AttributeError):
        DPAN().units = 3
