"""What the standard models have in common."""

import numpy as np

from cogloop import Array, SupervisedLearner, Variable, component

TIED = 1 - 1e-9
"""A cluster with this share of the best one's value ties with it, whatever the rounding."""


@component
class StandardModel(SupervisedLearner):
    """A model that takes vectors and, if it has a target, gives a strength for each class."""

    takes_images = False
    random = False

    def responses(self, *, strengths: str, mismatch: str) -> dict[str, Variable]:
        """The responses that every model gives, with what they mean in this one."""
        of_classes = {
            "strengths": Variable("target", help=strengths),
            "prediction": Variable(help="the strongest class"),
        }
        has_classes = self.needs_target or self.target is not None
        return (of_classes if has_classes else {}) | {"mismatch": Variable(help=mismatch)}


def strongest(strengths: Array) -> int:
    """The index of the largest, or -1 if there is none."""
    return int(strengths.argmax()) if len(strengths) else -1


def with_row(array: Array) -> Array:
    """The array with zeros for one more exemplar or cluster."""
    return np.concatenate((array, np.zeros((1, *array.shape[1:]))))
