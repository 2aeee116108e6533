import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogloop
from cogloop_dpan import DPAN
from cogloop_hopfield import Habituate, Hopfield, Prototypes, Silence
from cogloop_som import SOM

HEBBIAN = Hopfield(rule="hebbian")


def family(seed, units=400):
    return Prototypes(
        units=units, shape="independent", classes=2, subclasses=[5], tokens=20, new_tokens=1,
        mutation=0.1,
    ).items(seed)  # fmt: skip


def episode_after(answer, activity=0):
    episode = cogloop.Episode.blank(len(answer), len(answer))
    episode.prototype[:], episode.activity[:] = answer, activity
    return episode


@given(st.integers(0, 1000), st.floats(0.5, 1))
def test_the_second_answer_is_a_fixed_point_of_the_habituated_weights(seed, gain):
    items = family(seed, units=150)
    train, test = items.select("train"), items.select("test")
    model = cogloop.train(HEBBIAN, train, inhibition=Habituate(gain=gain, overlap=1))
    ended = model.responses(train.values, ["state", "settled"])
    familiar = np.unique(ended["state"][ended["settled"]], axis=0).astype(float)
    projection = np.linalg.pinv(familiar, rcond=1e-10) @ familiar
    assert model.memory["basis"].T @ model.memory["basis"] == pytest.approx(projection, abs=1e-9)

    responses = model.responses(test.values, ["answers", "answer_states"])
    second = responses["answer_states"][responses["answers"][:, 1] >= 0, 1]
    weights = model.arrays["weights"] @ (np.eye(150) - gain * projection)
    assert (second * (second @ weights.T) > -1e-6).all()


def test_a_token_gives_its_class_then_its_subclass_and_then_the_episode_ends(tmp_path):
    items = family(1)
    learner, test = HEBBIAN.changed(max_answers=3), items.select("test")
    cogloop.train(learner, items.select("train"), inhibition=Habituate()).save(tmp_path / "net")
    states = cogloop.load(tmp_path / "net").respond(test)["answer_states"].values
    basic, subordinate = np.split(items.prototypes.values, [2])
    assert (states[:, 0] != basic.repeat(5, axis=0)).mean() < 0.02
    assert (states[:, 1] != subordinate).mean() < 0.02
    assert not states[:, 2].any()


def test_near_copies_and_inverses_count_as_one_attractor():
    one, other = np.ones(40), np.tile([1, -1], 20)
    near = np.where(np.arange(40) == 7, -1, one)
    kept = Habituate()._distinct(np.array([one, near, other, -near, one, one, other]))
    assert kept.tolist() == [one.tolist(), other.tolist()]


def test_a_net_with_no_fixed_point_has_nothing_to_habituate_to():
    model = cogloop.train(HEBBIAN, np.array([[1, -1]]), inhibition=Habituate())
    memory = model.inhibition.prepare(model, np.array([[1, 1]]))  # It cycles.
    assert memory["basis"].shape == (0, 2)
    assert attrs.evolve(model, memory=memory).respond([[1, -1]])["answers"][0, 1] == -1


def test_habituating_to_the_answer_takes_away_only_what_lies_along_it():
    left = Habituate(to="answer", gain=0.5).modulate(
        np.array([1.0, 1, 1, 1]), episode_after([1, 1, -1, 1]), {}
    )
    assert left == pytest.approx([0.75, 0.75, 1.25, 0.75])


def test_silence_bars_the_largest_net_inputs_of_either_sign():
    episode = episode_after([1, -1, 1, -1, 1], activity=[3, -9, 1, -2, 5])
    assert Silence(share=0.4).inhibit(episode, {})
    assert episode.barred.tolist() == [False, True, False, False, True]
    assert not Silence(share=1).inhibit(episode, {})


@pytest.mark.parametrize("learner", [DPAN(), SOM()])
@pytest.mark.parametrize("inhibition", [Habituate(), Silence()])
def test_learners_that_do_not_settle_are_refused(learner, inhibition):
    with pytest.raises(cogloop.InputError, match="acts on settling"):
        cogloop.train(learner, np.eye(3), inhibition=inhibition)
