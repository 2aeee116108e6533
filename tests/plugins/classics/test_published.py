"""The models against what their authors, or catlearn, report."""

import numpy as np
import pandas as pd
import pytest
import rdata

import cogloop
from cogloop import Trials, simulate
from cogloop_basics import Luce, Softmax
from cogloop_classics import GCM, Alcove, Exit, Prototype, Rational, Sustain

COLOURS = np.array([
    (-2.543, 2.641, 0), (0.943, 4.341, 1), (-1.092, 1.848, 1), (1.558, 2.902, 1),
    (-2.258, 0.430, 0), (0.194, 0.572, 1), (2.806, 0.202, 1), (-1.177, -1.038, 0),
    (1.543, -1.040, 1), (-2.775, -3.149, 0), (0.528, -3.766, 0), (1.709, -3.773, 0),
])  # fmt: skip


def probabilities(learner, trials, rule=None):
    strengths = simulate(learner, trials, wanted=["strengths"])[0]["strengths"]
    return (rule or Softmax()).probabilities(strengths)


def test_sustain_equals_catlearn_on_every_trial(real_data):
    trace = pd.read_csv(real_data("reference") / "trace_sustain.csv")
    trials = Trials.of(trace[["x2", "y2", "z2"]], feedback=trace["t2"], restart=trace["ctrl"] == 1)
    ours = probabilities(Sustain(target="class"), trials)
    assert np.abs(ours[:, 0] - trace["p1"]).max() < 1e-10


def test_exit_equals_catlearn_on_every_trial(real_data):
    trace = pd.read_csv(real_data("reference") / "trace_exit.csv")
    diseases = trace.filter(regex=r"^t\d").to_numpy().argmax(axis=1)
    feedback = np.where(trace["ctrl"] == 2, None, diseases)
    ours = probabilities(Exit(), Trials.of(trace.filter(regex="^x[1-6]"), feedback=feedback))
    assert np.abs(ours - trace.filter(regex=r"^p\d").to_numpy()).max() < 1e-10


def test_the_rational_model_gives_andersons_worked_example():
    items = [[*map(int, each)] for each in ("11111", "10101", "10110", "00000", "01011", "01000")]
    figure_1 = [
        [0.0313],
        [0.0165, 0.0157],
        [0.0235, 0.0104],
        [0.0029, 0.0078],
        [0.0035, 0.0033, 0.0063],
        [0.0013, 0.0110, 0.0054, 0.0052],
    ]
    learner = Rational(coupling=0.5, feature_prior=1)
    responses, _ = simulate(learner, Trials.of(items), wanted=["evidence", "winner"])
    for ours, his in zip(responses["evidence"], figure_1, strict=True):
        assert ours[~np.isnan(ours)] == pytest.approx(his, abs=1e-4)
    assert responses["winner"].tolist() == [0, 0, 0, 1, 2, 1]


@pytest.mark.parametrize(
    ("condition", "c", "w", "b", "squared_error"),
    [
        ("size", 1.60, 0.10, 0.50, 0.0155),
        ("angle", 3.20, 0.98, 0.43, 0.0097),
        ("criss", 1.62, 0.80, 0.45, 0.0242),
        ("diag", 2.42, 0.81, 0.49, 0.0221),
    ],
)
def test_the_gcm_fits_nosofsky_1989(real_data, condition, c, w, b, squared_error):
    table = rdata.read_rda(real_data("human") / "nosofsky1989.RData")["nosofsky1989"]
    table = table[table["condition"] == condition]
    items, taught = table[["angle", "size"]].to_numpy(), table["true_cat"].notna().to_numpy()
    learner = GCM(
        specificity=c, attention=(w, 1 - w), distance="euclidean", similarity="gaussian"
    ).changed(background=0)
    feedback = [*table["true_cat"][taught].astype(int), *[None] * 16]
    trials = Trials.of(np.vstack([items[taught], items]), feedback=feedback)
    ours = probabilities(learner, trials, Luce(bias={"0": b, "1": 1 - b}))[-16:, 1]
    assert ((ours - table["pobs"]) ** 2).sum() == pytest.approx(squared_error, abs=5e-5)


def test_the_five_four_fits(real_data):
    items = pd.read_csv(real_data("human") / "medin1978_stimuli.csv").to_numpy()
    people = pd.read_csv(real_data("human") / "medin1978_observed_probabilities.csv").iloc[:, 0]
    trials = Trials.of(np.vstack([items[:9], items]), feedback=[*"AAAAABBBB", *[None] * 16])
    gcm = GCM(specificity=7.06, attention=(0.242, 0.196, 0.253, 0.309), background=0)
    # Modal prototypes differ by 1 on each feature. Means differ by less, which attention undoes.
    apart = items[:5].mean(axis=0) - items[5:9].mean(axis=0)
    weights = 3.23 * np.array([0.317, 0.062, 0.316, 0.306]) / apart
    prototype = Prototype(specificity=weights.sum(), attention=weights)
    for learner, rule, known in (gcm, Luce(), 0.0595), (prototype, Softmax(), 0.205):
        ours = probabilities(learner, trials, rule)[-16:, 0]
        assert ((ours - people) ** 2).sum() == pytest.approx(known, abs=5e-4)


def test_alcove_with_background_noise_follows_catlearn(real_data):
    archive = pd.read_csv(real_data("reference") / "nosof94bnalcove.csv")
    values = {"specificity": 6.33, "attention_rate": 0.409, "weight_rate": 0.179}
    scenario = {
        "stimulus": "shepard",
        "learner": Alcove(target="category", background_noise=True, **values),
        "training": {"epochs": 16, "repeats": 2},
        "probes": {"errors": {"kind": "error-rate", "every": 1}},
        "sweep": {"stimulus.type": [1, 2, 3, 4, 5, 6]},
    }
    errors = cogloop.run(scenario, seeds=20, jobs=1)["errors"]["error"].mean(["seed", "epoch"])
    # The orders of trials are not catlearn's.
    assert errors.values == pytest.approx(archive.groupby("type")["error"].mean(), abs=0.01)


def test_euclidean_alcove_follows_catlearn(real_data):
    archive = pd.read_csv(real_data("reference") / "nosof88exalcove.csv").query("cond == 1")
    learner = Alcove(
        specificity=1.5483, attention_rate=0.9882, weight_rate=0.0546, distance="euclidean"
    )
    rows = np.random.default_rng(0).permuted(np.tile(np.arange(12), (600, 4)), axis=1).ravel()
    restart = np.arange(len(rows)) % 144 == 0
    trials = Trials.of(COLOURS[rows, :2], feedback=COLOURS[rows, 2], restart=restart)
    ours = pd.Series(probabilities(learner, trials, Softmax(scale=2.6848))[:, 1]).groupby(rows)
    assert ours.mean().values == pytest.approx(archive["c2acc"], abs=0.02)
