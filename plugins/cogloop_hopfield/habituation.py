"""Inhibition of return by habituation: the open question of thesis section 4.4."""

from typing import Literal

import attrs
import numpy as np

from cogloop import (
    Array,
    Arrays,
    Episode,
    Inhibition,
    InputError,
    Model,
    NoInhibition,
    Variable,
    Variables,
    component,
    parameter,
)
from cogloop_hopfield.attractor_net import AttractorNet


@component
class Habituate(Inhibition):
    """Weakens what a settling net sends along familiar attractors: h = W (I - gain P) s.

    P projects onto the attractors that the training tokens reach, so no label is used. An answer
    that is not familiar ends the episode.
    """

    acts_on = ("settling",)

    gain: float = parameter(
        default=0.98,
        at_least=0,
        at_most=2,
        help="the share of the activity along those attractors that is removed",
    )
    to: Literal["familiar", "answer"] = parameter(
        default="familiar",
        help="whether it habituates to all familiar attractors, or only to the last answer",
    )
    overlap: float = parameter(
        default=0.9,
        above=0,
        at_most=1,
        help="two states count as one if their cosine is at least this",
    )

    def declare_memory(self) -> Variables:
        if self.to == "answer":
            return {}
        return {"basis": Variable("axis", "feature", help="orthonormal; P is basisᵀ basis")}

    def prepare(self, model: Model, tokens: Array) -> Arrays:
        from scipy.linalg import orth

        if self.to == "answer":
            return {}
        if not isinstance(net := model.learner, AttractorNet):
            raise InputError(f"needs a Hopfield net, not {type(net).__name__}")
        uninhibited = attrs.evolve(model, inhibition=NoInhibition())
        ended = uninhibited.responses(tokens, ["state", "settled", "answers"])
        states, answers = ended["state"][ended["settled"]], ended["answers"][ended["settled"], 0]
        _, first, visits = np.unique(answers, return_index=True, return_counts=True)
        attractors = states[first[np.argsort(-visits, kind="stable")]] - net.centre(model.arrays)
        return {"basis": orth(self._distinct(attractors).T).T}

    def inhibit(self, episode: Episode, memory: Arrays) -> bool:
        answer = episode.prototype
        if not answer.any():
            return False
        familiar = self._projected(answer, episode, memory) @ answer / (answer @ answer)
        return bool(familiar >= self.overlap**2 or np.isclose(familiar, 1))

    def modulate(self, activity: Array, episode: Episode, memory: Arrays) -> Array:
        return np.asarray(activity - self.gain * self._projected(activity, episode, memory))

    def _projected(self, state: Array, episode: Episode, memory: Arrays) -> Array:
        if self.to == "answer":
            answer = episode.prototype
            return np.asarray(answer @ state / (answer @ answer) * answer)
        return np.asarray(memory["basis"] @ state @ memory["basis"])

    def _distinct(self, states: Array) -> Array:
        """The first of each set of states that overlap, or whose inverses do."""
        kept, left = [], states[states.any(axis=1)].astype(np.float64)
        while len(left):
            kept.append(first := left[0].copy())
            left = left[1:]
            cosines = left @ first / np.sqrt(np.vecdot(left, left) * (first @ first))
            left = left[np.abs(cosines) < self.overlap]
        return np.reshape(kept, (-1, states.shape[1]))


@component
class Silence(Inhibition):
    """Silences the units that were most stable in the answer, while the net settles again."""

    # Only in a net that settles is the size of a unit's net input its stability.
    acts_on = ("barred", "settling")

    share: float = parameter(
        default=0.62, at_least=0, at_most=1, help="the share of units silenced"
    )

    def inhibit(self, episode: Episode, memory: Arrays) -> bool:
        by_stability = np.argsort(-np.abs(episode.activity), kind="stable")
        episode.barred[:] = False
        episode.barred[by_stability[: round(self.share * len(by_stability))]] = True
        return not episode.barred.all()


@component
class ShowAgain(Inhibition):
    """A control: a settling net is shown the token again, with nothing inhibited."""

    acts_on = ("settling",)

    def inhibit(self, episode: Episode, memory: Arrays) -> bool:
        return True
