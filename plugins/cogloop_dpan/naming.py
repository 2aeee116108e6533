"""Which category of a taxonomy a unit stands for."""

from functools import lru_cache

import numpy as np

from cogloop import Array, InputError, Items, Learner
from cogloop_dpan.learner import DOMINANT, DPAN


class Tree:
    """The categories of a taxonomy, as its prototypes give them."""

    def __init__(self, prototypes: Items) -> None:
        self.names, self.properties = prototypes.names, prototypes.values > DOMINANT
        self.defining: Array = np.asarray(self.properties.any(axis=0))
        """The features that some category has; the others are coins."""
        paths = np.stack(list(prototypes.labels.values()), axis=1)
        self.depth = (paths != "").sum(axis=1)
        self.leaf_label = list(prototypes.labels)[-1]
        self.leaves = np.flatnonzero(self.depth == paths.shape[1])
        self.above = np.array([((path == paths) | (path == "")).all(axis=1) for path in paths])
        """Whether a category (row) is a proper ancestor of another (column)."""
        np.fill_diagonal(self.above, False)
        self._mask = _packed(self.defining[np.newaxis])
        self._keys = self._key(self.properties)
        self._sorted = np.argsort(self._keys)

    def category(self, properties: Array) -> Array:
        """For each row of properties, the category that has exactly those (coins aside), or -1."""
        keys = self._key(properties)
        nearest = self._sorted.take(self._keys.searchsorted(keys, sorter=self._sorted), mode="clip")
        return np.where(self._keys[nearest] == keys, nearest, -1)

    def _key(self, properties: Array) -> Array:
        """Each row's defining properties as one value that can be searched for."""
        words = _packed(properties) & self._mask
        keys: Array = words if words.shape[1] == 1 else words.view(f"S{words[0].nbytes}")
        return keys[:, 0]

    def leaf_of(self, items: Items) -> Array:
        """Each item's lowest category."""
        names, codes = items.classes(self.leaf_label)
        index = {name: number for number, name in enumerate(self.names.tolist())}
        leaf: Array = np.array([index[name] for name in names.tolist()])[codes]
        return leaf


def _packed(rows: Array) -> Array:
    """Rows of booleans as rows of 64-bit words."""
    padded = np.zeros((len(rows), -(-rows.shape[1] // 64) * 64), dtype=bool)
    padded[:, : rows.shape[1]] = rows
    return np.packbits(padded.ravel()).view(np.uint64).reshape(len(rows), -1)


def has_tree(prototypes: Items | None) -> bool:
    """Whether there are labelled prototypes, each of which can be known by its properties."""
    if prototypes is None or not prototypes.labels:
        return False
    return bool((prototypes.values > DOMINANT).any(axis=1).all())


@lru_cache(maxsize=2)
def tree_of(prototypes: Items | None) -> Tree:
    if prototypes is None or not prototypes.labels:
        raise InputError("needs a stimulus with labelled prototypes, such as a taxonomy")
    if not has_tree(prototypes):
        raise InputError(
            f"knows a category by its features above {DOMINANT}, and some prototype has none; "
            'scale the items with transforms = ["min-max"]'
        )
    return Tree(prototypes)


def require_dpan(learner: Learner) -> DPAN:
    if not isinstance(learner, DPAN):
        raise InputError(f"works only with the learner DPAN, not with {type(learner).__name__}")
    return learner
