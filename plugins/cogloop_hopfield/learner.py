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
    Stage,
    Variable,
    Variables,
    component,
    parameter,
)
from cogloop_hopfield.attractor_net import AttractorNet
from cogloop_hopfield.episode import episodes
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
THERMAL_ONLY = ("thermal_factor", "annealing", "rate", "temperature", "noise")
FROM_THE_OUTCOME = frozenset({"state", "settled", "period", "steps", "mismatch", "path"})
"""The responses that need no weights once the net has settled."""


@component
class Hopfield(AttractorNet):
    """A recurrent net, with a unit for each feature, that settles into attractors.

    It recalls a few patterns from faulty cues and, trained on many noisy tokens, forms an attractor
    at their prototype. The rule of Gorman's thesis, chapter 4, is "thermal". Items are -1 and +1,
    or 0 and 1; states are always -1 and +1.
    """

    input_range = InputRange(-1, 1, transform="binarise")
    feature_dims = ("feature", "receiver", "sender")
    usual_epochs = 500

    rule: Literal["ridge", "thermal", "hebbian", "pseudo-inverse"] = parameter(
        default="ridge", help="the learning rule; all but the thermal rule need only one epoch"
    )
    thermal_factor: Literal["sender", "receiver"] = parameter(
        default="sender",
        help="whether a large net input of the sending or the receiving unit damps a weight change",
    )
    annealing: Literal["inverse", "linear"] = parameter(
        default="inverse", help="how the thermal rule's rate and temperature fall over the epochs"
    )
    rate: float = parameter(default=1.0, above=0, help="the thermal rule's rate in the first epoch")
    temperature: float = parameter(
        default=128.0,
        at_least=0,
        help="the thermal rule's temperature starts at this plus 1, and falls towards 1",
    )
    noise: float | None = parameter(
        default=None,
        at_least=0,
        help="the standard deviation of the thermal rule's noise; by default, a tenth of the units",
    )
    self_connections: bool = parameter(default=False, help="whether a unit has a weight to itself")
    settling: Literal["synchronous", "asynchronous"] = parameter(
        default="synchronous", help="units update at once, or in an order drawn once for the net"
    )
    ties: Literal["on", "off", "keep"] = parameter(
        default="keep", help="what a settling unit does when its net input is exactly 0"
    )
    path_steps: int = parameter(
        default=0, at_least=0, at_most=10_000, help="how many states the response `path` keeps"
    )
    cue_weight: float = parameter(
        default=0.0,
        at_least=0,
        help="how strongly the cue stays on after an inhibition, relative to the mean |net input|",
    )

    def declare_state(self) -> Variables:
        state = {
            "weights": Variable("receiver", "sender", help="the weight of each connection"),
            "turn": Variable("receiver", help="each unit's place in an asynchronous sweep"),
        }
        if self.rule == "thermal":
            state["mistakes"] = Variable(help="how many tokens it got wrong in the latest epoch")
        if self.rule in ("ridge", "pseudo-inverse"):
            state["diagonal"] = Variable("receiver", help="each unit's weight to itself, if used")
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
            "answers": Variable("step", help="a number for each answer's fixed point, or -1"),
            "answer_states": Variable(
                "step", "feature", help="each answer's last state, or zeros", itemsize=1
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
        if (units := items.values.shape[1]) > MOST_UNITS:
            raise InputError(f"Hopfield takes at most {MOST_UNITS:,} features, not {units:,}")
        require_binary(items, "Hopfield")
        super().check(items)

    def check_learning(self, items: Items) -> None:
        for name in THERMAL_ONLY if self.rule != "thermal" else ():
            if getattr(self, name) != getattr(Hopfield(), name):
                raise InputError(
                    f'has no effect on the {self.rule} rule; set rule = "thermal", or leave it out',
                    name,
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
        if self.rule != "thermal" or not block.wanted or not block.wanted <= FROM_THE_OUTCOME:
            return super().learn(state, block)
        from cogloop_hopfield.learning_curve import Settling

        # Settling must see each change, so it may not be left with a converted copy.
        weights = state["weights"] = np.ascontiguousarray(state["weights"], np.float64)
        tokens, path_steps = bipolar(block.tokens), self.path_steps * ("path" in block.wanted)
        settling = Settling(weights, tokens, self._dynamics(state), path_steps)
        learn = settling.before_each_trial
        state["mistakes"] += self._anneal(weights, block.indices, block, block.epoch, learn)
        return self._from_outcomes(state, tokens, settling.outcomes, block)

    def learn_epochs(self, state: Arrays, block: Block) -> int:
        epochs = block.indices.reshape(-1, block.epoch_length)
        for done, rows in enumerate(epochs):
            if self.rule != "thermal":
                self._update(state, rows, attrs.evolve(block, epoch=block.epoch + done))
                continue
            state["mistakes"][()] = self._anneal(state["weights"], rows, block, block.epoch + done)
            if self.converged(state, block.stage):
                return done + 1
        return len(epochs)

    def cooling(self, epoch: int, epochs: int) -> float:
        """The share of the first rate and temperature that is left in an epoch, counted from 0."""
        done = epoch / epochs
        return 1 / (1 + 100 * done) if self.annealing == "inverse" else 1 - done

    def _update(self, state: Arrays, rows: Array, block: Block) -> None:
        from cogloop_hopfield import rules

        weights = state["weights"]
        if self.rule == "thermal":
            state["mistakes"] += self._anneal(weights, rows, block, block.epoch)
            return
        tokens = bipolar(block.inputs.values[rows]).astype(np.float64)
        if self.rule == "hebbian":
            rules.hebbian(weights, tokens, self.self_connections)
        elif self.rule == "pseudo-inverse":
            rules.least_squares(weights, state["diagonal"], tokens, 0, self.self_connections)
        elif block.epoch == 0:  # Further epochs would wear the penalty away.
            penalty = len(weights) / 2
            rules.least_squares(weights, state["diagonal"], tokens, penalty, self.self_connections)

    def _anneal(
        self,
        weights: Array,
        rows: Array,
        block: Block,
        epoch: int,
        learn: Callable[..., int] | None = None,
    ) -> int:
        """Count the mistakes on these rows. `learn` takes the place of `rules.thermal`."""
        from cogloop_hopfield.rules import Annealing, Pool, noise_draws, thermal

        learn = learn or thermal
        left, units = self.cooling(epoch, block.stage.epochs), len(weights)
        annealing = Annealing(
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
            return learn(weights, block.scratch["pool"], rows, annealing, draws)
        mistakes = 0
        for first in range(0, len(rows), POOL):
            pool = Pool.of(weights, bipolar(values[rows[first : first + POOL]]))
            mistakes += learn(weights, pool, np.arange(len(pool.tokens)), annealing, draws[first:])
        return mistakes

    def _dynamics(self, state: Arrays) -> Dynamics:
        from cogloop_hopfield.settling import Dynamics

        order = np.argsort(state["turn"]) if self.settling == "asynchronous" else np.arange(0)
        return Dynamics(order, TIES[self.ties], self.max_steps)

    def _responses(self, state: Arrays, items: Array, block: Block) -> Arrays:
        from cogloop_hopfield.settling import settle

        tokens = bipolar(items)
        path_steps = self.path_steps if block.wanted & {"path", "path_energy"} else 0
        ended = settle(state["weights"], tokens, self._dynamics(state), path_steps)
        return self._from_outcomes(state, tokens, ended, block)

    def _from_outcomes(self, state: Arrays, tokens: Array, ended: Outcomes, block: Block) -> Arrays:
        from cogloop_hopfield.settling import InhibitedNet

        weights, wanted = state["weights"], block.wanted
        costly: dict[str, Callable[[], Array]] = {
            "mismatch": lambda: (ended.state != tokens).mean(axis=1),
            "ratio": lambda: stability_ratio(stability_profile(weights, ended.state)),
            "energy": lambda: energy(weights, ended.state),
            "path_energy": lambda: energy(weights, ended.path),
        }
        responses = {name: measure() for name, measure in costly.items() if name in wanted}
        if wanted & {"answers", "answer_states"}:
            net = InhibitedNet(weights, self._dynamics(state), self.cue_weight)
            states, settled = episodes(
                net, block, tokens, ended.state, ended.period == 1, self.max_answers
            )
            answers = np.full(settled.shape, -1)
            answers[settled] = fingerprint(states[settled])
            responses |= {"answers": answers, "answer_states": states}
        return {**ended._asdict(), "settled": ended.period == 1, **responses}


def settling_path(model: Model, items: Any, steps: int = 50) -> xr.Dataset:
    """The first states of each item's settling and, for symmetric rules, their energies."""
    learner = require_hopfield(model.learner).changed(path_steps=steps)
    energies = ["path_energy"] if "path_energy" in learner.declare_responses() else []
    return attrs.evolve(model, learner=learner).respond(items, "path", *energies)


def require_binary(items: Items, who: str) -> None:
    off = -1 if items.span[0] < 0 else 0
    if (faulty := (items.values != 1) & (items.values != off)).any():
        raise InputError(
            f"{who} needs values of -1 and 1, or of 0 and 1, but {items.locate(faulty)}; "
            'recode them with transforms = ["binarise"]'
        )


def require_hopfield(learner: Learner) -> Hopfield:
    if not isinstance(learner, Hopfield):
        raise InputError(f"needs a Hopfield net, not {type(learner).__name__}")
    return learner
