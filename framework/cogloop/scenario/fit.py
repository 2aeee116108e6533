"""The `[fit]` table."""

from typing import Any

from cogloop.components.parameters import Origin, Spec, component, conform, parameter
from cogloop.errors import InputError, located
from cogloop.interfaces.objective import Objective
from cogloop.scenario.conditions import dotted


@component
class Fit(Spec):
    """A search for the values of some keys that make an objective smallest."""

    keys: dict[str, Any] = parameter(help="[low, high] for each dotted key")
    objective: Objective = parameter(help="what to minimise")
    restarts: int = parameter(
        default=4, at_least=1, at_most=1000, help="searches from scattered starts"
    )
    evaluations: int = parameter(
        default=300, at_least=2, help="the most times that one search runs the scenario"
    )
    seed: int = parameter(default=0, at_least=0, help="scatters the starts")

    def validate(self) -> None:
        if not self.bounds():
            raise InputError("needs at least one key", "keys")

    def bounds(self) -> dict[str, tuple[float, float]]:
        bounds = {}
        for key, given in dotted(self.keys):
            with located(f"keys.{key}"):
                ends = conform(given, tuple[float, ...], Origin())
                if len(ends) != 2 or ends[0] >= ends[1]:
                    raise InputError(f"must be [low, high], not {given}")
            bounds[key] = ends
        return bounds
