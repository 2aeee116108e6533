import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cogloop
from cogloop import Inhibition, InputError, Items, Moment, component
from cogloop_basics import Shapes, Subtract
from cogloop_convsom import PropertyMap, Sentences
from cogloop_som import SOM

# Three features say the category, with most weight, and two more are each an odd property.
ROWS = [(kind, odd) for kind in range(3) for odd in [""] * 6 + ["wet", "old"]]
ROWS.remove((2, "wet"))
NEW = [(0, ""), (1, "old"), (2, "wet"), (0, "old + wet")]
ITEMS = Items(
    [[*3 * np.eye(3)[kind], "wet" in odd, "old" in odd] for kind, odd in ROWS + NEW],
    labels={
        "animal": [("dog", "cat", "hen")[kind] for kind, _ in ROWS + NEW],
        "odd": [odd for _, odd in ROWS + NEW],
    },
    held_out=np.arange(len(ROWS + NEW)) >= len(ROWS),
)
NAMER = SOM(rows=1, cols=5, eta=10, sigma_end=0.1, init="sample")
LEARNER = PropertyMap(target="animal", classifier=NAMER, layers=["reconstruction"], rows=3, cols=3)


def said(inhibition, test_animals=("dog", "cat", "hen", "dog")):
    top = {"kind": "top", "rows": 3, "cols": 3, "lvq_epochs": 0}
    learner = LEARNER.changed(classifier={"kind": "convsom", "layers": [top]}, layers=["features"])
    animals = [*ITEMS.select("train").label("animal"), *test_animals]
    labels = {**ITEMS.labels, "animal": animals}
    items = Items(ITEMS.values[:, None] / 3, labels=labels, held_out=ITEMS.held_out)
    model = cogloop.train(learner, items.select("train"), inhibition=inhibition)
    moment = Moment(model, items.select("test"), items, {}, np.random.default_rng(0))
    return Sentences().observe(moment), model.respond(
        moment.items, "token", "prototype", "residual"
    )


def test_it_says_what_is_odd_even_of_a_pairing_that_it_has_not_met():
    sample, steps = said(Subtract(threshold=0))
    assert sample["sentence"][:3] == ["That is a dog", "The cat is old", "The hen is wet"]
    assert sample["sentence"][3] in ("The dog is old and wet", "The dog is wet and old")
    assert sample["properties_right"].tolist() == sample["category_right"].tolist() == [1] * 4
    assert sample["remarks"].tolist() == [0, 1, 1, 1]
    np.testing.assert_allclose(steps["residual"], (steps["token"] - steps["prototype"]).clip(0))
    # Six plain dogs and two odd ones, at unit length.
    np.testing.assert_allclose(steps["prototype"][0, 0], (6 + 2 * 3 / 10**0.5) / 8, rtol=1e-6)


def test_with_nothing_taken_away_the_new_pairing_is_missed():
    sample, _ = said(Subtract(threshold=0, gain=0))
    assert sample["sentence"][2] == "That is a hen"
    assert sample["properties_right"][2:].tolist() == [0, 0]


def test_with_no_inhibition_it_only_names():
    assert said(None)[0]["remarks"].tolist() == [0] * 4


@component
class PlainSubtraction(Inhibition):
    def inhibit(self, episode, memory):
        episode.cue[:] = np.maximum(episode.token - episode.prototype, 0)
        return True


def test_an_inhibition_in_plain_numpy_gives_the_same():
    assert said(PlainSubtraction())[1].identical(said(Subtract(threshold=0))[1])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"layers": ["reconstructon"]}, "did you mean 'reconstruction'"),
        ({"classifier": "dpan"}, "must be a learner that is taught a label"),
        ({"classifier": NAMER.changed(target="odd")}, "is given to the property map"),
    ],
)
def test_parts_that_do_not_fit_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        LEARNER.changed(**changes)


def test_a_sentence_is_wrong_if_only_its_category_is():
    sample, _ = said(Subtract(threshold=0), test_animals=["dog", "hen", "hen", "dog"])
    assert sample["properties_right"].tolist() == [1, 1, 1, 1]
    assert sample["sentence_right"].tolist() == [1, 0, 1, 1]


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 2**32 - 1))
def test_the_two_sets_of_shapes_share_nothing_and_withhold_their_pairings(seed):
    first, second = (
        Shapes(repertoire=each, count=150, test_per_kind=1).items(seed=seed)
        for each in ("first", "second")
    )
    for label, count in (("shape", 4), ("colour", 4), ("texture", 3)):
        assert len({*first.label(label), *second.label(label)}) == 2 * count
    test, training = second.select("test"), second.select("train")
    assert (test.label("case") == "withheld").sum() == 4
    described = [set(each.split(" + ")) for each in training.label("description")]
    for pairing in ("checked ring", "slanted diamond", "cyan star", "orange crescent"):
        assert not any(words >= set(pairing.split()) for words in described)
