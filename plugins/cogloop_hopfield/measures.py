"""Measures of a state. States are rows of -1 and +1, and weights lie over (receiver, sender)."""

import numpy as np

from cogloop import Array


def bipolar(values: Array) -> Array:
    """Patterns of 0 and 1, or of -1 and +1, as the latter."""
    return (values > 0).view(np.int8) * np.int8(2) - np.int8(1)


def stability_profile(weights: Array, states: Array) -> Array:
    """The sizes |h| of each state's net inputs, in rising order (thesis section 4.2.3)."""
    profile: Array = np.asarray(states, dtype=np.float64) @ np.asarray(weights).T
    np.abs(profile, out=profile).sort()
    return profile


def stability_ratio(profile: Array) -> Array:
    """The least stable tenth of the units over the most stable (4.4); 0 with no input at all."""
    tenth = max(1, profile.shape[-1] // 10)
    least, most = profile[..., :tenth].sum(axis=-1), profile[..., -tenth:].sum(axis=-1)
    ratio: Array = least / np.where(most > 0, most, 1)
    return ratio


def energy(weights: Array, states: Array) -> Array:
    """E = -½ sᵀWs. Only symmetric weights have an energy; for others it is NaN."""
    if not np.array_equal(weights, weights.T):
        return np.full(states.shape[:-1], np.nan)
    rows = states.reshape(-1, len(weights)).astype(np.float64)
    energies: Array = -np.vecdot(rows @ weights, rows) / 2
    return energies.reshape(states.shape[:-1])


def fingerprint(states: Array) -> Array:
    """A number for each state, the same in every batch, and small enough to survive as a float."""
    keys = np.random.PCG64(0).random_raw(states.shape[-1])
    sums: Array = np.einsum("...i,i->...", states > 0, keys)
    return (sums >> np.uint64(11)).astype(np.int64)
