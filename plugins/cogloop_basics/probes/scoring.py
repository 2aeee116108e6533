"""Probes that score a learner's responses against a label."""

import numpy as np

from cogloop import (
    Array,
    InputError,
    Items,
    Learner,
    Model,
    Moment,
    Probe,
    Variable,
    Variables,
    component,
    is_blank,
    list_names,
    located,
    parameter,
)
from cogloop_basics.probes.hierarchy import has_prototypes
from cogloop_basics.probes.recording import pick
from cogloop_basics.probes.votes import Votes, contingency


@component
class Accuracy(Probe):
    """The share of items given the right class: of the test part, or of all if none is held out.

    A learner that is taught the label is scored on its prediction. For any other, each winning
    unit stands for the commonest class among the training items that it wins, and a unit that wins
    none stands for the same class as the most similar unit that does. An item never helps to name
    its own unit, so random labels score at chance.

    Items with a blank label are not scored, and nor is a training item that is the only one of a
    class that the learner is not taught. A class that no training item has is an error.
    """

    usual_part = "test"

    label: str | None = parameter(
        default=None, help="the label that holds the right class; by default, the learner's target"
    )
    variable: str = parameter(
        default="winner",
        help="the response that gives the winning unit, if the learner is not taught the label",
    )

    def declare(self, learner: Learner, items: Items) -> Variables:
        with located("label"):
            labelled(items, self._label(learner))
        _check_grouping("prediction" if self._taught(learner) else self.variable, learner)
        return {"accuracy": Variable(help="share of items given the right class")}

    def check_classes(self, learner: Learner, items: Items, classes: Array) -> None:
        if self._taught(learner):
            class_indices(labelled(items, self._label(learner)), self._label(learner), classes)

    def observe(self, moment: Moment) -> dict[str, float]:
        model, label = moment.model, self._label(moment.model.learner)
        items = labelled(moment.items, label)
        if self._taught(model.learner):
            actual = class_indices(items, label, model.classes)
            right = model.responses(items.values, ["prediction"])["prediction"] == actual
        else:
            right = self._named_rightly(model, items, moment.all_items.select("train"), label)
        return {"accuracy": float(right.mean())}

    def _named_rightly(self, model: Model, items: Items, training: Items, label: str) -> Array:
        training = labelled(training, label)
        classes, codes = training.classes(label)
        actual = class_indices(items, label, classes)
        given, winners = (
            model.responses(each.values, [self.variable])[self.variable]
            for each in (items, training)
        )
        has_weights = self.variable == "winner" and has_prototypes(model.learner)
        weights = model.arrays["weights"] if has_weights else None
        held_out = items.held_out | (self.part == "prototypes")
        right = [Votes(winners, codes, weights).on_new(given[held_out], actual[held_out])]
        # The only item of a class could be right only by naming its own unit.
        shared = np.bincount(codes) > 1
        if (scored := ~held_out & shared[actual]).any():
            votes = Votes(winners[shared[codes]], codes[shared[codes]], weights)
            right.append(votes.on_voters(given[scored], actual[scored]))
        elif not held_out.any():
            raise InputError(
                f"no two items have the same {label}, so none is left to name a unit when one is "
                "scored; choose a label that groups the items"
            )
        return np.concatenate(right)

    def _label(self, learner: Learner) -> str:
        label = self.label or learner.taught_label
        if label is None:
            raise InputError("is missing: the learner has no target to score it against")
        return label

    def _taught(self, learner: Learner) -> bool:
        return learner.taught_label == self._label(learner)


@component
class Agreement(Probe):
    """How well the learner's grouping of the items agrees with a label.

    Items with a blank label are left out. Purity rises with the number of groups even for random
    labels, so compare learners by the adjusted Rand index, which allows for chance.
    """

    label: str = parameter(help="the label to compare the learner's groups with")
    variable: str = parameter(default="winner", help="the response that groups the items")

    def declare(self, learner: Learner, items: Items) -> Variables:
        with located("label"):
            labelled(items, self.label)
        _check_grouping(self.variable, learner)
        return {
            "adjusted_rand": Variable(help="adjusted Rand index: 1 if identical, 0 at chance"),
            "purity": Variable(help="share of items that have their group's commonest label"),
            "clusters": Variable(help="number of groups that the items fall into"),
        }

    def observe(self, moment: Moment) -> dict[str, float]:
        items = labelled(moment.items, self.label)
        groups = moment.model.responses(items.values, [self.variable])[self.variable]
        counts = contingency(groups, items.classes(self.label)[1])
        return {
            "adjusted_rand": adjusted_rand(counts),
            "purity": counts.max(axis=1).sum() / counts.sum(),
            "clusters": len(counts),
        }


def labelled(items: Items, label: str) -> Items:
    """The items that can be scored: those whose label is not blank."""
    blank = is_blank(items.label(label))
    if blank.all():
        raise InputError(f"the {label} of all {len(items)} items is blank, so none can be scored")
    return items.take(np.flatnonzero(~blank)) if blank.any() else items


def class_indices(items: Items, label: str, classes: Array) -> Array:
    """Each item's class, as an index among the classes of training, which must include it."""
    own, codes = items.classes(label)
    index = {each: number for number, each in enumerate(classes.tolist())}
    if unseen := [repr(each) for each in own.tolist() if each not in index]:
        raise InputError(
            f"cannot score items whose {label} is {list_names(unseen)}: training has only "
            f"{list_names([repr(each) for each in index])}. Correct the label, or leave those "
            "items out: make it blank, or give the probe "
            f"where = {{ {label} = [the classes to score] }}"
        )
    indices: Array = np.array([index[each] for each in own.tolist()])[codes]
    return indices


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
        raise InputError(f"{name} has more than one value for each item", "variable")
