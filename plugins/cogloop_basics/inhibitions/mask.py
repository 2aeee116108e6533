"""Inhibition of return by masking (Gorman's thesis, section 5.6)."""

from cogloop import Array, Arrays, CompiledInhibition, Episode, component, parameter


@component
class Mask(CompiledInhibition):
    """Makes each feature count in the next competition as much as the last answer got it wrong."""

    acts_on = ("gains",)

    power: float = parameter(
        default=1.0,
        at_least=0,
        at_most=100,
        help="higher values favour the worst-matched features more; at 0 all count alike, and the "
        "last winner is only barred from winning again",
    )
    threshold: float = parameter(
        default=0.5,
        above=0,
        help="the learner answers again only if some feature differs by this much",
    )

    def settings(self, memory: Arrays) -> tuple[float, ...]:
        return self.power, self.threshold

    @staticmethod
    def rule(episode: Episode, settings: Array) -> bool:
        """gain = (|token - prototype| / the largest such difference) ^ power"""
        power, threshold = settings[0], settings[1]
        token, prototype, gains = episode.token, episode.prototype, episode.gains
        largest = 0.0
        for i in range(len(token)):
            gains[i] = abs(token[i] - prototype[i])
            largest = max(largest, gains[i])
        if largest == 0:
            return False
        for i in range(len(token)):
            gains[i] /= largest
        if power != 1:
            gains **= power
        return bool(largest >= threshold)
