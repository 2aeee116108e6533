"""The probes, analyses and figures, on a learner whose representations are known."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform

import cogloop
from cogloop import InputError, Variable, component, parameter
from cogloop_similarity import MDS, DistanceMatrices, Hinton, Trend
from cogloop_similarity.figures.spaces import classical_scaling

POINTS = np.random.default_rng(0).normal(size=(9, 4))
NAMES = list("icagefbdh")
KINDS = np.array(list("$z$z$y$zy"))


@component
class Points(cogloop.Stimulus):
    random = False

    def generate(self, rng):
        return cogloop.Items(POINTS, names=NAMES, labels={"kind": KINDS})


@component
class Projection(cogloop.Learner):
    """A random layer that drifts."""

    width: int = parameter(default=2, help="units")
    gain: float = parameter(default=1.0, help="0 silences it")
    fails: bool = parameter(default=False, help="whether its weights turn NaN")

    def declare_state(self):
        return {"weights": Variable("feature", "unit")}

    def declare_responses(self):
        return {"layer": Variable("unit")}

    def start(self, inputs, rng):
        return {"weights": rng.normal(size=(inputs.values.shape[1], self.width))}

    def trial(self, state, trial):
        if trial.learning:
            state["weights"][0] += np.nan if self.fails else 0.1
        return {"layer": self.gain * trial.token @ state["weights"]}


def run(probes=None, analysis=None, sweep=None, **more):
    usual = {
        "layer": {"kind": "response", "variable": "layer"},
        "apart": {"kind": "distances", "variable": "layer"},
        "input": {"kind": "distances", "variable": "input"},
    }
    scenario = {
        "seeds": [7, 3, 5],
        "stimulus": Points(),
        "learner": Projection(),
        "training": {"epochs": 2},
        "probes": usual | (probes or {}),
        "sweep": sweep or {"learner.width": [5, 2]},
        "analyses": {
            "alike": {"kind": "similarity", "value": "apart/distances", **(analysis or {})}
        },
    }
    return cogloop.run(scenario | more, jobs=1)


def layer(trace, **labels):
    return trace["layer/layer"].sel(labels).dropna("unit").values


def r(a, b):
    return pytest.approx(stats.pearsonr(pdist(a), pdist(b)).statistic)


@pytest.fixture(scope="module")
def trace():
    return run(analysis={"permutations": 99, "resamples": 30})


@pytest.mark.parametrize("value", ["apart/distances", "layer"])
def test_every_run_is_compared_with_every_other_whatever_its_width(value):
    trace = run(analysis={"value": value})
    table = trace["alike/r"]
    assert table.dims == ("learner_width_a", "seed_a", "learner_width_b", "seed_b")
    a, b = layer(trace, learner_width=2, seed=7), layer(trace, learner_width=5, seed=3)
    assert table.loc[2, 7, 5, 3].item() == table.loc[5, 3, 2, 7].item() == r(a, b)
    between_seeds = table.loc[2, :, 5, :].values[~np.eye(3, dtype=bool)]
    assert trace["alike/mean_r"].loc[2, 5].item() == pytest.approx(between_seeds.mean())


def test_tests_and_intervals_come_for_every_pair(trace):
    results = trace["alike"]
    assert results["p"].loc[2, 7, 2, 7] == 0.01
    assert (results["low"] <= results["high"]).all()
    assert results["low"].loc[2, 7, 5, 3] < results["r"].loc[2, 7, 5, 3]


def test_one_value_against_another_with_dimensions_kept_apart():
    trace = run(
        {"layer": {"kind": "response", "variable": "layer", "every": 1}},
        {
            "value": "input/distances",
            "other": "layer",
            "separately": ["epoch", "learner.width"],
            "where": {"seed": [3, 5]},
        },
    )
    table = trace["alike/r"]
    assert dict(table.sizes) == {"epoch": 2, "learner_width": 2, "seed_a": 2, "seed_b": 2}
    assert table.loc[1, 2, 3, 5].item() == r(POINTS, layer(trace, learner_width=2, seed=5, epoch=1))


@pytest.mark.filterwarnings("ignore:not everything finished")
def test_silent_and_failed_runs_get_their_reasons_and_the_rest_go_on():
    states = {"sound": {}, "silent": {"learner.gain": 0}, "failed": {"learner.fails": True}}
    trace = run(sweep={"state": states}, analysis={"permutations": 9})
    assert trace["alike/mean_r"].notnull().values.tolist() == [[1, 0, 0], [0, 0, 0], [0, 0, 0]]
    assert trace["alike/reason_b"].sel(seed_b=3).values.tolist() == [
        "",
        "all its distances are equal, within rounding",
        "nothing was recorded",
    ]
    assert len(Hinton(analysis="alike").draw(trace).axes[0].lines) == 8
    assert len(MDS(value="apart/distances").draw(trace).axes) == 3


@pytest.mark.filterwarnings("ignore:not everything finished")
def test_runs_with_different_items_are_an_error_unless_kept_apart():
    sweep = {"probes.apart.where": [{"kind": "$"}, {"kind": "z"}]}
    assert "need the same items" in run(sweep=sweep)["alike"].attrs["error"]
    apart = run(sweep=sweep, analysis={"separately": ["probes.apart.where"]})
    assert apart["alike/r"].notnull().all()


def test_seeds_that_drew_their_own_items_are_pointed_out():
    from cogloop_similarity.plugin import cogloop_remarks

    stimulus = {"kind": "taxonomy", "tokens": 3}
    assert "stimulus.seed" in cogloop_remarks(run(stimulus=stimulus))[0]
    assert not cogloop_remarks(run(stimulus={**stimulus, "seed": 0}))


def test_the_probe_follows_the_input_a_label_and_outside_distances(tmp_path):
    outside = np.random.default_rng(1).normal(size=(10, 3))
    names = [*NAMES, "unused"]
    pd.DataFrame(squareform(pdist(outside)), names, names)[::-1].to_csv(tmp_path / "people.csv")
    probe = {"kind": "similarity", "variable": "layer", "every": 1}
    reference = {"kind": "table", "path": tmp_path / "people.csv"}
    trace = run(
        {
            "layer": {"kind": "response", "variable": "layer", "every": 1},
            "own": {**probe, "permutations": 9},
            "label": {**probe, "against": "kind"},
            "people": {**probe, "reference": reference, "against_distance": "precomputed"},
        }
    )
    one_hot = KINDS[:, None] == np.unique(KINDS)
    for epoch in (1, 2):
        when = {"learner_width": 5, "seed": 3, "epoch": epoch}
        for group, other in {"own": POINTS, "label": one_hot, "people": outside[:9]}.items():
            assert trace[group]["r"].sel(when).item() == r(layer(trace, **when), other)
    assert (trace["own/p"] >= 0.1).all()


def test_a_square_reference_is_asked_about(tmp_path):
    alike = np.exp(-squareform(pdist(POINTS)))
    pd.DataFrame(alike, NAMES, NAMES).to_csv(tmp_path / "people.csv")
    reference = {"kind": "table", "path": tmp_path / "people.csv"}
    probe = {"kind": "similarity", "variable": "input", "reference": reference}
    with pytest.raises(InputError, match='Set against_distance = "precomputed"'):
        run({"people": probe})
    found = run({"people": {**probe, "against_distance": "similarities"}})["people/r"]
    expected = stats.pearsonr(pdist(POINTS), -np.exp(-pdist(POINTS))).statistic
    assert found.values == pytest.approx(expected)


def test_scaling_names_its_items_and_no_name_covers_another(trace):
    figure = MDS(value="input/distances", label="kind").draw(trace)
    figure.draw_without_rendering()
    texts = [text for text in figure.axes[0].texts if text.get_text()]
    points, _ = classical_scaling(squareform(pdist(POINTS)))
    placed = {text.get_text(): text.xy for text in texts}
    np.testing.assert_allclose(pdist([placed[name] for name in NAMES]), pdist(points))
    boxes = [text.get_window_extent() for text in texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(NAMES)


def test_the_usual_p_value_is_too_eager_and_the_permutation_test_is_not():
    analysis = {"kind": "false-positives", "value": "input/distances", "other": "layer"}
    rates = run(analyses={"null": {**analysis, "shuffles": 150, "permutations": 39}})["null"]
    low, high = stats.binom.interval(0.999, 900, 0.05)
    assert rates["textbook"].dims == ("learner_width", "seed")
    assert low <= 900 * rates["permutation"].mean() <= high < 900 * rates["textbook"].mean()


def test_a_hinton_boxs_area_is_r_and_its_fill_is_significance(trace):
    level = trace["alike/mean_p"].mean().item()
    boxes = Hinton(analysis="alike", level=level).draw(trace).axes[0].patches
    areas = np.array([box.get_width() * box.get_height() for box in boxes])
    expected = abs(trace["alike/mean_r"].values.ravel())
    np.testing.assert_allclose(areas / areas[0], expected / expected[0])
    hollow = [box.get_facecolor() == (1, 1, 1, 1) for box in boxes]
    assert hollow == (trace["alike/mean_p"].values.ravel() >= level).tolist()


def test_distance_matrices_are_grouped_by_label(trace):
    figure = DistanceMatrices(value="input/distances", label="kind").draw(trace)
    grouped = np.concatenate([POINTS[kind == KINDS] for kind in "$zy"])
    np.testing.assert_allclose(figure.axes[0].images[0].get_array(), squareform(pdist(grouped)))
    assert [tick.get_text() for tick in figure.axes[0].get_yticklabels()] == [r"\$", "z", "y"]


def test_scaling_recovers_a_plane():
    points, share = classical_scaling(squareform(pdist(POINTS[:, :2])))
    np.testing.assert_allclose(pdist(points), pdist(POINTS[:, :2]))
    assert share == pytest.approx(1)


def test_a_trend_leaves_out_equal_seeds():
    trace = run(analysis={"separately": ["learner.width"]})
    figure = Trend(values={"r": "alike/r"}, along="learner.width").draw(trace)
    x, y = figure.axes[0].lines[0].get_data()
    assert dict(zip(x, y, strict=True)) == pytest.approx(
        trace["alike/mean_r"].to_series().to_dict()
    )


def test_figures_are_suggested_and_drawn(trace, tmp_path):
    assert {Hinton, MDS, DistanceMatrices} <= set(map(type, cogloop.figures(trace)))
    for figure in cogloop.figures(trace):
        figure.draw(trace).savefig(tmp_path / "figure.png", dpi=30)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"analysis": {"value": "apart/reason"}}, "value: apart/reason has no value for each item"),
        ({"analysis": {"separately": ["sed"]}}, "separately: .*did you mean 'seed'"),
        ({"analysis": {"where": {"epoch": 1}}}, "where: unknown dimension 'epoch'"),
        ({"probes": {"x": {"kind": "distances", "variable": "layers"}}}, "mean 'layer'"),
        (
            {"probes": {"x": {"kind": "similarity", "variable": "layer", "against": "kin"}}},
            "'kind'",
        ),
        ({"figures": {"x": {"kind": "hinton", "analysis": "layer"}}}, "analysis: unknown value"),
        ({"figures": {"x": {"kind": "mds", "value": "layer", "label": "kin"}}}, "mean 'kind'"),
    ],
)
def test_mistakes_are_found_before_anything_runs(changes, message):
    with pytest.raises(InputError, match=message):
        run(**changes)


def test_importing_the_plugins_loads_nothing_heavy():
    code = "import sys, cogloop_similarity, cogloop_backprop; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numba", "tensorflow", "xarray", "matplotlib"} & set(loaded.stdout.split())
