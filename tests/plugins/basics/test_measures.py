import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import adjusted_rand_score

import cogloop
from cogloop_basics import Bars, Curves, Subtract
from cogloop_basics.scoring import adjusted_rand, contingency
from toys import Line, Means, Tally, scenario


def observed(probe, **tables):
    return cogloop.run(scenario(probes={"p": probe}, **tables))["p"]


@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(0, 3)), min_size=1, max_size=30))
def test_the_adjusted_rand_index_agrees_with_scikit_learn(pairs):
    groups, classes = np.array(pairs).T
    assert adjusted_rand(contingency(groups, classes)) == pytest.approx(
        adjusted_rand_score(classes, groups)
    )


def test_agreement():
    # Tally's winner is the parity. Of the even items 3 of 5 are big, and of the odd ones 4.
    sizes = observed({"kind": "agreement", "label": "size"})
    assert (sizes["purity"].item(), sizes["clusters"].item()) == (0.7, 2)
    assert observed({"kind": "agreement", "label": "parity"})["adjusted_rand"].item() == 1


def test_winners_are_named_on_the_training_part_and_scored_on_the_test_part():
    # Trained on 0-3: both even items are small. Tested on 4, 6 and 8, which are big.
    stimulus = Line(count=9, hold_out={"item": ["v4", "t6", "r8"]})
    probe = {"kind": "accuracy", "label": "size"}
    assert observed(probe, stimulus=stimulus)["accuracy"].item() == 0
    assert observed(probe | {"part": "train"}, stimulus=stimulus)["accuracy"].item() == 5 / 6


def test_a_supervised_learner_is_scored_on_its_prediction():
    # The means are at x = 1 and 6, so item 3 is wrongly called small.
    assert observed("accuracy", learner=Means(target="size"))["accuracy"].item() == 0.9


def test_the_summary_agrees_with_scipy():
    analyses = {"s": {"kind": "summary", "value": "p/draw"}}
    trace = cogloop.run(scenario(probes={"p": "toy-greedy"}, analyses=analyses, seeds=6))
    interval = stats.ttest_1samp(trace["p"]["draw"].values, 0).confidence_interval()
    assert (trace["s"]["low"].item(), trace["s"]["high"].item()) == pytest.approx(interval)


def test_curves_draw_each_conditions_mean():
    probes = {"p": {"kind": "state", "variable": "seen", "every": 1}}
    tables = scenario(learner=Tally(), probes=probes, sweep={"training.epochs": [2, 3]}, seeds=2)
    trace = cogloop.run(tables)
    assert cogloop.figures(trace) == [Curves(values=["p/seen"])]
    lines = Curves(values=["p/seen"]).draw(trace).axes[0].lines
    assert [line.get_ydata().tolist() for line in lines] == [[10, 20], [10, 20, 30]]


def test_bars_draw_each_labels_mean():
    trace = cogloop.run(scenario(probes={"p": "response"}, sweep={"stimulus.count": [5, 10]}))
    bars = Bars(value="p/x", by="size").draw(trace).axes[0].patches
    assert [bar.get_height() for bar in bars] == [1, 1, 3.5, 6]


@pytest.mark.parametrize(
    ("keys", "cue", "left"),
    [
        ({}, [0.5, 0, 0], True),
        ({"threshold": 0.51}, [0.5, 0, 0], False),
        ({"clip": False}, [0.5, 0, -0.25], True),
        ({"gain": 0.5}, [0.75, 0.5, 0], True),
        ({"cue": "token", "threshold": 0.6}, [1, 1, 0], False),
    ],
)
def test_subtract(keys, cue, left):
    episode = cogloop.Episode.blank(features=3, units=2)
    episode.token[:], episode.prototype[:] = [1, 1, 0], [0.5, 1, 0.25]
    assert Subtract(**keys).inhibit(episode, {}) == left
    assert episode.cue.tolist() == cue
