"""What earlier releases stored, brought up to date. No other module knows how they differed.

Every stored file carries the `REVISION` that wrote it. A release that changes what is stored
raises that number, and adds a step here. Releases up to 0.2.0 wrote none, and count as 0.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from cogloop.data.variables import Array, Arrays, safe_name

REVISION = 1

Plain = dict[str, Any]

ADDED_PARAMETERS: dict[str, Plain] = {
    "hopfield-census": {"by_features": False},
    "hopfield-pass-mark": {"reached_by": 0.0},
}
"""By kind, the values of new parameters with which a component behaves as it did in 0.2.0.
A parameter whose default does that needs no entry."""
REMOVED_PARAMETERS: dict[str, tuple[str, ...]] = {
    "trials": ("at", "where"),
    "mean-response": ("where",),
    "error-rate": ("where",),
}
"""By kind, the parameters that 0.2.0 stored and that are gone."""


def is_current(stamped: Mapping[str, Any] | None) -> bool:
    return bool(stamped and stamped.get("revision", 0) >= REVISION)


def model(saved: Plain) -> Plain:
    """A saved model, or the one in a checkpoint."""
    if is_current(saved):
        return saved
    return saved | {name: _components(saved[name]) for name in ("learner", "inhibition")}


def checkpoint(saved_model: Plain, progress: Plain) -> tuple[Plain, Plain]:
    if not is_current(saved_model):
        for sampler in progress["samplers"].values():
            _name_predictions(sampler["samples"], saved_model["classes"])
    return model(saved_model), progress


def run(groups: Plain, classes: Array) -> Plain:
    """The groups of a saved run that is not current, given the classes of its learner's target."""
    _name_predictions((group["arrays"] for group in groups.values()), classes)
    return groups


def scenario(trace_attributes: Mapping[Any, Any]) -> Plain:
    """The scenario in a trace."""
    tables: Plain = json.loads(trace_attributes["scenario"])
    if is_current(trace_attributes):
        return tables
    # A claim used to pool every swept dimension that it left open.
    swept = [safe_name(key) for key in tables["sweep"]]
    claims = [{"pool": swept} | claim for claim in tables["claims"]]
    return dict(_components(tables), claims=claims)


def manifest(saved: Plain, file_names: Iterable[str]) -> Plain:
    """A folder's manifest, given the names of the files beside it."""
    if is_current(saved):
        return saved
    stored = saved["conditions"]
    runs = (name.partition("-seed-")[2].partition(".")[0] for name in file_names)
    return saved | {
        "versions": saved["versions"] | {"the package cogloop": "0.2.0 or earlier"},
        "conditions": {t: json.dumps(_components(json.loads(each))) for t, each in stored.items()},
        "stored_as": stored,
        "data": {},
        "titles": list(stored),
        "seeds": sorted({int(seed) for seed in runs if seed.isdecimal()}),
    }


def groups_only_in(trace: Any) -> list[str]:
    """The groups of a trace that its saved runs cannot give again."""
    return ["fit"] if "fit" in trace.children and not is_current(trace.attrs) else []


def _components(value: Any) -> Any:
    """Plain data, with the parameters of every component in it brought up to date."""
    if isinstance(value, list):
        return [_components(each) for each in value]
    if not isinstance(value, dict):
        return value
    kind = str(value.get("kind"))
    gone = REMOVED_PARAMETERS.get(kind, ())
    table = {key: _components(each) for key, each in value.items() if key not in gone}
    return table | {
        key: old for key, old in ADDED_PARAMETERS.get(kind, {}).items() if key not in table
    }


def _name_predictions(samples: Iterable[Arrays], classes: Array) -> None:
    """`prediction` used to be recorded as an index into the classes."""
    for arrays in samples:
        if "prediction" in arrays and len(classes):
            arrays["prediction"] = classes[arrays["prediction"]]
