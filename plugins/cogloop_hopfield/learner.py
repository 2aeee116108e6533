"""The Hopfield net's parameters, state and responses."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

import attrs
import numpy as np

from cogloop import (
    Array,
    Arrays,
    Block,
    InputError,
    InputRange,
    Inputs,
    Items,
    Learner,
    Model,
    NoInhibition,
    Stage,
    Variable,
    Variables,
    component,
    join,
    parameter,
)
from cogloop_hopfield.measures import (
    bipolar,
    energy,
    fingerprint,
    stability_profile,
    stability_ratio,
)

if TYPE_CHECKING:
    import xarray as xr

    from cogloop_hopfield.settling import Dynamics, Outcomes

MOST_UNITS = 10_000
POOL = 64
"""Trials whose net inputs come from one matrix product, when there are many items."""
TIES = {"on": 1, "off": -1, "keep": 0}


@component
class Hopfield(Learner):
    """A recurrent net, with a unit for each feature, that settles into attractors.

    Trained on noisy tokens alone, it forms an attractor at their prototype (Gorman's thesis,
    chapter 4). Items are -1 and +1, or 0 and 1; states are always -1 and +1.
    """

    input_range = InputRange(-1, 1, transform="binarise")
    attends_to = ("cue", "barred", "settling")
    usual_epochs = 500

    rule: Literal["thermal", "hebbian", "pseudo-inverse"] = parameter(
        default="thermal", help="the learning rule; the last two need only one epoch"
    )
    thermal_factor: Literal["sender", "receiver"] = parameter(
        default="sender", help="whose net input damps a change: Appendix B's, or equation 4.3's"
    )
    annealing: Literal["inverse", "linear"] = parameter(
        default="inverse", help="how rate and temperature fall: as in Appendix B, or in the prose"
    )
    rate: float = parameter(default=1.0, above=0, help="the thermal rule's rate in the first epoch")
    temperature: float = parameter(
        default=128.0, at_least=0, help="the first epoch's temperature, less the 1 it falls to"
    )
    noise: float | None = parameter(
        default=None, at_least=0, help="sd of net inputs in thermal training; left out, units / 10"
    )
    self_connections: bool = parameter(default=False, help="whether a unit has a weight to itself")
    settling: Literal["synchronous", "asynchronous"] = parameter(
        default="synchronous", help="units update at once, or in an order drawn once for the net"
    )
    ties: Literal["on", "off", "keep"] = parameter(
        default="on", help="what a settling unit does when its net input is exactly 0"
    )
    max_steps: int = parameter(
        default=1000, at_least=1, at_most=10**9, help="updates of all units before it gives up"
    )
    path_steps: int = parameter(
        default=0, at_least=0, at_most=10_000, help="states to keep in the response `path`"
    )
    max_answers: int = parameter(
        default=2, at_least=1, at_most=1000, help="the most answers in an episode"
    )
    cue_weight: float = parameter(
        default=0.0,
        at_least=0,
        help="how strongly the cue stays on after an inhibition, as a share of the mean |h|",
    )

    def declare_state(self) -> Variables:
        state = {
            "weights": Variable("receiver", "sender", help="the weight of each connection"),
            "turn": Variable("receiver", help="each unit's place in an asynchronous sweep"),
        }
        if self.rule == "thermal":
            state["mistakes"] = Variable(help="tokens not reproduced in the latest epoch")
        if self.rule == "pseudo-inverse":
            state["diagonal"] = Variable("receiver", help="the diagonal of the projection")
        return state

    def declare_responses(self) -> Variables:
        responses = {
            "state": Variable(
                "feature", help="the fixed point, or else the state at max_steps", itemsize=1
            ),
            "settled": Variable(help="whether it reached a fixed point"),
            "period": Variable(help="1 at a fixed point; a cycle's length; 0 if none was found"),
            "steps": Variable(help="updates that changed the state"),
            "mismatch": Variable(help="share of features in which item and state differ"),
            "ratio": Variable(help="the state's stability ratio"),
            "answers": Variable("step", help="a number for each fixed point in turn, then -1"),
            "answer_states": Variable(
                "step", "feature", help="where each ended, then zeros", itemsize=1
            ),
        }
        if self.path_steps:
            responses["path"] = Variable(
                "time", "feature", help="the item, then each state", itemsize=1
            )
        if self.rule != "thermal":
            responses["energy"] = Variable(help="the state's energy")
            if self.path_steps:
                responses["path_energy"] = Variable("time", help="the energy along the path")
        return responses

    def sizes(self, items: Items) -> dict[str, int]:
        units = len(items.features)
        return {
            "receiver": units,
            "sender": units,
            "step": self.max_answers,
            "time": self.path_steps,
        }

    def check(self, items: Items) -> None:
        values = items.values
        items.require_vectors("Hopfield")
        if values.shape[1] > MOST_UNITS:
            raise InputError(
                f"Hopfield takes at most {MOST_UNITS:,} features, not {values.shape[1]:,}"
            )
        off = -1 if items.span[0] < 0 else 0
        if (faulty := (values != 1) & (values != off)).any():
            raise InputError(
                f"Hopfield needs values of -1 and 1, or of 0 and 1, but {items.locate(faulty)}; "
                'recode them with transforms = ["binarise"]'
            )

    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        from cogloop_hopfield.rules import GRID

        units = inputs.values.shape[1]
        turn, weights = rng.permutation(units), np.zeros((units, units))
        if self.rule == "thermal":
            weights = np.rint(rng.random((units, units)) * GRID) / GRID
        if not self.self_connections:
            np.fill_diagonal(weights, 0)
        mistakes, diagonal = np.array(0), np.zeros(units)
        return {"weights": weights, "turn": turn, "mistakes": mistakes, "diagonal": diagonal}

    def stages(self, epochs: int | None, trials: int) -> tuple[Stage, ...]:
        usual = self.usual_epochs if self.rule == "thermal" else 1
        return (Stage(usual if epochs is None else epochs),)

    def converged(self, state: Arrays, stage: Stage) -> bool:
        return self.rule == "thermal" and not state["mistakes"]

    def learn(self, state: Arrays, block: Block) -> Arrays:
        if self.rule == "thermal" and block.start == 0:
            state["mistakes"][()] = 0
        if not block.wanted:
            self._update(state, block.indices, block)
            return {}
        given = []
        for row in block.indices[:, None]:
            responses = self._responses(state, bipolar(block.inputs.values[row]), block)
            given.append({name: responses[name] for name in block.wanted})
            self._update(state, row, block)
        return join(given)

    def respond(self, state: Arrays, block: Block) -> Arrays:
        return self._responses(state, bipolar(block.tokens), block)

    def cooling(self, epoch: int, epochs: int) -> float:
        """The share of the first rate and temperature that is left in an epoch, counted from 0."""
        done = epoch / epochs
        return 1 / (1 + 100 * done) if self.annealing == "inverse" else 1 - done

    def _update(self, state: Arrays, rows: Array, block: Block) -> None:
        from cogloop_hopfield import rules

        weights = state["weights"]
        if self.rule == "thermal":
            state["mistakes"] += self._anneal(weights, rows, block)
            return
        tokens = bipolar(block.inputs.values[rows]).astype(np.float64)
        if self.rule == "hebbian":
            rules.hebbian(weights, tokens, self.self_connections)
        else:
            rules.pseudo_inverse(weights, state["diagonal"], tokens, self.self_connections)

    def _anneal(self, weights: Array, rows: Array, block: Block) -> int:
        from cogloop_hopfield.rules import Heat, Pool, noise_draws, thermal

        left, units = self.cooling(block.epoch, block.stage.epochs), len(weights)
        heat = Heat(
            rate=self.rate * left,
            temperature=self.temperature * left + 1,
            noise=units / 10 if self.noise is None else self.noise,
            by_sender=self.thermal_factor == "sender",
            self_connections=self.self_connections,
        )
        values, draws = block.inputs.values, noise_draws(block.rng, len(rows), units)
        # A mistake costs more in a larger pool, so only a few items are kept in one for good.
        if len(values) <= POOL + units:
            if "pool" not in block.scratch:
                block.scratch["pool"] = Pool.of(weights, bipolar(values))
            return thermal(weights, block.scratch["pool"], rows, heat, draws)
        mistakes = 0
        for first in range(0, len(rows), POOL):
            pool = Pool.of(weights, bipolar(values[rows[first : first + POOL]]))
            mistakes += thermal(weights, pool, np.arange(len(pool.tokens)), heat, draws[first:])
        return mistakes

    def _responses(self, state: Arrays, tokens: Array, block: Block) -> Arrays:
        from cogloop_hopfield.settling import Dynamics, settle

        weights, wanted = state["weights"], block.wanted
        order = np.argsort(state["turn"]) if self.settling == "asynchronous" else np.arange(0)
        dynamics = Dynamics(order, TIES[self.ties], self.max_steps)
        path_steps = self.path_steps if wanted & {"path", "path_energy"} else 0
        ended = settle(weights, tokens, dynamics, path_steps)
        costly: dict[str, Callable[[], Array]] = {
            "mismatch": lambda: (ended.state != tokens).mean(axis=1),
            "ratio": lambda: stability_ratio(stability_profile(weights, ended.state)),
            "energy": lambda: energy(weights, ended.state),
            "path_energy": lambda: energy(weights, ended.path),
        }
        responses = {name: measure() for name, measure in costly.items() if name in wanted}
        if wanted & {"answers", "answer_states"}:
            responses |= self._episodes(weights, dynamics, tokens, ended, block)
        return {**ended._asdict(), "settled": ended.period == 1, **responses}

    def _episodes(
        self, weights: Array, dynamics: Dynamics, tokens: Array, first: Outcomes, block: Block
    ) -> Arrays:
        from cogloop_hopfield.episode import InhibitedNet

        states = np.zeros((len(tokens), self.max_answers, len(weights)), dtype=np.int8)
        settled = np.zeros(states.shape[:2], dtype=bool)
        states[:, 0], settled[:, 0] = first.state, first.period == 1
        # An inhibition that works from a memory has none until the first learning phase ends.
        ready = block.memory or not block.inhibition.declare_memory()
        if ready and not isinstance(block.inhibition, NoInhibition):
            net = InhibitedNet(weights, dynamics, block.inhibition, block.memory, self.cue_weight)
            for trial, token in enumerate(tokens):
                net.answer_again(token, states[trial], settled[trial])
        answers = np.full(settled.shape, -1)
        answers[settled] = fingerprint(states[settled])
        return {"answers": answers, "answer_states": states}


def settling_path(model: Model, items: Any, steps: int = 50) -> xr.Dataset:
    """The first states of each item's settling and, for symmetric rules, their energies."""
    learner = require_hopfield(model.learner).changed(path_steps=steps)
    energies = ["path_energy"] if "path_energy" in learner.declare_responses() else []
    return attrs.evolve(model, learner=learner).respond(items, "path", *energies)


def require_hopfield(learner: Learner) -> Hopfield:
    if not isinstance(learner, Hopfield):
        raise InputError(f"needs a Hopfield net, not {type(learner).__name__}")
    return learner
