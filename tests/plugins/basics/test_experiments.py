import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import softmax

import cogloop
from cogloop_basics import DotPatterns, Luce, Shepard, Softmax
from toys import Means, scenario


@given(arrays(float, (3, 4), elements=st.floats(-1e3, 1e3)), st.floats(-5, 5))
def test_softmax_agrees_with_scipy(strengths, scale):
    assert Softmax(scale=scale).probabilities(strengths) == pytest.approx(
        softmax(scale * strengths, axis=1)
    )


def test_luces_rule():
    strengths = [[1, 3], [0, 0]]
    assert Luce().probabilities(strengths) == pytest.approx(np.array([[0.25, 0.75], [0.5, 0.5]]))
    assert Luce(power=2, guessing=0.5).probabilities(strengths)[0] == pytest.approx([0.3, 0.7])
    with pytest.raises(cogloop.RunError, match="softmax"):
        Luce().probabilities([[-1, 2]])


@cogloop.component
class LikesBig(Means):
    def declare_responses(self):
        return {"strength": cogloop.Variable("target")}

    def trial(self, state, trial):
        return {"strength": [0, math.log(3)]}


def test_choices_and_errors_follow_the_rule():
    probes = {kind: {"kind": kind, "variable": "strength"} for kind in ("choices", "error-rate")}
    trace = cogloop.run(scenario(learner=LikesBig(target="size"), probes=probes))
    assert trace["choices"]["probability"].sel(target="big").values == pytest.approx(0.75)
    assert trace["error-rate"]["error"].item() == pytest.approx(0.3 * 0.75 + 0.7 * 0.25)


def test_the_six_problems_are_the_published_ones(real_data):
    for number, published in pd.read_csv(real_data("human") / "shj_structures.csv").groupby("type"):
        items = Shepard(type=number).items()
        assert items.values.tolist() == published[["d1", "d2", "d3"]].values.tolist()
        assert items.labels["category"].tolist() == published["category"].tolist()


def test_the_first_epoch_shows_all_eight_before_any_comes_again():
    tables = {"stimulus": "shepard", "learner": "dpan", "training": {"epochs": 2, "repeats": 2}}
    shown = cogloop.run(
        tables | {"probes": {"p": {"kind": "trials", "variable": "winner"}}}, seeds=5
    )["p"]["item"]
    distinct = np.array([[len(set(half)) for half in run] for run in shown.values.reshape(5, 4, 8)])
    assert (distinct[:, :2] == 8).all()
    assert (distinct[:, 2:] < 8).any()


def test_dot_patterns_scatter_round_a_prototype_that_is_never_learned():
    items = DotPatterns(categories=2, distortion=0.05, old=200, new=3).items()
    assert set(items.select("train").labels["pattern"]) == {"old"}
    prototype = items.select("test", {"category": 2, "pattern": "prototype"}).values
    noise = items.select("train", {"category": 2}).values - prototype
    assert (noise.mean(), noise.std()) == pytest.approx((0, 0.05), abs=0.003)
