from cogloop import hook


@hook
def cogloop_components() -> dict[str, dict[str, str]]:
    return {
        "learner": {
            "alcove": "cogloop_classics:Alcove",
            "exit": "cogloop_classics:Exit",
            "gcm": "cogloop_classics:GCM",
            "prototype": "cogloop_classics:Prototype",
            "rational": "cogloop_classics:Rational",
            "read-out": "cogloop_classics:ReadOut",
            "rescorla-wagner": "cogloop_classics:RescorlaWagner",
            "sustain": "cogloop_classics:Sustain",
        },
        "choice": {"background-noise": "cogloop_classics:BackgroundNoise"},
    }
