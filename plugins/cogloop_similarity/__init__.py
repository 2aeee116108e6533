"""Laakso and Cottrell's similarity of representations, and the colour stimuli that they used."""

from cogloop_similarity.analyses import AllPairs, FalsePositives
from cogloop_similarity.encodings import (
    BinaryEncoding,
    GaussianEncoding,
    RealEncoding,
    SequentialEncoding,
)
from cogloop_similarity.functions import (
    UndefinedSimilarity,
    bootstrap,
    compare,
    distances,
    mantel,
    similarity,
)
from cogloop_similarity.hinton import Hinton
from cogloop_similarity.munsell import Munsell
from cogloop_similarity.probes import Distances, Similarity
from cogloop_similarity.spaces import MDS, DistanceMatrices
from cogloop_similarity.trends import Trend

__all__ = [
    "MDS", "AllPairs", "BinaryEncoding", "DistanceMatrices", "Distances", "FalsePositives",
    "GaussianEncoding", "Hinton", "Munsell", "RealEncoding", "SequentialEncoding", "Similarity",
    "Trend", "UndefinedSimilarity", "bootstrap", "compare", "distances", "mantel", "similarity",
]  # fmt: skip
