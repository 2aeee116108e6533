"""A Hopfield net for real-valued items: a dense associative memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cogloop import (
    Array,
    Arrays,
    Block,
    Episode,
    Inhibition,
    InputError,
    Inputs,
    Items,
    NoInhibition,
    Stage,
    Variable,
    Variables,
    component,
    parameter,
)
from cogloop_hopfield.attractor_net import AttractorNet
from cogloop_hopfield.episode import Send, episodes
from cogloop_hopfield.measures import stability_ratio

MOST_TOKENS = 20_000
OWN_SHARE = 0.2
"""The share of the attention that a typical token gives itself, at the automatic sharpness."""
AUTOMATIC_RANGE = (3.0, 8.0)
TYPICAL_TOKENS = 300
"""The most tokens from which the typical one is found."""
STILL = 1e-10
"""A state has settled when a step changes none of its cosines with the tokens by more."""
TILE = 256


@component
class DenseHopfield(AttractorNet):
    """Stores real-valued tokens, and settles on prototypes that it never saw.

    The rows of M are the tokens, centred and scaled to unit length. A state s is replaced by
    unit(Mᵀ softmax(sharpness · M s)) until it stops changing. A low sharpness gives broad
    categories, a higher one subtypes, and a very high one single tokens. Standardise features
    that are measured in different units, or the largest will decide everything.
    """

    grows = ("token",)

    sharpness: float | None = parameter(
        default=None,
        above=0,
        at_most=1e6,
        fit=(0.5, 50),
        help="how strongly the most similar tokens dominate; by default, it is set from the tokens",
    )
    sharpening: float = parameter(
        default=1.0,
        above=0,
        at_most=1e6,
        help="what the sharpness is multiplied by for the answers after the first",
    )

    def declare_state(self) -> Variables:
        return {
            "tokens": Variable("token", "feature", help="the items that it has stored"),
            "automatic_sharpness": Variable(help="the sharpness that is used if none is given"),
        }

    def declare_responses(self) -> Variables:
        return {
            "state": Variable("feature", help="where it settles, in the features' own units"),
            "settled": Variable(help="whether it reached a fixed point"),
            "steps": Variable(help="updates that changed the state"),
            "winner": Variable(help="the attractor, numbered by the stored token most like it"),
            "mismatch": Variable(help="Euclidean distance between item and state"),
            "support": Variable(help="the effective number of tokens that the state averages"),
            "ratio": Variable(help="the state's stability ratio"),
            "answers": Variable("step", help="the number of each answer's attractor, or -1"),
            "answer_states": Variable("step", "feature", help="each answer's state, or zeros"),
        }

    def sizes(self, items: Items) -> dict[str, int]:
        return {"token": len(items), "step": self.max_answers}

    def check_learning(self, items: Items) -> None:
        if len(items) > MOST_TOKENS:
            raise InputError(
                f"DenseHopfield stores at most {MOST_TOKENS:,} items, not {len(items):,}"
            )

    def check_pairing(self, inhibition: Inhibition) -> None:
        super().check_pairing(inhibition)
        if self.sharpening != 1 and isinstance(inhibition, NoInhibition):
            raise InputError(
                "sharpening acts on the answers after the first, and without an inhibition there "
                'are none; to answer again with nothing inhibited, set inhibition = "show-again"'
            )

    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        tokens = np.zeros((0, inputs.values.shape[1]))
        return {"tokens": tokens, "automatic_sharpness": np.array(AUTOMATIC_RANGE[0])}

    def stages(self, epochs: int | None, trials: int) -> tuple[Stage, ...]:
        return (Stage(1 if epochs is None else epochs, shuffled=False),)

    def centre(self, state: Arrays) -> Array:
        return self._memory(state).centre

    def _update(self, state: Arrays, rows: Array, block: Block) -> None:
        if block.epoch == 0:  # Storing every token once more would change no answer.
            state["tokens"] = np.concatenate([state["tokens"], block.inputs.values[rows]])
            state["automatic_sharpness"] = np.array(self._memory(state).automatic_sharpness())

    def _responses(self, state: Arrays, items: Array, block: Block) -> Arrays:
        memory = self._memory(state)
        ended = memory.settle(items - memory.centre)
        costly: dict[str, Callable[[], Array]] = {
            "winner": lambda: memory.most_like(ended.state),
            "mismatch": lambda: np.linalg.norm(items - ended.state, axis=1),
            "ratio": lambda: stability_ratio(np.sort(np.abs(ended.state - memory.centre))),
        }
        responses = ended._asdict() | {n: each() for n, each in costly.items() if n in block.wanted}
        if block.wanted & {"answers", "answer_states"}:
            later = memory._replace(sharpness=memory.sharpness * self.sharpening)
            states, settled = episodes(
                later, block, items, ended.state, ended.settled, self.max_answers
            )
            answers = np.full(settled.shape, -1)
            answers[settled] = memory.most_like(states[settled])
            responses |= {"answers": answers, "answer_states": states}
        return responses

    def _memory(self, state: Arrays) -> Memory:
        # A net that has stored nothing answers with zeros.
        tokens = (
            state["tokens"] if len(state["tokens"]) else np.zeros((1, state["tokens"].shape[1]))
        )
        centre = tokens.mean(axis=0)
        sharpness = self.sharpness or float(state["automatic_sharpness"])
        rounding = 1e-12 * np.abs(tokens).max()
        directions = unit(tokens - centre, rounding)
        return Memory(tokens, centre, directions, rounding, sharpness, self.max_steps)


class Ended(NamedTuple):
    state: Array
    settled: Array
    steps: Array
    support: Array


class Memory(NamedTuple):
    """The stored tokens, ready to settle on."""

    tokens: Array
    centre: Array
    directions: Array
    """M: from the centre to each token, at unit length."""
    rounding: float
    """An item that is no further than this from the centre has no direction."""
    sharpness: float
    max_steps: int

    def settle(self, cues: Array, send: Send = np.asarray) -> Ended:
        """Settle from each cue, which is measured from the centre."""
        tiles = [self._settle_tile(cues[n : n + TILE], send) for n in range(0, len(cues), TILE)]
        return Ended(*map(np.concatenate, zip(*tiles, strict=True)))

    def _settle_tile(self, cues: Array, send: Send) -> Ended:
        from scipy.special import entr, softmax

        cosines = unit(send(cues), self.rounding) @ self.directions.T
        steps, moving = np.zeros(len(cues), dtype=np.int32), np.arange(len(cues))
        for _ in range(self.max_steps):
            attention = softmax(self.sharpness * cosines[moving], axis=1)
            updated = unit(send(attention @ self.directions), STILL) @ self.directions.T
            changed = np.abs(updated - cosines[moving]).max(axis=1) > STILL
            cosines[moving], moving = updated, moving[changed]
            steps[moving] += 1
            if not len(moving):
                break
        attention = softmax(self.sharpness * cosines, axis=1)
        support = np.exp(entr(attention).sum(axis=1))
        return Ended(attention @ self.tokens, steps < self.max_steps, steps, support)

    def net_inputs(self, answer: Array) -> Array:
        return answer

    def settle_again(self, episode: Episode, send: Send) -> tuple[Array, bool]:
        ended = self.settle(episode.cue[None], lambda rows: send(rows[0])[None])
        return ended.state[0], ended.settled[0]

    def most_like(self, states: Array) -> Array:
        """The token most like each state. Of equals it is the first, whatever the rounding."""
        winners = np.zeros(len(states), dtype=np.int64)
        for n in range(0, len(states), TILE):
            cosines = unit(states[n : n + TILE] - self.centre, self.rounding) @ self.directions.T
            winners[n : n + TILE] = (cosines >= cosines.max(axis=1)[:, None] - 1e-7).argmax(axis=1)
        return winners

    def automatic_sharpness(self) -> float:
        """The sharpness at which the median token gives itself OWN_SHARE of the attention."""
        from scipy.optimize import brentq

        # Tokens are sampled by their distance from the centre, so that their order cannot matter.
        by_distance = np.argsort(np.linalg.norm(self.tokens - self.centre, axis=1))
        sample = by_distance[:: -(-len(by_distance) // TYPICAL_TOKENS)]
        cosines = self.directions[sample] @ self.directions.T
        cosines -= cosines.max(axis=1, keepdims=True)

        def excess(sharpness: float) -> float:
            return float(np.median(1 / np.exp(sharpness * cosines).sum(axis=1))) - OWN_SHARE

        low, high = AUTOMATIC_RANGE
        return low if excess(low) >= 0 else high if excess(high) <= 0 else brentq(excess, low, high)


def unit(rows: Array, negligible: float) -> Array:
    """Each row at length 1, or at length 0 if it is too short to have a direction."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.where(lengths > negligible, lengths, np.inf))
