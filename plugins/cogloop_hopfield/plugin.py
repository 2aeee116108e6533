from cogloop import hook


@hook
def cogloop_components() -> dict[str, dict[str, str]]:
    return {
        "stimulus": {"prototypes": "cogloop_hopfield:Prototypes"},
        "learner": {"hopfield": "cogloop_hopfield:Hopfield"},
        "inhibition": {
            "habituate": "cogloop_hopfield:Habituate",
            "silence": "cogloop_hopfield:Silence",
        },
        "probe": {
            "hopfield-census": "cogloop_hopfield:Census",
            "hopfield-patterns": "cogloop_hopfield:Patterns",
        },
        "analysis": {
            "hopfield-classifier": "cogloop_hopfield:RatioClassifier",
            "hopfield-pass-mark": "cogloop_hopfield:PassMark",
            "hopfield-t-tests": "cogloop_hopfield:RatioTests",
        },
        "figure": {
            "hopfield-patterns": "cogloop_hopfield:TokensAndPrototypes",
            "hopfield-phase-diagram": "cogloop_hopfield:PhaseDiagram",
            "hopfield-profiles": "cogloop_hopfield:Profiles",
            "hopfield-ratios": "cogloop_hopfield:Ratios",
            "hopfield-shares": "cogloop_hopfield:Shares",
        },
    }
