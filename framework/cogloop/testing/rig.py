"""The small scenario in which a component is checked."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from cogloop.api import run
from cogloop.components.parameters import Component, component
from cogloop.data.items import Items
from cogloop.data.trials import Inputs
from cogloop.data.variables import Arrays, Variable, Variables
from cogloop.errors import CogloopError
from cogloop.interfaces.block import Trial
from cogloop.interfaces.inhibition import Episode
from cogloop.interfaces.learner import Learner
from cogloop.interfaces.probe import Moment, Probe
from cogloop.interfaces.stimulus import Stimulus
from cogloop.scenario.document import Scenario
from cogloop.scenario.plan import Plan
from cogloop.simulation.loop import PhasedRun
from cogloop.trace.reading import problems


@component
class Bits(Stimulus):
    def generate(self, rng: np.random.Generator) -> Items:
        category = np.array([*"bacbabbcabbac"])
        return Items(rng.integers(2, size=(13, 7)).astype(float), labels={"category": category})


@component
class Nearest(Learner):
    """Competitive learning that gives a second answer after any kind of inhibition."""

    attends_to = ("cue", "gains", "barred", "settling")

    def declare_state(self) -> Variables:
        return {"weights": Variable("unit", "feature")}

    def declare_responses(self) -> Variables:
        return {name: Variable() for name in ("winner", "second", "mismatch")} | {
            "activity": Variable("unit")
        }

    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        return {"weights": rng.random((3, inputs.values[0].size))}

    def trial(self, state: Arrays, trial: Trial) -> Mapping[str, Any]:
        weights, token, block = state["weights"], trial.token.ravel(), trial.block
        activity = np.exp(-abs(weights - token).mean(axis=1))
        answers = [activity.argmax()]
        episode = Episode.blank(len(token), len(weights))
        episode.token[:] = episode.cue[:] = token
        episode.prototype[:], episode.activity[:] = weights[answers[0]], activity
        if block.inhibition.inhibit(episode, block.memory):
            again = block.inhibition.modulate(
                weights @ (episode.gains * episode.cue), episode, block.memory
            )
            answers.append(np.where(episode.barred, -np.inf, again).argmax())
        if trial.learning:
            weights[answers] += 0.1 * (token - weights[answers])
        return {
            "winner": answers[0],
            "second": answers[-1],
            "mismatch": 1 - activity.max(),
            "activity": activity,
        }


@component
class Responses(Probe):
    def declare(self, learner: Learner, items: Items) -> Variables:
        return {name: each.over("item") for name, each in learner.declare_responses().items()}

    def observe(self, moment: Moment) -> Arrays:
        return moment.model.responses(moment.items.values, moment.model.learner.declare_responses())


@component
class Learned(Probe):
    def declare(self, learner: Learner, items: Items) -> Variables:
        return learner.declare_state()

    def observe(self, moment: Moment) -> Arrays:
        return moment.model.arrays


@component
class Watcher(Learned):
    """Cuts blocks, and asks for every response while the learner learns."""

    names: tuple[str, ...]

    def follows(self) -> tuple[str, ...]:
        return self.names


class Rig:
    def __init__(self, subject: Component, tables: Mapping[str, Any]) -> None:
        self.subject, self.name = subject, type(subject).__name__
        self.tables: dict[str, Any] = {
            "stimulus": Bits(),
            "learner": Nearest(),
            "training": {"epochs": 3},
            "seeds": 2,
        }
        self.tables |= tables
        self.probes = {
            "sample": Responses(every=1),
            "learned": Learned(),
            **tables.get("probes", {}),
        }
        if subject.family == "probe":
            self.probes["subject"] = subject
        elif subject.family == "analysis":
            self.tables["analyses"] = {**tables.get("analyses", {}), "subject": subject}
        elif subject.family == "transform":
            self.tables["stimulus"] = tables.get("stimulus", Bits()).changed(transforms=[subject])
        else:
            self.tables[subject.family] = subject

    def plan(self) -> Plan:
        return Plan(Scenario(self.tables | {"probes": self.probes}))

    def trace(self, **probes: Any) -> xr.DataTree:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "not everything finished")
            trace = run(self.tables | {"probes": self.probes | probes}, jobs=1)
        if failed := problems(trace):
            hint = " Work on a copy: only `learn` may write, and only to the state." * (
                "read-only" in failed[0]
            )
            raise AssertionError(f"{self.name} failed in a run ({failed[0]}).{hint}")
        return trace

    def unstarted(self) -> tuple[PhasedRun, Items]:
        """A run that has not started, and its items."""
        pairing = (plan := self.plan()).conditions[0].pairing
        items = plan.cache.get(pairing.experiment, 0).items
        try:
            unstarted = pairing.run(self.name, 0, items, None, tuple(pairing.experiment.probes))
        except CogloopError as error:
            raise AssertionError(str(error)) from error
        assert isinstance(unstarted, PhasedRun)
        return unstarted, items
