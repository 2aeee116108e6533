import io
import itertools
import tracemalloc

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import cogloop
from cogloop import Items, Moment
from cogloop_hopfield import (
    Balance,
    Census,
    Hopfield,
    PassMark,
    Prototypes,
    RatioClassifier,
    RatioTests,
)
from cogloop_hopfield.analyses import thresholds
from cogloop_hopfield.census import nearest_prototype


def census(model, items, **parameters):
    moment = Moment(model, items, items, {}, np.random.default_rng(0))
    return Census(**parameters).observe(moment)


def test_a_census_equals_a_count_state_by_state():
    items = Prototypes(units=61, classes=2, tokens=9).items()
    model = cogloop.train(Hopfield(rule="thermal"), items.values)
    found = census(model, items, probes=3000, tolerance=0.05)

    ended = model.respond(np.random.default_rng(0).integers(2, size=(3000, 61), dtype=bool))
    outcomes, reached, distinct = [], [0, 0], {"prototype": {}, "spurious": {}, "trained": {}}
    for state, settled, ratio in zip(
        *(ended[n].values for n in ("state", "settled", "ratio")), strict=True
    ):
        apart = [min((state != p).sum(), (state == p).sum()) for p in items.prototypes.values]
        is_token = any((state == t).all() or (state != t).all() for t in items.values)
        kind = "prototype" if min(apart) <= 3 else "trained" if is_token else "spurious"
        outcomes.append(kind if settled else "bad")
        if settled:
            distinct[kind][tuple(state * state[0])] = ratio
            reached[np.argmin(apart)] += kind == "prototype"
    assert found["count"] == [outcomes.count(each) for each in found["outcome"]]
    assert all(found["count"])
    assert found["prototype_count"].tolist() == reached
    assert found["balance"] == min(reached) / max(reached)
    assert np.bincount(found["kind_of"], found["visits"]).tolist() == found["count"][:3]
    profiles = np.sort(np.abs(items.values @ model.state["weights"].values.T))
    np.testing.assert_allclose(found["profile"][0], profiles.mean(axis=0))
    expected = [profiles[:, :6].sum(axis=1) / profiles[:, -6:].sum(axis=1)]
    expected += [list(distinct[kind].values()) for kind in ("prototype", "spurious")]
    for kind, ratios in enumerate(expected):
        np.testing.assert_allclose(
            np.sort(found["ratio"][found["kind_of"] == kind]), sorted(ratios)
        )
        assert found["mean_ratio"][kind] == pytest.approx(np.mean(ratios))


@pytest.mark.parametrize(("differing", "outcome"), [(2, "prototype"), (3, "trained")])
def test_a_prototype_is_within_two_percent(differing, outcome):
    token = np.where(np.arange(100) < differing, 1, -1)
    items = Items([token], prototypes=Items([np.ones(100)]))
    model = cogloop.train(Hopfield(rule="hebbian", settling="asynchronous"), items.values)
    found = census(model, items, probes=50)
    assert found["count"][found["outcome"].index(outcome)] == 50


def test_a_state_with_no_feature_on_is_no_sparse_prototype():
    # Each class has 3 features of 300, and each item one more of its own.
    values = np.hstack([np.eye(10).repeat(3, axis=1).repeat(4, axis=0), np.eye(40, 270)])
    items = Items(values, labels={"group": np.arange(10).repeat(4)})
    model = cogloop.train(Hopfield(rule="hebbian", settling="asynchronous"), values)
    assert (model.respond(values)["state"] == -1).all()
    assert census(model, items, probes=50, category="group")["count"] == [0, 0, 50, 0]
    as_the_thesis = census(model, items, probes=50, category="group", by_features=False)
    assert as_the_thesis["count"] == [0, 50, 0, 0]


@pytest.mark.parametrize(("own", "kept", "matched"), [(5, 5, 1), (5, 3, 1), (4, 2, 0), (0, 0, 0)])
def test_a_match_has_over_half_of_a_sparse_prototype_s_features(own, kept, matched):
    state, prototype = (np.where(np.arange(500) < on, 1, -1)[None] for on in (kept, own))
    for sign in (1, -1):
        assert nearest_prototype(sign * state, prototype, 0.02).tolist() == [matched - 1]


def test_a_net_that_never_settles():
    items = Items([[1, -1, 1]])
    model = cogloop.train(Hopfield(), items.values, epochs=0, start={"weights": -np.eye(3)})
    found = census(model, items, probes=9)
    assert (found["count"], found["tokens_stable"]) == ([0, 0, 0, 9], 0)
    np.testing.assert_equal(found["mean_ratio"], [1, np.nan, np.nan])


def test_ten_times_the_start_states_need_no_more_memory():
    items = Prototypes(units=40, tokens=3).items()
    model, peaks = cogloop.train(Hopfield(rule="hebbian"), items.values), []
    for probes in (10, 10_000, 100_000):
        tracemalloc.start()
        census(model, items, probes=probes)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def draw_all(trace):
    drawn = cogloop.draw(trace)
    for figure in drawn.values():
        figure.savefig(io.BytesIO(), format="png", dpi=30)
    return len(drawn)


@pytest.mark.parametrize("category", [{}, {"category": "group"}])
def test_a_table_of_binary_features(tmp_path, category):
    rows = ["a,$x^$,0,1,1,1,1,1", "b,$x^$,1,0,1,1,1,1", "c,$x^$,1,1,0,1,1,1", "d,$x^$,1,1,1,0,1,1"]
    (tmp_path / "t.csv").write_text("\n".join(["name,group,u,v,w,x,y,z", *rows]))
    trace = cogloop.run(
        {
            "stimulus": {
                "kind": "table",
                "path": str(tmp_path / "t.csv"),
                "item": "name",
                "labels": ["group"],
            },
            "learner": {"kind": "hopfield", "rule": "hebbian", "settling": "asynchronous"},
            "probes": {
                "census": {
                    "kind": "hopfield-census",
                    "probes": 20,
                    "keep_states": True,
                    **category,
                },
                "patterns": {"kind": "hopfield-patterns", **category},
            },
            "analyses": {"tests": "hopfield-t-tests", "calls": "hopfield-classifier"},
        }
    )
    assert trace["census/count"].sel(outcome="prototype" if category else "spurious") == 20
    assert trace["census/states"].values[0, -1].tolist() == [-1] * 6
    assert np.isnan(trace["calls/accuracy"])
    assert draw_all(trace) == 4


def test_a_census_on_a_schedule_with_runs_of_unequal_length():
    trace = cogloop.run(
        {
            "seeds": 2,
            "stimulus": {"kind": "prototypes", "units": 30, "tokens": 6},
            "learner": {"kind": "hopfield", "rule": "thermal"},
            "probes": {"census": {"kind": "hopfield-census", "probes": 30, "every": 4}},
            "sweep": {"stimulus.units": [30, 45], "stimulus.classes": [1, 2]},
            "analyses": {"passes": "hopfield-pass-mark", "calls": "hopfield-classifier"},
        }
    )
    assert len(np.unique(trace["runs/epochs"])) > 1
    assert draw_all(trace) >= 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"learner": "dpan", "stimulus": "taxonomy"}, "needs a Hopfield net, not DPAN"),
        ({"probes": {"census": {"kind": "hopfield-census", "category": "x"}}}, "category: unknown"),
        ({"probes": {"census": {"kind": "hopfield-census", "probes": 10**10}}}, "probes: .*most"),
        ({"analyses": {"a": {"kind": "hopfield-t-tests", "measure": "support"}}}, "a.measure"),
        ({"analyses": {"a": {"kind": "hopfield-t-tests", "census": "c"}}}, "a.census: unknown"),
        (
            {"analyses": {"a": {"kind": "hopfield-classifier", "learn_from": {"x": 1}}}},
            "learn_from",
        ),
        ({"figures": {"f": {"kind": "hopfield-shares", "along": "x"}}}, "f.along: unknown"),
    ],
)
def test_mistakes_are_refused_before_running(change, message):
    study = {
        "stimulus": "prototypes",
        "learner": "hopfield",
        "probes": {"census": "hopfield-census"},
    }
    with pytest.raises(cogloop.InputError, match=message):
        cogloop.run(study | change)


def trace_of(ratio, kind, **others):
    """A census from arrays over (net, seed, attractor)."""
    dims = ("net", "seed", "attractor")
    variables = {"ratio": (dims, ratio), "kind_of": (dims, np.broadcast_to(kind, np.shape(ratio)))}
    dataset = xr.Dataset(variables | others, {"net": list("ab")[: len(ratio)]})
    return xr.DataTree.from_dict({"census": dataset})


def test_student_s_test_by_hand():
    tests = RatioTests().analyse(trace_of([[[1, 2, 3, 4, 5, 6, 9]]], [0, 0, 0, 1, 1, 1, 2]))
    pair = tests.sel(net="a", pair="trained, prototype")
    assert (pair["welch"], pair["df"], pair["d"]) == (False, 4, -3)
    assert pair["t"] == pytest.approx(-3 / np.sqrt(2 / 3))
    assert pair["p"] == pytest.approx(0.02131, abs=1e-5)
    assert tests["n"].values.tolist() == [[3, 3, 1]]
    assert tests["p"].isnull().values.tolist() == [[False, True, True]]


def test_unequal_variances_get_welch_s_test_over_all_seeds():
    kind = np.repeat([0, 1, 2], [40, 15, 25])
    ratio = np.random.default_rng(0).normal(kind, np.where(kind == 2, 5, 1), (1, 3, 80))
    tests = RatioTests().analyse(trace_of(ratio, kind)).sel(net="a")
    assert tests["welch"].values.tolist() == [False, True, True]
    a, b = ratio[..., :40].ravel(), ratio[..., 55:].ravel()
    error = np.hypot(stats.sem(a), stats.sem(b))
    assert tests["t"][1] == pytest.approx((a.mean() - b.mean()) / error)


@given(st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=8), min_size=3, max_size=3))
def test_thresholds_are_the_best_of_all(groups):
    groups = [np.array(each, dtype=float) for each in groups]
    cuts, order = thresholds(groups)

    def score(cuts):
        return sum(
            (np.searchsorted(cuts, groups[n]) == band).mean() for band, n in enumerate(order)
        )

    every = itertools.combinations_with_replacement(np.arange(11) - 0.5, 2)
    assert score(cuts) == pytest.approx(max(map(score, every)))


def test_the_classifier_is_tested_on_seeds_that_it_has_not_seen():
    ratio = [[[0.2, 0.4, 0.1], [0.2, 0.29, 0.1]], [[0.6, 0.8, 0.5], [0.6, 0.8, 0.5]]]
    own = RatioClassifier().analyse(trace_of(ratio, [0, 1, 2]))
    np.testing.assert_allclose(own["threshold"], [[0.15, 0.3], [0.55, 0.7]])
    assert own["confusion"][0].values.tolist() == [[1, 0, 0], [1, 0, 0], [0, 0, 1]]
    np.testing.assert_allclose(own["accuracy"], [2 / 3, 1])
    borrowed = RatioClassifier(learn_from={"net": "a"}).analyse(trace_of(ratio, [0, 1, 2]))
    assert borrowed["confusion"][1].values.tolist() == [[0, 1, 0]] * 3


def test_a_kind_that_was_never_seen_is_never_called():
    calls = RatioClassifier().analyse(trace_of([[[0.2, 0.4], [0.01, 0.9]]], [0, 1]))
    assert calls["confusion"][0].values.tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    ("learning", "learned"), [("runs", 1), ("prototypes", 0.75), ("probes", 0.2)]
)
def test_the_pass_mark(learning, learned):
    kind = np.repeat([0, 1], 5)
    ratio = np.random.default_rng(0).normal(size=(2, 4, 10)) + np.array([[[9]], [[0]]]) * kind
    trace = trace_of(
        ratio,
        kind,
        found=(("net", "seed"), [[1, 0.5, 1, 0.5]] * 2),
        share=(("net", "seed", "outcome"), np.full((2, 4, 1), 0.2)),
        outcome=("outcome", ["prototype"]),
    )
    passes = PassMark(learning=learning).analyse(trace)
    np.testing.assert_allclose(passes["learned"], learned)
    assert passes["distinct"].values.tolist() == [True, False]
    assert passes["good"].values.tolist() == [learning == "runs", False]


@pytest.mark.parametrize(("changes", "learned"), [({}, 0.25), ({"reached_by": 0}, 0.75)])
def test_a_stray_start_state_is_not_learning_prototypes(changes, learned):
    trace = trace_of(
        np.ones((1, 4, 1)),
        0,
        found=(("net", "seed"), [[0, 1, 1, 1]]),
        share=(("net", "seed", "outcome"), [[[0], [0.002], [0.027], [0.14]]]),
        outcome=("outcome", ["prototype"]),
    )
    assert PassMark(**changes).analyse(trace)["learned"] == learned


@given(st.lists(st.sampled_from([0, 1, 2, np.nan]), min_size=6, max_size=6), st.integers(0, 9))
def test_shuffling_keeps_the_states_and_the_number_of_each_kind(kinds, seed):
    kind = np.reshape(kinds, (1, 2, 3))
    _, shuffled = RatioTests(shuffle_seed=seed).ratios(trace_of(np.ones((1, 2, 3)), kind))
    np.testing.assert_equal(np.isnan(shuffled.values), np.isnan(kind))
    np.testing.assert_equal(np.sort(shuffled, axis=None), np.sort(kinds))


def test_shuffled_kinds_cannot_be_told_apart():
    kind = np.arange(600) % 3
    trace = trace_of(np.random.default_rng(0).normal(kind, 0.1, (1, 2, 600)), kind)
    assert RatioClassifier().analyse(trace)["accuracy"] == 1
    shuffled = RatioClassifier(shuffle_seed=0).analyse(trace)
    assert shuffled["accuracy"].item() == pytest.approx(1 / 3, abs=0.06)
    assert (RatioTests(shuffle_seed=0).analyse(trace)["p"] > 0.001).all()


def balance_of(counts, data_seeds=(0, 0)):
    census = xr.Dataset({"prototype_count": (("seed", "prototype"), counts)})
    runs = xr.Dataset({"data_seed": ("seed", list(data_seeds))})
    return Balance().analyse(xr.DataTree.from_dict({"census": census, "runs": runs}))


def test_the_balance_pools_the_runs_first():
    # Each run alone has a balance of about a half. The sums are in the ratio of thesis Table 4.5.
    pooled = balance_of([[2305, 1153], [1153, 2700]])
    assert pooled["balance"] == 3458 / 3853
    limit = stats.binomtest(3458, 3458 + 3853, alternative="less").proportion_ci().high
    assert pooled["upper_limit"].item() == pytest.approx(limit / (1 - limit))


def test_a_few_start_states_are_no_evidence_of_imbalance():
    assert balance_of([[0, 1], [0, 0]])["upper_limit"] == 1
    assert balance_of([[0, 100], [0, 100]])["upper_limit"] < 0.02
    assert balance_of([[0, 0], [0, 0]]).to_array().isnull().all()


def test_the_balance_needs_one_data_set_with_prototypes():
    with pytest.raises(cogloop.InputError, match=r"set stimulus\.seed"):
        balance_of([[1, 2], [2, 1]], data_seeds=(0, 1))
    with pytest.raises(cogloop.InputError, match="needs prototypes"):
        balance_of(np.zeros((2, 0)))
