"""The centre of cogloop: a learner is simulated on trials."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, Protocol, TypeGuard

import attrs
import numpy as np

from cogloop.data.padding import join
from cogloop.data.streams import stream
from cogloop.data.trials import Inputs, Trials
from cogloop.data.variables import Arrays, read_only
from cogloop.errors import PluginError
from cogloop.interfaces.block import Block
from cogloop.interfaces.inhibition import Inhibition, NoInhibition
from cogloop.interfaces.learner import Learner

MOST_BLOCK_TRIALS = 8192
MOST_BLOCK_CELLS = 1 << 22
NO_INHIBITION = NoInhibition()


class JoinsEpochs(Protocol):
    """A learner that can take many epochs in one call, which spares Python's cost for each."""

    def learn_epochs(self, state: Arrays, block: Block) -> int:
        """Learn whole epochs, laid end to end from `block.epoch`, just as `learn` would.

        No responses are wanted. Stop after an epoch that converges, and count those learned.
        """


def joins_epochs(learner: Learner) -> TypeGuard[JoinsEpochs]:
    """A subclass does not inherit this, since it may have changed what an epoch does."""
    return "learn_epochs" in vars(type(learner))


def simulate(
    learner: Learner,
    trials: Trials,
    seed: int | np.random.Generator = 0,
    *,
    wanted: Iterable[str] | None = None,
    state: Arrays | None = None,
    inhibition: Inhibition = NO_INHIBITION,
    memory: Arrays | None = None,
    scratch: dict[str, Any] | None = None,
) -> tuple[Arrays, Arrays]:
    """Give each trial's responses from before its feedback, and the learner's state at the end.

    `wanted` names the responses. A `state` to go on from is changed in place; without one, and at
    each restart, the learner starts afresh.
    """
    rng = seed if isinstance(seed, np.random.Generator) else stream(seed, "simulate")
    names = frozenset(learner.usual_responses() if wanted is None else wanted)
    scratch, pieces = {} if scratch is None else scratch, []
    for own in trials.by_learner:
        if state is None or (own.restart is not None and own.restart[0]):
            state = fresh_state(learner, own.taught, rng)
            scratch.clear()
        for part in _blocks(learner, own):
            block = as_block(part, inhibition, memory or {}, names, rng, scratch)
            pieces.append(_present(learner, state, block))
    assert state is not None
    return join(pieces), state


def as_block(
    trials: Trials,
    inhibition: Inhibition,
    memory: Arrays,
    wanted: frozenset[str],
    rng: np.random.Generator,
    scratch: dict[str, Any],
) -> Block:
    return Block(
        inputs=trials.inputs,
        rows=trials.rows,
        feedback=trials.feedback,
        learning=trials.learning,
        stage=trials.stage,
        epoch=trials.epoch,
        start=trials.start,
        epoch_length=trials.epoch_length,
        inhibition=inhibition,
        memory=memory,
        wanted=wanted,
        rng=rng,
        scratch=scratch,
    )


def fresh_state(learner: Learner, inputs: Inputs, rng: np.random.Generator) -> Arrays:
    return {name: np.array(each) for name, each in learner.start(inputs, rng).items()}


def block_length(trials: Trials) -> int:
    """A batch, or else enough trials to hide a block's overhead and few enough to bound memory."""
    if batch := trials.stage.batch:
        return len(trials) if batch == "epoch" else batch
    return max(1, min(MOST_BLOCK_TRIALS, MOST_BLOCK_CELLS // trials.inputs.values[0].size))


def _blocks(learner: Learner, trials: Trials) -> list[Trials]:
    """A learner that takes whole blocks must learn on all of a block's trials, or on none."""
    count, length = len(trials), block_length(trials)
    alike = trials.feedback is None and isinstance(trials.learning, bool)
    if alike or learner.goes_trial_by_trial:
        if 0 < count <= length:
            return [trials]
        return [trials.between(first, first + length) for first in range(0, count, length)]
    learning = learner.learns_on(trials)
    edges = sorted(
        {*range(0, count, length), count, *(np.flatnonzero(np.diff(learning)) + 1).tolist()}
    )
    blocks = [trials.between(*ends) for ends in pairwise(edges)]
    return [
        block if learning[first] else attrs.evolve(block, learning=False, feedback=None)
        for block, first in zip(blocks, edges, strict=False)
    ]


def _present(learner: Learner, state: Arrays, block: Block) -> Arrays:
    if block.learning is False:
        frozen = {name: read_only(np.asarray(each)) for name, each in state.items()}
        given = learner.respond(frozen, block)
    else:
        given = learner.learn(state, block)
    for name in block.wanted:
        if name not in given or len(given[name]) != len(block):
            raise PluginError(f"{type(learner).__name__} must give {name} for each trial")
    return {name: given[name] for name in block.wanted}
