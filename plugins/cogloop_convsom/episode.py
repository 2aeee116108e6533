"""The property map's answers. Each joins what is inhibited, so the next is about something else."""

import numpy as np

from cogloop import Array, Episode, EpisodeKernel, tight
from cogloop_basics.vector_loops import copy


@EpisodeKernel
@tight
def note_residual(
    given: tuple[Array, Array, Array], episode: Episode, trial: int, step: int
) -> bool:
    """First the category's prototype, and then a note of what is left, if anything is."""
    prototypes, residuals, anything_left = given
    if step == 0:
        copy(prototypes[trial], episode.prototype)
        return True
    anything_left[trial] = True
    for i in range(len(episode.cue)):
        residuals[trial, i] = episode.gains[i] * episode.cue[i]
    return False


@EpisodeKernel
@tight
def mention(given: tuple[Array, Array, Array], episode: Episode, trial: int, step: int) -> bool:
    """First the category's prototype, and then the property unit that is nearest to the cue."""
    prototypes, weights, mentioned = given
    if step == 0:
        copy(prototypes[trial], episode.prototype)
        return len(weights) > 0
    winner, least = 0, np.inf
    for unit in range(len(weights)):
        distance = 0.0
        for i in range(len(episode.cue)):
            distance += (episode.cue[i] - weights[unit, i]) ** 2
        if distance < least:
            winner, least = unit, distance
    mentioned[trial, step - 1] = winner
    for i in range(len(episode.cue)):
        episode.prototype[i] += weights[winner, i]
    return True
