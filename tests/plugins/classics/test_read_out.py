import numpy as np
import pytest

import cogloop
from cogloop import InputError, Trials, simulate
from cogloop_basics import Subtract
from cogloop_classics import ReadOut
from cogloop_dpan import DPAN

TYPES = np.repeat(np.eye(2), 4, axis=1)


def test_it_is_the_delta_rule_on_the_activity_of_a_learner_that_sees_no_label():
    rng, inner = np.random.default_rng(0), DPAN(units=4, rate=0.5, drift_window=2, drift_limit=0.2)
    items, feedback = rng.integers(2, size=(80, 6)), rng.choice(["a", "b", ""], 80)
    learner = ReadOut(learner=inner, target="t", rate=0.3, decisiveness=1)
    ours, state = simulate(learner, Trials.of(items, feedback=feedback), inhibition=Subtract())
    alone, its_state = simulate(inner, Trials.of(items), inhibition=Subtract())
    assert (state["weights"] == its_state["weights"]).all()
    assert (alone["answers"][:, 1] >= 0).any()
    weights = np.zeros((5, 2))
    for answers, label, strengths in zip(
        alone["answers"], feedback, ours["strengths"], strict=True
    ):
        active = np.isin(range(4), answers)
        cues = np.append(active / np.sqrt(active.sum()), 1)
        assert strengths == pytest.approx(cues @ weights)
        if label:
            weights += 0.3 * np.outer(cues, (np.array(["a", "b"]) == label) - strengths)


@pytest.mark.parametrize("inner", ["dpan", "hopfield", "dense-hopfield", "som"])
def test_each_of_the_thesis_learners_comes_to_tell_two_items_apart(inner):
    model = cogloop.train(ReadOut(learner=inner), TYPES, targets=["a", "b"], epochs=30)
    assert model.respond(TYPES)["prediction"].values.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"learner": "alcove"}, "must learn without a target"),
        ({"learner": "sustain"}, "activity"),
        ({"learner": "dpan", "activity": "winner"}, "fixed number of units"),
    ],
)
def test_a_learner_that_cannot_be_read_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        ReadOut(**values)
