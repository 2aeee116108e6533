"""A map on plain arrays: its competitions, its two ways of learning, and its measures."""

from __future__ import annotations

import math
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

import attrs
import numpy as np

from cogloop import Array, Arrays, Inhibition, InputError, NoInhibition, one_blas_thread
from cogloop_som.engine import CPU, Engine
from cogloop_som.gaps import blank_rows, split_gaps
from cogloop_som.lattice import Lattice
from cogloop_som.metric import Metric, Teaching
from cogloop_som.neighbourhood import Neighbourhood
from cogloop_som.tiling import longest_tile, plain, tiles

if TYPE_CHECKING:
    from cogloop_som.trial_loop import Record


class Attention(NamedTuple):
    """An inhibition, what it has prepared, and the most answers that it may draw from a token."""

    inhibition: Inhibition = NoInhibition()
    memory: Arrays = {}
    steps: int = 1


def _doubles(values: Array) -> Array:
    return np.ascontiguousarray(values, dtype=np.float64)


@attrs.frozen(eq=False, kw_only=True)
class Map:
    """Weights on a lattice. Learning changes the arrays in place. A token's gaps are NaN."""

    lattice: Lattice
    weights: Array = attrs.field(converter=_doubles)
    """Over (unit, feature). Anything but float64 in rows is copied."""
    label_weights: Array = attrs.field(converter=_doubles)
    """Over (unit, class)."""
    hits: Array = attrs.field()
    """Each unit's wins in the latest epoch."""
    metric: Metric = attrs.field()
    eta: float = 0.0
    engine: Engine = CPU()

    @label_weights.default
    def _no_labels(self) -> Array:
        return np.zeros((self.lattice.units, 0))

    @hits.default
    def _no_hits(self) -> Array:
        return np.zeros(self.lattice.units, dtype=np.int64)

    @metric.default
    def _euclidean(self) -> Metric:
        return Metric(np.ones(self.weights.shape[1]))

    def nearest(self, tokens: Array, count: int = 1, targets: Array | None = None) -> Array:
        """The nearest units, over (item, rank). Targets count with the weight eta (5.12)."""
        self._check(tokens, targets)
        teaching = None
        if targets is not None and self.eta:
            teaching = Teaching(targets, self.eta * self.metric.label_costs(self.label_weights))
        count = min(count, self.lattice.units)
        return self.engine.nearest(tokens, self.weights, self.metric, count, teaching)

    def winners(self, tokens: Array, targets: Array | None = None) -> Array:
        return self.nearest(tokens, 1, targets)[:, 0]

    def distances(self, tokens: Array, units: Array | None = None) -> Array:
        """From each token to every unit, or to its own one of `units`."""
        self._check(tokens)
        return self.metric.distance(self.engine.costs(tokens, self.weights, self.metric, units))

    def answers(self, tokens: Array, attention: Attention, targets: Array | None = None) -> Array:
        """Each token's winners under an inhibition, in order and then -1, over (item, step)."""
        answers = np.full((len(tokens), attention.steps), -1)
        if attention.steps == 1 or isinstance(attention.inhibition, NoInhibition):
            answers[:, 0] = self.winners(tokens, targets)
            return answers
        for rows in tiles(len(tokens), longest_tile(tokens)):
            taught = None if targets is None else targets[rows]
            answers[rows] = self._episodes(tokens[rows], taught, attention).answers
        return answers

    @one_blas_thread()
    def learn_batch(
        self,
        tokens: Array,
        neighbourhood: Neighbourhood,
        targets: Array | None = None,
        attention: Attention | None = None,
    ) -> None:
        """w = Σ Θ x / Σ Θ (5.5). A unit that no winner's neighbourhood reaches keeps its weights.

        Θ depends on a token only through its winner, so tokens are first summed by winner.
        """
        if attention is None:
            answers = self.nearest(tokens, 1, targets)
        else:  # A blank token has no answer, and is left out below.
            answers = self.answers(tokens, attention, targets)
            answers[blank_rows(tokens), 0] = 0
        totals = self._totals(tokens, answers, targets)
        # Tokens that have gaps leave NaN in the sums.
        if math.isnan(totals.min()):
            self._learn_with_gaps(tokens, answers, targets, neighbourhood)
        else:
            self.hits[:] = totals[:, 0]
            self._set_to_means(self.weights, totals, neighbourhood)

    def learn_online(
        self,
        tokens: Array,
        neighbourhoods: Neighbourhood,
        rates: Array | float,
        targets: Array | None = None,
        attention: Attention | None = None,
        *,
        recording: bool = False,
    ) -> Record:
        """Equation 5.2, with one radius and rate, or one a token. Wins are added to `hits`."""
        given = rates, neighbourhoods.decay, neighbourhoods.reach
        schedule = tuple(np.broadcast_to(each, len(tokens)) for each in given)
        record = self._episodes(tokens, targets, attention or Attention(), schedule, recording)
        np.add.at(self.hits, record.answers[record.answers >= 0], 1)
        return record

    def edge_lengths(self) -> Array:
        """The distance between the weights of each pair of adjacent units."""
        a, b = self.lattice.edges
        return self.distances(self.weights[a], b)

    def u_matrix(self) -> Array:
        """Each unit's mean distance from the units adjacent to it (section 5.2.4)."""
        ends, units = self.lattice.edges.ravel(), self.lattice.units
        total = np.bincount(ends, np.tile(self.edge_lengths(), 2), minlength=units)
        heights: Array = total / np.bincount(ends, minlength=units).clip(min=1)
        return heights

    def errors(self, tokens: Array, nearest: Array | None = None) -> dict[str, float]:
        """The mean distance to a winner, and how often the two nearest units are not adjacent."""
        first, second = (self.nearest(tokens, 2) if nearest is None else nearest)[:, [0, -1]].T
        by_token = {
            "quantisation_error": self.distances(tokens, first),
            "topographic_error": ~self.lattice.adjacent(first, second) & (first != second),
        }
        blank = blank_rows(tokens)
        return {name: float(np.delete(each, blank).mean()) for name, each in by_token.items()}

    def _check(self, tokens: Array, targets: Array | None = None) -> None:
        """Compiled loops do not look where they read and write."""
        units, (labelled, classes) = self.lattice.units, self.label_weights.shape
        features = self.metric.gains.shape
        if (self.weights.shape, labelled, tokens.shape[1:]) != (
            (units, *features),
            units,
            features,
        ):
            raise InputError(
                f"tokens {tokens.shape}, weights {self.weights.shape} and gains {features} "
                f"do not make a map of {units} units"
            )
        if targets is not None and (
            len(targets) != len(tokens) or ((targets < 0) | (targets >= classes)).any()
        ):
            raise InputError(f"each token needs the index of one of the map's {classes} classes")

    def _totals(self, tokens: Array, answers: Array, targets: Array | None) -> Array:
        """For each unit: how many tokens it has won, their sum, and their number in each class."""
        units, features, classes = self.lattice.units, tokens.shape[1], self.label_weights.shape[1]
        winners = answers[:, 0]
        totals = np.empty((units, 1 + features + (0 if targets is None else classes)))
        totals[:, 0] = np.bincount(winners, minlength=units)
        totals[:, 1 : 1 + features] = self.engine.sums(tokens, winners, units)
        if targets is not None:
            counts = np.bincount(winners * classes + targets, minlength=units * classes)
            totals[:, 1 + features :] = counts.reshape(units, classes)
        for later in answers.T[1:] if answers.shape[1] > 1 else ():
            if (rows := np.flatnonzero(later >= 0)).size:
                taught = None if targets is None else targets[rows]
                totals += self._totals(tokens[rows], later[rows, None], taught)
        return totals

    def _set_to_means(self, means: Array, totals: Array, neighbourhood: Neighbourhood) -> None:
        """Σ Θ x / Σ Θ goes into `means` for the features, and into the label weights."""
        from cogloop_som.batch_update import update_by_axes, update_by_rows

        lattice, (decay, reach, separable) = self.lattice, neighbourhood
        grid = totals.reshape(lattice.rows, lattice.cols, -1)
        update = update_by_axes if separable else update_by_rows
        update(means, self.label_weights, grid, lattice.across, lattice.along, decay, reach)

    def _learn_with_gaps(
        self, tokens: Array, answers: Array, targets: Array | None, neighbourhood: Neighbourhood
    ) -> None:
        """Both sums of 5.5 run over the tokens that have the feature. Blank ones teach nothing."""
        units, features = self.weights.shape

        def totals_of(tile: slice) -> Array:
            filled, present = split_gaps(tokens[tile])
            rows = np.flatnonzero(present.any(axis=1))
            taught = None if targets is None else targets[tile][rows]
            return self._totals(np.hstack([filled, present])[rows], answers[tile][rows], taught)

        length = max(longest_tile(tokens), 32 * units)
        totals = reduce(np.add, map(totals_of, tiles(len(tokens), length)))
        self.hits[:], means = totals[:, 0], np.zeros((units, 2 * features))
        self._set_to_means(means, totals, neighbourhood)
        values, shares = np.hsplit(means, 2)
        np.divide(values, shares, out=self.weights, where=shares > 0)

    def _episodes(
        self,
        tokens: Array,
        targets: Array | None,
        attention: Attention,
        schedule: tuple[Array, ...] = (np.zeros(0),) * 3,
        recording: bool = False,
    ) -> Record:
        from cogloop_som.trial_loop import Net, Record, Room, Training, by_feature, episodes

        self._check(tokens, targets)
        (units, features), metric, lattice = self.weights.shape, self.metric, self.lattice
        recorded = len(tokens) * recording
        record = Record(
            answers=np.full((len(tokens), attention.steps), -1),
            winner=np.zeros(recorded, dtype=np.int64),
            prototype=np.zeros((recorded, features)),
            label_weights=np.zeros((recorded, self.label_weights.shape[1])),
        )
        measure = plain(metric.gains), float(metric.order), float(metric.label_order)
        weights, label_weights = by_feature(self.weights), by_feature(self.label_weights)
        net = Net(weights, label_weights, *measure, *lattice.quarters)
        classes = np.array(() if targets is None else targets, dtype=np.int64)
        training = Training(classes, float(self.eta), *map(plain, schedule))
        tokens = plain(np.asarray(tokens, np.float64))
        given = net, training, record, Room.of(net, training), tokens
        episodes(
            attention.inhibition,
            attention.memory,
            given,
            tokens,
            units=units,
            steps=attention.steps,
        )
        if len(training.rates):
            self.weights[:], self.label_weights[:] = weights.T[:units], label_weights.T[:units]
        return record
