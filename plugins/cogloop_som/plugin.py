from cogloop import hook


@hook
def cogloop_components() -> dict[str, dict[str, str]]:
    return {
        "learner": {"som": "cogloop_som:SOM"},
        "activity": {
            "distance": "cogloop_som:DistanceActivity",
            "lattice": "cogloop_som:LatticeActivity",
        },
        "engine": {"cpu": "cogloop_som:CPU"},
    }
