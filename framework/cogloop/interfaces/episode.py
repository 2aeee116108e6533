"""The episode of inhibition of return: answer, inhibit the answer, and answer again."""

from collections.abc import Callable
from functools import cache, update_wrapper
from types import FunctionType
from typing import Any

import numpy as np

from cogloop.data.variables import Array, Arrays, read_only
from cogloop.interfaces.inhibition import CompiledInhibition, Episode, Inhibition
from cogloop.machine.jit import jit, tight

Answer = Callable[[Any, Episode, int, int], bool]

answer: Answer
"""Each learner's copy of `_episodes` finds its own function under this name."""


def _episodes(
    inhibit: Callable[[Episode, Any], bool],
    settings: Any,
    net: Any,
    tokens: Array,
    rows: Array,
    steps: int,
    episode: Episode,
) -> None:
    for trial in range(len(rows)):
        token = tokens[rows[trial]]
        for i in range(len(token)):
            episode.token[i] = episode.cue[i] = token[i]
            episode.gains[i] = 1
        episode.barred.fill(False)
        for step in range(steps):
            if not answer(net, episode, trial, step):  # noqa: F821
                break
            if step == steps - 1 or not inhibit(episode, settings):
                break


class EpisodeKernel:
    """Runs episodes around a learner's `answer(net, episode, trial, step)`.

    That function lets the units compete for `episode.cue`, notes the answer, writes its
    `episode.prototype`, and says whether the episode may go on. `net` is whatever it needs. If both
    it and the inhibition are compiled, so is the loop; `net` must then keep its types.
    """

    def __init__(self, answer: Answer) -> None:
        update_wrapper(self, answer, updated=())
        self.loop = FunctionType(_episodes.__code__, globals() | {"answer": answer})
        self.loop.__qualname__ = f"episodes_of_{answer.__module__}.{answer.__qualname__}"
        self.can_compile = hasattr(answer, "py_func")
        self.compiled: Callable[..., None] | None = None

    def __call__(
        self,
        inhibition: Inhibition,
        memory: Arrays,
        net: Any,
        tokens: Array,
        *,
        units: int,
        steps: int,
        rows: Array | None = None,
    ) -> Episode:
        """An episode of at most `steps` answers for each token, or for those in `rows`.

        Gives the workspace as the last of them left it.
        """
        rows = np.arange(len(tokens)) if rows is None else np.array(rows, dtype=np.int64)
        tokens = read_only(np.ascontiguousarray(tokens, np.float64))
        arguments = net, tokens, rows, steps, Episode.blank(tokens.shape[1], units)
        if not (self.can_compile and isinstance(inhibition, CompiledInhibition)):
            self.loop(inhibition.inhibit, memory, *arguments)
            return arguments[-1]
        settings = np.array(inhibition.settings(memory), dtype=np.float64)
        if self.compiled is None:
            import numba

            # Typed by its signature rather than its identity, `inhibit` leaves the cache valid.
            inhibit = numba.types.FunctionType(_inhibit_signature())
            types = (inhibit, *map(numba.typeof, (settings, *arguments)))
            self.compiled = tight(self.loop, signature=types)
        self.compiled(_compiled(inhibition.rule), settings, *arguments)
        return arguments[-1]


@cache
def _inhibit_signature() -> Any:
    import numba

    return numba.boolean(numba.typeof(Episode.blank(1, 1)), numba.float64[::1])


@cache
def _compiled(inhibit: Callable[..., bool]) -> Callable[..., bool]:
    return jit(inhibit, signature=_inhibit_signature())
