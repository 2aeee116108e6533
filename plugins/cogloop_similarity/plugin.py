from __future__ import annotations

from typing import TYPE_CHECKING

from cogloop import groups_of, hook

if TYPE_CHECKING:
    import xarray as xr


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
            "evaluate": "cogloop_similarity:Evaluate",
            "false-positives": "cogloop_similarity:FalsePositives",
            "similarity": "cogloop_similarity:AllPairs",
        },
        "figure": {
            "distance-matrices": "cogloop_similarity:DistanceMatrices",
            "hinton": "cogloop_similarity:Hinton",
            "mds": "cogloop_similarity:MDS",
            "model-bars": "cogloop_similarity:ModelBars",
            "trend": "cogloop_similarity:Trend",
        },
    }


@hook
def cogloop_remarks(trace: xr.DataTree) -> list[str]:
    """Item 7 of one seed has the name of item 7 of another, even if they were drawn apart."""
    across = [name for name in groups_of(trace, "similarity") if "seed_a" in trace[name].dims]
    if not across or (trace["runs/data_seed"].diff("seed") == 0).all():
        return []
    return [
        f"Each seed drew its own items, yet {', '.join(across)} compares seeds item by item. "
        'Pin the data with stimulus.seed, or set separately = ["seed"].'
    ]
