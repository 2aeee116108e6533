"""Tokens with missing values (NaN). As in SOM_PAK, only the features that are present count.

Complete tokens are never searched for gaps: a gap shows as NaN in a cost or a sum, and only then is
that worked out again.
"""

import numpy as np

from cogloop import Array


def blank_rows(tokens: Array) -> Array:
    """The numbers of the tokens that have no value at all."""
    rows = np.flatnonzero(np.isnan(tokens[:, 0]))
    return rows[np.isnan(tokens[rows]).all(axis=1)] if len(rows) else rows


def split_gaps(tokens: Array) -> tuple[Array, Array]:
    """The tokens with 0 in their gaps, and which of their cells are present."""
    present = ~np.isnan(tokens)
    return np.where(present, tokens, 0), present


def mean_of_present(values: Array, axis: int) -> Array:
    """NaN where none is present."""
    filled, present = split_gaps(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(filled.sum(axis, dtype=np.float64) / present.sum(axis))
