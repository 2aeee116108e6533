"""The likelihood of people's responses, trial by trial."""

import math

import numpy as np
import pandas as pd

from cogloop.data.trials import NO_CLASS
from cogloop.data.variables import Array, Arrays
from cogloop.errors import RunError
from cogloop.interfaces.objective import LEAST_PROBABILITY, Score, Scorer, in_fold


class ResponseLikelihood(Scorer):
    """Scores probabilities over (seed, trial, option). A response's is its mean over the seeds."""

    def __init__(self, responses: Array, options: int, about: Arrays | None = None) -> None:
        self.responses, self.options, self.about = responses, options, about or {}
        scored = np.flatnonzero(responses != NO_CLASS)
        self.places = scored * options + responses[scored]

    def score(self, values: Array) -> Score:
        if self.about and not len(self.places):  # A fold may be empty, but a participant may not.
            raise RunError("there is no response to fit")
        by_seed = values.reshape(-1, len(self.responses) * self.options).take(self.places, axis=1)
        given = by_seed[0] if len(by_seed) == 1 else by_seed.mean(axis=0)
        likelihood = float(np.log(np.maximum(given, LEAST_PROBABILITY)).sum())
        return Score(-likelihood, None, likelihood, len(self.places))

    def part(self, fold: int, folds: int, *, held_out: bool) -> Scorer:
        """The learner still meets every trial, since later responses depend on all before them."""
        scored, responses = self.places // self.options, self.responses.copy()
        responses[scored[in_fold(len(scored), fold, folds) != held_out]] = NO_CLASS
        return ResponseLikelihood(responses, self.options)

    def guess(self) -> Score:
        loss = len(self.places) * math.log(self.options)
        return Score(loss, None, -loss, len(self.places))

    def identities(self) -> Array:
        columns = pd.DataFrame(self.about)[self.responses != NO_CLASS].astype(str)
        return np.asarray(pd.util.hash_pandas_object(columns, index=False))
