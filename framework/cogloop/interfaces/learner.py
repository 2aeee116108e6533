"""Learners: a description of a model. What it has learned lives apart, in its state."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from cogloop.components.parameters import Component, component, parameter
from cogloop.data.items import Items
from cogloop.data.trials import NO_CLASS, Inputs, Stage, Trials
from cogloop.data.variables import Array, Arrays, Variables
from cogloop.errors import InputError, PluginError, list_names
from cogloop.interfaces.block import Block, Trial
from cogloop.interfaces.by_trial import in_loop, in_python
from cogloop.interfaces.inhibition import Channel, Inhibition
from cogloop.machine.trial_loop import TrialLoop, is_compiled


class InputRange(NamedTuple):
    """The values that a learner needs, and the transform that would give them."""

    low: float = -math.inf
    high: float = math.inf
    transform: str = ""


@component
class Learner(Component, ABC):
    """Makes a state, learns from trials, and responds to items.

    Write `trial` for one trial at a time, or `learn` and `respond` for whole blocks. The class
    attributes declare what it can take.
    """

    family = "learner"
    input_range: ClassVar[InputRange] = InputRange()
    takes_vectors: ClassVar[bool] = True
    takes_images: ClassVar[bool] = True
    takes_missing: ClassVar[bool] = False
    """Whether an item may lack some features, whose values are then NaN."""
    takes_labels: ClassVar[bool] = False
    """Whether it has the parameter `target`, which names the label that it is taught."""
    takes_long_blocks: ClassVar[bool] = False
    """Whether its `respond` bounds its own memory, so that it can take all items at once."""
    needs_target: ClassVar[bool] = False
    needs_feedback: ClassVar[bool] = True
    """Whether, once it has a target, it learns only on trials with feedback."""
    attends_to: ClassVar[tuple[Channel, ...]] = ()
    """The channels through which an inhibition can act on it."""
    random: ClassVar[bool] = True
    """Whether it draws random numbers. If not, a fit needs only one seed for a given sequence."""
    grows: ClassVar[tuple[str, ...]] = ()
    """The dimensions that may lengthen as it learns, such as its clusters."""
    feature_dims: ClassVar[tuple[str, ...]] = ("feature",)
    """The dimensions of its arrays that have a place for each feature."""
    usual_epochs: ClassVar[int] = 10
    """The length of a learning phase that does not give its own."""
    usual_choice: ClassVar[str] = "softmax"
    """The kind of choice rule that suits its `strengths`."""
    fits_choice: ClassVar[bool] = True
    """False if data cannot tell that rule's parameter from one of its own."""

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
        return self._by_trial(state, block, self.learns_on(block))

    def respond(self, state: Arrays, block: Block) -> Arrays:
        """Give each trial's responses. The state is read-only."""
        return self._by_trial(dict(state), block, np.zeros(len(block), dtype=bool))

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

    def for_features(self, features: Array) -> Self:
        """The same learner, with any values that are given by feature name put in this order."""
        return self

    def derived_orders(self, state: Arrays, orders: Arrays) -> Arrays:
        """The new order along each dimension that is made from the features or the classes.

        `orders` has the indices that reorder `feature` and `target`, for a state that `train`
        starts from. The result holds such indices for other dimensions, such as a network's cues.
        """
        return {}

    def check(self, items: Items) -> None:
        """Raise InputError for items that it cannot take."""
        name = type(self).__name__
        if not self.takes_images:
            items.require_vectors(name)
        if not self.takes_vectors:
            items.require_images(name)
        if not items.complete and not self.takes_missing:
            raise InputError(
                f"{name} cannot take missing values, but {items.locate(np.isnan(items.values))}; "
                'drop such items, as a table does with missing = "drop"'
            )
        low, high, transform = self.input_range
        if items.span[0] < low or items.span[1] > high:
            cell = items.locate((items.values < low) | (items.values > high))
            remedy = f'; scale them with transforms = ["{transform}"]' if transform else ""
            remedy = "; check that value, and the transforms" if items.untransformed else remedy
            raise InputError(f"{name} needs values from {low:g} to {high:g}, but {cell}{remedy}")
        if self.needs_target and self.taught_label is None:
            raise InputError(f"{name} needs a target: the label that it is taught")

    def check_learning(self, items: Items) -> None:
        """Raise InputError, under a parameter's key, if it could not learn from these items."""

    def check_pairing(self, inhibition: Inhibition) -> None:
        if unheard := [each for each in inhibition.acts_on if each not in self.attends_to]:
            raise InputError(
                f"{type(inhibition).__name__} acts on {list_names(unheard)}, but "
                f"{type(self).__name__} attends to {list_names(self.attends_to) or 'no inhibition'}"
            )

    @property
    def taught_label(self) -> str | None:
        """The label that it is taught, if any."""
        return getattr(self, "target", None) if self.takes_labels else None

    @property
    def goes_trial_by_trial(self) -> bool:
        return type(self).learn is Learner.learn and type(self).respond is Learner.respond

    def learns_on(self, trials: Trials) -> Array:
        """On which of these trials it learns."""
        learning, targets = np.full(len(trials), trials.learning), trials.targets
        if self.needs_feedback and targets is not None:
            learning &= targets != NO_CLASS
        return learning

    def _by_trial(self, state: Arrays, block: Block, learning: Array) -> Arrays:
        if not is_compiled(type(self).trial):
            return in_python(self.trial, state, block, learning)
        declared = self.declare_responses().items() if self.grows else ()
        growing = tuple(name for name, each in declared if set(each.dims) & set(self.grows))
        return in_loop(_loop(type(self).trial, growing), self, state, block, learning)


_loop = cache(TrialLoop)


@component
class SupervisedLearner(Learner):
    """A learner that is taught one label, whose values are its classes.

    Its response `strengths` has a value for each class, and `prediction` is the index of one; users
    get the class itself. The dimension `target` of its arrays is labelled with the classes.
    """

    takes_labels = True
    needs_target = True

    target: str | None = parameter(default=None, help="the label that it is taught")
