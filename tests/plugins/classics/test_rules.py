"""The models' rules by hand, their limits, and what they refuse."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogloop
from cogloop import InputError, Trials, simulate
from cogloop.components.parameters import parameters
from cogloop.interfaces.choice import usual_choice
from cogloop_classics import GCM, Alcove, Exit, Prototype, Rational, RescorlaWagner, Sustain

NAN = math.nan
MODELS = [
    GCM(),
    Prototype(),
    RescorlaWagner(),
    RescorlaWagner(configural=True),
    Alcove(),
    Alcove(background_noise=True),
    Sustain(),
    Rational(),
    Rational(particles=5),
    Exit(),
]
each_model = pytest.mark.parametrize(
    "model", [each.changed(target="category") for each in MODELS], ids=lambda m: type(m).__name__
)


def last(learner, items, feedback, name="strengths"):
    return simulate(learner, Trials.of(items, feedback=feedback), wanted=[name])[0][name][-1]


def test_the_gcm_counts_repeats_and_skips_unseen_features():
    items = [[0, 0], [0, 0], [1, NAN], [0, 1]]
    ours = last(GCM(specificity=2, background=0.5), items, ["a", "a", "b", None])
    summed = np.array([2 * math.exp(-1), math.exp(-1)]) + 0.5
    assert ours == pytest.approx(summed / summed.sum())


def test_the_gcm_tells_classes_apart_when_every_similarity_rounds_to_zero():
    ours = last(GCM(specificity=1, background=0), [[0], [1], [5000]], ["a", "b", None])
    assert ours[0] / ours[1] == pytest.approx(math.exp(-1))


def test_a_prototype_is_the_mean_of_what_was_seen():
    trials = Trials.of([[0, 4], [0, 4], [3, NAN], [7, 7]], feedback=[*"aaab"])
    assert simulate(Prototype(), trials)[1]["prototypes"].tolist() == [[1, 4], [7, 7]]


def test_a_trained_cue_blocks_a_new_one():
    items = [[1, 0]] * 3 + [[1, 1], [0, 1]]
    ours = last(RescorlaWagner(rate=0.5, context=0), items, [*"aaaa", None], "output")
    assert ours == pytest.approx([0.5 * 0.5**3])


def test_a_cue_that_is_right_half_the_time_stays_at_a_half():
    ours = last(RescorlaWagner(rate=0.01, context=0), [[1]] * 2000, [*"ab"] * 1000, "output")
    assert ours == pytest.approx([0.5, 0.5], abs=0.01)


@given(st.lists(st.tuples(st.integers(0, 1), st.sampled_from([0, 1, NAN])), min_size=1, max_size=6))
def test_items_share_a_configural_cue_for_each_set_of_features_on_which_they_agree(pairs):
    first, second = np.transpose([(1, 1), *pairs])
    ours = last(RescorlaWagner(rate=0.001, configural=True), [first, second], ["a", None], "output")
    assert ours == pytest.approx([0.001 * (2 ** (first == second).sum() - 1)])


def test_sustain_needs_one_cluster_for_each_of_three_classes():
    trials = Trials.of([[0], [1], [2]] * 20, feedback=[*"abc"] * 20)
    assert len(simulate(Sustain(target="class"), trials)[1]["weights"]) == 3


@pytest.mark.parametrize(("most", "clusters"), [(9, 2), (1, 1)])
def test_unsupervised_sustain_recruits_for_an_unfamiliar_item(most, clusters):
    items = [[0, 0, 0], [0, 0, 1], [1, 1, 1]]
    responses, state = simulate(Sustain(rate=0, max_clusters=most), Trials.of(items))
    assert responses["mismatch"] == pytest.approx([1, (1 - 1 / math.e) / 3, 1 - 1 / math.e])
    assert len(state["positions"]) == clusters


def test_particles_approach_the_exact_posterior():
    # With c = 1/2 and priors of 1, the second item joins the first with odds of 2/9 to 1/4.
    learner = Rational(target="t", coupling=0.5, feature_prior=1, label_prior=1, particles=5000)
    trials = Trials.of([[0], [0]], feedback=["a", "b"])
    members = simulate(learner, trials)[1]["members"]
    assert (members[0] == 2).mean() == pytest.approx(8 / 17, abs=0.025)


def test_the_rational_prediction_includes_the_new_cluster():
    learner = Rational(target="t", coupling=0.5, feature_prior=1, label_prior=1)
    ours = last(learner, [[0], [0]], ["a", "b"])
    assert ours[0] == pytest.approx((2 / 3 * 2 / 3 + 1 / 2 * 1 / 2) / (2 / 3 + 1 / 2))


@pytest.mark.parametrize("model", [Sustain(target="t"), Rational(target="t")])
@given(codes=st.lists(st.integers(-9, 9), min_size=3, max_size=3, unique=True))
def test_the_numbers_that_name_nominal_values_do_not_matter(model, codes):
    items, feedback = np.random.default_rng(0).integers(3, size=(30, 2)), [*"abc"] * 10
    assert last(model, np.take(codes, items), feedback) == pytest.approx(
        last(model, items, feedback)
    )


@each_model
@given(data=st.data())
def test_probabilities_are_proper_anywhere_within_the_bounds_of_a_fit(model, data):
    bounds = {name: each.metadata["fit"] for name, each in parameters(type(model)).items()}
    model = model.changed(**{
        name: data.draw(st.floats(*ends)) for name, ends in bounds.items() if type(ends) is tuple
    })  # fmt: skip
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    items = rng.integers(2, size=(200, 3)).astype(float)
    if model.takes_missing:
        items[rng.random(items.shape) < 0.2] = NAN
    responses, _ = simulate(model, Trials.of(items, feedback=rng.choice([*"abc", ""], 200)))
    chosen = usual_choice(model).probabilities(responses["strengths"])
    assert chosen.sum(axis=1) == pytest.approx(1)
    assert np.isfinite(responses["mismatch"]).all()


@each_model
def test_with_its_defaults_a_model_predicts_people_better_than_chance(model, real_data, tmp_path):
    table = pd.read_csv(real_data("trials") / "dome2023.csv").query("participant <= 5")
    table.to_csv(path := tmp_path / "trials.csv", index=False)
    columns = {"participant": "participant", "feedback": "category", "response": "response"}
    trials = {"path": path, "cues": "item", "cue_separator": "", **columns}
    trace = cogloop.run({"trials": trials, "learner": model}, jobs=1)
    assert trace["trials"]["likelihood"].mean() > 0.5


@pytest.mark.parametrize(
    ("learner", "items", "message"),
    [
        (Sustain(), [[0.5], [1]], "no rule for continuous features"),
        (Rational(), np.arange(80).reshape(2, 40), "at most 32 different values"),
        (Exit(), [[2], [1]], r"absent \(0\) or present \(1\)"),
        (GCM(attention=(1, 2)), [[0], [1]], "1 features need as many attention weights"),
        (RescorlaWagner(), [[7], [1]], "must be below 0.04 for these items"),
        (RescorlaWagner(configural=True), np.ones((2, 13)), "at most 12 features"),
    ],
)
def test_what_a_model_cannot_take_is_refused(learner, items, message):
    with pytest.raises(InputError, match=message):
        cogloop.train(learner, items, targets=["a", "b"])


@given(st.floats(0.1, 20), st.floats(0.005, 1))
def test_rounding_does_not_decide_which_of_two_tied_clusters_wins(focus, rate):
    """The test item is equally far from both, but their terms are summed in different orders."""
    items = [[1, 1, 0, 0, 0, 0], [1, 0, 0, 0, 0, 1], [1, 0, 0, 0, 0, 0]]
    trials = Trials.of(items, feedback=["a", "b", None])
    responses, _ = simulate(Sustain(target="t", focus=focus, rate=rate), trials, wanted=["winner"])
    assert responses["winner"][-1] == 0
