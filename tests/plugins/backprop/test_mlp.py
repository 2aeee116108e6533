import pickle
from importlib.util import find_spec

import numpy as np
import pytest
import xarray as xr
from scipy.special import expit, softmax

import cogloop
from cogloop import InputError
from cogloop_backprop import MLP

TOKENS = np.random.default_rng(0).normal(size=(10, 4))
TARGETS = np.array(list("zazmmazzam"))
needs_tensorflow = pytest.mark.skipif(not find_spec("tensorflow"), reason="needs its extra")


def train(learner, epochs, **options):
    return cogloop.train(learner, TOKENS, targets=TARGETS, epochs=epochs, order="fixed", **options)


@needs_tensorflow
def test_it_learns_as_scikit_learns_perceptron_does():
    from sklearn.neural_network import MLPClassifier

    learner = MLP(hidden=5, rate=0.05, batch=4)
    first, last = train(learner, 0).state.sortby("target"), train(learner, 20).state
    # Its Adam adds epsilon before correcting the bias, so the two agree only to a few digits.
    peer = MLPClassifier(
        (5,), "logistic", alpha=0, batch_size=4, learning_rate_init=0.05, shuffle=False
    )
    peer.partial_fit(TOKENS, TARGETS, classes=np.unique(TARGETS))
    peer.coefs_ = [first["weights"].values.T.copy(), first["output_weights"].values.T.copy()]
    peer.intercepts_ = [np.zeros(5), np.zeros(3)]
    del peer._optimizer
    for _ in range(20):
        peer.partial_fit(TOKENS, TARGETS)
    np.testing.assert_allclose(last["weights"].T, peer.coefs_[0], atol=1e-3)
    np.testing.assert_allclose(last["output_weights"].sortby("target").T, peer.coefs_[1], atol=1e-3)
    assert abs(last["weights"] - first["weights"]).max() > 1
    assert last["updates"] == 20 * 3


@needs_tensorflow
def test_responses_follow_from_the_state():
    model = train(MLP(), 3)
    state, given = model.arrays, model.respond(TOKENS)
    hidden = expit(TOKENS @ state["weights"].T + state["bias"])
    probability = softmax(hidden @ state["output_weights"].T + state["output_bias"], axis=1)
    np.testing.assert_allclose(given["activity"], hidden)
    np.testing.assert_allclose(given["probability"], probability)
    np.testing.assert_allclose(given["mismatch"], 1 - probability.max(axis=1))
    np.testing.assert_array_equal(given["prediction"], model.classes[probability.argmax(axis=1)])
    assert model.learner.sizes(cogloop.Items(TOKENS, labels={"target": TARGETS})) == {
        dim: size for dim, size in model.state.sizes.items() if dim != "feature"
    }


@needs_tensorflow
def test_it_solves_exclusive_or_and_its_mismatch_falls():
    corners, parity = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0]
    learner = MLP(hidden=8, rate=0.1)
    early, late = (
        cogloop.train(learner, corners, targets=parity, epochs=epochs).respond(corners)
        for epochs in (1, 300)
    )
    assert late["prediction"].values.tolist() == parity
    assert late["mismatch"].max() < 0.05 < early["mismatch"].min()


@needs_tensorflow
def test_all_its_progress_is_in_its_state(tmp_path):
    learner = pickle.loads(pickle.dumps(MLP(batch=4)))
    train(learner, 3).save(tmp_path / "half.nc")
    train(learner, 2, seed=5)
    resumed = train(learner, 4, start=cogloop.load(tmp_path / "half.nc").state)
    xr.testing.assert_identical(resumed.state, train(learner, 7).state)


@needs_tensorflow
def test_probes_change_nothing_and_trials_answer_before_they_teach():
    scenario = {
        "stimulus": {"kind": "taxonomy", "tokens": 3},
        "learner": {"kind": "mlp", "target": "species", "batch": 24},
        "training": {"epochs": 2, "order": "fixed"},
        "probes": {"state": {"kind": "state"}},
    }
    probes = {
        "trials": {"kind": "trials", "variable": "mismatch"},
        "before": {"kind": "response", "variable": "mismatch", "at": [0, 1]},
    }
    plain = cogloop.run(scenario, jobs=1)
    probed = cogloop.run({**scenario, "probes": scenario["probes"] | probes}, jobs=1)
    xr.testing.assert_identical(plain["state"].dataset, probed["state"].dataset)
    np.testing.assert_allclose(
        probed["trials/mismatch"].values.ravel(), probed["before/mismatch"].values.ravel()
    )


def test_without_the_extra_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr("cogloop_basics.devices.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[tensorflow\]"'):
        train(MLP(), 1)
