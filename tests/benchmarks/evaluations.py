"""What surrounds a model in one evaluation of a fit: the loop over trials, or a whole run."""

import itertools
from functools import partial

import numpy as np
import pandas as pd
from harness import Row, agreement, duration, figure, flagged, race

import cogloop
from cogloop import Variable, parameter
from cogloop.fitting.problem import Problem
from cogloop_basics import Taxonomy
from cogloop_dpan import DPAN

TRIALS, RATE = 1000, 0.1


@cogloop.component
class Delta(cogloop.SupervisedLearner):
    """The delta rule, left as plain Python."""

    random = False

    rate: float = parameter(default=0.5, fit=(0, 1), help="")

    def declare_state(self):
        return {"weights": Variable("target", "feature")}

    def declare_responses(self):
        return {"strengths": Variable("target")}

    def start(self, inputs, rng):
        return {"weights": np.zeros((2, inputs.values.shape[1]))}

    def trial(self, state, trial):
        strengths = state["weights"] @ trial.token
        if trial.learning:
            error = -strengths
            error[trial.target] += 1
            state["weights"] += self.rate * np.outer(error, trial.token)
        return {"strengths": strengths}


def bare_loss(items, classes, responses):
    weights, given = np.zeros((2, items.shape[1])), []
    for token, target in zip(items, classes, strict=True):
        strengths = weights @ token
        error = -strengths
        error[target] += 1
        weights += RATE * np.outer(error, token)
        given.append(strengths)
    odds = np.exp(given)
    return -np.log(odds[np.arange(len(odds)), responses] / odds.sum(axis=1)).sum()


def evaluator(tables):
    (case,) = Problem(cogloop.Scenario(tables)).candidates[0].cases
    nudges = itertools.count()  # A fit reuses its last simulation if the learner is unchanged.
    return lambda: case.evaluate({"learner.rate": RATE + next(nudges) * 1e-16}).loss


def beside(evaluation, bare, most=None):
    ours, alone = race({"cogloop": evaluation, "alone": bare})
    ratio, check = ours.seconds / alone.seconds, agreement(ours.answer, alone.answer, 1e-9)
    met = most is None or ratio <= most
    cells = {
        "an evaluation": duration(ours.seconds),
        "the model alone": duration(alone.seconds),
        "ratio": flagged(f"{ratio:.2f}", met),
        "target, at most": figure(most) if most else "",
        "answers": flagged(check.text, check.passed),
    }
    return Row(cells, met, check.passed)


def plain_trial():
    features = ["x1", "x2", "x3"]
    cells = np.random.default_rng(0).integers(2, size=(TRIALS, 5))
    pd.DataFrame(cells, columns=[*features, "class", "response"]).to_csv("one.csv", index=False)
    trials = {"path": "one.csv", "features": features, "feedback": "class", "response": "response"}
    choice = {"kind": "softmax", "scale": 1, "guessing": 0}
    fit = {"keys": {"learner.rate": [0, 1]}}
    evaluation = evaluator({"trials": trials, "learner": Delta(), "choice": choice, "fit": fit})
    bare = partial(bare_loss, cells[:, :3].astype(float), cells[:, 3].tolist(), cells[:, 4])
    return beside(evaluation, bare, most=1.2)


def whole_run():
    stimulus = Taxonomy(tokens=10)
    objective = {"kind": "value", "value": "end/mismatch", "goal": "min"}
    tables = {
        "stimulus": stimulus,
        "learner": "dpan",
        "probes": {"end": {"kind": "response", "variable": "mismatch"}},
        "fit": {"keys": {"learner.rate": [0.01, 0.5]}, "objective": objective},
    }
    items = stimulus.items().values

    def alone():
        return (
            cogloop.train(DPAN(rate=RATE), items)
            .respond(items, "mismatch")["mismatch"]
            .values.mean()
        )

    return beside(evaluator(tables), alone)


def cases(options):
    yield f"a `trial` in plain Python, {TRIALS:,} times, against a bare loop", plain_trial
    yield "a whole run of DPAN, against `train` and `respond`", whole_run
