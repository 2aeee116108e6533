"""Learners: a description of a model. What it has learned lives apart, in its state."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from cogloop.arrays import Arrays, Variables
from cogloop.errors import InputError, PluginError, listed
from cogloop.interfaces.block import Block, Inputs, Stage, Trial
from cogloop.interfaces.inhibition import Channel, Inhibition
from cogloop.items import Items
from cogloop.spec import Component, component, parameter


class InputRange(NamedTuple):
    """The values that a learner needs, and the transform that would give them."""

    low: float = -math.inf
    high: float = math.inf
    transform: str = ""


@component
class Learner(Component, ABC):
    """Makes a state, learns from blocks of trials, and responds to items.

    Write `trial` for one trial at a time, or `learn` and `respond` for whole blocks.
    """

    family = "learner"
    input_range: ClassVar[InputRange] = InputRange()
    attends_to: ClassVar[tuple[Channel, ...]] = ()
    """The channels through which an inhibition can act on it."""
    takes_missing: ClassVar[bool] = False
    """Whether an item may lack some features, whose values are then NaN."""
    feature_dims: ClassVar[tuple[str, ...]] = ("feature",)
    """The dimensions of its arrays that have a place for each feature."""
    usual_epochs: ClassVar[int] = 10
    """The length of a learning phase that does not give its own."""

    @abstractmethod
    def declare_state(self) -> Variables:
        """The arrays that `start` makes."""

    @abstractmethod
    def declare_responses(self) -> Variables:
        """What it gives for one item."""

    def usual_responses(self) -> tuple[str, ...]:
        """Those given when none is named. Leave out any that could fill the memory."""
        return tuple(self.declare_responses())

    @abstractmethod
    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        """Make the state before any learning, given what the first phase will teach."""

    def trial(self, state: Arrays, trial: Trial) -> Mapping[str, Any]:
        """Respond to one token and then, if `trial.learning`, change the state."""
        raise PluginError(f"{type(self).__name__} must define trial, or learn and respond")

    def learn(self, state: Arrays, block: Block) -> Arrays:
        """Change the state, and give each trial's responses from before its update."""
        return self._trial_by_trial(state, block, learning=True)

    def respond(self, state: Arrays, block: Block) -> Arrays:
        """Give each trial's responses. The state is read-only."""
        return self._trial_by_trial(state, block, learning=False)

    def sizes(self, items: Items) -> Mapping[str, int]:
        """The lengths of its own dimensions, from which a trace's size is estimated."""
        return {}

    def stages(self, epochs: int | None, trials: int) -> tuple[Stage, ...]:
        """Divide a learning phase that asks for `epochs`, each of so many trials."""
        return (Stage(self.usual_epochs if epochs is None else epochs),)

    def stage_inputs(
        self, state: Arrays, stage: Stage, inputs: Inputs, rng: np.random.Generator
    ) -> Inputs:
        """What a stage learns from, such as the activity of the layers below it.

        Use only what this stage leaves alone: a run that is resumed within it asks again.
        """
        return inputs

    def converged(self, state: Arrays, stage: Stage) -> bool:
        """Whether the model's own rule ends the stage, asked after each epoch."""
        return False

    def check(self, items: Items) -> None:
        """Raise InputError for items that it cannot take."""
        if not items.complete and not self.takes_missing:
            raise InputError(
                f"{type(self).__name__} cannot take missing values, but "
                f"{items.locate(np.isnan(items.values))}; drop such items, as a table does with "
                'missing = "drop"'
            )
        low, high, transform = self.input_range
        if items.span[0] < low or items.span[1] > high:
            cell = items.locate((items.values < low) | (items.values > high))
            remedy = f'; scale them with transforms = ["{transform}"]' if transform else ""
            remedy = "; check that value, and the transforms" if items.untransformed else remedy
            raise InputError(
                f"{type(self).__name__} needs values from {low:g} to {high:g}, but {cell}{remedy}"
            )

    def check_learning(self, items: Items) -> None:
        """Raise InputError, under a parameter's key, if it could not learn from these items."""

    def check_pairing(self, inhibition: Inhibition) -> None:
        if unheard := [each for each in inhibition.acts_on if each not in self.attends_to]:
            raise InputError(
                f"{type(inhibition).__name__} acts on {listed(unheard)}, but "
                f"{type(self).__name__} attends to {listed(self.attends_to) or 'no inhibition'}"
            )

    def _trial_by_trial(self, state: Arrays, block: Block, *, learning: bool) -> Arrays:
        targets = [None] * len(block) if block.targets is None else block.targets.tolist()
        responses: dict[str, list[Any]] = {name: [] for name in block.wanted}
        for token, target in zip(block.tokens, targets, strict=True):
            given = self.trial(state, Trial(token, target, learning, block))
            for name in responses.keys() & given.keys():
                responses[name].append(np.array(given[name]))
        return {name: np.stack(values) for name, values in responses.items() if values}


@component
class SupervisedLearner(Learner):
    """A learner that is told one label. It gives its `prediction` as an index into the classes.

    Users get the class itself. The classes are those that it is taught.
    The dimension `target` of its state and responses is labelled with those classes.
    """

    needs_target: ClassVar[bool] = True

    target: str | None = parameter(default=None, help="the label that it is taught")

    def check(self, items: Items) -> None:
        super().check(items)
        if self.needs_target and self.target is None:
            raise InputError(f"{type(self).__name__} needs a target: the label that it is taught")
