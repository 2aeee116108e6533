from cogloop import hook


@hook
def cogloop_components() -> dict[str, dict[str, str]]:
    return {
        "stimulus": {"munsell": "cogloop_similarity:Munsell"},
        "transform": {
            "binary-encoding": "cogloop_similarity:BinaryEncoding",
            "gaussian-encoding": "cogloop_similarity:GaussianEncoding",
            "real-encoding": "cogloop_similarity:RealEncoding",
            "sequential-encoding": "cogloop_similarity:SequentialEncoding",
        },
        "probe": {
            "distances": "cogloop_similarity:Distances",
            "similarity": "cogloop_similarity:Similarity",
        },
        "analysis": {
            "false-positives": "cogloop_similarity:FalsePositives",
            "similarity": "cogloop_similarity:AllPairs",
        },
        "figure": {
            "distance-matrices": "cogloop_similarity:DistanceMatrices",
            "hinton": "cogloop_similarity:Hinton",
            "mds": "cogloop_similarity:MDS",
            "trend": "cogloop_similarity:Trend",
        },
    }
