from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cogloop
from cogloop import Inhibition, Variable, component
from cogloop_basics import Subtract
from cogloop_hopfield import Hopfield, Prototypes, energy, settling_path
from plain.hopfield import states


def patterns(count, units, seed=0):
    return np.random.default_rng(seed).choice([-1, 1], (count, units))


def net(weights, inhibition=None, **parameters):
    return cogloop.train(
        Hopfield(**{"rule": "thermal", "ties": "on"} | parameters),
        np.ones((1, len(weights))),
        epochs=0,
        start={"weights": weights},
        inhibition=inhibition,
    )


def left_to_right(weights, state):
    """`cumsum` adds in a fixed order, and in the weights' own type."""
    return np.cumsum(weights * state, axis=-1)[..., -1]


def plain_path(weights, start, steps, ties="on", order=None):
    return np.array(list(islice(states(weights, start, ties, order, left_to_right), steps + 1)))


def assert_plain(model, weights, starts):
    learner, given = model.learner, model.respond(starts)
    order = np.argsort(model.state["turn"].values) if learner.settling == "asynchronous" else None
    for n, start in enumerate(starts):
        path = plain_path(weights, start, learner.max_steps, learner.ties, order)
        changed, outcome = (path[1:] != path[:-1]).any(axis=1), given.isel(item=n)
        assert outcome["settled"] == (not changed[-1])
        assert outcome["steps"] == changed.sum()
        assert np.array_equal(outcome["state"], path[-1])
        returns = np.flatnonzero((path[-2::-1] == path[-1]).all(axis=1)) + 1
        if outcome["period"]:
            assert outcome["period"] == returns[0]
        else:  # Brent's method may need up to three times the steps of the first repeat.
            assert len(np.unique(path, axis=0)) > learner.max_steps / 3
        if learner.path_steps:
            assert np.array_equal(outcome["path"], path[: learner.path_steps])


WEIGHTS = {
    "real": lambda rng, shape: rng.normal(size=shape),
    "whole": lambda rng, shape: rng.integers(-1, 2, shape),
    "tenths": lambda rng, shape: rng.integers(-3, 4, shape) / 10,
    "nearly tied": lambda rng, shape: rng.integers(-1, 2, shape) + rng.normal(0, 1e-12, shape),
    "of all sizes": lambda rng, shape: (
        rng.normal(size=shape) * 10.0 ** rng.integers(-30, 30, shape)
    ),
    "tiny": lambda rng, shape: rng.normal(size=shape) * 1e-310,
}


@settings(max_examples=120)
@given(
    kind=st.sampled_from(list(WEIGHTS)),
    units=st.integers(1, 35),
    symmetric=st.booleans(),
    settling=st.sampled_from(["synchronous", "asynchronous"]),
    ties=st.sampled_from(["on", "off", "keep"]),
    max_steps=st.integers(1, 40),
    path_share=st.floats(0, 1),
)
def test_outcomes_are_a_plain_loop_s(kind, units, symmetric, path_share, **parameters):
    weights = WEIGHTS[kind](np.random.default_rng(units), (units, units))
    weights = weights + symmetric * weights.T
    model = net(weights, path_steps=int(path_share * parameters["max_steps"]), **parameters)
    assert_plain(model, weights, patterns(4, units))


@pytest.mark.parametrize(("units", "classes", "probes"), [(100, 1, 40), (100, 2, 20), (400, 2, 5)])
def test_so_are_those_of_the_thesis_s_nets(units, classes, probes):
    tokens = Prototypes(units=units, classes=classes).items().values
    model = cogloop.train(Hopfield(rule="thermal", max_steps=201), tokens)
    assert_plain(model, model.state["weights"].values, patterns(probes, units))


@pytest.mark.parametrize("ties", ["on", "off", "keep"])
def test_hebbian_outcomes_are_an_integer_loop_s(ties):
    tokens, starts = patterns(6, 41), patterns(60, 41, seed=1)
    weights = tokens.T @ tokens - 6 * np.eye(41, dtype=int)
    assert (starts @ weights == 0).any(axis=1).mean() > 0.5
    assert_plain(
        cogloop.train(Hopfield(rule="hebbian", ties=ties, max_steps=30), tokens), weights, starts
    )


def test_outcomes_do_not_depend_on_batch_or_threads(monkeypatch):
    model, starts = (
        cogloop.train(Hopfield(rule="thermal"), patterns(20, 53)),
        patterns(700, 53, seed=1),
    )
    names = ("state", "settled", "period", "steps", "mismatch", "answers")
    monkeypatch.setenv("COGLOOP_THREADS", "3")
    whole = model.respond(starts, *names)
    monkeypatch.setenv("COGLOOP_THREADS", "1")
    for rows in (slice(None, None, -1), slice(255, 258), slice(699, None)):
        assert model.respond(starts[rows], *names).equals(whole.isel(item=rows))


def test_two_units_that_inhibit_each_other_cycle_with_period_2():
    weights = [[0, -1], [-1, 0]]
    outcome = net(weights).respond([[-1, -1]]).isel(item=0)
    assert (outcome["settled"], outcome["period"], outcome["answers"][0]) == (False, 2, -1)
    in_turn = net(weights, settling="asynchronous").respond([[-1, -1]]).isel(item=0)
    assert (in_turn["settled"], in_turn["state"].sum()) == (True, 0)


def test_a_long_cycle_is_found_without_running_to_the_limit():
    ring = np.roll(np.eye(37), 1, axis=0)
    outcome = net(ring, max_steps=10**9).respond(np.eye(37)[:1]).isel(item=0)
    assert outcome["period"] == 37
    assert np.flatnonzero(outcome["state"].values > 0).tolist() == [10**9 % 37]


def test_mismatch_and_ratio_by_hand():
    # Every unit follows the first, with a weight of 1 to 20.
    weights = np.outer(np.arange(1, 21), np.eye(20)[0])
    outcome = net(weights).respond([[1] * 15 + [-1] * 5]).isel(item=0)
    assert outcome["mismatch"] == 0.25
    assert outcome["ratio"] == pytest.approx((1 + 2) / (19 + 20))


def test_energy_falls_along_an_asynchronous_path():
    model = cogloop.train(Hopfield(rule="hebbian", settling="asynchronous"), patterns(7, 45))
    starts = patterns(30, 45, seed=1)
    path, weights = settling_path(model, starts, steps=20), model.state["weights"].values
    assert np.array_equal(path["path_energy"][:, 0], [-s @ weights @ s / 2 for s in starts])
    assert (path["path_energy"].diff("time") <= 0).all()
    assert np.array_equal(path["path_energy"][:, -1], model.respond(starts)["energy"])


def test_asymmetric_weights_have_no_energy():
    model = cogloop.train(Hopfield(rule="thermal"), patterns(3, 9))
    assert list(settling_path(model, patterns(1, 9))) == ["path"]
    assert np.isnan(energy(model.state["weights"].values, patterns(2, 9))).all()


def test_answers_number_the_fixed_points():
    given = cogloop.train(Hopfield(rule="hebbian"), patterns(5, 70)).respond(patterns(300, 70, 1))
    given = given.isel(item=given["settled"].values)
    assert given["answers"].dims == ("item", "step")
    assert (given["answers"][:, 1] == -1).all()
    states, answers = given["state"].values, given["answers"].values[:, 0]
    assert np.array_equal(answers[:, None] == answers, (states[:, None] == states).all(axis=2))


@pytest.mark.parametrize("rule", ["ridge", "thermal", "hebbian", "pseudo-inverse"])
def test_a_saved_net_responds_as_before(rule, tmp_path):
    model = cogloop.train(Hopfield(rule=rule, settling="asynchronous"), patterns(6, 19))
    model.save(tmp_path / "net.nc")
    loaded, starts = cogloop.load(tmp_path / "net.nc"), patterns(20, 19, seed=1)
    assert loaded.state["weights"].dims == ("receiver", "sender")
    assert loaded.respond(starts).identical(model.respond(starts))


@component
class Invert(Inhibition):
    def inhibit(self, episode, memory):
        episode.cue[:] = -episode.prototype
        return True


@component
class SilenceTheMostStable(Inhibition):
    acts_on = ("barred",)

    def inhibit(self, episode, memory):
        episode.barred[np.abs(episode.activity).argmax()] = True
        return True


@component
class Unchanged(Inhibition):
    def inhibit(self, episode, memory):
        return True


@component
class SuppressTheMean(Inhibition):
    acts_on = ("settling",)

    def declare_memory(self):
        return {"familiar": Variable("feature")}

    def prepare(self, model, tokens):
        return {"familiar": model.responses(tokens[:1], ["answer_states"])["answer_states"][0, 0]}

    def inhibit(self, episode, memory):
        return True

    def modulate(self, activity, episode, memory):
        familiar = memory["familiar"].astype(float)
        return activity - 0.98 * familiar * (familiar @ activity) / len(activity)


def test_an_inhibition_sets_the_cue():
    tokens = patterns(2, 31)
    model = cogloop.train(Hopfield(rule="hebbian", max_answers=3), tokens, inhibition=Invert())
    given = model.respond(tokens)
    assert np.array_equal(given["answer_states"], tokens[:, None] * np.array([[1], [-1], [1]]))
    assert (given["answers"][:, 0] == given["answers"][:, 2]).all()


@pytest.mark.parametrize("settling", ["synchronous", "asynchronous"])
def test_a_barred_unit_sends_nothing_but_still_listens(settling):
    # All units follow the first, and failing that the second.
    weights = [[9, 3, 0], [2, 1, 0], [2, 1, 0]]
    model = net(weights, SilenceTheMostStable(), settling=settling)
    states = model.respond([[1, -1, 1]])["answer_states"][0]
    assert states.values.tolist() == [[1, 1, 1], [-1, -1, -1]]


@pytest.mark.parametrize("settling", ["synchronous", "asynchronous"])
@pytest.mark.parametrize("ties", ["on", "off", "keep"])
def test_an_inhibition_that_changes_nothing_gets_the_same_answer(settling, ties):
    learner = Hopfield(rule="hebbian", settling=settling, ties=ties)
    model = cogloop.train(learner, patterns(4, 21), inhibition=Unchanged())
    answers = model.respond(patterns(50, 21, seed=1))["answers"]
    assert np.array_equal(answers[:, 0], answers[:, 1])


def test_a_strong_cue_holds_the_net_at_the_token():
    starts = patterns(10, 21, seed=1)
    learner = Hopfield(rule="hebbian", settling="asynchronous", cue_weight=10)
    given = cogloop.train(learner, patterns(2, 21), inhibition=Unchanged()).respond(starts)
    assert given["mismatch"].all()
    assert np.array_equal(given["answer_states"][:, 1], starts)


def test_an_inhibition_can_shape_each_step_from_its_memory():
    stimulus = Prototypes(units=400, shape="independent", subclasses=[5], tokens=20, mutation=0.1)
    items = stimulus.items()
    model = cogloop.train(Hopfield(rule="hebbian"), items.values, inhibition=SuppressTheMean())
    first, second = model.respond(items.values[:1])["answer_states"].values[0]
    basic, subordinate = items.prototypes.values[:2]
    assert (first != basic).mean() < (first != subordinate).mean()
    assert (second != subordinate).mean() < (second != basic).mean()


def test_subtract_ends_the_episode_if_nothing_is_left():
    token = patterns(1, 15)
    model = cogloop.train(Hopfield(rule="hebbian"), token, inhibition=Subtract())
    odd = token.copy()
    odd[0, token.argmin()] = 1
    answered = model.respond(np.concatenate([token, odd]))["answer_states"].any("feature")
    assert answered.values.tolist() == [[True, False], [True, True]]
