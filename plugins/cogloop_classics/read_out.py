"""A read-out, which lets a learner that knows no classes make choices."""

import math
from functools import cached_property
from typing import Protocol, Self, runtime_checkable

import attrs
import numpy as np

from cogloop import (
    Array,
    Arrays,
    Block,
    Inhibition,
    InputError,
    Inputs,
    Items,
    Learner,
    Stage,
    SupervisedLearner,
    Variable,
    Variables,
    component,
    located,
    parameter,
    unknown_name,
)
from cogloop_classics.rescorla_wagner import RescorlaWagner

USUAL_ACTIVITY = ("lattice_activity", "activity", "state")
CHOICES = frozenset({"strengths", "prediction"})
WEIGHTS = "read_out"
INNER_TAGS = (
    "takes_vectors", "takes_images", "takes_missing", "input_range", "attends_to", "random",
    "grows", "feature_dims",
)  # fmt: skip
"""What a read-out declares of itself is what its learner declares."""


@runtime_checkable
class HasOnlineForm(Protocol):
    """A learner that may learn in batches, and can give its form that learns on every trial."""

    def online(self) -> Learner: ...


@component
class ReadOut(SupervisedLearner):
    """Learns classes from another learner's activity, by the delta rule.

    That learner sees every item and never a label. Its activity, from before it learns the item,
    is scaled to a length of 1 and serves as the cues of the Rescorla-Wagner rule.
    """

    needs_feedback = False
    fits_choice = False

    learner: Learner = parameter(help="the learner whose activity is read")
    activity: str | None = parameter(
        default=None,
        help="which of its responses is read; by default, the first that it has of "
        + ", ".join(USUAL_ACTIVITY),
    )
    rate: float = parameter(
        default=0.1, at_least=0, at_most=1, fit=(0.001, 0.9), help="β: the delta rule's rate"
    )
    decisiveness: float = parameter(
        default=3.5, above=0, fit=(0.1, 20), help="θ: how firmly it chooses the strongest class"
    )

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        for tag in INNER_TAGS:
            object.__setattr__(self, tag, getattr(self.learner, tag))

    def validate(self) -> None:
        name, declared = type(self.learner).__name__, self.learner.declare_responses()
        if self.learner.needs_target or self.learner.taught_label:
            problem = f"must learn without a target, which {name} does not; the read-out is taught"
            raise InputError(problem, "learner")
        if any(stage.batch for stage in self._inner.stages(1, 2)):
            raise InputError(f"must learn trial by trial, but {name} learns in batches", "learner")
        if self.reads not in declared:
            raise InputError(unknown_name(f"response of {name}", self.reads, declared), "activity")
        own = {dim for each in self.learner.declare_state().values() for dim in each.dims}
        dims = set(declared[self.reads].dims)
        if not dims or not dims <= {"feature", *own} - set(self.learner.grows):
            problem = "must have a value for each feature, or for each of a fixed number of units"
            raise InputError(f"{problem}, which {self.reads} does not", "activity")

    def declare_state(self) -> Variables:
        weights = Variable("cue", "target", help="from each unit, and then from the context")
        return {**self._inner.declare_state(), WEIGHTS: weights}

    def declare_responses(self) -> Variables:
        own = self.rule.declare_responses()
        return {**self._inner.declare_responses(), **{name: own[name] for name in sorted(CHOICES)}}

    def usual_responses(self) -> tuple[str, ...]:
        return (*self._inner.usual_responses(), *sorted(CHOICES))

    def sizes(self, items: Items) -> dict[str, int]:
        return dict(self._inner.sizes(items))

    def for_features(self, features: Array) -> Self:
        with located("learner"):
            learner = self.learner.for_features(features)
        return self if learner is self.learner else self.changed(learner=learner)

    def derived_orders(self, state: Arrays, orders: Arrays) -> Arrays:
        derived = self._inner.derived_orders(state, orders)
        if self._inner.declare_responses()[self.reads].dims in [(d,) for d in self.feature_dims]:
            return derived | self.rule.derived_orders(state, orders)
        return derived

    def check(self, items: Items) -> None:
        self._inner.check(items)
        super().check(items)

    def check_learning(self, items: Items) -> None:
        with located("learner"):
            self._inner.check_learning(items)

    def check_pairing(self, inhibition: Inhibition) -> None:
        self._inner.check_pairing(inhibition)

    def stages(self, epochs: int | None, trials: int) -> tuple[Stage, ...]:
        stages = self._inner.stages(self.usual_epochs if epochs is None else epochs, trials)
        return tuple(stage._replace(shuffled=True) for stage in stages)

    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        state = self._inner.start(_without_labels(inputs), rng)
        lengths = {"feature": inputs.values.shape[-1]}
        for name, variable in self._inner.declare_state().items():
            lengths.update(zip(variable.dims, np.shape(state[name]), strict=True))
        units = math.prod(lengths[dim] for dim in self._inner.declare_responses()[self.reads].dims)
        return state | {WEIGHTS: np.zeros((units + 1, len(inputs.classes)))}

    def learn(self, state: Arrays, block: Block) -> Arrays:
        inner = {name: each for name, each in state.items() if name != WEIGHTS}
        responses = self._inner.learn(inner, self._inner_block(block))
        own = {"weights": state[WEIGHTS]}
        choices = self.rule.learn(own, self._rule_block(block, responses))
        state.update(inner | {WEIGHTS: own["weights"]})
        return responses | choices

    def respond(self, state: Arrays, block: Block) -> Arrays:
        inner = {name: each for name, each in state.items() if name != WEIGHTS}
        responses = self._inner.respond(inner, self._inner_block(block))
        own = {"weights": state[WEIGHTS]}
        return responses | self.rule.respond(own, self._rule_block(block, responses))

    def cues(self, activity: Array) -> Array:
        """A row of length 1 for each trial, so that one range of rates suits every learner."""
        rows = activity.reshape(len(activity), -1).astype(float)
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        unit: Array = np.divide(rows, lengths, out=np.zeros_like(rows), where=lengths > 0)
        return unit

    def _inner_block(self, block: Block) -> Block:
        inputs, wanted = _without_labels(block.inputs), block.wanted - CHOICES | {self.reads}
        return attrs.evolve(block, inputs=inputs, feedback=None, wanted=wanted)

    def _rule_block(self, block: Block, responses: Arrays) -> Block:
        cues = Inputs(self.cues(responses[self.reads]), None, block.inputs.classes, block.source)
        rows, wanted = np.arange(len(block)), block.wanted & CHOICES
        return attrs.evolve(block, inputs=cues, rows=rows, feedback=block.targets, wanted=wanted)

    @cached_property
    def _inner(self) -> Learner:
        return self.learner.online() if isinstance(self.learner, HasOnlineForm) else self.learner

    @cached_property
    def rule(self) -> RescorlaWagner:
        return RescorlaWagner(rate=self.rate, decisiveness=self.decisiveness)

    @cached_property
    def reads(self) -> str:
        usual = (name for name in USUAL_ACTIVITY if name in self.learner.declare_responses())
        return self.activity or next(usual, "activity")


def _without_labels(inputs: Inputs) -> Inputs:
    return Inputs(inputs.values, None, np.arange(0), inputs.source)
