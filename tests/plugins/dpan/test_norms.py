"""DPAN with its defaults on feature norms, which are many, sparse and seldom near 1."""

import numpy as np
import pandas as pd
import pytest

import cogloop
from cogloop_basics import Subtract
from cogloop_dpan import DPAN, Weights, sentences
from cogloop_dpan.figures import telling_features


@pytest.fixture
def mcrae(real_data):
    """How many of 30 people gave each of 541 concepts each of 2,526 features."""
    rows = pd.read_csv(real_data("norms") / "mcrae.txt", sep="\t")
    return rows.pivot_table("Prod_Freq", "Concept", "Feature", aggfunc="max", fill_value=0)


def test_no_seed_puts_a_fifth_of_the_concepts_in_one_unit(mcrae):
    items = cogloop.as_items(mcrae / 30)
    for seed in range(50):
        model = cogloop.train(DPAN(), items, inhibition=Subtract(), seed=seed)
        assert np.bincount(model.respond(items, "winner")["winner"]).max() < 541 / 5


@pytest.mark.parametrize("divisor", [30, 100, 3000])
def test_a_trained_concept_is_nothing_new(mcrae, divisor):
    model = cogloop.train(DPAN(), mcrae / divisor, inhibition=Subtract())
    assert (sentences(model, mcrae / divisor) == "That is something new").mean() < 0.05


def test_what_sets_a_unit_apart_is_neither_what_all_share_nor_its_random_start():
    weights = np.array([[0.9, 0.3, 0, 0, 0.1], [0.4, 0.6, 0.5, 0.5, 0.5], [0.9, 0, 0.2, 0.4, 0.1]])
    assert telling_features(weights[:, :4]) == {0: [1, 0], 2: [3, 2, 0]}


def test_the_figure_of_many_features_names_what_each_unit_stands_for(tmp_path):
    table = pd.DataFrame(0.0, index=range(20), columns=[f"other {n}" for n in range(200)])
    table["flies"], table["costs $5 or $6"] = [0.3, 0] * 10, [0, 0.2] * 10
    table.to_csv(tmp_path / "t.csv", index=False)
    trace = cogloop.run(
        {
            "stimulus": {"kind": "table", "path": tmp_path / "t.csv"},
            "learner": DPAN(units=2, rate=0.2),
            "probes": {"weights": {"kind": "state", "variable": "weights"}},
        }
    )
    axes = Weights().draw(trace).axes[0]
    named = {label.get_text().split(":")[0] for label in axes.get_yticklabels()}
    assert named == {"flies", r"costs \$5 or \$6"}
    assert sorted(axes.images[0].get_array().diagonal()) == pytest.approx([0.2, 0.3])
