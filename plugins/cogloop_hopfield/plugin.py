from cogloop import hook


@hook
def cogloop_components() -> dict[str, dict[str, str]]:
    return {
        "stimulus": {"prototypes": "cogloop_hopfield:Prototypes"},
        "learner": {
            "dense-hopfield": "cogloop_hopfield:DenseHopfield",
            "hopfield": "cogloop_hopfield:Hopfield",
        },
        "inhibition": {
            "habituate": "cogloop_hopfield:Habituate",
            "show-again": "cogloop_hopfield:ShowAgain",
            "silence": "cogloop_hopfield:Silence",
        },
        "probe": {
            "dense-hopfield-census": "cogloop_hopfield:DenseCensus",
            "dense-hopfield-levels": "cogloop_hopfield:Levels",
            "hopfield-census": "cogloop_hopfield:Census",
            "hopfield-patterns": "cogloop_hopfield:Patterns",
        },
        "analysis": {
            "hopfield-balance": "cogloop_hopfield:Balance",
            "hopfield-classifier": "cogloop_hopfield:RatioClassifier",
            "hopfield-pass-mark": "cogloop_hopfield:PassMark",
            "hopfield-t-tests": "cogloop_hopfield:RatioTests",
        },
        "figure": {
            "dense-hopfield-tree": "cogloop_hopfield:Tree",
            "hopfield-patterns": "cogloop_hopfield:TokensAndPrototypes",
            "hopfield-phase-diagram": "cogloop_hopfield:PhaseDiagram",
            "hopfield-profiles": "cogloop_hopfield:Profiles",
            "hopfield-ratios": "cogloop_hopfield:Ratios",
            "hopfield-shares": "cogloop_hopfield:Shares",
        },
    }
