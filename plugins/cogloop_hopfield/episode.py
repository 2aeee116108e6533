"""The answers after the first: a net settles again, on what an inhibition leaves it."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from cogloop import Array, Block, Episode, EpisodeKernel, NoInhibition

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

    given, centred = (net, block, states, settled), tokens - net.centre
    _answer(inhibition, memory, given, centred, units=units, steps=max_answers)
    return states, settled


@EpisodeKernel
def _answer(
    given: tuple[Settler, Block, Array, Array], episode: Episode, trial: int, step: int
) -> bool:
    """The first answer is known already. Only a fixed point is inhibited."""
    net, block, states, settled = given

    def send(activity: Array) -> Array:
        """A barred unit is silent, but still listens."""
        sent = block.inhibition.modulate(activity.copy(), episode, block.memory)
        return np.where(episode.barred, 0.0, sent)

    if step:
        states[trial, step], settled[trial, step] = net.settle_again(episode, send)
    episode.prototype[:] = states[trial, step] - net.centre
    episode.activity[:] = net.net_inputs(episode.prototype)
    return bool(settled[trial, step])
