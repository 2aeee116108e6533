"""The answers after the first: the net settles again, on what an inhibition leaves it."""

from typing import NamedTuple

import numpy as np

from cogloop import Array, Arrays, Episode, Inhibition
from cogloop_hopfield.settling import Dynamics


class InhibitedNet(NamedTuple):
    """A net whose activity may be any real numbers, since an inhibition shapes it."""

    weights: Array
    dynamics: Dynamics
    inhibition: Inhibition
    memory: Arrays
    cue_weight: float

    def answer_again(self, token: Array, states: Array, settled: Array) -> None:
        """Fill the rows of `states` and `settled` after the first, while the episode lasts."""
        episode = Episode.blank(len(token), len(token))
        episode.token[:] = episode.cue[:] = token
        for step in range(1, len(states)):
            episode.prototype[:] = states[step - 1]
            episode.activity[:] = self.weights @ episode.prototype
            if not (settled[step - 1] and self.inhibition.inhibit(episode, self.memory)):
                break
            states[step], settled[step] = self.settle(episode)

    def settle(self, episode: Episode) -> tuple[Array, bool]:
        """From the cue to a fixed point, the first repeat of a state, or the step limit."""
        order, tie, max_steps = self.dynamics
        turns = order[:, None] if len(order) else [slice(None)]
        held = self.cue_weight * np.abs(episode.activity).mean() * episode.cue
        state, seen = episode.cue.copy(), set()
        for _ in range(max_steps):
            seen.add(before := state.tobytes())
            for units in turns:
                h = self.weights[units] @ self.sent(state, episode) + held[units]
                on_tie = tie or np.where(state[units] > 0, 1, -1)
                state[units] = np.where(h == 0, on_tie, np.sign(h))
            if state.tobytes() in seen:
                break
        return state, state.tobytes() == before

    def sent(self, state: Array, episode: Episode) -> Array:
        """What the units send. A barred unit is silent, but still listens and takes a sign."""
        activity = self.inhibition.modulate(state.copy(), episode, self.memory)
        return np.where(episode.barred, 0.0, activity)
