from cogloop import hook


@hook
def cogloop_components() -> dict[str, dict[str, str]]:
    return {
        "learner": {"convsom": "cogloop_convsom:ConvSOM"},
        "layer": {
            "brightness": "cogloop_convsom:Brightness",
            "columns": "cogloop_convsom:Columns",
            "convolutional": "cogloop_convsom:Convolutional",
            "pooling": "cogloop_convsom:Pooling",
            "top": "cogloop_convsom:Top",
            "winnowing": "cogloop_convsom:Winnowing",
        },
    }
