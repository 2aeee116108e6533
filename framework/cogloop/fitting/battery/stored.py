"""A scenario that holds some models with their fitted values, and tests the finding on each."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from cogloop.data.names import Where
from cogloop.fitting.battery.entries import MODEL, Design, Entry
from cogloop.scenario.conditions import Settings, value_at
from cogloop.scenario.document import Scenario

MISFIT = "misfit"
FIRST_NEW_SEED = 1000
MORE_SEEDS = 3
"""A group's results are scored on this many times as many seeds as they were fitted on."""


class Stored(NamedTuple):
    entry: Entry
    values: list[tuple[Where, Settings]]
    """Fitted values, with the participants or conditions that they hold for."""
    differs: Sequence[bool] = ()
    """For each claim of the finding, whether the model is known to fail it."""


def stored_scenario(design: Design, models: Sequence[Stored]) -> Scenario:
    """Its seeds are not those of the fit."""
    document = dict(design.scenario.document)
    objective, seeds = value_at(document, "fit.objective"), document.get("seeds", 1)
    seeds = range(seeds) if isinstance(seeds, int) else seeds
    first = max(FIRST_NEW_SEED, max(seeds) + 1)
    document.pop("fit", None)
    document["seeds"] = range(first, first + len(seeds) * (MORE_SEEDS if objective else 1))
    swept = {each.entry.model: each.entry.settings for each in models}
    document["sweep"] = {MODEL: swept, **document.get("sweep", {})}
    document["claims"] = [claim for each in models for claim in _claims(each)]
    if design.has_data:
        misfit = {"kind": MISFIT, "by": MODEL} | ({"objective": objective} if objective else {})
        document["analyses"] = {**document.get("analyses", {}), MISFIT: misfit}
    fitted = [
        {"where": {MODEL: each.entry.model, **where}, "set": values}
        for each in models
        for where, values in each.values
    ]
    document["overrides"] = [*document.get("overrides", []), *fitted]
    return attrs.evolve(design.scenario, document=document, name="")


def as_text(scenario: Scenario) -> str:
    """TOML with a line for each set of fitted values, of which there may be thousands."""
    document = dict(scenario.document)
    lines = "".join(f"    {_inline(each)},\n" for each in document.pop("overrides"))
    seeds = f"seeds = {_inline(document.pop('seeds'))}\n"
    rest = Scenario(document).to_toml()
    return (
        f"# Written by `cogloop battery`.\n{seeds}"
        + (lines and f"overrides = [\n{lines}]\n")
        + rest
    )


def _claims(model: Stored) -> list[dict[str, Any]]:
    name, claims = model.entry.model, []
    for number, claim in enumerate(model.entry.design.scenario.document.get("claims", [])):
        own = {key: each for key, each in claim.items() if key not in ("expected", "reason")}
        own["claim"] = f"{name}: {claim['claim']}"
        own["where"] = {MODEL: name, **claim.get("where", {})}
        if model.values:
            fitted = "the parameters were fitted to these data, on other seeds"
            own["tuned"] = "; ".join(filter(None, (claim.get("tuned"), fitted)))
        if any(model.differs[number : number + 1]):
            values = "best fitting" if model.values else "given"
            own |= {"expected": "differs", "reason": f"The model fails at its {values} values."}
        claims.append(own)
    return claims


def _key(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else _inline(name)


def _inline(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_key(k)} = {_inline(v)}" for k, v in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return json.dumps(value, ensure_ascii=False)
