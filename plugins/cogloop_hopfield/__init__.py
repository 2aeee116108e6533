"""Hopfield networks that learn prototypes: Gorman's thesis, chapter 4."""

from cogloop_hopfield.analyses import PassMark, RatioClassifier, RatioTests
from cogloop_hopfield.census import Census, Patterns
from cogloop_hopfield.figures import PhaseDiagram, Profiles, Ratios, Shares, TokensAndPrototypes
from cogloop_hopfield.habituation import Habituate, Silence
from cogloop_hopfield.learner import Hopfield, settling_path
from cogloop_hopfield.measures import energy, stability_profile, stability_ratio
from cogloop_hopfield.stimulus import Prototypes

__all__ = [
    "Census", "Habituate", "Hopfield", "PassMark", "Patterns", "PhaseDiagram", "Profiles",
    "Prototypes", "RatioClassifier", "RatioTests", "Ratios", "Shares", "Silence",
    "TokensAndPrototypes", "energy", "settling_path", "stability_profile", "stability_ratio",
]  # fmt: skip
