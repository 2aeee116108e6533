"""The `[fit]` table."""

from typing import Any

from cogloop.components.parameters import Origin, Spec, component, conform, parameter
from cogloop.errors import InputError, located
from cogloop.interfaces.objective import AnyObjective
from cogloop.scenario.conditions import dotted


@component
class Fit(Spec):
    """A search for the values of some keys with which the model fits the data best."""

    keys: dict[str, Any] | tuple[str, ...] = parameter(
        default=(),
        help="the dotted keys to fit, each with its [low, high] or as a list of names; by default, "
        "the usual ones of the learner and the choice rule",
    )
    fixed: tuple[str, ...] = parameter(default=(), help="usual keys that keep the scenario's value")
    sum_to_one: tuple[str | tuple[str, ...], ...] = parameter(
        default=(), help="keys to fit as shares that sum to 1, or a key that holds a list of shares"
    )
    each: tuple[str, ...] = parameter(
        default=(),
        help='"participant", a column that groups participants, or a dimension of the sweep: each '
        "gets values of its own; by default, one set of values serves all",
    )
    shared: tuple[str, ...] = parameter(
        default=(), help="keys that have one value for all, in spite of `each`"
    )
    hierarchical: bool = parameter(
        default=False, help="pull each participant's values towards the group's (empirical Bayes)"
    )
    objective: AnyObjective | None = parameter(
        default=None,
        help="what to minimise; with [trials], minus the log-likelihood of the responses",
    )
    intervals: bool | None = parameter(
        default=None,
        help="whether to find 95% confidence intervals; by default they are, unless each "
        "participant is fitted",
    )
    folds: int = parameter(
        default=3,
        at_least=0,
        at_most=100,
        help="parts into which `cogloop compare` cuts the data, to hold each out in turn; 0 for "
        "none",
    )
    restarts: int = parameter(
        default=4, at_least=1, at_most=1000, help="searches, from the best of some scattered starts"
    )
    evaluations: int = parameter(
        default=500, at_least=2, help="the most times that one search runs the model"
    )
    seed: int = parameter(default=0, at_least=0, help="scatters the starts")

    def validate(self) -> None:
        self.bounds()
        if self.folds == 1:
            raise InputError("must be 0, or at least 2", "folds")
        for key in ("shared", "hierarchical"):
            if getattr(self, key) and not self.each:
                raise InputError('goes with `each`, as in each = "participant"', key)

    def bounds(self) -> dict[str, tuple[float, ...]]:
        """The keys that are named, with their two bounds or none."""
        if isinstance(self.keys, tuple):
            return dict.fromkeys(self.keys, ())
        bounds = {}
        for key, given in dotted(self.keys):
            with located(f"keys.{key}"):
                bounds[key] = ends = conform(given, tuple[float, ...], Origin())
                if ends and (len(ends) != 2 or ends[0] >= ends[1]):
                    raise InputError(f"must be [low, high], not {given}")
        return bounds
