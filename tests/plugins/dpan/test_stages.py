import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogloop
from cogloop_basics import Divide, Level, Subtract, Taxonomy
from cogloop_dpan import DPAN, Stages, StageShares, Weights, sentences
from cogloop_dpan.naming import Tree
from cogloop_dpan.stages import onsets, stage_of

ITEMS = Taxonomy(tokens=2).items()
DOG, CAT, PUG, BEAGLE = range(4)


@pytest.mark.parametrize("features", [2, 40])
def test_a_unit_stands_for_the_category_whose_features_it_has_exactly(features):
    levels = [Level(label="top", features=features), Level(label="low", branching=3)]
    tree = Tree(Taxonomy(levels=levels, tokens=1).items().prototypes)
    rows = tree.properties[[1, 6, 6, 6, 0]]
    rows[1, -1] = True  # a coin
    rows[2, -6] = True  # a sibling's feature
    rows[4] = False
    assert tree.category(rows).tolist() == [1, 6, -1, 6, -1]


def test_the_stage_of_a_response_to_a_pug():
    stages = {
        (DOG, -1): 1, (DOG, CAT): 1, (DOG, PUG): 2, (PUG, -1): 3, (PUG, DOG): 3,
        (DOG, BEAGLE): 0, (CAT, PUG): 0, (BEAGLE, PUG): 0, (-1, PUG): 0,
    }  # fmt: skip
    first, second = np.array(list(stages)).T
    found = stage_of(Tree(ITEMS.prototypes), np.full(len(stages), PUG), first, second)
    assert found.tolist() == list(stages.values())


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 9)), max_size=12))
def test_an_onset_is_the_first_trial_with_8_of_the_last_10(streaks):
    stage = np.array([each for each, length in streaks for _ in range(length)])
    trial = 3 * np.arange(len(stage)) + 5
    recent = [pd.Series(stage == each).rolling(10, min_periods=1).sum() for each in (1, 2, 3)]
    expected = [next(iter(trial[count >= 8]), np.nan) for count in recent]
    np.testing.assert_equal(onsets(stage, trial), expected)


def net(weights, items, settled=True):
    start = {"weights": weights, "rate": np.full(len(weights), 0 if settled else 0.02)}
    return cogloop.train(
        DPAN(units=len(weights)), items, inhibition=Subtract(), epochs=0, start=start
    )


def test_each_stage_in_words():
    dog, _, pug, *_ = ITEMS.prototypes.values
    blank, marked = np.full(36, 0.5), pug + np.eye(36)[33]

    def said(*weights, token=pug, settled=True):
        return sentences(net(weights, ITEMS, settled), [token], known=ITEMS).item()

    assert said(blank) == "That is something new"
    assert said(dog, blank, settled=False) == "That is a dog"
    assert said(dog, blank) == "That is a dog (unusual: pug #1)"
    assert said(dog, 0.7 * pug) == "That dog is a pug"
    assert said(dog, pug) == "That is a pug"
    assert said(dog, pug, token=marked) == "That is a pug (unusual: coin #3)"


def test_without_prototypes_labels_name_the_units():
    rows = [("robin", "bird"), ("wren", "bird"), ("penguin", "bird"), ("cod", "eel")]
    frame = pd.DataFrame(
        [[1, 1, 0], [1, 1, 0], [1, 1, 1], [0, 0, 1]],
        index=pd.MultiIndex.from_tuples(rows, names=["name", "kind"]),
        columns=["has a beak", "has feathers", "can swim"],
    )
    model = net([[1, 1, 0.1], [0, 0, 1]], frame)
    said = sentences(model, frame)
    assert said.sel(item=["wren", "penguin", "cod"]).values.tolist() == [
        "That is a bird",
        "That is a bird (unusual: can swim)",
        "That is an eel",
    ]
    assert sentences(model, frame.values).values[2] == "That type 0 is a type 1"


def test_a_noun_is_a_categorys_name_and_never_one_members():
    names = ["boar", "aardvark", "robin", "wren", "lark"]
    labels = {"name": names, "kind": ["mammal", "mammal", "bird", "bird", ""]}
    values = [[1, 0, 0, 0], [1, 0.4, 0, 0], [0, 0, 1, 0], [0, 0, 1, 0.4], [0, 0, 1, 0.4]]
    items = cogloop.Items(values, labels=labels)
    model = net([[1, 0.05, 0, 0], [0, 0, 1, 0.4]], items)
    expected = ["That is a mammal"] * 2 + ["That is a bird"] * 3
    assert sentences(model, items).values.tolist() == expected
    assert sentences(model, items, nouns=["name", "kind"]).values.tolist() == expected
    unsorted = cogloop.Items(values, labels={"name": names})
    assert set(sentences(model, unsorted).values) == {"That is a type 0", "That is a type 1"}


@pytest.mark.parametrize("scale", [1, 0.7, 0.3, 0.01])
def test_a_taxonomys_tokens_get_a_true_name_at_any_scale(scale):
    items = Taxonomy(tokens=60, transforms=[Divide(by=1 / scale)]).items()
    said = sentences(cogloop.train(DPAN(), items, inhibition=Subtract()), items)
    rows = zip(said.values, items.label("species"), items.label("breed"), strict=True)
    assert np.mean([species in each or breed in each for each, species, breed in rows]) > 0.95


def test_stages_refuse_prototypes_too_faint_to_tell_apart():
    with pytest.raises(cogloop.InputError, match="min-max"):
        Stages().declare(DPAN(), Taxonomy(tokens=1, transforms=[Divide(by=2)]).items())


@pytest.fixture(scope="module")
def trace():
    return cogloop.run(
        {
            "stimulus": "taxonomy",
            "learner": DPAN(settling="drift", max_winners=2),
            "training": {"epochs": 1},
            "sweep": {"inhibition.kind": ["subtract", "none"]},
            "probes": {
                "stages": {"kind": "dpan-stages", "window": 300},
                "weights": {"kind": "state", "variable": "weights", "every_trials": 300},
            },
        }
    )


def test_the_measures_with_and_without_inhibition(trace):
    stages = trace["stages"].to_dataset().sel(seed=0)
    assert stages["trial"].values[[0, -2, -1]].tolist() == [300, 4800, 5000]
    assert stages["share"].sel(trial=5000).values.tolist() == [[0, 0, 1], [1, 0, 0]]
    assert stages["passed"].values.tolist() == [True, False]
    assert stages["leaf_units"].values.tolist() == [8, 0]
    assert stages["basic_units"].values.tolist() == [2, 2]
    assert stages["onset"].sel(inhibition_kind="none", breed="pug").isnull().values.tolist() == [
        False,
        True,
        True,
    ]


def test_the_figures_show_what_was_recorded(trace):
    assert cogloop.figures(trace) == [StageShares(), Weights(stages="stages")]
    panels = Weights(stages="stages").draw(trace).axes[:3]
    assert [axes.get_title()[:7] for axes in panels] == ["Stage 1", "Stage 2", "Stage 3"]
    run = {"inhibition_kind": "subtract", "seed": 0}
    for axes in panels:
        weights = trace["weights"]["weights"].sel(run).sel(trial=int(axes.get_title().split()[-1]))
        assert np.array_equal(axes.images[0].get_array(), weights.T)
    drawn = StageShares().draw(trace).axes[0].lines[1].get_ydata()
    assert np.array_equal(drawn, trace["stages"]["share"].sel(run).sel(stage=2))
