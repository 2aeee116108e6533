"""The choice rule of ALCOVE's background-noise form (Nosofsky et al. 1994)."""

import numpy as np

from cogloop import Array, Choice, component, parameter


@component
class BackgroundNoise(Choice):
    """Chooses in proportion to max(0, strength) + noise."""

    noise: float = parameter(
        default=0.011, above=0, fit=(0.001, 1), help="b: higher makes choices less decided"
    )

    def weights(self, strengths: Array) -> Array:
        weights: Array = np.maximum(0, strengths) + self.noise
        return weights
