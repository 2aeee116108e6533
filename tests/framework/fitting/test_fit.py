"""Fits to a table, against SciPy and hand arithmetic."""

import math
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import optimize, stats

import cogloop
from cogloop import InputError, Variable, component, parameter
from cogloop.fitting.problem import Problem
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
        return {name: Variable() for name in ("y", "stairs", "ratio", "rough")}

    def start(self, inputs, rng):
        assert self.idle <= 5
        return {}

    def trial(self, state, trial):
        y = self.slope * trial.token[0] + self.offset + self.whole
        ratio, rough = trial.token[0] / (self.slope or 1), y + 0.3 * (y * 40 % 1 > 0.5)
        return {"y": y, "stairs": round(y), "ratio": ratio, "rough": rough}


X, Y = [0, 1, 2, 3], [1.1, 2.8, 5.3, 6.9]
LINE = {"learner.slope": [-5, 5], "learner": {"offset": [0.01, 9]}}


def fitting(folder, keys=LINE, observed=Y, restarts=2, intervals=False, **objective):
    rows = [
        f"{name};{y}".replace(".", ",")
        for name, y in zip(["z0", "y1", "x2", "w3"], observed, strict=True)
    ]
    (folder / "people.csv").write_text("\n".join(["Name;Answer", *reversed(rows)]))
    table = {"path": folder / "people.csv", "column": "answer", "match": {"name": "item"}}
    objective = {"kind": "squared-error", "value": "p/y", **table, **objective}
    fit = {"keys": keys, "objective": objective, "restarts": restarts, "intervals": intervals}
    return scenario(stimulus=Line(count=5), learner=Straight(), probes={"p": "response"}, fit=fit)


def test_least_squares_agrees_with_a_regression(tmp_path):
    found = cogloop.fit(fitting(tmp_path, intervals=True))["fit"]
    line = stats.linregress(X, Y)
    errors = line.slope * np.array(X) + line.intercept - Y
    assert found["best"].values == pytest.approx([line.slope, line.intercept], rel=1e-3)
    assert found["best_loss"] == found["loss"].min() == pytest.approx(errors @ errors, rel=1e-4)
    expected = [line.stderr, line.intercept_stderr]
    assert found["standard_error"].values == pytest.approx(expected, rel=1e-3)
    reach = stats.t(2).ppf(0.975) * np.array(expected)
    assert found["high"].values == pytest.approx(found["best"].values + reach, rel=1e-3)
    assert found["residual"].values == pytest.approx(-errors[::-1], abs=1e-4)
    assert [found[name] for name in ("converged", "restarts_agree", "jagged")] == [1, 1, 0]
    deviance = -2 * stats.norm.logpdf(errors, scale=errors.std()).sum()
    assert found["aic"].item() == pytest.approx(deviance + 2 * 3, abs=1e-3)
    assert found["bic"].item() == pytest.approx(deviance + math.log(4) * 3, abs=1e-3)


def test_the_likeliest_probability_is_the_pooled_share(tmp_path):
    shares = [0.1, 0.4, 0.0, 0.3]
    tables = fitting(tmp_path, {"learner.offset": [0, 1]}, shares, kind="likelihood", trials=10)
    tables["fit"]["intervals"] = True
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
    again = cogloop.fit("a/b/fitted.toml", jobs=1)["fit"]
    np.testing.assert_allclose(again["best"], trace["fit"]["best"], rtol=1e-5)
    assert cli("fit", "study/s.toml", "--out", "a/b")[0] == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"keys": {"learner.slop": [0, 1]}}, "did you mean 'learner.slope'"),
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


@component
class Given(cogloop.Stimulus):
    x: tuple[float, ...]

    def generate(self, rng):
        return cogloop.Items(np.array(self.x)[:, None])


def against(folder, x, table, keys, **objective):
    pd.DataFrame(table).to_csv(folder / "t.csv", index=False)
    objective = {"kind": "squared-error", "path": folder / "t.csv", "column": "y", **objective}
    fit = {"keys": keys, "objective": {"match": {"item": "item"}, **objective}}
    return scenario(stimulus=Given(x=x), learner=Straight(), probes={"p": "response"}, fit=fit)


@pytest.mark.parametrize(
    ("unit", "bounds"), [(1e-4, [1, 10]), (1, [1e-4, 1e4]), (1e6, [1e-6, 1e6])]
)
def test_neither_units_nor_bounds_change_a_fit(tmp_path, unit, bounds):
    x, y = np.array([1, 2, 3]) * unit, np.array([0.52, 0.98, 1.51]) * unit
    table = {"item": range(3), "y": y}
    found = cogloop.fit(against(tmp_path, x, table, {"learner.slope": bounds}, value="p/ratio"))
    best, covariance = optimize.curve_fit(lambda x, by: x / by, x / unit, y / unit)
    assert found["fit"]["best"].item() == pytest.approx(best[0], abs=1e-5)
    assert found["fit"]["standard_error"].item() == pytest.approx(covariance[0, 0] ** 0.5, rel=0.01)


def test_a_fit_that_is_cut_short_or_at_a_bound_says_so_and_has_no_interval(cli):
    for keys, flag, words in (
        ({"evaluations": 6}, {"converged": False}, "has not converged"),
        ({"keys": {"learner.slope": [-5, 1]}}, {"at_bound": "learner.slope"}, "at its bound"),
    ):
        tables = fitting(Path())
        tables["fit"] |= keys | {"intervals": True}
        Path("s.toml").write_text(cogloop.Scenario(tables).to_toml())
        _, printed, _ = cli("fit", "s.toml", "--out", "out", "--overwrite")
        assert words in printed
        assert "standard error" not in printed
        assert pd.read_csv("out/fits.csv").iloc[0].to_dict().items() >= flag.items()


def test_on_a_jagged_surface_the_interval_covers_all_that_the_data_allow(tmp_path):
    y = np.random.default_rng(0).normal(3, 0.5, 12)
    tables = against(
        tmp_path, [0] * 12, {"item": range(12), "y": y}, {"learner.offset": [1, 5]}, value="p/rough"
    )
    found = cogloop.fit(tables)["fit"]
    grid = np.linspace(1, 5, 4001)
    squares = (((grid + 0.3 * (grid * 40 % 1 > 0.5))[:, None] - y) ** 2).sum(axis=1)
    allowed = grid[11 * (squares / squares.min() - 1) <= stats.t(11).ppf(0.975) ** 2]
    assert found["jagged"]
    assert found["best_loss"] == pytest.approx(squares.min(), rel=1e-3)
    assert (found["low"].item(), found["high"].item()) == pytest.approx(
        (allowed.min(), allowed.max()), abs=0.15
    )
    assert found["standard_error"].isnull()


def test_a_long_table_needs_memory_in_proportion(tmp_path):
    x = np.arange(10_000.0)
    tables = against(
        tmp_path,
        x,
        {"item": range(10_000), "y": 2 * x + x % 2},
        {"learner.slope": [1, 3]},
        value="p/y",
    )
    tables |= {"training": {"epochs": 0}, "probes": {"p": {"kind": "response", "variable": "y"}}}
    (case,) = Problem(cogloop.Scenario(tables)).candidates[0].cases
    tracemalloc.start()
    assert case.evaluate({"learner.slope": 2.0}).loss == 5000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000**2 / 4


def test_each_swept_model_gets_a_fit_of_its_own(tmp_path):
    tables = fitting(tmp_path, {"learner.slope": [-5, 5]})
    together = cogloop.fit(
        tables | {"sweep": {"learner.whole": [0, 3]}}, out=tmp_path / "out", jobs=1
    )
    for whole in (0, 3):
        alone = cogloop.fit(tables, settings={"learner.whole": whole})
        assert together["fit"]["aic"].sel(learner_whole=whole) == alone["fit"]["aic"]
        assert together["p"]["y"].sel(learner_whole=whole).variable.equals(alone["p"]["y"].variable)
    assert pd.read_csv(tmp_path / "out/fits.csv")["model"].tolist() == [0, 3]


def test_conditions_can_share_a_slope_and_have_their_own_offsets(tmp_path):
    table = pd.DataFrame({"group": [*"aaaabbbb"], "item": X * 2, "y": [*Y, 3.2, 4.9, 7.4, 8.8]})
    tables = against(
        tmp_path, X, table, LINE, value="p/y", match={"item": "item", "group": "group"}
    )
    tables["fit"] |= {"each": "group", "shared": "learner.slope", "restarts": 1, "intervals": False}
    found = cogloop.fit(tables | {"sweep": {"group": {"a": {}, "b": {}}}})["fit"]
    design = np.column_stack([X * 2, table["group"] == "a", table["group"] == "b"]).astype(float)
    (slope, a, b), (squares,), *_ = np.linalg.lstsq(design, table["y"])
    np.testing.assert_allclose(found["best"], [[slope, a], [slope, b]], rtol=1e-4)
    assert float(found["best_loss"].sum()) == pytest.approx(squares)


def test_nothing_but_replicates_is_averaged_unasked(tmp_path):
    tables = fitting(tmp_path) | {"probes": {"p": {"kind": "response", "every": 1}}}
    with pytest.raises(InputError, match="would average p/y over epoch"):
        cogloop.fit(tables)


@component
class Prefers(cogloop.SupervisedLearner):
    """Its strengths are 1 for the first class, and 0 for the others."""

    random = False

    def declare_state(self):
        return {}

    def declare_responses(self):
        return {"strengths": Variable("target"), "prediction": Variable()}

    def start(self, inputs, rng):
        return {}

    def trial(self, state, trial):
        return {"strengths": np.eye(len(trial.block.inputs.classes))[0], "prediction": 0}


@pytest.mark.parametrize("value", ["asked/probability", "trials/probability"])
@pytest.mark.parametrize(
    ("table", "keys"),
    [
        ({"option": ["small"], "y": [0.72]}, {"trials": 50}),
        ({"option": ["small", "big"], "y": [0.72, 0.28]}, {"trials": 50}),
        ({"option": ["big", "small"], "y": [14, 36]}, {}),
        ({"option": ["small"] * 50, "y": [1] * 36 + [0] * 14}, {"trials": 1}),
    ],
    ids=["a share", "a share for each option", "counts", "a row a choice"],
)
def test_36_of_50_choices_count_once_however_they_are_written(tmp_path, table, keys, value):
    objective = {"kind": "likelihood", "value": value, "match": {"option": "target"}, **keys}
    tables = against(tmp_path, [0], table, {"choice.scale": [0, 500]}, **objective)
    probes = {"asked": "choices", "trials": "trial-choices"}
    tables |= {"stimulus": Line(), "learner": Prefers(target="size"), "probes": probes}
    found = cogloop.fit(tables)["fit"]
    assert found["best"].item() == pytest.approx(math.log(36 / 14), abs=1e-4)
    assert found["standard_error"].item() == pytest.approx((50 * 0.72 * 0.28) ** -0.5, rel=0.005)
    ways = math.log(math.comb(50, 36)) * (len(table["y"]) == 50)
    assert found["best_loss"].item() == pytest.approx(ways - stats.binom.logpmf(36, 50, 0.72))


def test_three_options_have_a_multinomial_likelihood(tmp_path):
    table = {"option": ["z0", "y1", "x2"], "y": [20, 7, 3]}
    objective = {"kind": "likelihood", "value": "c/probability", "match": {"option": "target"}}
    tables = against(tmp_path, [0], table, {"choice.scale": [0, 5]}, **objective)
    tables |= {
        "stimulus": Line(count=3),
        "learner": Prefers(target="item"),
        "probes": {"c": "choices"},
    }
    expected = stats.multinomial.logpmf([20, 7, 3], 30, [2 / 3, 1 / 6, 1 / 6])
    assert cogloop.fit(tables)["fit"]["best_loss"].item() == pytest.approx(-expected)
