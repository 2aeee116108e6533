"""What an inhibition leaves of tokens whose answers are already known."""

import numpy as np

from cogloop import Array, Arrays, Episode, EpisodeKernel, Inhibition, tight
from cogloop_basics.vector_loops import copy


def left_over(
    inhibition: Inhibition, memory: Arrays, tokens: Array, prototypes: Array, units: int = 1
) -> tuple[Array, Array]:
    """Each token's next cue times its gains, and whether anything in it is worth attention."""
    residuals, anything_left = np.zeros(tokens.shape), np.zeros(len(tokens), dtype=bool)
    for row, prototype in enumerate(np.array(prototypes, np.float64, order="C")):
        given = prototype, anything_left[row:]
        episode = _answer(inhibition, memory, given, tokens[row : row + 1], units=units, steps=2)
        residuals[row] = episode.gains * episode.cue
    return residuals, anything_left


@EpisodeKernel
@tight
def _answer(given: tuple[Array, Array], episode: Episode, trial: int, step: int) -> bool:
    prototype, anything_left = given
    copy(prototype, episode.prototype)
    anything_left[trial] = step == 1
    return True
