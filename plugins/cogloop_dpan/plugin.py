from __future__ import annotations

from typing import TYPE_CHECKING

from cogloop import hook

if TYPE_CHECKING:
    import xarray as xr


@hook
def cogloop_components() -> dict[str, dict[str, str]]:
    return {
        "learner": {"dpan": "cogloop_dpan:DPAN"},
        "probe": {
            "dpan-fallback": "cogloop_dpan:Fallback",
            "dpan-sentences": "cogloop_dpan:Sentences",
            "dpan-stages": "cogloop_dpan:Stages",
        },
        "figure": {
            "dpan-stage-shares": "cogloop_dpan:StageShares",
            "dpan-weights": "cogloop_dpan:Weights",
        },
    }


@hook
def cogloop_remarks(trace: xr.DataTree) -> list[str]:
    from cogloop_dpan.story import story

    return list(story(trace))
