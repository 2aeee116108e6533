"""How strongly a winner pulls the units round it."""

from typing import Any, Literal, NamedTuple, TypeAlias

from cogloop import Array

Shape: TypeAlias = Literal["gaussian", "cut-gaussian", "bubble"]

# exp(-460 / 2) is 1e-100. Below it, products would soon be subnormal: slow, and imprecise.
GAUSSIAN_REACH = 460.0
# A radius that a schedule computes as 2 may be 1.9999999999999998.
RADIUS_REACH = 1 + 1e-9


class Neighbourhood(NamedTuple):
    """Θ = exp(-decay d²) as far as d² = reach, and 0 beyond (5.3)."""

    decay: Any
    reach: Any
    separable: bool

    @staticmethod
    def of(shape: Shape, sigma: float | Array) -> "Neighbourhood":
        """The neighbourhood of one radius, or those of an array of radii."""
        decay = (0.0 if shape == "bubble" else 0.5) / sigma**2
        reach = (GAUSSIAN_REACH if shape == "gaussian" else RADIUS_REACH) * sigma**2
        return Neighbourhood(decay, reach, separable=shape == "gaussian")
