from cogloop import hook


@hook
def cogloop_components() -> dict[str, dict[str, str]]:
    return {
        "learner": {
            "convnet": "cogloop_backprop:ConvNet",
            "describing-convnet": "cogloop_backprop:DescribingConvNet",
            "mlp": "cogloop_backprop:MLP",
        }
    }
