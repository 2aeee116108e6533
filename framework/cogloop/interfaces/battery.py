"""Experiments with people, which `cogloop battery` holds learners against."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from cogloop.components.parameters import Component, component


@component
class BatteryExperiment(Component, ABC):
    """A design, people's data and their finding. It holds no learner, so any can meet it."""

    family = "experiment"
    target: ClassVar[str | None] = None
    """The label that a learner is taught; None if the experiment gives no feedback."""

    @abstractmethod
    def tables(self) -> dict[str, Any]:
        """A scenario without a learner, whose claims are the finding.

        Any keys in its `fit` are fitted besides the learner's usual ones.
        """

    def models(self) -> Mapping[str, Mapping[str, Any]]:
        """The models that usually take part, each with the dotted keys that it sets."""
        return {}
