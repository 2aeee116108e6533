"""Taking a block one trial at a time, with a learner's `trial` as Python or compiled."""

from collections.abc import Callable, Mapping
from itertools import repeat
from typing import Any

import numpy as np

from cogloop.data.padding import stacked
from cogloop.data.trials import NO_CLASS
from cogloop.data.variables import Array, Arrays, read_only
from cogloop.interfaces.block import Block, Trial
from cogloop.machine.trial_loop import TrialLoop

TrialMethod = Callable[[Arrays, Trial], Mapping[str, Any]]


def in_python(trial: TrialMethod, state: Arrays, block: Block, learning: Array) -> Arrays:
    targets = [None if each == NO_CLASS else each for each in _targets(block).tolist()]
    responses: dict[str, list[Array]] = {name: [] for name in block.wanted}
    keepers = [(name, values.append) for name, values in responses.items()]
    fields = zip(block.tokens, targets, learning.tolist(), repeat(block))
    for each in map(tuple.__new__, repeat(Trial), fields):  # Twice as fast as Trial(*fields).
        given = trial(state, each)
        for name, keep in keepers:
            if name in given:
                keep(np.array(given[name]))  # A copy, since it may be part of the state.
    return {name: stacked(values) for name, values in responses.items() if values}


def in_loop(
    loop: TrialLoop, learner: object, state: Arrays, block: Block, learning: Array
) -> Arrays:
    after, given = loop(
        read_only(np.ascontiguousarray(block.inputs.values, np.float64)),
        np.array(block.indices),
        _targets(block),
        learning,
        block.rng if loop.draws else None,
        np.array([name in block.wanted for name in loop.responses], dtype=bool),
        *(getattr(learner, name) for name in loop.parameters),
        # An array without dimensions goes in as the number that it holds.
        *(np.array(state[name], order="C")[()] for name in loop.state),
    )
    state.update(zip(loop.state, map(np.asarray, after), strict=True))
    return {
        name: stacked(values) if name in loop.growing else values[0]
        for name, values in zip(loop.responses, given, strict=True)
        if values
    }


def _targets(block: Block) -> Array:
    targets = block.targets
    return np.full(len(block), NO_CLASS) if targets is None else np.array(targets, np.int64)
