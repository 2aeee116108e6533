from cogloop import hook


@hook
def cogloop_components() -> dict[str, dict[str, str]]:
    return {
        "learner": {"som": "cogloop_som:SOM"},
        "activity": {
            "distance": "cogloop_som:DistanceActivity",
            "lattice": "cogloop_som:LatticeActivity",
        },
        "stimulus": {"clusters": "cogloop_som:Clusters", "som-pak": "cogloop_som:SomPak"},
        "probe": {
            "som-errors": "cogloop_som:Errors",
            "som-map": "cogloop_som:Survey",
            "som-recall": "cogloop_som:Recall",
        },
        "figure": {
            "som-u-matrix": "cogloop_som:UMatrix",
            "som-hits": "cogloop_som:Hits",
            "som-labels": "cogloop_som:Labels",
            "som-planes": "cogloop_som:Planes",
        },
        "engine": {"cpu": "cogloop_som:CPU", "tensorflow": "cogloop_som:TensorFlow"},
    }
