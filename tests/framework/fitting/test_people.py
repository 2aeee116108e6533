"""Fits to each trial's response, their comparison and their recovery, on a logistic regression."""

import sys
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import cogloop
from cogloop import InputError, Variable, component, parameter
from cogloop.execution.store import FolderStore
from cogloop.fitting.problem import Problem
from cogloop.fitting.space import Range, Shares, Space
from cogloop_classics import Alcove


@cogloop.register
@component
class Logistic(cogloop.SupervisedLearner):
    """The log odds of the second class are slope * (mix . x) + offset."""

    random, fits_choice = False, False

    slope: float = parameter(default=1.0, fit=(-6, 6), help="")
    offset: float = parameter(default=0.0, fit=(-6, 6), help="")
    mix: tuple[float, ...] = (1.0, 0.0)

    def declare_state(self):
        return {}

    def declare_responses(self):
        return {"strengths": Variable("target")}

    def start(self, inputs, rng):
        assert inputs.values.max() < 100, "too large"
        return {}

    def learn(self, state, block):
        odds = self.slope * block.tokens @ self.mix + self.offset
        return {"strengths": np.column_stack([0 * odds, odds])}

    respond = learn


cloudpickle.register_pickle_by_value(sys.modules[__name__])  # Workers cannot import a test.


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def people(slopes, trials=120, offset=0.5, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(len(slopes) * trials, 2)).round(2), columns=["x", "z"])
    table["subject"] = np.repeat(np.arange(len(slopes)), trials)
    table["arm"] = np.where(table["subject"] % 2, "odd", "even")
    table["category"] = (table["x"] > 0) * 1
    table["response"] = (
        rng.random(len(table)) < expit(np.repeat(slopes, trials) * table["x"] + offset)
    ) * 1
    table.to_csv("people.csv", index=False)
    return table


def study(learner=None, path="people.csv", **fit):
    trials = {"path": path, "features": ["x", "z"], "participant": "subject", "labels": "arm"}
    trials |= {"feedback": "category", "response": "response"}
    return {"trials": trials, "learner": learner or Logistic(), "fit": {"restarts": 2, **fit}}


def regression(table):
    return sm.Logit(table["response"], table[["x"]].assign(offset=1)).fit(disp=False)


def test_estimates_likelihoods_and_intervals_agree_with_statsmodels():
    expected = regression(people([1, 2, 1.5], trials=400))
    trace = cogloop.fit(study())
    found = trace["fit"]
    np.testing.assert_allclose(found["best"], expected.params, atol=1e-4)
    np.testing.assert_allclose(found["standard_error"], expected.bse, rtol=0.005)
    np.testing.assert_allclose(
        np.transpose([found["low"], found["high"]]), expected.conf_int(), atol=0.01
    )
    assert [found[name] for name in ("log_likelihood", "aic", "bic")] == pytest.approx(
        [expected.llf, expected.aic, expected.bic]
    )
    assert float(np.log(trace["trials"]["likelihood"]).sum()) == pytest.approx(expected.llf)


def test_each_participant_is_fitted_and_the_fitted_scenario_replays_them(cli):
    table = people([0.5, 1, 2])
    Path("s.toml").write_text(cogloop.Scenario(study(each="participant")).to_toml())
    assert cli("fit", "s.toml", "--out", "out", "--jobs", 2)[0] == 0
    fits = pd.read_csv("out/fits.csv")
    assert [*fits][:8] == [
        "model",
        "participant",
        "loss",
        "aic",
        "bic",
        "converged",
        "learner.slope",
        "learner.offset",
    ]
    expected = [regression(own) for _, own in table.groupby("subject")]
    np.testing.assert_allclose(
        fits["learner.slope"], [each.params["x"] for each in expected], atol=1e-3
    )
    np.testing.assert_allclose(fits["bic"], [each.bic for each in expected])
    replayed = cogloop.run("out/fitted.toml")["trials"]["likelihood"]
    np.testing.assert_allclose(-np.log(replayed).sum(["seed", "trial"]), fits["loss"])
    assert Path("out/report.html").read_text().count("data:image/png") == 3


def test_a_key_can_be_shared_fixed_or_fitted_by_group():
    table = people([0.5, 1, 2, 3])
    design = pd.get_dummies(table["arm"]).mul(table["x"], axis=0).assign(offset=1)
    expected = sm.Logit(table["response"], design).fit(disp=False)
    found = cogloop.fit(study(each="arm", shared="learner.offset"))["fit"]
    np.testing.assert_allclose(
        found["best"], [expected.params[[arm, "offset"]] for arm in ("even", "odd")], atol=2e-3
    )
    np.testing.assert_allclose(
        found["standard_error"][0], expected.bse[["even", "offset"]], rtol=0.01
    )
    assert float(found["aic"].sum()) == pytest.approx(expected.aic)
    assert cogloop.fit(study(fixed="learner.offset"))["fit"]["key"].values.tolist() == [
        "learner.slope"
    ]


def test_shares_sum_to_one():
    table = people([2], trials=600)
    table.assign(x=table["x"] - 0.3 * table["z"]).to_csv("people.csv", index=False)
    table = pd.read_csv("people.csv")
    weights = (
        sm.Logit(table["response"], table[["x", "z"]].assign(one=1)).fit(disp=False).params[:2]
    )
    found = cogloop.fit(study(sum_to_one="learner.mix"))["fit"]
    shares = found.to_dataset().sel(key=["learner.mix.0", "learner.mix.1"])
    np.testing.assert_allclose(shares["best"], weights / weights.sum(), atol=1e-3)
    np.testing.assert_allclose(shares["low"], 1 - shares["high"][::-1], atol=2e-3)


@given(st.lists(st.floats(0.001, 0.999), min_size=5, max_size=5))
def test_a_point_and_its_values_stand_for_each_other(point):
    space = Space(
        (Range("a", 1e-6, 1e6), Range("b", -3, 500), Range("c", -9, -8), Shares(("d", "e", "f")))
    )
    values = space.values(np.array(point))
    np.testing.assert_allclose(space.point(values), point, atol=1e-8)
    assert values["d"] + values["e"] + values["f"] == pytest.approx(1)


def test_95_percent_intervals_cover_the_truth_as_often():
    people([1.2] * 200, trials=100)
    found = cogloop.fit(study(each="participant", intervals=True, restarts=1), jobs=1)["fit"]
    truth = xr.DataArray([1.2, 0.5], dims="key")
    covered = ((found["low"] <= truth) & (truth <= found["high"])).mean("participant")
    assert ((covered >= 0.92) & (covered <= 0.98)).all()


def test_on_short_sessions_a_hierarchical_fit_recovers_individuals_better():
    slopes = np.random.default_rng(1).normal(1.5, 0.5, 30)
    people(slopes, trials=25)
    apart, together = (
        cogloop.fit(study(each="participant", hierarchical=h), jobs=1)["fit"] for h in (False, True)
    )
    errors = [
        abs(each["best"].sel(key="learner.slope") - slopes).mean() for each in (apart, together)
    ]
    assert errors[1] < 0.7 * errors[0]
    assert together["group"].values == pytest.approx([slopes.mean(), 0.5], abs=0.3)


def test_a_participant_whose_fit_fails_is_reported_and_the_rest_finish(cli):
    table = people([1, 1, 1])
    table.loc[130, "z"] = 500
    table.to_csv("people.csv", index=False)
    Path("s.toml").write_text(cogloop.Scenario(study(each="participant")).to_toml())
    status, _, errors = cli("fit", "s.toml", "--out", "out")
    assert (status, "the fit for participant = 1" in errors, "too large" in errors) == (
        1,
        True,
        True,
    )
    assert pd.read_csv("out/fits.csv")["loss"].notna().tolist() == [True, False, True]


@pytest.mark.parametrize("each", [["participant"], []])
def test_an_interrupted_fit_goes_on_from_where_it_was(each, monkeypatch):
    people([1, 2, 3])
    calls, learn = [], Logistic.learn

    def counted(self, state, block):
        calls.append(1)
        if len(calls) == limit:
            raise KeyboardInterrupt
        return learn(self, state, block)

    monkeypatch.setattr(Logistic, "learn", counted)
    limit = 0
    whole = cogloop.fit(study(each=each), jobs=1)
    needed = len(calls)
    limit = needed + needed * 2 // 3
    with pytest.raises(KeyboardInterrupt):
        cogloop.fit(study(each=each), jobs=1, out="out")
    assert FolderStore(Path("out/saved-fits")).size()
    assert cogloop.fit(study(each=each), jobs=1, out="out", resume=True)["fit"].identical(
        whole["fit"]
    )
    assert len(calls) <= 2 * needed + 4


def test_models_are_compared_beside_one_that_guesses(cli):
    table = people([2, 2, 2, 0], trials=150, offset=0)
    for name, fit in {"slope": {"fixed": "learner.offset"}, "both": {}}.items():
        Path(f"{name}.toml").write_text(
            cogloop.Scenario(study(each="participant", **fit)).to_toml()
        )
    assert cli("compare", "both.toml", "slope.toml", "--out", "out")[0] == 0
    summary = pd.read_csv("out/comparison.csv", index_col="model")
    assert [*summary.index] == ["slope", "both", "guessing"]
    assert summary.loc["guessing", "held_out"] == pytest.approx(600 * np.log(2))
    assert summary.loc["both", "aic"] == pytest.approx(
        sum(regression(own).aic for _, own in table.groupby("subject"))
    )
    assert summary["best_by_bic"].tolist() == [3, 0, 1]
    own = table[table["subject"] == 0]
    held_out = 0
    for fold in range(3):
        out = cogloop.in_fold(150, fold, 3)
        p = regression(own[~out]).predict(own[out][["x"]].assign(offset=1))
        held_out -= np.log(np.where(own["response"][out], p, 1 - p)).sum()
    assert pd.read_csv("out/fits.csv")["held_out"][0] == pytest.approx(held_out, rel=1e-4)
    assert Path("out/comparison.png").is_file()
    assert cli("compare", "both.toml", "slope.toml", "--out", "out")[0] == 2
    assert cli("compare", "both.toml", "slope.toml", "--out", "out", "--resume")[0] == 0
    for manifest in Path("out").rglob("manifest.json"):
        manifest.write_text(manifest.read_text().replace(f'"{np.__version__}"', '"0.0"'))
    again = "compare", "both.toml", "slope.toml", "--out", "out", "--resume"
    assert cli(*again)[0] == 2
    assert cli(*again, "--mix-versions")[0] == 0


def test_fits_to_different_data_are_not_compared():
    table = people([1, 2])
    table.assign(response=table["response"].mask(table.index == 7, 1 - table["response"])).to_csv(
        "other.csv", index=False
    )
    with pytest.raises(InputError, match="fitted to different data"):
        cogloop.compare(study(), study(path="other.csv"))


def test_recovery_finds_the_values_and_tells_the_models_apart():
    people([1, 1], trials=300)
    uses_x, uses_z = (
        study(Logistic(mix=mix), keys={"learner.slope": [0.5, 3]}) for mix in ((1, 0), (0, 1))
    )
    found = cogloop.recover(uses_x, uses_z, participants=12, jobs=1)
    assert (found.summary["spearman"] > 0.8).all()
    np.testing.assert_array_equal(found.sections[1].table.iloc[:, 1:], np.eye(2))


def test_a_design_without_people_can_be_recovered_from(cli):
    tables = {"stimulus": "shepard", "learner": {"kind": "alcove", "target": "category"}}
    tables |= {"training": {"epochs": 30}, "fit": {"keys": {"choice.scale": [0.1, 2]}}}
    Path("s.toml").write_text(cogloop.Scenario(tables).to_toml())
    assert cli("recover", "s.toml", "--participants", 10, "--out", "out")[0] == 0
    assert pd.read_csv("out/parameter-recovery.csv")["spearman"].item() > 0.8


@pytest.mark.parametrize(
    "learner", [Alcove(target="category"), "toy-noisy"], ids=["compiled", "random"]
)
def test_a_fit_scores_what_a_run_records(learner):
    Path("t.csv").write_text("type,block,error\n1,1,0.3\n1,3,0.1\n6,2,0.4\n")
    objective = {"kind": "squared-error", "value": "t/error", "path": "t.csv", "column": "error"}
    tables = {
        "seeds": 2,
        "stimulus": "shepard",
        "learner": Noisy(target="category") if learner == "toy-noisy" else learner,
        "phases": {"study": {"epochs": 2, "repeats": 2}, "test": {"learn": False}},
        "probes": {"t": "trial-choices"},
        "sweep": {"stimulus.type": [1, 6]},
        "fit": {
            "keys": ["choice.scale"],
            "objective": objective | {"match": {"type": "stimulus.type", "block": "epoch"}},
        },
    }
    (case,) = Problem(cogloop.Scenario(tables)).candidates[0].cases
    error = (
        cogloop.run(tables, settings={"choice.scale": 2})["t"]["error"]
        .mean("seed")
        .groupby("epoch")
        .mean()
    )
    expected = [
        error.sel(stimulus_type=t, epoch=e) - y
        for t, e, y in ((1, 1, 0.3), (1, 3, 0.1), (6, 2, 0.4))
    ]
    assert type(case.evaluate).__name__ == "ByScripts"
    np.testing.assert_allclose(case.evaluate({"choice.scale": 2.0}).residuals, expected)


@pytest.mark.parametrize(
    ("probe", "key"),
    [({}, "choice.scale"), ({"variable": "output", "rule": "softmax"}, "probes.t.rule.scale")],
)
def test_an_error_rate_is_fitted_without_a_trace_too(probe, key):
    Path("t.csv").write_text("block,error\n1,0.3\n3,0.1\n")
    objective = {"kind": "squared-error", "value": "t/error", "path": "t.csv", "column": "error"}
    tables = {
        "seeds": 2,
        "stimulus": "shepard",
        "learner": Alcove(target="category"),
        "probes": {"t": {"kind": "error-rate", "every": 1, **probe}},
        "fit": {"keys": [key], "objective": objective | {"match": {"block": "epoch"}}},
    }
    (case,) = Problem(cogloop.Scenario(tables)).candidates[0].cases
    error = cogloop.run(tables, settings={key: 3})["t"]["error"].mean("seed").sel(epoch=[1, 3])
    assert type(case.evaluate).__name__ == "ByScripts"
    np.testing.assert_allclose(case.evaluate({key: 3.0}).residuals, error - [0.3, 0.1])


def test_a_participant_without_responses_has_no_fit():
    table = people([1, 1])
    table.assign(response=table["response"].where(table["subject"] == 0)).to_csv(
        "people.csv", index=False
    )
    with pytest.warns(RuntimeWarning, match="participant = 1: .* no response to fit"):
        assert cogloop.fit(study(each="participant"))["fit"]["best_loss"].count() == 1


@component
class Noisy(cogloop.SupervisedLearner):
    def declare_state(self):
        return {"lean": Variable("target")}

    def declare_responses(self):
        return {"strengths": Variable("target")}

    def start(self, inputs, rng):
        return {"lean": rng.random(2)}

    def trial(self, state, trial):
        return {"strengths": state["lean"] + trial.rng.random(2) * trial.block.epoch}
