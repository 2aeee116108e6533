from cogloop import hook


@hook
def cogloop_components() -> dict[str, dict[str, str]]:
    return {
        "learner": {
            "convsom": "cogloop_convsom:ConvSOM",
            "property-map": "cogloop_convsom:PropertyMap",
        },
        "probe": {
            "property-examples": "cogloop_convsom:Examples",
            "property-sentences": "cogloop_convsom:Sentences",
            "reconstructions": "cogloop_convsom:Reconstructions",
        },
        "analysis": {"set-sizes": "cogloop_convsom:SetSizes"},
        "figure": {
            "convsom-labels": "cogloop_convsom:LabelImages",
            "convsom-units": "cogloop_convsom:Units",
            "property-episodes": "cogloop_convsom:Episodes",
            "set-size-curve": "cogloop_convsom:SetSizeCurve",
        },
        "layer": {
            "brightness": "cogloop_convsom:Brightness",
            "columns": "cogloop_convsom:Columns",
            "convolutional": "cogloop_convsom:Convolutional",
            "damping": "cogloop_convsom:Damping",
            "mirroring": "cogloop_convsom:Mirroring",
            "patch-whitening": "cogloop_convsom:PatchWhitening",
            "pooling": "cogloop_convsom:Pooling",
            "top": "cogloop_convsom:Top",
            "whitening": "cogloop_convsom:Whitening",
            "winnowing": "cogloop_convsom:Winnowing",
        },
    }
