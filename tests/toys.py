"""Small components, written as a stranger would, one for each shape of model the core must fit."""

import os
import signal
from pathlib import Path

import numpy as np
import xarray as xr

import cogloop
from cogloop import Stage, Variable, component, parameter


@component
class Line(cogloop.Stimulus):
    """Items (n, 2n + 1), named by letter, with unsorted labels."""

    random = False
    count: int = parameter(default=10, at_least=1, help="items")

    def generate(self, rng):
        n = np.arange(self.count)
        return cogloop.Items(
            np.stack([n, 2 * n + 1], axis=1).astype(float),
            names=[f"{chr(122 - each % 26)}{each}" for each in n],
            features=["x", "twice"],
            labels={"size": np.where(n < 3, "small", "big"), "parity": n % 2},
        )


@component
class Tally(cogloop.Learner):
    """Per trial: adds up its tokens, with noise on request."""

    noise: float = parameter(default=0.0, at_least=0, help="of each addition")
    units: int = parameter(default=3, at_least=1, help="length of an array of whole numbers")
    fail_after: int | None = parameter(default=None, help="trials before the total turns NaN")

    def declare_state(self):
        return {"total": Variable("feature"), "seen": Variable(), "ids": Variable("unit")}

    def declare_responses(self):
        return {"x": Variable(), "before": Variable(), "winner": Variable(), "mismatch": Variable()}

    def start(self, inputs, rng):
        return {"total": np.zeros(inputs.values.shape[1]), "seen": 0, "ids": np.arange(self.units)}

    def trial(self, state, trial):
        before, x = int(state["seen"]), trial.token[0]
        if trial.learning:
            state["total"] += trial.token + self.noise * trial.block.rng.normal(size=2)
            state["seen"] += 1
            if self.fail_after is not None and before >= self.fail_after:
                state["total"][0] = np.nan
        return {"x": x, "before": before, "winner": int(x) % 2, "mismatch": 1 / (1 + before)}


@component
class Batches(cogloop.Learner):
    """In batches: its state grows by the size of each update."""

    batch: int | None = parameter(default=None, help="trials to an update; left out, an epoch")
    enough: int | None = parameter(default=None, help="updates after which it has converged")

    def declare_state(self):
        return {"sizes": Variable("update")}

    def declare_responses(self):
        return {}

    def start(self, inputs, rng):
        return {"sizes": np.zeros(0, dtype=np.uint8)}

    def stages(self, epochs, trials):
        return (Stage(epochs, batch=self.batch or trials, shuffled=False),)

    def learn(self, state, block):
        state["sizes"] = np.append(state["sizes"], np.uint8(len(block)))
        return {}

    def converged(self, state, stage):
        return len(state["sizes"]) == self.enough


@component
class Layers(cogloop.Learner):
    """Layer by layer: the first learns the mean, the second the mean square of what is left."""

    def declare_state(self):
        return {"lower": Variable("feature"), "upper": Variable("feature")}

    def declare_responses(self):
        return {}

    def start(self, inputs, rng):
        return {"lower": np.zeros(2), "upper": np.zeros(2)}

    def stages(self, epochs, trials):
        return Stage(2, "lower", batch=trials), Stage(3, "upper", batch=trials)

    def stage_inputs(self, state, stage, inputs, rng):
        if stage.name == "lower":
            return inputs
        return inputs.derive((inputs.values - state["lower"]) ** 2)

    def learn(self, state, block):
        state[block.stage.name] = block.tokens.mean(axis=0)
        return {}


@component
class Means(cogloop.SupervisedLearner):
    """Supervised: answers with the class whose mean is nearest."""

    def declare_state(self):
        return {"sums": Variable("target", "feature"), "counts": Variable("target")}

    def declare_responses(self):
        return {"prediction": Variable(), "told": Variable()}

    def start(self, inputs, rng):
        classes = len(inputs.classes)
        return {"sums": np.zeros((classes, inputs.values.shape[1])), "counts": np.zeros(classes)}

    def trial(self, state, trial):
        means = state["sums"] / np.maximum(state["counts"], 1)[:, None]
        prediction = ((means - trial.token) ** 2).sum(axis=1).argmin()
        if trial.learning:
            state["sums"][trial.target] += trial.token
            state["counts"][trial.target] += 1
        return {"prediction": prediction, "told": trial.target is not None}


@component
class Settler(cogloop.Learner):
    """With settling dynamics: three steps of halving, before and after inhibition."""

    attends_to = ("cue", "settling")

    def declare_state(self):
        return {}

    def declare_responses(self):
        return {"states": Variable("step", "feature")}

    def start(self, inputs, rng):
        return {}

    def trial(self, state, trial):
        inhibition, memory = trial.block.inhibition, trial.block.memory
        episode = cogloop.Episode.blank(2, 2)
        episode.token[:] = episode.cue[:] = trial.token
        episode.prototype[:] = first = trial.token / 8
        second = np.full(2, np.nan)
        if inhibition.inhibit(episode, memory):
            second = episode.cue
            for _ in range(3):
                second = inhibition.modulate(second, episode, memory) / 2
        return {"states": [first, second]}


@component
class Familiar(cogloop.Inhibition):
    """Takes what it prepared, the largest training token, from the activity at each step."""

    acts_on = ("settling",)

    def declare_memory(self):
        return {"familiar": Variable("feature")}

    def prepare(self, model, tokens):
        return {"familiar": tokens.max(axis=0)}

    def inhibit(self, episode, memory):
        return bool(memory)

    def modulate(self, activity, episode, memory):
        return activity - memory["familiar"]


@component
class Greedy(cogloop.Probe):
    """Draws random numbers and, on request, tries to write to the state."""

    meddle: bool = parameter(default=False, help="write to the state")

    def declare(self, learner, items):
        return {"draw": Variable()}

    def observe(self, moment):
        if self.meddle:
            moment.model.arrays["total"][0] = 0
        return {"draw": moment.rng.random(7).sum()}


@component
class Mishap(cogloop.Probe):
    """Ends its own process at a given point, for as long as a trigger file exists."""

    trigger: str = parameter(help="the file")
    seed: int = parameter(default=0, help="the run")
    after: int = parameter(default=0, help="trials")
    once: bool = parameter(default=True, help="whether it removes the trigger")
    interrupt: bool = parameter(default=False, help="Ctrl-C rather than sudden death")

    def declare(self, learner, items):
        return {}

    def observe(self, moment):
        due = moment.model.seed == self.seed and moment.model.arrays["seen"] >= self.after
        if due and Path(self.trigger).exists():
            if self.once:
                Path(self.trigger).unlink()
            if self.interrupt:
                # A shell starts background jobs with Ctrl-C ignored.
                signal.signal(signal.SIGINT, signal.default_int_handler)
                signal.raise_signal(signal.SIGINT)
            os._exit(9)
        return {}


@component
class Gaps(cogloop.Analysis):
    """Across runs: the absolute difference of a number between every two seeds."""

    value: str = parameter(help="the number")

    def declare(self, layout):
        cogloop.find(layout, self.value)
        return {"gap": Variable("seed_a", "seed_b")}

    def analyse(self, trace):
        values = cogloop.masked(trace, self.value).reset_coords(drop=True)
        return xr.Dataset({"gap": abs(values.rename(seed="seed_a") - values.rename(seed="seed_b"))})


for toy in (Line, Tally, Batches, Layers, Means, Settler, Familiar, Greedy, Mishap, Gaps):
    cogloop.register(toy, f"toy-{toy.__name__}")


def scenario(**tables):
    """Tally on Line for one epoch, with some tables replaced."""
    training = {} if "phases" in tables else {"training": {"epochs": 1}}
    return {"stimulus": "toy-line", "learner": "toy-tally", **training, **tables}
