"""Which category of a taxonomy a unit stands for."""

from functools import lru_cache

import numpy as np

from cogloop import Array, InputError, Items, Learner
from cogloop_dpan.learner import DOMINANT, DPAN


class Tree:
    """The categories of a taxonomy, as its prototypes give them."""

    def __init__(self, prototypes: Items) -> None:
        self.names, self.properties = prototypes.names, prototypes.values > DOMINANT
        self.defining = self.properties.any(axis=0)
        """The features that some category has; the others are coins."""
        paths = np.stack(list(prototypes.labels.values()), axis=1)
        self.depth = (paths != "").sum(axis=1)
        self.leaf_label = list(prototypes.labels)[-1]
        self.leaves = np.flatnonzero(self.depth == paths.shape[1])
        self.above = np.array([((path == paths) | (path == "")).all(axis=1) for path in paths])
        """Whether a category (row) is a proper ancestor of another (column)."""
        np.fill_diagonal(self.above, False)
        self._votes = np.where(self.properties, 1, -1 * self.defining).astype(np.float32)

    def category(self, properties: Array) -> Array:
        """For each row of properties, the category that has exactly those (coins aside), or -1."""
        exact = (
            self._votes @ properties.T.astype(np.float32) == self.properties.sum(axis=1)[:, None]
        )
        numbers = np.arange(1, len(exact) + 1, dtype=np.float32)
        return (numbers @ exact.astype(np.float32)).astype(np.int64) - 1

    def leaf_of(self, items: Items) -> Array:
        """Each item's lowest category."""
        names, codes = items.classes(self.leaf_label)
        index = {name: number for number, name in enumerate(self.names.tolist())}
        leaf: Array = np.array([index[name] for name in names.tolist()])[codes]
        return leaf


@lru_cache(maxsize=2)
def tree_of(prototypes: Items | None) -> Tree:
    if prototypes is None or not prototypes.labels:
        raise InputError("needs a stimulus with labelled prototypes, such as a taxonomy")
    return Tree(prototypes)


def require_dpan(learner: Learner) -> DPAN:
    if not isinstance(learner, DPAN):
        raise InputError(f"observes DPAN, not {type(learner).__name__}")
    return learner
