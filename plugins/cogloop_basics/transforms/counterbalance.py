"""Counterbalancing, without naming the categories."""

import attrs
import numpy as np

from cogloop import Array, Arrays, InputError, Items, Transform, component, parameter


@component
class SingleOut(Transform):
    """Adds the label `role`: "familiar" for one value of a label, and "novel" for the others.

    Sweeping `number` counterbalances an experiment, whatever a table calls its categories.
    """

    label: str = parameter(help="the label, such as the category")
    number: int = parameter(
        default=1, at_least=1, help="which of its values is familiar, counted in sorted order"
    )

    def fit(self, training: Items) -> Arrays:
        # Sorted, since a random test part could change which value appears first.
        values = np.unique(training.label(self.label))
        if self.number > len(values):
            raise InputError(f"{self.label} has only {len(values)} values", "number")
        return {"familiar": values[self.number - 1]}

    def recode(self, items: Items, statistics: Arrays) -> Items:
        try:
            labels = items.label(self.label)
        except InputError:  # New data need not have labels.
            return items
        role = np.where(labels == statistics["familiar"], "familiar", "novel")
        return attrs.evolve(items, labels={**items.labels, "role": role})

    def undo(self, values: Array, statistics: Arrays) -> Array:
        return values
