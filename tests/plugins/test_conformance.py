"""Every built-in stimulus, transform, learner, inhibition, probe and analysis passes the suite."""

from importlib.util import find_spec

import numpy as np
import pytest

from cogloop.components.registry import registry
from cogloop.testing import FAMILIES, conformance

DOGS = {"stimulus": {"kind": "taxonomy", "tokens": 2}, "learner": {"kind": "dpan", "tau": 0.01}}
SMALL_SOM = {"rows": 3, "cols": 2, "target": "category", "eta": 0.5}
SOM = {"learner": {"kind": "som", **SMALL_SOM}}
CENSUS = {"probes": 40}
NET = {
    "stimulus": {"kind": "prototypes", "units": 30, "tokens": 4},
    "learner": {"kind": "hopfield", "rule": "hebbian"},
}
COUNTED = NET | {"probes": {"census": {"kind": "hopfield-census", **CENSUS}}, "seeds": 4}
RATED = {"stimulus": {"kind": "table", "path": "rated.csv", "labels": ["kind", "rating"]}}
TINY = {"stimulus": {"kind": "images", "path": "t.npz"}, "training": {"epochs": 2}}
LAYERS = [
    {"kind": "convolutional", "rows": 2, "cols": 3, "window": 3},
    "winnowing",
    {"kind": "columns", "columns": {"a": ["pooling"], "b": [{"kind": "pooling", "window": 2}]}},
    "whitening",
    {"kind": "top", "rows": 3, "cols": 2, "lvq_epochs": 1, "copies": 1},
]
CONVSOM = {"target": "class", "layers": LAYERS}
CONVNET = {"target": "class", "filters": [2], "hidden": 3, "batch": 8}
PROPERTIES = {"target": "class", "classifier": {"kind": "convsom", **CONVSOM}, "epochs": 2}
SAYING = TINY | {
    "learner": {"kind": "property-map", **PROPERTIES},
    "inhibition": {"kind": "subtract", "threshold": 0.0},
}
SEEING = TINY | {"learner": {"kind": "convsom", **CONVSOM}}
LAST_MISMATCH = {"value": "sample/mismatch", "where": {"epoch": "last"}}
PAIRS = {"value": "sample/activity", "permutations": 19}

# A kind that is not here is checked with its defaults: (family, kind): [(parameters, tables)].
CASES = {
    ("stimulus", "table"): [({"path": "t.csv"}, {})],
    ("stimulus", "images"): [({"path": "t.npz"}, {})],
    ("stimulus", "mnist"): [({"train_per_class": 1, "test_per_class": 1}, {})],
    ("stimulus", "shapes"): [({"count": 5, "test_per_kind": 1}, {})],
    ("learner", "convsom"): [(CONVSOM, TINY | {"inhibition": "mask"})],
    ("learner", "property-map"): [(PROPERTIES, SAYING)],
    ("learner", "convnet"): [(CONVNET, TINY)],
    ("learner", "describing-convnet"): [(CONVNET, TINY)],
    ("probe", "confusion"): [({}, SOM)],
    ("probe", "reconstructions"): [({}, SEEING)],
    ("probe", "property-sentences"): [({"label": "class"}, SAYING)],
    ("probe", "property-examples"): [({"label": "class", "by": "class"}, SAYING)],
    ("analysis", "set-sizes"): [
        ({"value": "sample/mismatch"}, SEEING | {"sweep": {"stimulus.classes": [[0], [0, 1]]}})
    ],
    ("stimulus", "som-pak"): [({"path": "t.dat"}, {})],
    ("stimulus", "taxonomy"): [({"tokens": 2, "flip": 0.1}, {})],
    ("stimulus", "clusters"): [({"count": 20}, {})],
    ("stimulus", "shepard"): [({}, {"training": {"epochs": 2, "repeats": 2}})],
    ("transform", "divide"): [({"by": 2}, {})],
    ("transform", "single-out"): [({"label": "category"}, {})],
    ("learner", "dpan"): [
        ({"settling": "gradient", "tau": 0.01, "units": 4}, {"inhibition": "subtract"}),
        ({"drift_window": 3, "drift_limit": 0.1, "units": 4}, {"inhibition": "subtract"}),
    ],
    ("learner", "som"): [
        (SMALL_SOM, {"inhibition": "subtract"}),
        (SMALL_SOM | {"training": "online", "lattice": "hex"}, {}),
    ],
    ("learner", "hopfield"): [
        ({"rule": rule}, {"inhibition": "subtract"})
        for rule in ("ridge", "thermal", "hebbian", "pseudo-inverse")
    ],
    ("learner", "dense-hopfield"): [({}, {"inhibition": "habituate"})],
    ("inhibition", "show-again"): [({}, NET)],
    ("probe", "dense-hopfield-census"): [(CENSUS, NET | {"learner": "dense-hopfield"})],
    ("probe", "dense-hopfield-levels"): [({"every": 1}, {"learner": "dense-hopfield"})],
    **{
        ("learner", kind): [({"target": "category"} | form, {}) for form in ({}, *forms)]
        for kind, forms in {
            "alcove": [{"background_noise": True, "distance": "euclidean"}],
            "exit": [],
            "gcm": [],
            "prototype": [],
            "rational": [{"target": None, "particles": 3}],
            "rescorla-wagner": [{"configural": True, "rate": 0.005}],
            "sustain": [{"target": None}],
        }.items()
    },
    ("learner", "read-out"): [
        ({"target": "category", "learner": "dpan"}, {"inhibition": "subtract"}),
        ({"target": "category", "learner": {"kind": "som", "rows": 3, "cols": 2}}, {}),
        ({"target": "category", "learner": "dense-hopfield"}, {}),
    ],
    ("probe", "trial-choices"): [({}, {"learner": {"kind": "alcove", "target": "category"}})],
    ("probe", "preference"): [({"towards": {"item": 0}, "against": {"item": 1}}, RATED)],
    ("analysis", "misfit"): [
        (
            {
                "by": "learner.specificity",
                "objective": {"kind": "value", "goal": "min", **LAST_MISMATCH},
            },
            {
                "learner": {"kind": "gcm", "target": "category"},
                "sweep": {"learner.specificity": [1, 2]},
            },
        )
    ],
    ("learner", "mlp"): [({"target": "category"}, {})],
    ("inhibition", "subtract"): [({}, {}), ({}, DOGS)],
    ("inhibition", "mask"): [({}, {}), ({"power": 2}, SOM), ({}, DOGS)],
    ("inhibition", "habituate"): [({}, NET), ({"to": "answer"}, NET)],
    ("inhibition", "silence"): [({}, NET)],
    ("probe", "hierarchy"): [({"every": 1}, DOGS), ({}, NET)],
    ("probe", "residuals"): [({"by_feature": True}, DOGS | {"inhibition": "subtract"})],
    ("probe", "accuracy"): [({"label": "category", "every": 1}, {})],
    ("probe", "agreement"): [({"label": "category"}, {})],
    ("probe", "choices"): [({"variable": "activity"}, {})],
    ("probe", "error-rate"): [({"variable": "label_weights", "every": 1}, SOM)],
    ("probe", "mean-response"): [({"variable": "mismatch", "every_trials": 5}, {})],
    ("probe", "trials"): [({"variable": "winner"}, {})],
    ("probe", "distances"): [({"variable": "activity"}, {})],
    ("probe", "similarity"): [({"variable": "activity", "every": 1}, {})],
    **{("probe", f"dpan-{name}"): [({}, DOGS)] for name in ("fallback", "sentences", "stages")},
    ("probe", "hopfield-census"): [(CENSUS | {"every": 1}, NET)],
    ("probe", "hopfield-patterns"): [({}, NET)],
    ("probe", "som-errors"): [({}, SOM)],
    ("probe", "som-map"): [({}, SOM)],
    ("probe", "som-recall"): [({"hidden": [2]}, SOM)],
    ("analysis", "summary"): [({"value": "sample/mismatch"}, {})],
    ("analysis", "correlation"): [
        ({"value": "sample/mismatch", "label": "rating", "by": "kind", "permutations": 9}, RATED)
    ],
    ("analysis", "similarity"): [(PAIRS, {})],
    ("analysis", "evaluate"): [
        ({"value": "sample/activity", "ratings": {"path": "apart.npy"}, "resamples": 10}, RATED)
    ],
    ("analysis", "false-positives"): [(PAIRS | {"shuffles": 5}, {})],
    ("analysis", "hopfield-balance"): [({}, COUNTED | {"stimulus": NET["stimulus"] | {"seed": 0}})],
    **{
        ("analysis", f"hopfield-{name}"): [({}, COUNTED)]
        for name in ("classifier", "pass-mark", "t-tests")
    },
}
EXTRAS = {"munsell": "luxpy"} | dict.fromkeys(
    ("mlp", "convnet", "describing-convnet"), "tensorflow"
)
BUILT_IN = [
    pytest.param(family, kind, *case, id=f"{family} {kind} {number}")
    for (family, kind), (entry, *_) in registry().entries.items()
    if entry.package == "cogloop" and family in FAMILIES
    if kind != "replayed-choices"  # It needs people's trials, and is tested with them.
    for number, case in enumerate(CASES.get((family, kind), [({}, {})]))
]


@pytest.mark.parametrize(("family", "kind", "parameters", "tables"), BUILT_IN)
def test_a_built_in_conforms(family, kind, parameters, tables, real_data, tmp_path, monkeypatch):
    if kind in EXTRAS and not find_spec(EXTRAS[kind]):
        pytest.skip(f"needs {EXTRAS[kind]}")
    if kind in ("leuven", "mnist"):
        real_data(kind)
    if kind == "nosofsky-1989":
        real_data("human")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("a,b\n0,1\n1,1\n0.5,0\n")
    (tmp_path / "rated.csv").write_text("a,kind,rating\n0,x,3\n1,x,1\n0.4,x,2\n0.1,y,5\n0.9,y,4\n")
    (tmp_path / "t.dat").write_text("2\n0 1\n1 1\n0.5 0\n")
    np.save("apart.npy", np.random.default_rng(0).random((3, 10)))
    np.savez("t.npz", x=np.random.default_rng(0).random((11, 7, 6, 3)), y=np.arange(11) % 3)
    suite = conformance(registry().load(family, kind)(**parameters), **tables)
    checks = [name for name in vars(suite) if name.startswith("test_")]
    assert len(checks) >= 3
    for name in checks:
        getattr(suite(), name)()
