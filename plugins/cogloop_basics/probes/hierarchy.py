"""Scoring an episode's answers against the levels of a hierarchy."""

from functools import lru_cache
from typing import Any

import numpy as np

from cogloop import (
    Array,
    InputError,
    Items,
    Learner,
    Moment,
    Probe,
    Variable,
    Variables,
    component,
    parameter,
)


@component
class Hierarchy(Probe):
    """Whether a learner's answers to an item go down its categories, such as dog and then pug.

    An answer is a settled state, or a winner's weights. It matches a category's prototype if the
    same features are on in both. Features that are 0 in every prototype, such as a taxonomy's
    random ones, are left out. With a tolerance, the answer must also be nearer to that prototype
    than to any other, and than to a pattern with no feature on.
    """

    usual_part = "test"

    threshold: float = parameter(default=0.65, help="a feature counts as on if it is above this")
    tolerance: float = parameter(
        default=0.0,
        at_least=0,
        at_most=0.49,
        help="the share of features in which an answer may differ from the prototype",
    )

    def declare(self, learner: Learner, items: Items) -> Variables:
        _lineage(items)
        assert items.prototypes
        if (faint := (items.prototypes.values <= self.threshold).all(axis=1)).any():
            raise InputError(
                f"no feature of the prototype {items.prototypes.names[faint][0].item()!r} is above "
                f"{self.threshold:g}, so it cannot be recognised; lower the threshold",
                "threshold",
            )
        held = {"held": Variable("level", help="share of the prototypes that some unit holds")}
        return {
            "in_order": Variable(help="share of items whose answers go down their own levels"),
            "in_order_by_leaf": Variable("leaf", help="the same, for each lowest category"),
            "in_turn": Variable("level", help="share whose nth answer is their nth level's"),
            "first": Variable("level", help="share whose first answer is that level's"),
            **({} if _answers_with_states(learner) else held),
            **{dim: Variable(dim, coordinate=True) for dim in ("level", "leaf")},
        }

    def observe(self, moment: Moment) -> dict[str, Any]:
        model, items, own = moment.model, moment.items, _lineage(moment.items)
        assert items.prototypes
        levels, sample = list(items.prototypes.labels), {}
        if _answers_with_states(model.learner):
            given = model.responses(items.values, ["answers", "answer_states"])
            answers = given["answers"]
            matches = self._matches(given["answer_states"][:, : len(levels)], items.prototypes)
        else:
            answers = model.responses(items.values, ["answers"])["answers"]
            holds = self._matches(model.arrays["weights"], items.prototypes)
            matches = holds[answers[:, : len(levels)]]
            sample["held"] = [holds[:, np.unique(each)].any(axis=0).mean() for each in own.T]

        # Over (item, step, level). A learner may give fewer answers than there are levels.
        right = np.zeros((len(items), len(levels), len(levels)), dtype=bool)
        right[:, : matches.shape[1]] = np.take_along_axis(matches, own[:, None], axis=2)
        right[:, : matches.shape[1]] &= answers[:, : len(levels), None] >= 0
        in_turn = right.diagonal(axis1=1, axis2=2)
        in_order, (leaves, leaf) = in_turn.all(axis=1), items.classes(levels[-1])
        return sample | {
            "in_order": in_order.mean(),
            "in_order_by_leaf": np.bincount(leaf, in_order) / np.bincount(leaf),
            "in_turn": in_turn.mean(axis=0),
            "first": right[:, 0].mean(axis=0),
            "level": levels,
            "leaf": leaves,
        }

    def _matches(self, patterns: Array, prototypes: Items) -> Array:
        """Whether each pattern is each prototype, along a new last axis."""
        defining = prototypes.values.any(axis=0)
        given, wanted = (
            np.where(each[..., defining] > self.threshold, 1.0, -1.0)
            for each in (patterns, prototypes.values)
        )
        differing = (defining.sum() - given @ wanted.T) / 2
        nearest = differing == differing.min(axis=-1, keepdims=True)
        nearest &= (nearest.sum(axis=-1, keepdims=True) == 1) | (differing == 0)
        nearest &= differing < (given > 0).sum(axis=-1, keepdims=True)
        return np.asarray(nearest & (differing / max(1, defining.sum()) <= self.tolerance))


def _answers_with_states(learner: Learner) -> bool:
    """Whether its answers come as states, rather than as units that have weights."""
    responses = learner.declare_responses()
    if "answers" in responses and "answer_states" in responses:
        return True
    if "answers" in responses and has_prototypes(learner):
        return False
    raise InputError(
        "needs the response answers, with answer_states or with weights over (unit, feature); "
        f"{type(learner).__name__} does not have them"
    )


def has_prototypes(learner: Learner) -> bool:
    """Whether each of its units has weights that can be set beside a token."""
    weights = learner.declare_state().get("weights")
    return weights is not None and weights.dims == ("unit", "feature")


@lru_cache(maxsize=2)
def _lineage(items: Items) -> Array:
    """Each item's prototype at each level, as an index among all the prototypes."""
    prototypes = items.prototypes
    if prototypes is None or not prototypes.labels or items.values.ndim != 2:
        raise InputError("needs vectors with labelled prototypes, such as a taxonomy's")
    index, columns = {name: n for n, name in enumerate(prototypes.names.tolist())}, []
    for level in prototypes.labels:
        names, codes = items.classes(level)
        if missing := [name for name in names.tolist() if name not in index]:
            raise InputError(f"no prototype is named after the {level} {missing[0]!r}")
        columns.append(np.array([index[name] for name in names.tolist()])[codes])
    return np.stack(columns, axis=1)
