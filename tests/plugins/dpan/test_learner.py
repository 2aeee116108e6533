import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogloop
from cogloop_basics import Subtract, Taxonomy
from cogloop_dpan import DPAN
from plain.dpan import dpan, flat_gradient, no_drift

TOKENS = Taxonomy(tokens=40).items().values[np.random.default_rng(0).permutation(320)]


@cogloop.component
class PlainSubtract(cogloop.Inhibition):
    def inhibit(self, episode, memory):
        episode.cue[:] = np.maximum(0, episode.token - episode.prototype)
        return episode.cue.max() >= 0.5


@pytest.mark.parametrize(
    ("learner", "settled"),
    [
        (DPAN(settling="gradient", tau=1e-3), partial(flat_gradient, tau=1e-3)),
        (DPAN(max_winners=2), no_drift),
    ],
)
def test_the_weights_follow_the_prose(learner, settled):
    start = np.random.default_rng(1).uniform(0.4, 0.6, (25, 36))
    expected, frozen = dpan(start, np.tile(TOKENS, (12, 1)), settled, 0.02, learner.max_winners)
    keywords = {"inhibition": Subtract(), "epochs": 12, "order": "fixed"}
    state = cogloop.train(learner, TOKENS, start={"weights": start}, **keywords).state
    assert frozen.sum() > 2
    assert np.array_equal(state["rate"] == 0, frozen)
    np.testing.assert_allclose(state["weights"], expected, rtol=0, atol=1e-13)


def test_one_update_by_hand_and_the_first_of_equal_units_wins():
    model = cogloop.train(DPAN(units=2, rate=0.1, spread=0), [[1, 0, 1]], epochs=1)
    assert model.state["weights"].values.tolist() == [[0.55, 0.45, 0.55], [0.5] * 3]
    assert model.respond([[1, 0, 0]])["mismatch"].item() == pytest.approx((0.45 * 2 + 0.55) / 3)


@given(st.integers(0, 2**32), st.integers(1, 7), st.sampled_from(["gradient", "drift"]))
def test_a_strangers_plain_inhibition_gives_what_the_compiled_one_does(seed, units, settling):
    learner = DPAN(units=units, settling=settling, tau=1e-2, drift_window=5, drift_limit=0.1)
    plain, compiled = (
        cogloop.train(learner, TOKENS[:50], inhibition=inhibition, epochs=2, seed=seed)
        for inhibition in (PlainSubtract(), Subtract())
    )
    assert plain.state.identical(compiled.state)
    assert plain.respond(TOKENS[:9]).identical(compiled.respond(TOKENS[:9]))
    assert 0 <= compiled.state["weights"].min() <= compiled.state["weights"].max() <= 1


def settled_net(weights, inhibition, **keys):
    start = {"weights": weights, "rate": np.zeros(len(weights))}
    learner = DPAN(units=len(weights), **keys)
    return cogloop.train(learner, np.zeros((1, 3)), inhibition=inhibition, epochs=0, start=start)


def test_an_episode_ends_when_nothing_is_left_or_no_unit_is():
    model = settled_net([[0, 0, 0.9], [1, 1, 0], [0, 0.8, 0]], Subtract())
    responses = model.respond([[1, 1, 0], [1, 1, 1]])
    assert responses["answers"].values.tolist() == [[1, -1, -1], [1, 0, 2]]
    assert responses["residual"].values.tolist() == [[0, 0, 0], [0, 0, 1]]


def test_gains_and_barred_units_steer_the_next_competition():
    @cogloop.component
    class Steer(cogloop.Inhibition):
        acts_on = ("gains", "barred")

        def inhibit(self, episode, memory):
            episode.gains[:] = [0, 0, 1]
            episode.barred[3] = True
            return True

    model = settled_net([[1, 1, 0], [0.9, 0.9, 0], [0, 0, 0.5], [0, 0, 1]], Steer())
    assert model.respond([[1, 1, 1]] * 2)["answers"].values.tolist() == [[0, 2, 1, -1]] * 2


def test_the_nearest_read_out_counts_absent_features_but_never_affects_learning():
    weights, token = [[1, 1, 1], [0.9, 0, 0]], [[1, 0, 0]]
    assert settled_net(weights, None).respond(token)["winner"].item() == 0
    assert settled_net(weights, None, readout="nearest").respond(token)["winner"].item() == 1
    dot, nearest = (cogloop.train(DPAN(readout=each), TOKENS) for each in ("dot", "nearest"))
    assert dot.state.identical(nearest.state)


def test_responding_changes_nothing_and_ignores_the_batch():
    model = cogloop.train(DPAN(settling="drift"), TOKENS, inhibition=Subtract())
    before, many = model.state, model.respond(np.tile(TOKENS, (30, 1)))
    assert model.state.identical(before)
    assert many.isel(item=[-1]).identical(model.respond(TOKENS[-1]))


@given(st.integers(7, 400))
def test_cutting_blocks_elsewhere_changes_nothing(trials):
    def weights(**probes):
        tables = {
            "stimulus": Taxonomy(tokens=40),
            "learner": DPAN(settling="gradient", tau=1e-3),
            "training": {"epochs": 3},
        }
        return cogloop.run(
            tables | {"inhibition": "subtract", "probes": {"end": "state", **probes}}
        )["end"]

    assert weights(cuts={"kind": "dpan-fallback", "every_trials": trials}).identical(weights())


def test_more_winners_than_any_net_has_units_are_refused():
    with pytest.raises(cogloop.InputError, match="max_winners: must be at most 100"):
        DPAN(max_winners=10**9)


def test_a_later_process_compiles_nothing():
    code = (
        "import cogloop, cogloop_basics, cogloop_dpan;"
        "cogloop.train(cogloop_dpan.DPAN(), [[0, 1]], inhibition=cogloop_basics.Subtract())"
    )
    environment = os.environ | {"NUMBA_DEBUG_CACHE": "1"}
    for _ in range(2):
        log = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert "data loaded" in log
    assert "saved" not in log
