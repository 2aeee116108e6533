import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogloop
from cogloop_hopfield import DenseHopfield, Habituate, Prototypes, ShowAgain


def clusters(seed):
    rng = np.random.default_rng(seed)
    return 3 * np.eye(3, 12).repeat(15, axis=0) + rng.normal(0, 0.3, (45, 12))


def test_two_tokens_by_hand():
    # The cosines are 1 and -1, so the attention is 3/4 and 1/4.
    model = cogloop.train(DenseHopfield(sharpness=np.log(3) / 2), np.array([[0.0, 5], [8, 5]]))
    ended = model.respond(np.array([[1.0, 5], [9, 5]]))
    np.testing.assert_allclose(ended["state"], [[2, 5], [6, 5]])
    np.testing.assert_allclose(ended["support"], 4 / 3**0.75)
    assert ended["winner"].values.tolist() == [0, 1]


@given(st.integers(0, 100), st.floats(1e-6, 1e6), st.floats(-100, 100))
def test_groups_are_found_at_any_scale_origin_and_order(seed, scale, origin):
    items = clusters(seed)
    plain = cogloop.train(DenseHopfield(), items).respond(items)
    group, winner = np.arange(45) // 15, plain["winner"].values
    assert np.array_equal(winner[:, None] == winner, group[:, None] == group)
    moved = scale * (items + origin)
    ended = cogloop.train(DenseHopfield(), moved[::-1], epochs=2).respond(moved)
    np.testing.assert_allclose(ended["state"] / scale - origin, plain["state"], atol=1e-6)


@pytest.mark.parametrize(("sharpening", "inhibition"), [(2, ShowAgain()), (1, Habituate())])
def test_a_new_token_gives_its_class_and_then_its_subclass(sharpening, inhibition):
    items = Prototypes(
        units=800, shape="independent", classes=2, subclasses=[5], tokens=20, new_tokens=1,
        mutation=0.1,
    ).items()  # fmt: skip
    learner = DenseHopfield(sharpening=sharpening)
    model = cogloop.train(learner, items.select("train"), inhibition=inhibition)
    states = np.sign(model.respond(items.select("test"))["answer_states"].values)
    basic, subordinate = np.split(items.prototypes.values, [2])
    assert (states[:, 0] != basic.repeat(5, axis=0)).mean() < 0.02
    assert (states[:, 1] != subordinate).mean() < 0.02


def test_sharpening_needs_a_second_answer():
    with pytest.raises(cogloop.InputError, match="show-again"):
        cogloop.train(DenseHopfield(sharpening=2), clusters(0))


def test_the_levels_go_from_classes_to_tokens_and_are_drawn():
    stimulus = Prototypes(units=200, shape="independent", classes=3, tokens=10, mutation=0.1)
    probes = {
        "levels": {"kind": "dense-hopfield-levels", "sharpness": [3, 100]},
        "census": {"kind": "dense-hopfield-census", "sharpness": [3, 100], "probes": 0},
    }
    trace = cogloop.run({"stimulus": stimulus, "learner": "dense-hopfield", "probes": probes})
    assert trace["levels/attractors"].values.tolist() == [[3, 30]]
    assert trace["census/states"].values.tolist() == [[30, 3, 0]]
    assert cogloop.draw(trace)
