"""The thesis's three stages (section 3.4), as measures on a taxonomy."""

from functools import lru_cache
from typing import Any

import attrs
import numpy as np

from cogloop import (
    Array,
    Arrays,
    InputError,
    Items,
    Learner,
    Model,
    Moment,
    Presented,
    Probe,
    Variable,
    Variables,
    component,
    parameter,
)
from cogloop_dpan.learner import DOMINANT
from cogloop_dpan.naming import Tree, require_dpan, tree_of

STAGES = (1, 2, 3)
ONSET_RESPONSES, ONSET_WINDOW = 8, 10
OWN_UNIT_SHARE = 0.95


@component
class Stages(Probe):
    """Sorts DPAN's responses to a taxonomy into three stages, and says whether they came in order.

    In Stage 1, the unit for a general category answers, and no subtype's unit follows ("That is a
    dog"). In Stage 2, the unit for the item's subtype follows it ("That dog is a pug"). In Stage 3,
    the subtype's unit answers first ("That is a pug").
    """

    window: int = parameter(
        default=250, at_least=1, help="the number of trials over which each stage's share is taken"
    )

    def validate(self) -> None:
        if self.schedule.axis:
            raise InputError(
                "watches every trial, so leave out every, every_trials and at, "
                "and name one phase at most"
            )

    def declare(self, learner: Learner, items: Items) -> Variables:
        require_dpan(learner)
        leaf = tree_of(items.prototypes).leaf_label
        return {
            "share": Variable(
                "trial",
                "stage",
                help="share of the responses at each stage, in the window that ends here",
            ),
            "onset": Variable(
                leaf,
                "stage",
                help="the first trial at which 8 of the last 10 responses were at that stage",
            ),
            "in_order": Variable(help="whether every subtype went through the stages in order"),
            "basic_units": Variable(help="how many top-level categories have a unit at the end"),
            "leaf_units": Variable(help="how many subtypes have a unit at the end"),
            "named_units": Variable(help="how many units stand for some category at the end"),
            "own_unit": Variable(
                help="share of distinct items that their own subtype's unit answers first"
            ),
            "passed": Variable(
                help="whether in_order holds, every top-level category has a unit, "
                "and own_unit is at least 0.95"
            ),
            **{dim: Variable(dim, coordinate=True) for dim in ("trial", "stage", leaf)},
        }

    def sizes(self, trials: int) -> dict[str, int]:
        return {"trial": -(-trials // self.window), "stage": len(STAGES)}

    def follows(self) -> tuple[str, ...]:
        return ("dominant",)

    def note(self, presented: Presented) -> Arrays:
        tree, dominant = tree_of(presented.items.prototypes), presented.responses["dominant"]
        leaf = tree.leaf_of(presented.items)[presented.source]
        first, second = tree.category(dominant.reshape(-1, dominant.shape[-1])).reshape(-1, 2).T
        stage = stage_of(tree, leaf, first, second)
        return {"stage": stage, "leaf": leaf.astype(np.int32), "trial": presented.numbers}

    def observe(self, moment: Moment) -> dict[str, Any]:
        tree, model = tree_of(moment.items.prototypes), moment.model
        stage, leaf, trial = (moment.notes[name] for name in ("stage", "leaf", "trial"))
        starts = np.arange(0, len(stage), self.window)
        lengths = np.diff(starts, append=len(stage))
        counts = [np.add.reduceat(stage == each, starts, dtype=np.int64) for each in STAGES]
        rows = [np.flatnonzero(leaf == each) for each in tree.leaves]
        onset = np.array([onsets(stage[each], trial[each]) for each in rows])

        units = tree.category(model.arrays["weights"] > DOMINANT)
        tokens = distinct(moment.items)
        own_unit = np.mean(first_answers(model, tree, tokens.values) == tree.leaf_of(tokens))
        in_order = bool((np.diff(onset, axis=1) > 0).all())
        has_basic_unit = np.isin(np.flatnonzero(tree.depth == 1), units)
        return {
            "share": np.stack(counts, axis=1) / lengths[:, None],
            "onset": onset,
            "in_order": in_order,
            "basic_units": has_basic_unit.sum(),
            "leaf_units": np.isin(tree.leaves, units).sum(),
            "named_units": (units >= 0).sum(),
            "own_unit": own_unit,
            "passed": in_order and has_basic_unit.all() and own_unit >= OWN_UNIT_SHARE,
            "trial": trial[starts + lengths - 1],
            "stage": STAGES,
            tree.leaf_label: tree.names[tree.leaves],
        }


@component
class Fallback(Probe):
    """How often an item of a new subtype is answered first by its parent category's unit.

    Such an item, say a dog of a new breed, has the parent's features and the random features of
    any item, but none of the features of a known subtype.
    """

    def declare(self, learner: Learner, items: Items) -> Variables:
        require_dpan(learner)
        if tree_of(items.prototypes).depth.max() < 2:
            raise InputError("needs a taxonomy of at least two levels")
        return {
            "fallback": Variable(
                "readout", help="share of new items that their parent's unit answers first"
            ),
            "readout": Variable("readout", coordinate=True),
        }

    def observe(self, moment: Moment) -> dict[str, Any]:
        tree, tokens = tree_of(moment.items.prototypes), distinct(moment.items)
        parent = (tree.above * tree.depth[:, None]).argmax(axis=0)[tree.leaf_of(tokens)]
        novel = tokens.values * (tree.properties[parent] | ~tree.defining)
        shares = {}
        for readout in ("dot", "nearest"):
            learner = moment.model.learner.changed(readout=readout)
            answers = first_answers(attrs.evolve(moment.model, learner=learner), tree, novel)
            shares[readout] = np.mean(answers == parent)
        return {"fallback": list(shares.values()), "readout": list(shares)}


def stage_of(tree: Tree, leaf: Array, first: Array, second: Array) -> Array:
    """Each response's stage, or 0 if it is of none, from the categories of its two winners."""
    basic_first = (first >= 0) & tree.above[first, leaf]
    leaf_second = (second >= 0) & (tree.depth[second] == tree.depth.max())
    is_stage = [basic_first & ~leaf_second, basic_first & (second == leaf), first == leaf]
    return np.select(is_stage, STAGES).astype(np.int8)


def onsets(stage: Array, trial: Array) -> list[float]:
    """For each stage, the first trial at which 8 of the last 10 responses were of it, or NaN."""
    found = []
    for each in STAGES:
        hits = np.flatnonzero(stage == each)
        last = hits[ONSET_RESPONSES - 1 :]
        met = last[last - hits[: len(last)] < ONSET_WINDOW]
        found.append(float(trial[met[0]]) if len(met) else np.nan)
    return found


def first_answers(model: Model, tree: Tree, tokens: Array) -> Array:
    """The category of the unit that each token wakes first."""
    units = tree.category(model.arrays["weights"] > DOMINANT)
    answers: Array = units[model.responses(tokens, ["winner"])["winner"]]
    return answers


@lru_cache(maxsize=1)
def distinct(items: Items) -> Items:
    return items.take(
        np.array(list({row.tobytes(): n for n, row in enumerate(items.values)}.values()))
    )
