"""Kohonen's self-organising map, as Gorman's thesis (chapter 5) and Raitio et al. use it."""

from typing import Any

from cogloop_som.activity import (
    Activity,
    DistanceActivity,
    LatticeActivity,
    divergence,
    entropy,
    posterior,
)
from cogloop_som.completion import Recall, recall
from cogloop_som.engine import CPU, Engine
from cogloop_som.figures import Hits, Labels, Planes, UMatrix, plot
from cogloop_som.gaussian_clusters import Clusters
from cogloop_som.lattice import Lattice
from cogloop_som.learner import SOM
from cogloop_som.map import Attention, Map
from cogloop_som.measures import Errors, Survey, map_of, survey
from cogloop_som.metric import COSINE, Metric, Teaching, order_of
from cogloop_som.neighbourhood import Neighbourhood
from cogloop_som.responses import Responses
from cogloop_som.schedule import Schedule
from cogloop_som.sompak import SomPak, read_codebook, read_data, write_codebook, write_data
from cogloop_som.starts import starting_weights
from cogloop_som.tensorflow_engine import TensorFlow

__all__ = [
    "COSINE", "CPU", "SOM", "Activity", "Attention", "Clusters", "DistanceActivity", "Engine",
    "Errors", "Hits", "Labels", "Lattice", "LatticeActivity", "Map", "Metric", "Neighbourhood",
    "Planes", "Recall", "Responses", "Schedule", "SomPak", "Survey", "Teaching", "TensorFlow",
    "UMatrix", "divergence", "entropy", "map_of", "order_of", "plot", "posterior", "read_codebook",
    "read_data", "recall", "starting_weights", "survey", "write_codebook", "write_data",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """`SOMEstimator` needs scikit-learn, so it is imported only when it is asked for."""
    if name != "SOMEstimator":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from cogloop_som.estimator import SOMEstimator

    return SOMEstimator
