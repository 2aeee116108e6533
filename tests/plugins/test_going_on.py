"""Every learner of vectors goes on from an earlier state, whatever the order of the data."""

from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import cogloop
from cogloop import InputError
from cogloop_backprop import MLP
from cogloop_som import SOM

BITS = ["10010", "11000", "10100", "01101", "00111", "01001", "00010", "11111"]
FRAME = pd.DataFrame([[*map(float, row)] for row in BITS], columns=[*"abcde"])
CLASSES = pd.Series([*"xxxyyyzz"])
ROWS, COLUMNS = [6, 3, 0, 7, 1, 5, 4, 2], [*"caebd"]
UNTAUGHT = ["dpan", "som", "hopfield", "dense-hopfield"]
LEARNERS = [
    *UNTAUGHT,
    *("gcm", "prototype", "alcove", "sustain", "rational", "exit", "rescorla-wagner"),
    {"kind": "rescorla-wagner", "configural": True, "rate": 0.02},
    {"kind": "read-out", "learner": {"kind": "som", "rows": 2, "cols": 2}},
    {"kind": "read-out", "learner": {"kind": "hopfield", "rule": "hebbian"}},
    pytest.param("mlp", marks=pytest.mark.skipif(not find_spec("tensorflow"), reason="an extra")),
]


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
def test_reordered_rows_and_columns_change_no_answer(learner):
    keys = {} if learner in UNTAUGHT else {"targets": CLASSES}
    model = cogloop.train(learner, FRAME, epochs=2, **keys)
    again = cogloop.train(learner, FRAME.loc[ROWS, COLUMNS], epochs=0, start=model.state, **keys)
    before, after = model.respond(FRAME), again.respond(FRAME)
    for name in {"strengths", "mismatch", "winner"} & set(before):
        np.testing.assert_allclose(after[name].reindex_like(before), before[name], atol=1e-6)
    assert model.respond(sparse.csr_matrix(FRAME)).equals(model.respond(FRAME.values))


@pytest.mark.skipif(not find_spec("tensorflow"), reason="needs the extra tensorflow")
def test_adams_moments_follow_their_weights():
    learner, keys = MLP(batch=len(FRAME)), {"targets": CLASSES, "epochs": 5}
    start = cogloop.train(learner, FRAME, **keys).state
    plain, mixed = (
        cogloop.train(learner, data, start=start, **keys).state["weights"]
        for data in (FRAME, FRAME.loc[ROWS, COLUMNS])
    )
    np.testing.assert_allclose(mixed.reindex_like(plain), plain, atol=1e-5)


def test_part_of_a_state_that_has_grown_is_refused():
    state = cogloop.train("gcm", FRAME, targets=CLASSES).state
    with pytest.raises(InputError, match="along exemplar, but another array has 8"):
        cogloop.train("gcm", FRAME, targets=CLASSES, start=state[["exemplars"]])


@pytest.mark.parametrize("form", [dict, pd.Series])
def test_a_maps_gains_go_by_name(form, tmp_path):
    learner, data = SOM(rows=2, cols=2, gains=form({"d": 0, "b": 4})), FRAME[COLUMNS]
    cogloop.train(learner, data).save(tmp_path / "m")
    by_place = cogloop.train(learner.changed(gains=[1, 1, 1, 4, 0]), data)
    assert cogloop.load(tmp_path / "m").respond(FRAME).equals(by_place.respond(FRAME))
    with pytest.raises(InputError, match="gains: unknown feature 'd'"):
        cogloop.train(learner, FRAME.drop(columns="d"))


def test_gains_by_name_serve_a_scenario_and_its_probes(tmp_path):
    FRAME.to_csv(tmp_path / "t.csv", index=False)
    tables = {
        "stimulus": {"kind": "table", "path": tmp_path / "t.csv"},
        "probes": {"r": {"kind": "som-recall", "hidden": "a", "part": "all"}, "map": "som-map"},
    }
    named, placed = (
        cogloop.run({**tables, "learner": SOM(rows=2, cols=2, gains=gains)}, jobs=1)
        for gains in ({"d": 0, "b": 4}, [1, 4, 1, 0, 1])
    )
    assert named["r"].equals(placed["r"])
    assert named["map"].equals(placed["map"])
