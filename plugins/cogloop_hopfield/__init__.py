"""Hopfield networks that learn prototypes: Gorman's thesis, chapter 4."""

from cogloop_hopfield.analyses import Balance, PassMark, RatioClassifier, RatioTests
from cogloop_hopfield.census import Census, Patterns
from cogloop_hopfield.dense import DenseHopfield
from cogloop_hopfield.dense_probes import DenseCensus, Levels
from cogloop_hopfield.figures import PhaseDiagram, Profiles, Ratios, Shares, TokensAndPrototypes
from cogloop_hopfield.habituation import Habituate, ShowAgain, Silence
from cogloop_hopfield.learner import Hopfield, settling_path
from cogloop_hopfield.measures import energy, stability_profile, stability_ratio
from cogloop_hopfield.stimulus import Prototypes
from cogloop_hopfield.tree import Tree

__all__ = [
    "Balance", "Census", "DenseCensus", "DenseHopfield", "Habituate", "Hopfield", "Levels",
    "PassMark", "Patterns", "PhaseDiagram", "Profiles", "Prototypes", "RatioClassifier",
    "RatioTests", "Ratios", "Shares", "ShowAgain", "Silence", "TokensAndPrototypes", "Tree",
    "energy", "settling_path", "stability_profile", "stability_ratio",
]  # fmt: skip
