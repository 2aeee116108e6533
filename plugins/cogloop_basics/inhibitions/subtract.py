"""Inhibition of return by subtraction (Gorman's thesis, section 3.2.2)."""

from typing import Literal

from cogloop import Array, Arrays, CompiledInhibition, Episode, component, parameter


@component
class Subtract(CompiledInhibition):
    """Takes the answer's prototype from the token, and attends to what is left."""

    gain: float = parameter(default=1.0, at_least=0, help="how much of the prototype is taken")
    clip: bool = parameter(default=True, help="whether the residual is clipped at zero")
    threshold: float = parameter(
        default=0.5, at_least=0, help="the episode ends unless some feature keeps this much"
    )
    cue: Literal["residual", "token"] = parameter(
        default="residual", help="what the next competition sees"
    )

    def settings(self, memory: Arrays) -> tuple[float, ...]:
        return self.gain, 0.0 if self.clip else -float("inf"), self.threshold, self.cue == "token"

    @staticmethod
    def rule(episode: Episode, settings: Array) -> bool:
        """residual = max(0, token - gain * prototype)"""
        gain, floor, threshold, on_token = settings[0], settings[1], settings[2], settings[3]
        token, prototype, cue = episode.token, episode.prototype, episode.cue
        anything_left = False
        for i in range(len(token)):
            residual = max(floor, token[i] - gain * prototype[i])
            cue[i] = token[i] if on_token else residual
            anything_left |= residual >= threshold
        return anything_left
