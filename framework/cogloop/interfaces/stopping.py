"""Stopping rules end a phase when what a probe sees meets a criterion."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from cogloop.components.parameters import Component, component, parameter


@component
class StoppingRule(Component, ABC):
    """Ends a phase early. It is asked each time that its probe takes a sample."""

    family = "stopping"

    value: str = parameter(help='a number that a probe records on a schedule, as "PROBE/VARIABLE"')

    @abstractmethod
    def met(self, history: Sequence[float]) -> bool:
        """Whether to stop, given the value's samples in this phase so far."""
