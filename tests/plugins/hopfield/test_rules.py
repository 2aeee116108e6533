import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import cogloop
from cogloop_hopfield import Hopfield, Prototypes, rules
from plain.hopfield import thermal_epoch


def patterns(count, units, seed=0):
    return np.random.default_rng(seed).choice([-1, 1], (count, units))


def weights_of(learner, tokens, **keywords):
    return cogloop.train(learner, tokens, **keywords).state["weights"].values


@pytest.mark.parametrize(
    ("factor", "to_first"), [("sender", np.exp([-0.5, -1.5])), ("receiver", np.exp([-1, -1]))]
)
def test_one_thermal_update_by_hand(factor, to_first):
    # h = (-2, -1, 3) against x = (1, -1, 1): only the first unit is wrong. T = 1 + 1.
    start = np.array([[0, 3, 1], [1, 0, -2], [2, -1, 0]], dtype=float)
    learner = Hopfield(rule="thermal", thermal_factor=factor, noise=0, rate=0.5, temperature=1)
    learned = weights_of(learner, [[1, -1, 1]], epochs=1, start={"weights": start})
    start[0, 1:] += [-1, 1] * to_first
    np.testing.assert_allclose(learned, start, atol=1e-9)


@pytest.mark.parametrize("factor", ["sender", "receiver"])
@pytest.mark.parametrize(
    ("annealing", "left"),
    [("inverse", lambda e: 1 / (1 + 100 * e / 6)), ("linear", lambda e: 1 - e / 6)],
)
@pytest.mark.parametrize("count", [70, 150], ids=["one pool", "many pools"])
def test_training_follows_the_plain_rule(factor, annealing, left, count):
    tokens = patterns(count, 23)
    learner = Hopfield(rule="thermal", thermal_factor=factor, annealing=annealing, noise=0)
    plain = weights_of(learner, tokens, epochs=0).copy()
    assert (plain.min(), plain.max()) == pytest.approx((0, 1), abs=0.01)
    for epoch in range(6):
        thermal_epoch(plain, tokens, left(epoch), 128 * left(epoch) + 1, np.zeros(count), factor)
    learned = weights_of(learner, tokens, epochs=6, order="fixed")
    np.testing.assert_allclose(learned, plain, atol=1e-9)


@given(
    st.integers(1, 40),
    st.integers(1, 150),
    st.sampled_from([0.2, 20]),
    st.booleans(),
    st.booleans(),
)
def test_a_noisy_epoch_follows_the_plain_rule(units, count, heated, by_sender, self_connections):
    rng, tokens = np.random.default_rng(units), patterns(count, units).astype(float)
    fast = rng.random((units, units)) * (1 - np.eye(units))
    plain, draws = fast.copy(), rules.noise_draws(rng, count, units)
    heat = rules.Annealing(0.3, float(heated), 2.0, by_sender, self_connections)
    noise = 2 * rules.NORMAL[draws[:, :units]].astype(float)
    factor = "sender" if by_sender else "receiver"
    expected = thermal_epoch(plain, tokens, 0.3, heated, noise, factor, self_connections)
    pool = rules.Pool.of(fast, tokens)
    assert rules.thermal(fast, pool, np.arange(count), heat, draws) == expected
    np.testing.assert_allclose(pool.net_inputs, fast @ tokens.T, atol=1e-9)
    np.testing.assert_allclose(fast, plain, atol=1e-9)


def test_noise_has_a_tenth_of_the_units_as_its_deviation():
    # One unit's net input is 3, one sd, from the wrong side; the others' are far from it.
    weights = 1000 * (1 - np.eye(30))
    weights[0] = np.eye(30)[1] * 3
    model = cogloop.train(
        Hopfield(rule="thermal", rate=1e-9),
        np.ones((20_000, 30)),
        epochs=1,
        start={"weights": weights},
    )
    assert model.state["mistakes"] / 20_000 == pytest.approx(stats.norm.cdf(-1), abs=0.008)
    drawn = rules.NORMAL[rules.noise_draws(np.random.default_rng(0), 500, 40)]
    assert stats.kstest(drawn.ravel(), "norm").pvalue > 0.01


def scenario(learner, **probes):
    return {
        "stimulus": {"kind": "prototypes", "units": 37, "classes": 3, "tokens": 25},
        "learner": {"kind": "hopfield", **learner},
        "training": {"epochs": 4},
        "probes": {"weights": {"kind": "state"}, **probes},
    }


@pytest.mark.parametrize("rule", ["ridge", "thermal", "hebbian", "pseudo-inverse"])
@pytest.mark.parametrize(
    "probe",
    [
        {"kind": "hopfield-census", "probes": 5, "every_trials": 31},
        {"kind": "trials", "variable": "mismatch"},
    ],
)
def test_block_cuts_and_probes_change_nothing(rule, probe):
    whole = cogloop.run(scenario({"rule": rule}))["weights"]
    assert cogloop.run(scenario({"rule": rule}, other=probe))["weights"].equals(whole)


def test_training_stops_after_a_faultless_epoch():
    study = scenario(
        {"rule": "thermal"}, faults={"kind": "state", "variable": "mistakes", "every": 1}
    )
    study |= {"stimulus": {"kind": "prototypes", "tokens": 5}, "training": {}}
    mistakes = cogloop.run(study)["faults"]["mistakes"].values[0]
    assert 1 < len(mistakes) < 500
    assert mistakes[:-1].all()
    assert mistakes[-1] == 0


def test_a_trial_s_response_comes_before_its_update():
    study = scenario(
        {"rule": "hebbian", "ties": "on"}, seen={"kind": "trials", "variable": "mismatch"}
    )
    study["stimulus"] = {"kind": "prototypes", "units": 37, "tokens": 1}
    token = Prototypes(units=37, tokens=1).items().values
    mismatch = cogloop.run(study)["seen"]["mismatch"].values[0]
    assert mismatch.tolist() == [(token < 0).mean(), 0, 0, 0]  # No weights: every unit turns on.


def test_200_int8_patterns_do_not_overflow():
    tokens = np.tile(np.array([1, -1, 1], dtype=np.int8), (200, 1))
    expected = [[0, -200, 200], [-200, 0, -200], [200, -200, 0]]
    assert weights_of(Hopfield(rule="hebbian"), tokens).tolist() == expected


@pytest.mark.parametrize("rule", ["ridge", "thermal", "hebbian", "pseudo-inverse"])
@pytest.mark.parametrize("dtype", [bool, np.uint8, float])
def test_patterns_of_0_and_1_give_the_same_as_bipolar_ones(rule, dtype):
    tokens, probes = patterns(5, 21), patterns(30, 21, seed=1)
    bipolar = cogloop.train(Hopfield(rule=rule), tokens)
    binary = cogloop.train(Hopfield(rule=rule), (tokens > 0).astype(dtype))
    assert binary.state.equals(bipolar.state)
    assert binary.respond((probes > 0).astype(dtype)).equals(bipolar.respond(probes))


@given(st.integers(2, 30), st.integers(1, 40), st.booleans())
def test_pseudo_inverse_is_numpy_s(units, count, self_connections):
    tokens = np.tile(patterns(count, units, seed=count), (2, 1))
    expected = np.linalg.pinv(tokens) @ tokens * (1 - np.eye(units) * (not self_connections))
    learned = weights_of(Hopfield(rule="pseudo-inverse", self_connections=self_connections), tokens)
    np.testing.assert_allclose(learned, expected, atol=1e-9)
    assert np.array_equal(learned, learned.T)


def test_pseudo_inverse_holds_correlated_tokens_that_hebb_s_rule_merges():
    tokens = Prototypes(units=80, tokens=15).items().values
    for rule, stable in (("pseudo-inverse", 15), ("hebbian", 0)):
        assert (
            cogloop.train(Hopfield(rule=rule), tokens).respond(tokens)["steps"] == 0
        ).sum() == stable


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([[1, 0.5]], "item 0 has 0.5 for feature 1; .*binarise"),
        ([[1, -1], [0, 1]], "item 1 has 0 for feature 0"),
        ([[1, 2]], "has 2 for"),
        (np.ones((2, 3, 3)), "takes vectors"),
        (np.ones((1, 10_001)), "at most 10,000 features"),
    ],
)
def test_other_items_are_refused(items, message):
    with pytest.raises(cogloop.InputError, match=message):
        cogloop.train(Hopfield(), items)


def cues_with_one_wrong_bit(tokens):
    units = tokens.shape[1]
    meant = tokens.repeat(units, axis=0)
    return meant * np.tile(1 - 2 * np.eye(units, dtype=int), (len(tokens), 1)), meant


def drawn(*pictures):
    return np.array(
        [[1 if mark in "1#" else -1 for mark in each if mark != " "] for each in pictures]
    )


@pytest.mark.parametrize(
    "tokens",
    [
        drawn("1010101010", "0000011111"),
        drawn("111000", "110110"),
        drawn(
            ".###. #...# ##### #...# #...#",
            "####. #...# ####. #...# ####.",
            ".#### #.... #.... #.... .####",
        ),
    ],
    ids=["ten bits", "six bits", "letters"],
)
def test_the_default_net_mends_any_wrong_bit_in_every_seed(tokens):
    cues, meant = cues_with_one_wrong_bit(tokens)
    for seed in range(20):
        model = cogloop.train(Hopfield(), tokens, seed=seed)
        assert np.array_equal(model.respond(cues)["state"], meant)


@given(st.integers(3, 40), st.integers(3, 40), st.integers(0, 1000))
def test_so_it_does_for_any_two_patterns_that_leave_no_doubt(same, different, seed):
    # With fewer than 3 of either, a cue can be as near the other pattern or its inverse.
    change = np.random.default_rng(seed).permutation(np.repeat([1, -1], [same, different]))
    tokens = patterns(1, len(change), seed) * np.stack([change**2, change])
    cues, meant = cues_with_one_wrong_bit(tokens)
    assert np.array_equal(cogloop.train(Hopfield(), tokens).respond(cues)["state"], meant)


def test_the_default_net_forms_prototypes_that_it_never_saw():
    items = Prototypes(units=200, classes=3, tokens=40, new_tokens=1, shape="independent").items()
    model = cogloop.train(Hopfield(), items.select("train"))
    assert np.array_equal(model.respond(items.select("test"))["state"], items.prototypes.values)


@given(st.integers(2, 30), st.integers(1, 60), st.integers(1, 3))
def test_the_ridge_rule_is_its_closed_form_after_any_number_of_epochs(units, count, epochs):
    tokens = patterns(count, units, seed=count)
    hebbian = tokens.T @ tokens
    expected = hebbian @ np.linalg.inv(hebbian + units / 2 * np.eye(units))
    learned = weights_of(Hopfield(), tokens, epochs=epochs)
    np.testing.assert_allclose(learned, expected * (1 - np.eye(units)), atol=1e-7)


def test_a_setting_of_the_thermal_rule_is_not_silently_ignored():
    with pytest.raises(cogloop.InputError, match=r'noise: has no effect.*rule = "thermal"'):
        cogloop.train(Hopfield(noise=0), patterns(2, 9))


@pytest.mark.parametrize("settling", ["synchronous", "asynchronous"])
@pytest.mark.parametrize("tokens", [10, 50], ids=["one pool", "many pools"])
def test_a_learning_curve_is_what_settling_by_itself_before_each_trial_gives(settling, tokens):
    """A ratio needs each trial's weights, so asking for one takes the trials apart."""
    learner = {"rule": "thermal", "settling": settling, "path_steps": 3, "max_steps": 20}
    names = ("state", "settled", "period", "steps", "mismatch", "path")
    study = scenario(learner, **{f"each_{n}": {"kind": "trials", "variable": n} for n in names})
    study["stimulus"]["tokens"] = tokens
    together = cogloop.run(study)
    study["probes"]["ratios"] = {"kind": "trials", "variable": "ratio"}
    apart = cogloop.run(study)
    assert together["each_mismatch/mismatch"].std() > 0
    for name in study["probes"].keys() - {"ratios"}:
        assert together[name].identical(apart[name])
