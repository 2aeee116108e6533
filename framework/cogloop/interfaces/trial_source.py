"""Where people's trials come from."""

from abc import ABC, abstractmethod

from cogloop.components.parameters import Component, component
from cogloop.data.items import Items
from cogloop.data.records import TrialRecords


@component
class TrialSource(Component, ABC):
    """Gives the trials that people met, so that a learner can meet the same."""

    family = "trials"
    usual_kind = "table"

    @property
    def has_feedback(self) -> bool:
        return True

    @abstractmethod
    def load(self, items: Items | None) -> TrialRecords:
        """Read the trials. `items` are those of the scenario's stimulus, if it has one."""
