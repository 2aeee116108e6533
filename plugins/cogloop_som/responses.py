"""What a map gives for some tokens. Each response is worked out only if someone asks for it."""

from functools import cached_property

import attrs
import numpy as np

from cogloop import Array, Variable
from cogloop_som.activity import Activity, LatticeActivity, entropy, posterior
from cogloop_som.gaps import mean_of_present
from cogloop_som.map import Attention, Map

DECLARED = {
    "winner": Variable(help="the nearest unit"),
    "runner_up": Variable(help="the second nearest unit"),
    "distance": Variable(help="the distance to the winner's weights"),
    "mismatch": Variable(help="the item's mean absolute difference from the winner's weights"),
    "position": Variable("axis", help="the winner's x and y on the lattice"),
    "activity": Variable("unit", help="each unit's activity"),
    "lattice_activity": Variable("unit", help="a Gaussian on the lattice, 1 at the winner"),
    "entropy": Variable(help="how evenly activity is spread over the units, from 0 to 1"),
    "reconstruction": Variable("feature", help="the weights, averaged by normalised activity"),
    "answers": Variable("step", help="the winners under an inhibition in order, then -1"),
}
DECLARED_WITH_TARGET = {
    "prediction": Variable(help="the class of the winner's strongest label weight"),
    "confidence": Variable(help="the winner's weight for the predicted class"),
    "strengths": Variable("target", help="the winner's label weights, for a choice rule"),
    "label_weights": Variable("target", help="the winner's weight for each class"),
    "label_reconstruction": Variable("target", help="label weights, averaged by activity"),
}
FROM_THE_WINNER = frozenset(
    {
        "winner",
        "distance",
        "mismatch",
        "position",
        "lattice_activity",
        "prediction",
        "confidence",
        "label_weights",
        "strengths",
    }
)
"""The responses for which the winner and its weights are enough."""
FROM_ITS_WEIGHTS = frozenset({"distance", "mismatch"})
"""Those of them that need a copy of the weights for each token."""


@attrs.define(eq=False, slots=False)
class Responses:
    som: Map
    tokens: Array
    activation: Activity
    attention: Attention = Attention()

    @cached_property
    def winner(self) -> Array:
        return self.som.winners(self.tokens)

    @cached_property
    def prototype(self) -> Array:
        return self.som.weights.take(self.winner, axis=0)

    @cached_property
    def label_weights(self) -> Array:
        return self.som.label_weights.take(self.winner, axis=0)

    @property
    def runner_up(self) -> Array:
        return self.som.nearest(self.tokens, 2)[:, -1]

    @property
    def distance(self) -> Array:
        som, own = self.som, np.arange(len(self.tokens))
        return som.metric.distance(som.engine.costs(self.tokens, self.prototype, som.metric, own))

    @property
    def mismatch(self) -> Array:
        apart = np.abs(self.tokens - self.prototype)
        means: Array = apart.mean(axis=1)
        return mean_of_present(apart, axis=1) if np.isnan(means).any() else means

    @property
    def position(self) -> Array:
        return self.som.lattice.positions.take(self.winner, axis=0)

    @property
    def strengths(self) -> Array:
        return self.label_weights.clip(0)

    @property
    def prediction(self) -> Array:
        return np.asarray(self.label_weights.argmax(axis=1))

    @property
    def confidence(self) -> Array:
        return np.asarray(self.label_weights.max(axis=1))

    @property
    def answers(self) -> Array:
        return self.som.answers(self.tokens, self.attention)

    @property
    def activity(self) -> Array:
        if self.activation.reports_posterior:
            return self._posterior
        return self.activation.reported(self._log_activity)

    @property
    def lattice_activity(self) -> Array:
        own = self.activation
        gaussian = own if isinstance(own, LatticeActivity) else LatticeActivity()
        return gaussian.reported(gaussian.round_winners(self.som, self.winner))

    @property
    def entropy(self) -> Array:
        return np.asarray(entropy(self._posterior))

    @property
    def reconstruction(self) -> Array:
        return self._expected(self.som.weights)

    @property
    def label_reconstruction(self) -> Array:
        return self._expected(self.som.label_weights)

    @cached_property
    def _log_activity(self) -> Array:
        return self.activation.logarithm(self.som, self.tokens)

    @cached_property
    def _posterior(self) -> Array:
        return posterior(self._log_activity)

    def _expected(self, weights: Array) -> Array:
        """x = W ŷ (5.11), token by token: BLAS would round differently for each cut of blocks."""
        expected: Array = (self._posterior[:, None, :] @ weights)[:, 0]
        return expected
