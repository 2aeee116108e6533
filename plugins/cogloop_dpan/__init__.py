"""The Dominant Property Assembly Network of Gorman's thesis, chapter 3."""

from cogloop_dpan.figures import StageShares, Weights
from cogloop_dpan.learner import DPAN
from cogloop_dpan.stages import Fallback, Stages
from cogloop_dpan.words import Sentences, sentences

__all__ = ["DPAN", "Fallback", "Sentences", "StageShares", "Stages", "Weights", "sentences"]
