"""Probes that score a learner's responses against a label."""

import numpy as np

from cogloop import (
    Array,
    InputError,
    Items,
    Learner,
    Moment,
    Probe,
    SupervisedLearner,
    Variable,
    Variables,
    component,
    located,
    parameter,
)
from cogloop_basics.probes import pick


@component
class Accuracy(Probe):
    """The share of items classed rightly: the test part, or all if none is held out.

    A learner that is taught the label is scored on its prediction. In any other, each winner
    stands for the commonest label among the training items that it wins; one that wins none is
    always wrong.
    """

    usual_part = "test"

    label: str | None = parameter(default=None, help="the right answer; left out, the target")
    variable: str = parameter(default="winner", help="the response that stands for a label")

    def declare(self, learner: Learner, items: Items) -> Variables:
        with located("label"):
            items.label(self._label(learner))
        _check_grouping("prediction" if self._taught(learner) else self.variable, learner)
        return {"accuracy": Variable(help="share of items classed rightly")}

    def observe(self, moment: Moment) -> dict[str, float]:
        model, label = moment.model, self._label(moment.model.learner)
        name = "prediction" if self._taught(model.learner) else self.variable
        given = model.responses(moment.items.values, [name])[name]
        if self._taught(model.learner):
            meanings = dict(enumerate(model.classes.tolist()))
        else:
            training = moment.all_items.select("train")
            classes, codes = training.classes(label)
            winners = model.responses(training.values, [name])[name]
            commonest = classes[contingency(winners, codes).argmax(axis=1)]
            meanings = dict(zip(np.unique(winners).tolist(), commonest.tolist(), strict=True))
        answers = zip(given.tolist(), moment.items.label(label).tolist(), strict=True)
        return {
            "accuracy": float(np.mean([meanings.get(each) == right for each, right in answers]))
        }

    def _label(self, learner: Learner) -> str:
        label = self.label or (learner.target if isinstance(learner, SupervisedLearner) else None)
        if label is None:
            raise InputError("is missing: the learner has no target to score it against")
        return label

    def _taught(self, learner: Learner) -> bool:
        return isinstance(learner, SupervisedLearner) and learner.target == self._label(learner)


@component
class Agreement(Probe):
    """How well the learner's grouping of the items agrees with a label."""

    label: str = parameter(help="the grouping to compare with")
    variable: str = parameter(default="winner", help="the response that groups the items")

    def declare(self, learner: Learner, items: Items) -> Variables:
        with located("label"):
            items.label(self.label)
        _check_grouping(self.variable, learner)
        return {
            "adjusted_rand": Variable(help="adjusted Rand index: 1 if identical, 0 at chance"),
            "purity": Variable(help="share of items that have their group's commonest label"),
            "clusters": Variable(help="number of groups that the items fall into"),
        }

    def observe(self, moment: Moment) -> dict[str, float]:
        groups = moment.model.responses(moment.items.values, [self.variable])[self.variable]
        counts = contingency(groups, moment.items.classes(self.label)[1])
        return {
            "adjusted_rand": adjusted_rand(counts),
            "purity": counts.max(axis=1).sum() / counts.sum(),
            "clusters": len(counts),
        }


def contingency(groups: Array, codes: Array) -> Array:
    """How many items of each class (columns) are in each distinct group (rows, sorted)."""
    distinct, rows = np.unique(groups, return_inverse=True)
    classes = codes.max() + 1
    return np.bincount(rows * classes + codes, minlength=len(distinct) * classes).reshape(
        -1, classes
    )


def adjusted_rand(counts: Array) -> float:
    """Hubert and Arabie's index, from a contingency table."""

    def pairs(sizes: Array) -> int:
        return int((sizes * (sizes - 1) // 2).sum())

    together, rows, columns = pairs(counts), pairs(counts.sum(axis=1)), pairs(counts.sum(axis=0))
    if together == rows == columns:
        return 1.0
    chance = rows * columns / pairs(counts.sum())
    return (together - chance) / ((rows + columns) / 2 - chance)


def _check_grouping(name: str, learner: Learner) -> None:
    if pick(name, learner.declare_responses(), "response")[name].dims:
        raise InputError(f"{name} has more than one value an item", "variable")
