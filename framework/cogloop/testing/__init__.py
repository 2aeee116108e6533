"""The conformance suite. In a test file: `TestMine = conformance(Mine())`."""

from collections.abc import Callable
from typing import Any

from cogloop.components.parameters import Component
from cogloop.errors import InputError, unknown_name
from cogloop.testing.checks import CHECKS, Check
from cogloop.testing.rig import Rig

__all__ = ["FAMILIES", "conformance"]

FAMILIES = ("stimulus", "transform", "learner", "inhibition", "probe", "analysis")
"""The families of components that can be checked."""


def conformance(component: Component, **tables: Any) -> type:
    """A pytest class that checks a component in a small scenario.

    By default that has 13 items of 7 binary features, labelled with a `category`; a learner with
    a `winner` and a `mismatch`; and the probe `sample`, which records the responses each epoch.
    `tables` replace the scenario's, such as `stimulus=...` or `learner=...`.
    """

    if component.family not in FAMILIES:
        raise InputError(unknown_name("family for these checks", component.family, FAMILIES))

    def as_test(check: Check) -> Callable[[object], None]:
        return lambda self: check(Rig(component, tables))

    tests = {
        f"test_{check.__name__}": as_test(check)
        for check, families in CHECKS.items()
        if not families or component.family in families
    }
    return type("Conformance", (), tests)
