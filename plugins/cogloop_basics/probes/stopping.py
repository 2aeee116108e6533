"""Criteria that end a phase."""

from collections.abc import Sequence
from statistics import fmean

from cogloop import InputError, StoppingRule, component, parameter


@component
class Threshold(StoppingRule):
    """Stops once a value has reached a criterion."""

    at_least: float | None = parameter(default=None, help="stop at this value or above")
    at_most: float | None = parameter(default=None, help="stop at this value or below")
    in_a_row: int = parameter(
        default=1, at_least=1, help="how many successive recordings must meet the criterion"
    )

    def validate(self) -> None:
        if (self.at_least is None) == (self.at_most is None):
            raise InputError("needs exactly one of at_least and at_most")

    def met(self, history: Sequence[float]) -> bool:
        return len(history) >= self.in_a_row and all(
            (self.at_least is None or value >= self.at_least)
            and (self.at_most is None or value <= self.at_most)
            for value in history[-self.in_a_row :]
        )


@component
class Habituation(StoppingRule):
    """Stops once a value, such as looking time, has fallen to a share of what it first was."""

    share: float = parameter(
        default=0.5,
        above=0,
        at_most=1,
        help="stop when the latest recordings' mean is this share of the first ones' mean",
    )
    window: int = parameter(
        default=3,
        at_least=1,
        help="how many recordings each of those means takes; the two sets never overlap",
    )

    def met(self, history: Sequence[float]) -> bool:
        if len(history) < 2 * self.window:
            return False
        return fmean(history[-self.window :]) <= self.share * fmean(history[: self.window])
