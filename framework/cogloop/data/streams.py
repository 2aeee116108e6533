"""Random streams that depend on the seed and a stable name alone."""

from hashlib import blake2s

import numpy as np


def stream(seed: int, *name: str) -> np.random.Generator:
    """The random stream of this seed and name, whatever other streams exist."""
    digest = blake2s("\0".join(name).encode(), digest_size=16).digest()
    return np.random.default_rng([seed, int.from_bytes(digest)])
