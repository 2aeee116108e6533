"""What phases can say about trials, `simulate` itself, choices, and state that grows."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogloop
from cogloop import InputError, PluginError, Trials, Variable, component
from cogloop.testing import conformance
from cogloop_basics import Luce, Softmax
from cogloop_classics import Alcove
from cogloop_som import SOM
from plain.alcove import alcove
from toys import Means, scenario

SHEPARD = {"stimulus": "shepard", "learner": Alcove(target="category")}


def recorded(variable, **tables):
    probes = {"t": {"kind": "trials", "variable": variable}, "s": "state"}
    return cogloop.run(scenario(probes=probes, **tables)).isel(seed=0)


def test_an_item_is_shown_as_often_as_its_frequency_says():
    by_name = {"epochs": 2, "where": {"size": "small"}, "frequency": {"z0": 3, "x2": 0}}
    assert Counter(recorded("x", training=by_name)["t"]["item"].values) == {"z0": 6, "y1": 2}
    by_label = {"epochs": 1, "frequency": "parity", "repeats": 2}
    assert sorted(recorded("x", training=by_label)["t"]["x"].values) == sorted([1, 3, 5, 7, 9] * 2)


@pytest.mark.parametrize(
    ("training", "message"),
    [
        ({"where": {"item": ["z0", "z0", "y1"]}}, "give its `frequency`"),
        ({"frequency": "size"}, "frequency: needs whole numbers"),
        ({"frequency": {"z9": 2}}, "frequency: unknown item 'z9'"),
        ({"frequency": {"z0": 10**12}}, "the limit is"),
        ({"absent": "x"}, "absent: Tally cannot take missing values"),
    ],
)
def test_a_mistake_in_a_phase_is_named(training, message):
    with pytest.raises(InputError, match=message):
        cogloop.run(scenario(training=training))


def test_a_trial_without_feedback_teaches_nothing():
    training = {"epochs": 1, "feedback": {"size": "small"}}
    trace = recorded("told", learner=Means(target="parity"), training=training)
    assert (trace["t"]["told"] == (trace["t"]["size"] == "small")).all()
    assert trace["s"]["counts"].values.tolist() == [2, 1]


def test_a_learner_of_whole_blocks_skips_those_trials_too():
    def weights(**training):
        learner = SOM(
            rows=2,
            cols=2,
            training="online",
            target="parity",
            init="uniform",
            sigma_start=1,
            sigma_end=1,
            rate_start=0.3,
            rate_end=0.3,
        )
        training |= {"epochs": 2, "order": "fixed"}
        return recorded("winner", learner=learner, training=training)["s"]["weights"]

    picked = {"item": ["z0", "w3", "v4", "r8"]}
    np.testing.assert_allclose(weights(feedback=picked), weights(where=picked))
    with pytest.raises(InputError, match="learns in batches"):
        recorded("winner", learner=SOM(target="parity"), training={"feedback": picked})


def test_an_absent_feature_reaches_a_learner_as_missing():
    phases = {"study": {}, "test": {"learn": False, "absent": "twice"}}
    probes = {"t": {"kind": "trials", "variable": "winner", "phases": "test"}, "s": "state"}
    trace = cogloop.run(scenario(learner=SOM(rows=1, cols=4), phases=phases, probes=probes))
    x = trace["s"]["weights"].sel(seed=0, feature="x").values
    shown = np.array([int(name[1:]) for name in trace["t"]["item"].values])
    assert trace["t"]["winner"].values[0].tolist() == abs(shown[:, None] - x).argmin(1).tolist()


@given(st.integers(0, 99), st.integers(2, 40))
def test_simulate_gives_what_a_plain_loop_does(seed, restart_at):
    rng = np.random.default_rng(seed)
    items, classes = rng.integers(3, size=(50, 2)) / 2, rng.integers(-1, 2, size=50)
    classes[[0, 1, restart_at]] = 0, 1, 0
    feedback = np.array(["A", "B", None])[classes]
    trials = Trials.of(items, feedback=feedback, restart=np.arange(50) == restart_at)
    values = {"specificity": 3, "attention_rate": 0.2, "weight_rate": 0.3}
    responses, _ = cogloop.simulate(Alcove(**values), trials)
    parts = zip(np.split(items, [restart_at]), np.split(classes, [restart_at]), strict=True)
    expected = np.vstack([alcove(*part, scale=2, **values) for part in parts])
    np.testing.assert_allclose(Softmax(scale=2).probabilities(responses["strengths"]), expected)


def test_a_choice_has_a_bias_and_guesses():
    rule = Luce(power=2, bias={"B": 3}, guessing=0.1)
    found = rule.probabilities(np.array([[2.0, 1.0], [0.0, 0.0]]), np.array(["A", "B"]))
    np.testing.assert_allclose(found[:, 0], [0.9 * 4 / 7 + 0.05, 0.9 / 4 + 0.05])
    with pytest.raises(InputError, match=r"choice\.bias: unknown response 'C'"):
        cogloop.run(SHEPARD | {"choice": {"bias": {"C": 2}}})


def test_sampled_choices_follow_their_probabilities():
    choice = {"scale": 0.0, "bias": {"A": 3}}
    probes = {"t": "trial-choices", "c": "choices", "e": "error-rate"}
    trace = cogloop.run(SHEPARD | {"choice": choice, "training": {"epochs": 500}, "probes": probes})
    assert float((trace["t"]["choice"] == "A").mean()) == pytest.approx(0.75, abs=0.02)
    np.testing.assert_allclose(trace["c"]["probability"].sel(target="A"), 0.75)
    assert trace["e"]["error"].item() == pytest.approx(float(trace["t"]["error"].mean()))


@pytest.mark.parametrize("learner", [Alcove(), SOM(rows=4, cols=4)], ids=["alcove", "som"])
def test_a_supervised_learner_gives_strengths(learner):
    model = cogloop.train(learner, np.eye(4), targets=[*"abba"])
    assert model.respond(np.eye(4), "strengths")["strengths"].idxmax("target").values.tolist() == [
        *"abba"
    ]


def nearest(token, clusters):
    return np.abs(clusters - token).sum(axis=1)


@component
class Recruits(cogloop.Learner):
    """Adds a cluster for each token that is far from all, with a little noise."""

    grows = ("cluster",)
    reach: float = 2.0

    def declare_state(self):
        return {"clusters": Variable("cluster", "feature"), "seen": Variable()}

    def declare_responses(self):
        return {"distance": Variable("cluster"), "winner": Variable()}

    def start(self, inputs, rng):
        return {"clusters": np.zeros((1, inputs.values.shape[1])), "seen": 0}

    @cogloop.compiled
    def trial(self, state, trial):
        distance = nearest(trial.token, state["clusters"])
        if trial.learning and trial.target is None:
            state["seen"] += 1
            if distance.min() > self.reach:
                new = trial.token + trial.rng.normal(0, 0.01)
                state["clusters"] = np.vstack((state["clusters"], new[np.newaxis]))
        return {"distance": distance, "winner": distance.argmin()}


TestRecruits = conformance(Recruits())


def test_a_response_that_grows_is_padded():
    trace = recorded("distance", learner=Recruits(), training={"epochs": 2, "order": "fixed"})
    # Every item but the first, (0, 1), is 3 from the one before it.
    known = trace["t"]["distance"].count("cluster").values.tolist()
    assert known == [1, *range(1, 10), *[10] * 10]
    assert trace["s"]["seen"] == 20


def test_what_cannot_be_compiled_is_named():
    @component
    class Delegates(Recruits):
        @cogloop.compiled
        def trial(self, state, trial):
            return Recruits.trial(self, state, trial)

    with pytest.raises(PluginError, match=r"must return its responses as .* \(line \d+\)"):
        cogloop.train(Delegates(), np.eye(2))
