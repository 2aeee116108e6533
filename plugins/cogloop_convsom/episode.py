"""One step of inhibition, for many tokens at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cogloop import Array, Block, Episode, EpisodeKernel


def what_is_left(block: Block, tokens: Array, prototypes: Array) -> tuple[Array, Array]:
    """Each token's next cue under the block's inhibition, and whether anything is left in it."""
    cues, left = np.array(tokens, np.float64, order="C"), np.zeros(len(tokens), dtype=bool)
    episode = Episode.blank(cues.shape[1], 1)
    _inhibit_each(block.inhibition, block.memory, np.array(prototypes), episode, cues, left)
    return cues, left


@EpisodeKernel
def _inhibit_each(
    inhibit: Callable[..., bool],
    settings: Any,
    prototypes: Array,
    episode: Episode,
    cues: Array,
    left: Array,
) -> None:
    for item in range(len(cues)):
        for i in range(cues.shape[1]):
            episode.token[i] = episode.cue[i] = cues[item, i]
            episode.prototype[i] = prototypes[item, i]
        left[item] = inhibit(episode, settings)
        for i in range(cues.shape[1]):
            cues[item, i] = episode.cue[i]
