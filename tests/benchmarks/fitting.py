"""Fits to people's trials, beside plain NumPy and cpm."""

import itertools
import os
import runpy
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Check, agreement, race, release, versus

import cogloop
from cogloop import Variable, parameter
from cogloop.fitting.problem import Problem

alcove = runpy.run_path(Path(__file__).parents[1] / "plain/alcove.py")["alcove"]
LEWANDOWSKY = Path(os.environ.get("COGLOOP_DATA", ""), "trials/lewandowsky2011.csv").absolute()
FEATURES = ["x1", "x2", "x3"]
VALUES = {"specificity": 3.0, "attention_rate": 0.1, "weight_rate": 0.1}
COLUMNS = {"participant": "participant", "feedback": "category", "response": "response"}


def study(path):
    trials = {"path": path, "features": FEATURES, "restart": "type", **COLUMNS}
    choice = {"kind": "softmax", "guessing": 0.01}
    return {"trials": trials, "learner": "alcove", "choice": choice, "fit": {"each": "participant"}}


def plain_loss(table):
    """Makes a function for one pass over a table, which gives minus the log-likelihood."""
    runs = [
        (run[FEATURES].to_numpy(float), run["category"].to_numpy(), run["response"].to_numpy())
        for _, run in table.groupby(["participant", "type"], sort=False)
    ]

    def one_pass():
        given = [
            alcove(x, right, scale=1, **VALUES)[range(len(x)), said] for x, right, said in runs
        ]
        return -np.log(0.005 + 0.99 * np.concatenate(given)).sum()

    return one_pass


def one_evaluation():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(2, size=(700, 4)), columns=[*FEATURES, "response"])
    table = table.assign(
        participant=1, type=np.arange(700) // 117, category=table["x1"] ^ table["x2"]
    )
    table.to_csv("one.csv", index=False)
    (case,) = Problem(cogloop.Scenario(study("one.csv"))).candidates[0].cases
    values = {f"learner.{name}": value for name, value in VALUES.items()} | {"choice.scale": 1.0}
    nudges = itertools.count()  # A fit reuses its last simulation if the learner is unchanged.

    def evaluate():
        return case.evaluate(values | {"learner.specificity": 3 + next(nudges) * 1e-15}).loss

    ours, plain = race({"cogloop": evaluate, "plain ALCOVE": plain_loss(table)})
    return versus(ours, plain, check=agreement(ours.answer, plain.answer, 1e-9), target=25)


def all_113():
    one_evaluation()  # Compiles.
    contestants = {
        "cogloop": lambda: float(cogloop.fit(study(LEWANDOWSKY), jobs=1)["fit"]["best_loss"].sum()),
        "50 passes of plain ALCOVE": plain_loss(pd.read_csv(LEWANDOWSKY)),
    }
    ours, plain = race(contestants, turns=1, seconds=0, warm_up=False)
    check = Check(f"summed loss {ours.answer:,.0f}", ours.answer <= 35_100)
    return versus(ours, plain._replace(seconds=50 * plain.seconds), check=check, target=1)


@cogloop.component
class Bandit(cogloop.SupervisedLearner):
    """The delta rule for the arm that was pulled. The features are that arm and its reward."""

    random = False

    rate: float = parameter(default=0.5, fit=(1e-10, 1), help="")

    def declare_state(self):
        return {"values": Variable("target")}

    def declare_responses(self):
        return {"strengths": Variable("target")}

    def start(self, inputs, rng):
        return {"values": np.full(2, 0.5)}

    @cogloop.compiled
    def trial(self, state, trial):
        before, arm = state["values"].copy(), int(trial.token[0])
        if trial.learning:
            state["values"][arm] += self.rate * (trial.token[1] - before[arm])
        return {"strengths": before}


def gamblers(people=100, trials=100):
    rng, rows = np.random.default_rng(0), []
    for person in range(people):
        rate, scale, values = rng.uniform(0.1, 0.6), rng.uniform(2, 6), np.full(2, 0.5)
        for _ in range(trials):
            arm = int(rng.random() < 1 / (1 + np.exp(scale * (values[0] - values[1]))))
            reward = int(rng.random() < (0.3, 0.7)[arm])
            values[arm] += rate * (reward - values[arm])
            rows.append((person, arm, reward))
    return pd.DataFrame(rows, columns=["ppt", "response", "reward"])


def users_model_in_cpm(data):
    from cpm.generators import Parameters, Value, Wrapper

    def trial(parameters, trial):
        values, arm = np.array(parameters.values, dtype=float), int(trial.response)
        second = 1 / (1 + np.exp(float(parameters.scale) * (values[0] - values[1])))
        values[arm] += float(parameters.rate) * (trial.reward - values[arm])
        return {"values": values, "dependent": np.array([second])}

    prior = {"prior": "uniform", "args": {"a": 0, "b": 10}}
    parameters = Parameters(
        rate=Value(value=0.5, lower=1e-10, upper=1, **prior),
        scale=Value(value=5, lower=0, upper=10, **prior),
        values=np.full(2, 0.5),
    )
    return Wrapper(model=trial, data=data, parameters=parameters)


def built_in_model_of_cpm(data):
    from cpm.applications.reinforcement_learning import RLRW

    return RLRW(data=data, dimensions=2, parameters_settings=[[0.5, 1e-10, 1], [5, 0, 10]])


def against_cpm(model, target, **options):
    """By default cpm makes one start, and cogloop four."""
    from cpm.optimisation import FminBound, minimise

    table = gamblers()
    table.assign(arm=table["response"]).to_csv("bandit.csv", index=False)
    trials = {"path": "bandit.csv", "features": ["arm", "reward"], "participant": "ppt"}
    trials |= {"feedback": "response", "response": "response"}
    fit = {"each": "participant", "keys": {"learner.rate": [1e-10, 1], "choice.scale": [0, 10]}}
    data = table.assign(observed=table["response"], arm_left=1, arm_right=2)
    data = data.assign(reward_left=table["reward"], reward_right=table["reward"])

    def ours(**changes):
        tables = {"trials": trials | changes, "learner": Bandit(), "fit": fit | options}
        return float(cogloop.fit(tables, jobs=1)["fit"]["best_loss"].sum())

    def theirs(data=data):
        search = FminBound(
            model=model(data[data["ppt"] == 0]),
            data=data.groupby("ppt"),
            minimisation=minimise.LogLikelihood.bernoulli,
            initial_guess=[[0.5, 5]],
            approx_grad=True,
        )
        search.optimise()
        return float(search.export()["fun"].sum())

    with warnings.catch_warnings(action="ignore"):
        # One person first, so that neither is timed while it compiles.
        ours(rows={"ppt": 0})
        theirs(data[data["ppt"] == 0])
        laps = race(
            {"cogloop": ours, release("cpm-toolbox"): theirs}, turns=1, seconds=0, warm_up=False
        )
    losses = [lap.answer for lap in laps]
    check = Check(
        f"summed loss {losses[0]:,.1f} against {losses[1]:,.1f}", losses[0] <= losses[1] + 0.01
    )
    return versus(*laps, check=check, target=target)


def cases(options):
    yield "one evaluation of ALCOVE on 700 trials", one_evaluation
    if LEWANDOWSKY.is_file():
        yield "ALCOVE fitted to each of 113 people", all_113
    yield (
        "100 people, a delta rule that the user wrote",
        partial(against_cpm, users_model_in_cpm, 10),
    )
    yield (
        "the same with one start, as cpm makes",
        partial(against_cpm, users_model_in_cpm, 10, restarts=1),
    )
    yield (
        "100 people, against cpm's own compiled delta rule",
        partial(against_cpm, built_in_model_of_cpm, 2),
    )
