from cogloop import hook


@hook
def cogloop_components() -> dict[str, dict[str, str]]:
    return {
        "stimulus": {
            "dot-patterns": "cogloop_basics:DotPatterns",
            "images": "cogloop_basics:Images",
            "leuven": "cogloop_basics:Leuven",
            "mnist": "cogloop_basics:MNIST",
            "shapes": "cogloop_basics:Shapes",
            "shepard": "cogloop_basics:Shepard",
            "table": "cogloop_basics:Table",
            "taxonomy": "cogloop_basics:Taxonomy",
        },
        "transform": {
            "binarise": "cogloop_basics:Binarise",
            "divide": "cogloop_basics:Divide",
            "flatten": "cogloop_basics:Flatten",
            "min-max": "cogloop_basics:MinMax",
            "single-out": "cogloop_basics:SingleOut",
            "standardise": "cogloop_basics:Standardise",
            "unit-length": "cogloop_basics:UnitLength",
        },
        "inhibition": {"mask": "cogloop_basics:Mask", "subtract": "cogloop_basics:Subtract"},
        "probe": {
            "accuracy": "cogloop_basics:Accuracy",
            "agreement": "cogloop_basics:Agreement",
            "choices": "cogloop_basics:Choices",
            "confusion": "cogloop_basics:Confusion",
            "error-rate": "cogloop_basics:ErrorRate",
            "hierarchy": "cogloop_basics:Hierarchy",
            "mean-response": "cogloop_basics:MeanResponse",
            "residuals": "cogloop_basics:Residuals",
            "response": "cogloop_basics:Response",
            "state": "cogloop_basics:State",
            "trials": "cogloop_basics:TrialRecord",
        },
        "stopping": {
            "habituation": "cogloop_basics:Habituation",
            "threshold": "cogloop_basics:Threshold",
        },
        "analysis": {
            "correlation": "cogloop_basics:Correlation",
            "summary": "cogloop_basics:Summary",
        },
        "trials": {"table": "cogloop_basics:TrialTable"},
        "choice": {"luce": "cogloop_basics:Luce", "softmax": "cogloop_basics:Softmax"},
        "objective": {
            "likelihood": "cogloop_basics:Likelihood",
            "squared-error": "cogloop_basics:SquaredError",
            "value": "cogloop_basics:Value",
        },
        "figure": {
            "bars": "cogloop_basics:Bars",
            "confusion-matrix": "cogloop_basics:ConfusionMatrix",
            "curves": "cogloop_basics:Curves",
            "dots": "cogloop_basics:Dots",
            "fitted-values": "cogloop_basics:FittedValues",
            "observed-predicted": "cogloop_basics:ObservedPredicted",
            "people-curves": "cogloop_basics:PeopleCurves",
            "heat-map": "cogloop_basics:HeatMap",
            "scatter": "cogloop_basics:Scatter",
        },
    }
