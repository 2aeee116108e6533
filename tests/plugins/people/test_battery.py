"""The command, on a stranger's learners and a lab's own experiments."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cogloop
from cogloop import InputError, Scenario
from cogloop.fitting.evaluators import ByRuns, ByScripts
from cogloop.fitting.problem import Problem

PLUGIN = '''
import numpy as np
from cogloop import Learner, SupervisedLearner, Variable, component, parameter

@component
class Tally(SupervisedLearner):
    """Counts the classes that came with each item."""
    random = False
    def declare_state(self):
        return {"counts": Variable("corner", "target")}
    def declare_responses(self):
        return {"strengths": Variable("target")}
    def start(self, inputs, rng):
        return {"counts": np.zeros((8, len(inputs.classes)))}
    def trial(self, state, trial):
        counts = state["counts"][int(trial.token @ [4, 2, 1])]
        before = counts.copy()
        if trial.learning:
            counts[trial.target] += 1
        return {"strengths": before}

@component
class Average(Learner):
    """Remembers the mean item."""
    def declare_state(self):
        return {"mean": Variable("feature")}
    def declare_responses(self):
        return {"mismatch": Variable(), "activity": Variable("feature")}
    def start(self, inputs, rng):
        return {"mean": np.full(inputs.values.shape[1], 0.5)}
    def trial(self, state, trial):
        gap = trial.token - state["mean"]
        state["mean"] = state["mean"] + 0.1 * gap * trial.learning
        return {"mismatch": abs(gap).mean(), "activity": gap}

@component
class Broken(Tally):
    """Fails."""
    def trial(self, state, trial):
        raise ZeroDivisionError("a slip")
'''
LAB = """
seeds = 1
stimulus = "shepard"
learner = { kind = "alcove", target = "category" }
training = { epochs = 2 }
probes.choices = "trial-choices"

[fit.objective]
kind = "squared-error"
value = "choices/error"
path = "NAME.csv"
column = "error"
match = { block = "epoch" }

[[claims]]
claim = "errors fall"
value = "choices/error"
increasing = [{ epoch = 2 }, { epoch = 1 }]
"""
OWN = ("--plugin", "mine.py", "--experiment", "easy.toml", "--experiment", "hard.toml")


@pytest.fixture
def lab(cli):
    Path("mine.py").write_text(PLUGIN)
    for name, error in (("easy", 0.1), ("hard", 0.3)):
        Path(f"{name}.toml").write_text(LAB.replace("NAME", name))
        Path(f"{name}.csv").write_text(f"block,error\n1,0.5\n2,{error}\n")
    return lambda *arguments: cli("battery", *arguments, "--out", "out", "--jobs", 1)


def test_a_strangers_learner_meets_a_labs_experiments(lab, cli):
    assert lab("tally", *OWN)[0] == 0
    grid, fits = pd.read_csv("out/grid.csv"), pd.read_csv("out/fits.csv")
    # In block 2 the error is 1 / (1 + e^scale). A single scale must settle for an error of 0.2.
    assert fits["choice.scale"].tolist() == pytest.approx(np.log([9, 7 / 3, 4]), abs=1e-3)
    assert grid["loss"].tolist() == pytest.approx([0, 0], abs=1e-9)
    assert grid["single_loss"].tolist() == pytest.approx([0.01, 0.01], abs=1e-5)
    assert grid["ordering"].tolist() == ["yes", "yes"]

    stored = cogloop.run("out/easy-fitted.toml", jobs=1)
    assert stored["misfit"]["loss"].item() == pytest.approx(0, abs=1e-9)
    assert stored["runs"]["seed"].values.tolist() == [1000, 1001, 1002]
    assert [each.surprising for each in cogloop.verdicts(stored)] == [False]

    assert "holds an earlier result" in lab("tally", *OWN)[2]
    saved = {path: path.stat().st_mtime_ns for path in Path("out").rglob("*.run.zip")}
    assert lab("tally", *OWN, "--resume")[0] == 0
    assert saved
    assert saved == {path: path.stat().st_mtime_ns for path in Path("out").rglob("*.run.zip")}
    assert pd.read_csv("out/grid.csv").equals(grid)


def test_a_pairing_that_cannot_work_says_why_and_spares_the_rest(lab):
    chosen = "--experiment", "easy.toml", "--experiment", "correlated-features"
    status, output, _ = lab("broken", "average", "--plugin", "mine.py", *chosen)
    grid = pd.read_csv("out/grid.csv", index_col=["experiment", "model"])
    assert status == 1
    assert "a slip" in grid.loc[("easy", "broken"), "why_not"]
    assert "only from feedback" in output
    assert grid.loc[("easy", "average"), "ordering"] == "yes"  # Through a read-out.
    assert grid.loc[("correlated-features", "average"), "ordering"] == "no"  # A mean has none.


@pytest.mark.parametrize(
    ("swept", "message"),
    [("learner.specificity", "a battery sweeps the models"), ("stimulus.type", "open; match it")],
)
def test_a_sweep_that_is_not_part_of_the_design_is_refused(lab, swept, message):
    Path("easy.toml").write_text(f'{Path("easy.toml").read_text()}[sweep]\n"{swept}" = [1, 2]')
    assert message in lab("tally", *OWN)[2]


def test_each_persons_best_model_is_found(cli):
    rng, rows = np.random.default_rng(0), []
    corners = rng.integers(2, size=(120, 2))
    for who, right in (("linear", corners[:, 0]), ("xor", corners[:, 0] ^ corners[:, 1])):
        rows += [(who, *corner, each, each) for corner, each in zip(corners, right, strict=True)]
    pd.DataFrame(rows, columns=[*"wxyfr"]).to_csv("people.csv", index=False)
    columns = {"features": ["x", "y"], "participant": "w", "feedback": "f", "response": "r"}
    tables = {"trials": {"path": "people.csv", **columns}, "fit": {"each": "participant"}}
    Path("people.toml").write_text(Scenario(tables).to_toml())
    found = cogloop.battery("rescorla-wagner", "gcm", experiments=["people.toml"], jobs=1)
    assert "xor" in found.sections[1].table.set_index("model").loc["gcm", "participants"]
    fitted = found.fits.groupby("model", sort=False)["loss"].sum()
    assert found.summary["loss"].tolist() == pytest.approx(fitted.tolist(), rel=1e-4)


@pytest.mark.parametrize(
    ("learners", "experiments", "message"),
    [
        (["alcov"], ["item-order"], "alcove"),
        (["som"], ["six-type"], "six-types"),
        (["som", "som"], ["item-order"], "more than one model is named som"),
    ],
)
def test_a_wrong_name_is_refused(learners, experiments, message):
    with pytest.raises(InputError, match=message):
        cogloop.battery(*learners, experiments=experiments)


@pytest.mark.parametrize(
    "inner", ["dpan", {"kind": "som", "rows": 2, "cols": 2}, {"kind": "hopfield"}]
)
def test_remembered_cues_give_what_a_run_gives(inner):
    objective = {"kind": "value", "value": "choices/error", "goal": "min"}
    scenario = Scenario(
        {
            "seeds": 2,
            "stimulus": "shepard",
            "learner": {"kind": "read-out", "learner": inner, "target": "category"},
            "phases": {"learn": {"epochs": 3}, "test": {"learn": False}},
            "probes": {"choices": {"kind": "trial-choices", "phases": ["test"]}},
            "fit": {"objective": objective},
        }
    )
    problem = Problem(scenario)
    quick = problem.candidates[0].cases[0].evaluate
    assert isinstance(quick, ByScripts)
    about = {"cache": problem.plan.cache, "objective": problem.objective, "case": {}, "where": {}}
    slow = ByRuns(lists=(), scenario=scenario, **about)
    changes = [{"learner.learner.rate": 0.9}] if inner == "dpan" else []
    for values in ({"learner.rate": 0.1}, {"learner.rate": 0.5}, *changes):
        assert quick(values).loss == pytest.approx(slow(values).loss, abs=1e-12)
