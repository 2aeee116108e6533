import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import adjusted_rand_score

import cogloop
from cogloop import InputError, Items
from cogloop_basics import Accuracy, Agreement, Bars, Confusion, Curves, Hierarchy, Subtract
from cogloop_basics.probes.scoring import adjusted_rand
from cogloop_basics.probes.votes import Votes, contingency
from cogloop_dpan import DPAN
from cogloop_som import SOM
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


def sample(probe, model, items):
    probe.declare(model.learner, picked := probe.select(items))
    return probe.observe(cogloop.Moment(model, picked, items, {}, np.random.default_rng(0)))


def score(probe, learner, items, **keys):
    return sample(probe, cogloop.train(learner, items.select("train"), **keys), items)


def line(xs, kinds, held_out=0):
    """Items for Tally, whose winner is the parity of x. The last few are held out."""
    values, test = np.stack([xs, xs], axis=1).astype(float), np.arange(len(xs))[::-1] < held_out
    return Items(values, labels={"kind": kinds}, held_out=test)


KIND = Accuracy(label="kind")


@pytest.mark.parametrize("held_out", [0, 18])
@pytest.mark.parametrize("learner", [SOM(), SOM(rows=1, cols=2)], ids=["default", "two units"])
def test_random_labels_score_at_chance(learner, held_out):
    rng, test, scores = np.random.default_rng(0), np.arange(60) < held_out, []
    values = rng.random((60, 8))
    model = cogloop.train(learner, values[~test])
    for _ in range(100):
        # Each part has as many of one class as of the other, so that chance is exactly a half.
        kinds = np.concatenate([rng.permutation(size) % 2 for size in (held_out, 60 - held_out)])
        items = Items(values, labels={"kind": kinds}, held_out=test)
        scores.append(sample(KIND, model, items)["accuracy"])
    assert np.mean(scores) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("held_out", [0, 6])
def test_a_few_well_separated_items_score_fully_on_a_map_of_many_more_units(held_out):
    kinds = np.arange(18) % 3
    values = np.eye(3)[kinds] + np.random.default_rng(0).normal(0, 0.03, (18, 3))
    items = Items(values, labels={"kind": kinds}, held_out=np.arange(18) < held_out)
    assert score(KIND, SOM(), items)["accuracy"] == 1


def test_a_unit_that_wins_everything_scores_chance_and_not_zero():
    assert score(KIND, Tally(), line([0] * 12, list("abcd") * 3))["accuracy"] == 0.25


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 2)), min_size=2, max_size=8))
def test_a_voters_score_is_the_mean_over_every_way_of_holding_one_of_each_class_out(pairs):
    pairs = [(unit, kind) for unit in (0, 1) for kind in range(3)] + pairs
    units, kinds = np.array(pairs).T
    credits = [[] for _ in pairs]
    for out in itertools.product(*(np.flatnonzero(kinds == kind) for kind in range(3))):
        votes = Counter(pair for number, pair in enumerate(pairs) if number not in out)
        for item in out:
            tally = [votes[units[item], kind] for kind in range(3)]
            credits[item].append((tally[kinds[item]] == max(tally)) / tally.count(max(tally)))
    expected = [np.mean(each) for each in credits]
    assert Votes(units, kinds, None).on_voters(units, kinds) == pytest.approx(expected)


@given(st.integers(0, 1000), st.sampled_from([0, 5]))
def test_neither_the_order_of_rows_nor_the_names_of_classes_changes_a_score(seed, held_out):
    rng = np.random.default_rng(seed)
    items = Items(
        rng.random((20, 2)), labels={"kind": np.arange(20) % 3}, held_out=np.arange(20) < held_out
    )
    model, mixed = cogloop.train(DPAN(units=6), items.values), items.take(rng.permutation(20))
    renamed = np.array(["z", "x", "y"])[mixed.label("kind")]
    mixed = Items(mixed.values, labels={"kind": renamed}, held_out=mixed.held_out)
    assert sample(KIND, model, mixed) == pytest.approx(sample(KIND, model, items))


def test_a_unit_without_votes_follows_the_nearest_one_or_else_guesses():
    units, kinds, weights = np.array([0, 2]), np.array([0, 1]), np.array([[0.0], [0.9], [1.0]])
    assert Votes(units, kinds, weights).on_new(np.array([1, 1]), kinds).tolist() == [0, 1]
    assert Votes(units, kinds, None).on_new(np.array([1, 1]), kinds).tolist() == [0.5, 0.5]


def test_a_class_of_one_item_cannot_be_scored_on_itself_but_can_name_a_unit_for_others():
    assert score(KIND, Tally(), line([0, 0, 1, 1, 1], list("aabbc")))["accuracy"] == 1
    assert score(KIND, Tally(), line([0, 1, 2, 3], list("abab"), held_out=2))["accuracy"] == 1
    with pytest.raises(InputError, match="no two items have the same kind"):
        score(KIND, Tally(), line([0, 1, 2], list("abc")))


@pytest.mark.parametrize("kinds", [["b", "b", "a", "a", "b", "b", ""], [2, 2, 1, 1, 2, 2, np.nan]])
def test_items_with_a_blank_label_are_not_scored(kinds):
    items = line([0, 0, 9, 9, 0, 9, 9], kinds, held_out=3)
    assert score(KIND, Means(target="kind"), items)["accuracy"] == 0.5
    assert score(KIND, Tally(), items)["accuracy"] == 0.5
    assert score(Confusion(), Means(target="kind"), items)["confusion"].tolist() == [[0, 0], [1, 1]]
    assert score(Agreement(label="kind"), Tally(), items)["purity"] == 5 / 6
    with pytest.raises(InputError, match="is blank, so none can be scored"):
        score(KIND, Tally(), line([0, 0, 9, 9, 0, 9, 9], kinds, held_out=1))


@pytest.mark.parametrize(
    ("probe", "learner"),
    [(KIND, Means(target="kind")), (KIND, Tally()), (Confusion(), Means(target="kind"))],
)
def test_a_class_that_training_lacks_is_named_and_the_advice_works(probe, learner):
    items = line([0, 9, 0, 9], ["cat", "dog", "cat", "Dog"], held_out=2)
    with pytest.raises(InputError, match=r"kind is 'Dog': training has only 'cat', 'dog'.*where"):
        score(probe, learner, items)
    (seen, *_) = score(probe.changed(where={"kind": "cat"}), learner, items).values()
    assert np.sum(seen) == 1


def sparse_tree(scale=1):
    """A category of one feature in 40, its subtype of two, and a category of all the others."""
    values = scale * np.array([np.arange(40) < 1, np.arange(40) < 2, np.arange(40) >= 2])
    labels = {"top": ["a", "a", "b"], "low": ["", "a1", ""]}
    prototypes = Items(values, names=["a", "a1", "b"], labels=labels)
    return Items(values[1:2], labels={"top": ["a"], "low": ["a1"]}, prototypes=prototypes)


@pytest.mark.parametrize(("on", "held"), [(0, [0, 0]), (1, [1, 0]), (2, [0, 1]), (3, [0, 1])])
def test_a_tolerance_makes_no_blank_answer_a_prototype_and_no_answer_two(on, held):
    start = {"weights": 1.0 * (np.arange(40) < on)[None]}
    seen = score(Hierarchy(tolerance=0.1), DPAN(units=1), sparse_tree(), epochs=0, start=start)
    assert seen["held"] == held


def test_prototypes_below_the_threshold_are_refused_and_do_not_all_match():
    with pytest.raises(InputError, match=r"prototype 'a' is above 0\.65"):
        score(Hierarchy(), DPAN(), sparse_tree(scale=0.5))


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
