"""Kohonen's self-organising map, as Gorman's thesis (chapter 5) and Raitio et al. use it."""

from cogloop_som.activity import DistanceActivity, LatticeActivity
from cogloop_som.engine import CPU
from cogloop_som.learner import SOM

__all__ = ["CPU", "SOM", "DistanceActivity", "LatticeActivity"]
