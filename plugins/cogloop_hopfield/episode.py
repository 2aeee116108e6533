"""The answers after the first: a net settles again, on what an inhibition leaves it."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from cogloop import Array, Block, Episode, NoInhibition

Send = Callable[[Array], Array]
"""From the units' activity to what they send along their connections."""


class Settler(Protocol):
    """What an episode needs of a net."""

    @property
    def centre(self) -> Array | float:
        """The point from which it measures items, and from which an inhibition sees them."""

    def net_inputs(self, answer: Array) -> Array:
        """Each unit's net input at an answer, which is measured from the centre."""

    def settle_again(self, episode: Episode, send: Send) -> tuple[Array, bool]:
        """The state that it reaches from the episode's cue, and whether that is a fixed point."""


def episodes(
    net: Settler, block: Block, tokens: Array, first: Array, first_settled: Array, max_answers: int
) -> tuple[Array, Array]:
    """Each token's answers in turn, then zeros, and whether each is a fixed point."""
    inhibition, memory, units = block.inhibition, block.memory, tokens.shape[1]
    states = np.zeros((len(tokens), max_answers, units), dtype=first.dtype)
    settled = np.zeros(states.shape[:2], dtype=bool)
    states[:, 0], settled[:, 0] = first, first_settled
    # An inhibition that works from a memory has none until the first learning phase ends.
    if isinstance(inhibition, NoInhibition) or (inhibition.declare_memory() and not memory):
        return states, settled

    def send(activity: Array) -> Array:
        """A barred unit is silent, but still listens."""
        return np.where(episode.barred, 0.0, inhibition.modulate(activity.copy(), episode, memory))

    for trial, token in enumerate(tokens):
        episode = Episode.blank(units, units)
        episode.token[:] = episode.cue[:] = token - net.centre
        for step in range(1, max_answers):
            episode.prototype[:] = states[trial, step - 1] - net.centre
            episode.activity[:] = net.net_inputs(episode.prototype)
            if not (settled[trial, step - 1] and inhibition.inhibit(episode, memory)):
                break
            states[trial, step], settled[trial, step] = net.settle_again(episode, send)
    return states, settled
