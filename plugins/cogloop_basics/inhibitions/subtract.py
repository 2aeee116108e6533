"""Inhibition of return by subtraction (Gorman's thesis, section 3.2.2)."""

from typing import Literal

from cogloop import Array, Arrays, CompiledInhibition, Episode, component, parameter


@component
class Subtract(CompiledInhibition):
    """Subtracts the winner's prototype from the item, so that the next answer is about the rest."""

    gain: float = parameter(default=1.0, at_least=0, help="how much of the prototype is subtracted")
    clip: bool = parameter(
        default=True, help="whether negative values in what is left, the residual, become 0"
    )
    threshold: float = parameter(
        default=0.5,
        at_least=0,
        help="the learner answers again only if some feature of the residual reaches this",
    )
    cue: Literal["residual", "token"] = parameter(
        default="residual",
        help='whether units next compete for the residual, or for the whole item ("token")',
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
