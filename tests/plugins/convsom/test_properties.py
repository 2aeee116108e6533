import numpy as np
import pytest

import cogloop
from cogloop import Inhibition, InputError, Items, Moment, component
from cogloop_basics import Subtract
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


def said(inhibition):
    top = {"kind": "top", "rows": 3, "cols": 3, "lvq_epochs": 0}
    learner = LEARNER.changed(classifier={"kind": "convsom", "layers": [top]}, layers=["features"])
    items = Items(ITEMS.values[:, None] / 3, labels=ITEMS.labels, held_out=ITEMS.held_out)
    model = cogloop.train(learner, items.select("train"), inhibition=inhibition)
    moment = Moment(model, items.select("test"), items, {}, np.random.default_rng(0))
    return Sentences().observe(moment), model.respond(
        moment.items, "token", "prototype", "residual"
    )


def test_it_says_what_is_odd_even_of_a_pairing_that_it_has_not_met():
    sample, given = said(Subtract(threshold=0))
    assert sample["sentence"][:3] == ["That is a dog", "The cat is old", "The hen is wet"]
    assert sample["sentence"][3] in ("The dog is old and wet", "The dog is wet and old")
    assert sample["properties_right"].tolist() == sample["category_right"].tolist() == [1] * 4
    assert sample["remarks"].tolist() == [0, 1, 1, 1]
    np.testing.assert_allclose(given["residual"], (given["token"] - given["prototype"]).clip(0))
    # Six plain dogs and two odd ones, at unit length.
    np.testing.assert_allclose(given["prototype"][0, 0], (6 + 2 * 3 / 10**0.5) / 8, rtol=1e-6)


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
