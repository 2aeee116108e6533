"""Counterbalancing, without naming the categories."""

import attrs
import numpy as np

from cogloop import InputError, Items, Transform, component, parameter


@component
class SingleOut(Transform):
    """Adds the label `role`: "familiar" for one value of a label, and "novel" for the others.

    Sweeping `number` counterbalances an experiment, whatever a table calls its categories.
    """

    label: str = parameter(help="the label")
    number: int = parameter(default=1, at_least=1, help="which value, in sorted order")

    def apply(self, items: Items, training: Items) -> Items:
        # Sorted, since a random test part could change which value appears first.
        values = np.unique(training.label(self.label))
        if self.number > len(values):
            raise InputError(f"{self.label} has only {len(values)} values", "number")
        role = np.where(items.label(self.label) == values[self.number - 1], "familiar", "novel")
        return attrs.evolve(items, labels={**items.labels, "role": role})
