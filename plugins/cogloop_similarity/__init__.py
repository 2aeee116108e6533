"""Laakso and Cottrell's similarity of representations, and the colour stimuli that they used."""

from cogloop_similarity.analyses import AllPairs, FalsePositives
from cogloop_similarity.colours.encodings import (
    BinaryEncoding,
    GaussianEncoding,
    RealEncoding,
    SequentialEncoding,
)
from cogloop_similarity.colours.munsell import Munsell
from cogloop_similarity.figures.evaluation import ModelBars, model_bars
from cogloop_similarity.figures.hinton import Hinton
from cogloop_similarity.figures.spaces import MDS, DistanceMatrices
from cogloop_similarity.figures.trends import Trend
from cogloop_similarity.functions import (
    UndefinedSimilarity,
    bootstrap,
    compare,
    distances,
    mantel,
    similarity,
)
from cogloop_similarity.group.analysis import Evaluate
from cogloop_similarity.group.functions import evaluate, read_ratings
from cogloop_similarity.group.ratings import Ratings
from cogloop_similarity.probes import Distances, Similarity

__all__ = [
    "MDS", "AllPairs", "BinaryEncoding", "DistanceMatrices", "Distances", "Evaluate",
    "FalsePositives", "GaussianEncoding", "Hinton", "ModelBars", "Munsell", "Ratings",
    "RealEncoding", "SequentialEncoding", "Similarity", "Trend", "UndefinedSimilarity", "bootstrap",
    "compare", "distances", "evaluate", "mantel", "model_bars", "read_ratings", "similarity",
]  # fmt: skip
