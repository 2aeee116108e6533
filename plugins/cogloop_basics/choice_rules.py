"""The two standard ways of turning strengths into the probabilities of choices."""

import numpy as np

from cogloop import Array, Choice, RunError, component, parameter


@component
class Luce(Choice):
    """Luce's choice rule: in proportion to a power of the strengths, or evenly if all are 0."""

    power: float = parameter(
        default=1.0,
        above=0,
        fit=(0.1, 10),
        help="the power to which strengths are raised; above 1, the strongest option is chosen "
        "more reliably",
    )

    def weights(self, strengths: Array) -> Array:
        if strengths.min() < 0:
            raise RunError('the choice "luce" needs strengths of at least 0; "softmax" takes any')
        largest = strengths.max(axis=0)
        shares: Array = np.divide(
            strengths, largest, out=np.ones_like(strengths), where=largest != 0
        )
        return shares**self.power


@component
class Softmax(Choice):
    """Chooses in proportion to exp(scale * strength)."""

    scale: float = parameter(
        default=1.0,
        fit=(0.1, 10),
        help="higher values make choices more deterministic; use a negative one for distances, "
        "where less is better",
    )

    def weights(self, strengths: Array) -> Array:
        scaled = self.scale * strengths
        weights: Array = np.exp(scaled - scaled.max(axis=0))
        return weights
