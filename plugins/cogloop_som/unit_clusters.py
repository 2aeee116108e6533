"""Grouping a map's units into clusters of similar weights."""

import numpy as np

from cogloop import Array, InputError
from cogloop_som.map import Map
from cogloop_som.metric import COSINE

MOST_UNITS = 10_000
"""Ward's method holds the distance between every pair."""


def check_clusters(units: int, count: int) -> None:
    if count > units:
        raise InputError(f"must not be more than the map's {units} units", "clusters")
    if units > MOST_UNITS:
        raise InputError(f"needs a map of at most {MOST_UNITS:,} units, not {units:,}", "clusters")


def cluster_units(som: Map, count: int) -> Array:
    """Each unit's cluster by Ward's method, which joins whichever two add the least variance.

    Features count by their gains, and under the cosine distance only directions count.
    """
    from scipy.cluster.hierarchy import cut_tree, ward
    from scipy.spatial.distance import pdist

    if count == 1:
        return np.zeros(som.lattice.units, dtype=np.int64)
    points = som.weights * np.sqrt(som.metric.gains)
    if som.metric.order == COSINE:
        lengths = np.linalg.norm(points, axis=1, keepdims=True)
        points /= np.where(lengths > 0, lengths, 1)
    return np.asarray(cut_tree(ward(pdist(points)), count)[:, 0], dtype=np.int64)
