import math
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import cogloop
from cogloop import InputError, Variable, component, parameter
from toys import Line, scenario


@cogloop.register
@component
class Straight(cogloop.Learner):
    """Answers slope * x + offset, whatever it has seen."""

    slope: float = parameter(default=0.0, help="")
    offset: float = parameter(default=0.0, help="")
    whole: int = parameter(default=0, at_least=0, help="a further offset")
    idle: float = parameter(default=1.0, help="has no effect, but fails above 5")

    def declare_state(self):
        return {}

    def declare_responses(self):
        return {"y": Variable(), "stairs": Variable()}

    def start(self, inputs, rng):
        assert self.idle <= 5
        return {}

    def trial(self, state, trial):
        y = self.slope * trial.token[0] + self.offset + self.whole
        return {"y": y, "stairs": round(y)}


X, Y = [0, 1, 2, 3], [1.1, 2.8, 5.3, 6.9]
LINE = {"learner.slope": [-5, 5], "learner": {"offset": [0.01, 9]}}


def fitting(folder, keys=LINE, observed=Y, restarts=2, **objective):
    rows = [
        f"{name};{y}".replace(".", ",")
        for name, y in zip(["z0", "y1", "x2", "w3"], observed, strict=True)
    ]
    (folder / "people.csv").write_text("\n".join(["Name;Answer", *reversed(rows)]))
    table = {"path": folder / "people.csv", "column": "answer", "match": {"name": "item"}}
    objective = {"kind": "squared-error", "value": "p/y", **table, **objective}
    fit = {"keys": keys, "objective": objective, "restarts": restarts}
    return scenario(stimulus=Line(count=5), learner=Straight(), probes={"p": "response"}, fit=fit)


def test_least_squares_agrees_with_a_regression(tmp_path):
    found = cogloop.fit(fitting(tmp_path))["fit"]
    line = stats.linregress(X, Y)
    errors = line.slope * np.array(X) + line.intercept - Y
    assert found["best"].values == pytest.approx([line.slope, line.intercept], rel=1e-3)
    assert found["best_loss"] == found["loss"].min() == pytest.approx(errors @ errors, rel=1e-4)
    expected = [line.stderr, line.intercept_stderr]
    assert found["standard_error"].values == pytest.approx(expected, rel=1e-3)
    deviance = -2 * stats.norm.logpdf(errors, scale=errors.std()).sum()
    assert found["aic"].item() == pytest.approx(deviance + 2 * 3, abs=1e-3)
    assert found["bic"].item() == pytest.approx(deviance + math.log(4) * 3, abs=1e-3)


def test_the_likeliest_probability_is_the_pooled_share(tmp_path):
    shares = [0.1, 0.4, 0.0, 0.3]
    tables = fitting(tmp_path, {"learner.offset": [0, 1]}, shares, kind="likelihood", trials=10)
    found = cogloop.fit(tables)["fit"]
    assert found["best"].item() == pytest.approx(0.2, abs=1e-3)
    assert found["standard_error"].item() == pytest.approx(math.sqrt(0.2 * 0.8 / 40), rel=0.15)
    assert found["best_loss"].item() == pytest.approx(
        -stats.binom.logpmf([1, 4, 0, 3], 10, 0.2).sum(), rel=1e-4
    )


def test_a_flat_objective_and_whole_numbers_are_searched_too(tmp_path):
    stairs = cogloop.fit(fitting(tmp_path, {"learner.offset": [0, 9]}, [7] * 4, value="p/stairs"))
    whole = cogloop.fit(fitting(tmp_path, {"learner.whole": [0, 30]}, [7.2] * 4))
    assert stairs["fit"]["best_loss"] == 0
    assert whole["fit"]["best"].item() == 7


def test_any_value_can_be_maximised_and_failed_runs_are_ruled_out(tmp_path):
    tables = fitting(tmp_path, {"learner.slope": [-1, 3], "learner.idle": [0, 10]}, restarts=4)
    tables["fit"]["objective"] = {
        "kind": "value",
        "value": "p/y",
        "where": {"size": "big"},
        "goal": "max",
    }
    found = cogloop.fit(tables)["fit"]
    assert found["best_loss"].item() == pytest.approx(-3 * 3.5, rel=1e-2)
    assert np.isinf(found["loss"]).any()
    assert "aic" not in found


def test_restarts_agree_on_what_the_data_settle_and_not_on_what_they_leave_loose(tmp_path):
    ends = cogloop.fit(fitting(tmp_path, LINE | {"learner.idle": [0, 5]}, restarts=3))["fit"][
        "restart_best"
    ]
    assert np.ptp(ends.sel(key="learner.slope").values) < 0.05
    assert np.ptp(ends.sel(key="learner.idle").values) > 0.5


def test_the_command_writes_a_scenario_that_runs_and_fits_from_where_it_lies(cli, tmp_path):
    Path("study").mkdir()
    Path("study/s.toml").write_text(
        cogloop.Scenario(fitting(Path("study"), path="people.csv")).to_toml()
    )
    status, printed, _ = cli("fit", "study/s.toml", "--out", "a/b", "--jobs", 2)
    assert status == 0
    assert "AIC" in printed
    trace = xr.load_datatree("a/b/trace.nc")
    assert "people.csv" in trace.attrs["input_sha256"]
    assert cogloop.run("a/b/fitted.toml")["p"]["y"].identical(trace["p"]["y"])
    assert cogloop.fit("a/b/fitted.toml", jobs=1)["fit"].identical(trace["fit"])
    assert cli("fit", "study/s.toml", "--out", "a/b")[0] == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"keys": {"learner.slop": [0, 1]}}, "did you mean 'slope'"),
        ({"keys": {"learner.slope": [1, 0]}}, r"must be \[low, high\]"),
        ({"keys": {"learner.whole": [-1, 4]}}, "must be at least 0"),
        ({"keys": {"learner.idle": [6, 7]}}, "no values gave a score.*AssertionError"),
        ({"column": "answers"}, "did you mean 'Answer'"),
        ({"match": {"name": "itme"}}, "did you mean 'item'"),
        ({"match": {"name": "size"}}, "match.name: unknown size 'w3'"),
        ({"where": {"parity": 0}}, "match.name: unknown item 'w3'"),
        ({"kind": "likelihood", "trials": 5}, "shares from 0 to 1"),
    ],
)
def test_a_mistake_is_named(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        cogloop.fit(fitting(tmp_path, **changes))
