"""The SOM's parameters, state and responses."""

from functools import cached_property, lru_cache
from typing import Literal, Self

import numpy as np

from cogloop import (
    Array,
    Arrays,
    Block,
    InputError,
    InputRange,
    Inputs,
    Items,
    Stage,
    SupervisedLearner,
    Variable,
    Variables,
    component,
    join,
    parameter,
    unknown_name,
)
from cogloop_som.activity import Activity, DistanceActivity
from cogloop_som.engine import CPU, Engine
from cogloop_som.gaps import blank_rows
from cogloop_som.lattice import Lattice
from cogloop_som.map import Attention, Map
from cogloop_som.metric import Metric, order_of
from cogloop_som.neighbourhood import Neighbourhood, Shape
from cogloop_som.responses import (
    DECLARED,
    DECLARED_WITH_TARGET,
    FROM_ITS_WEIGHTS,
    FROM_THE_WINNER,
    Responses,
)
from cogloop_som.schedule import Course, Schedule
from cogloop_som.starts import Start, starting_label_weights, starting_weights
from cogloop_som.tiling import TILE_CELLS, plain, tiles

MOST_CELLS_COPIED = 1 << 24


@component
class SOM(SupervisedLearner):
    """Kohonen's self-organising map, which may also learn a label.

    Units on a grid, the lattice, compete for each item. The winner and the units round it move
    towards the item, so that neighbours come to stand for similar things. Equation numbers are
    those of Gorman's thesis.
    """

    takes_images = False
    needs_target = False
    usual_choice = "luce"
    takes_missing = True
    takes_long_blocks = True
    # Within this range no cost overflows, at any order.
    input_range = InputRange(-1e25, 1e25, transform="standardise")
    attends_to = ("cue", "gains", "barred")

    rows: int = parameter(default=10, at_least=1, at_most=1000, help="the number of rows of units")
    cols: int = parameter(default=10, at_least=1, at_most=1000, help="the number of units in a row")
    lattice: Literal["rect", "hex"] = parameter(
        default="rect", help="whether units are squares with 4 neighbours, or hexagons with 6"
    )
    toroidal: bool = parameter(default=False, help="whether opposite edges are joined")
    training: Literal["batch", "online"] = parameter(
        default="batch",
        help="whether weights change once an epoch (equation 5.5), or on every trial (5.2)",
    )
    init: Start = parameter(
        default="pca",
        help="whether the first weights are spread over the items' first two principal "
        "components, are copies of random items, or are random within each feature's range",
    )
    neighbourhood: Shape = parameter(
        default="gaussian", help="how learning falls off with distance from the winner"
    )
    schedule: Course = parameter(
        default="geometric",
        help="how the neighbourhood's radius and the learning rate fall during training; toolbox "
        "is the two-stage schedule of SOM Toolbox",
    )
    sigma_start: float | None = parameter(
        default=None,
        at_least=0.001,
        help="the neighbourhood's first radius; by default, a quarter of the longer side",
    )
    sigma_end: float | None = parameter(
        default=None,
        at_least=0.001,
        fit=(0.1, 3),
        help="the neighbourhood's last radius; by default 0.6, or 1 with the toolbox schedule",
    )
    rate_start: float = parameter(
        default=0.5, above=0, at_most=1, help="the first learning rate, in online training"
    )
    rate_end: float = parameter(
        default=0.05, above=0, at_most=1, help="the last learning rate, in online training"
    )
    distance: Literal["euclidean", "cosine", "minkowski"] = parameter(
        default="euclidean", help="how an item is compared with a unit's weights"
    )
    order: float | None = parameter(
        default=None,
        at_least=0.05,
        at_most=10,
        help="the exponent of the Minkowski distance; by default 1, the city-block distance",
    )
    gains: tuple[float, ...] | dict[str, float] = parameter(
        default=(),
        at_least=0,
        at_most=1e12,
        help="how much each feature counts in the distance, in order or by name; by default 1",
    )
    eta: float = parameter(
        default=0.0,
        at_least=0,
        at_most=1e12,
        help="how much the target label counts in the distance during learning (equation 5.12)",
    )
    activity: Activity = parameter(
        default=DistanceActivity(),
        help='how the response `activity` is worked out: "distance" or "lattice"',
    )
    max_winners: int = parameter(
        default=3, at_least=1, help="the most answers that it gives to one item under an inhibition"
    )
    learn_from: Literal["first", "all"] = parameter(
        default="first", help="whether only the first of those winners learns, or all of them"
    )
    engine: Engine = parameter(
        default=CPU(), help='what does the arithmetic: "cpu" or "tensorflow"'
    )

    def validate(self) -> None:
        if self.toroidal and self.lattice == "hex" and self.rows % 2:
            raise InputError(f"must be even for hexagons to wrap round, not {self.rows}", "rows")
        if self.order is not None and self.distance != "minkowski":
            raise InputError('goes with distance = "minkowski"', "order")
        if isinstance(self.gains, tuple) and self.gains and not any(self.gains):
            raise InputError("must not all be 0", "gains")
        if self.sigma_start and self.sigma_end and self.sigma_start < self.sigma_end:
            raise InputError(f"must not be above sigma_start ({self.sigma_start:g})", "sigma_end")

    def for_features(self, features: Array) -> Self:
        if not isinstance(self.gains, dict):
            return self
        names = [str(name) for name in features.tolist()]
        for name in self.gains.keys() - set(names):
            raise InputError(unknown_name("feature", name, names), "gains")
        return self.changed(gains=[self.gains.get(name, 1.0) for name in names])

    def online(self) -> Self:
        """The same map, learning on every trial, as a read-out needs it."""
        return self.changed(training="online")

    def check(self, items: Items) -> None:
        super().check(items)
        self.engine.check()
        features = len(items.features)
        if self.gains and len(self.gains) != features:
            raise InputError(f"{features} features need as many gains, not {len(self.gains)}")
        if self.eta and self.target is None:
            raise InputError(
                "eta weighs a label, so it needs a target; set target, or leave eta at 0"
            )
        self.grid.check_weights(features)

    def check_learning(self, items: Items) -> None:
        super().check_learning(items)
        if not items.complete and not items.held_out.all():
            unseen = np.isnan(items.select("train").values).all(axis=0)
            if unseen.any():
                feature = items.features[unseen][0].item()
                raise InputError(f"no training item has a value for the feature {feature!r}")

    @cached_property
    def grid(self) -> Lattice:
        return Lattice(self.rows, self.cols, self.lattice == "hex", self.toroidal)

    def map(self, state: Arrays) -> Map:
        """The map that a state's arrays make up. It shares their memory."""
        weights = state["weights"]
        order = order_of(self.distance, self.order)
        return Map(
            lattice=self.grid,
            weights=weights,
            label_weights=state.get("label_weights", np.zeros((len(weights), 0))),
            hits=state["hits"],
            metric=_metric(tuple(self.gains), weights.shape[1], order),
            eta=self.eta,
            engine=self.engine,
        )

    def declare_state(self) -> Variables:
        labels = {
            "label_weights": Variable("unit", "target", help="each unit's weight for each class")
        }
        return {
            "weights": Variable("unit", "feature", help="each unit's prototype"),
            **(labels if self.target else {}),
            "hits": Variable("unit", help="competitions won in the latest epoch"),
            "map_x": Variable("unit", help="the unit's x on the lattice", coordinate=True),
            "map_y": Variable("unit", help="the unit's y on the lattice", coordinate=True),
        }

    def declare_responses(self) -> Variables:
        return DECLARED | (DECLARED_WITH_TARGET if self.target else {})

    def usual_responses(self) -> tuple[str, ...]:
        return tuple(name for name in self.declare_responses() if name != "lattice_activity")

    def sizes(self, items: Items) -> dict[str, int]:
        return {"unit": self.grid.units, "step": self._steps, "axis": 2}

    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        gains = np.array(self.gains or 1.0)
        state = self.state_with(starting_weights(self.init, self.grid, inputs.values, rng, gains))
        if self.target:
            shape = self.grid.units, len(inputs.classes)
            state["label_weights"] = starting_label_weights(self.init, *shape, rng)
        return state

    def state_with(self, weights: Array) -> Arrays:
        """The state of a map that has these weights, and no hits yet."""
        x, y = self.grid.positions.T.copy()
        return {"weights": weights, "hits": np.zeros(len(x), np.int64), "map_x": x, "map_y": y}

    def stages(self, epochs: int | None, trials: int) -> tuple[Stage, ...]:
        return self._schedule.stages(epochs, trials)

    def stage_inputs(
        self, state: Arrays, stage: Stage, inputs: Inputs, rng: np.random.Generator
    ) -> Inputs:
        # Modest data is converted once; any more is converted tile by tile, to spare memory.
        small = inputs.values.size <= MOST_CELLS_COPIED
        tokens = plain(inputs.values) if small else inputs.values
        return inputs.derive(self.engine.hold(tokens) if stage.batch else tokens)

    def respond(self, state: Arrays, block: Block) -> Arrays:
        return self._respond(self.map(state), block.tokens, block)

    def learn(self, state: Arrays, block: Block) -> Arrays:
        som, sigma = self.map(state), self._schedule.sigma(block)
        attention = self._attention(block) if self.learn_from == "all" else None
        if self.training == "online":
            return self._learn_online(som, block, np.asarray(sigma), attention)
        responses = self._respond(som, block.tokens, block) if block.wanted else {}
        neighbourhood = Neighbourhood.of(self.neighbourhood, sigma)
        som.learn_batch(block.tokens, neighbourhood, block.targets, attention)
        return responses

    def learn_epochs(self, state: Arrays, block: Block) -> int:
        """Online. The last epoch goes by itself, since `hits` counts its wins alone."""
        last = len(block) - block.epoch_length
        self.learn(state, block.between(0, last))
        state["hits"][:] = 0
        self.learn(state, block.between(last, len(block)))
        return len(block) // block.epoch_length

    def _learn_online(
        self, som: Map, block: Block, sigmas: Array, attention: Attention | None
    ) -> Arrays:
        rates = self._schedule.rates(self.rate_start, self.rate_end, block)
        targets, recording = block.targets, bool(block.wanted)
        if block.start == 0:
            som.hits[:] = 0

        def learn(rows: slice) -> Responses:
            tokens, taught = block.tokens[rows], None if targets is None else targets[rows]
            pulls = Neighbourhood.of(self.neighbourhood, sigmas[rows]), rates[rows]
            record = som.learn_online(tokens, *pulls, taught, attention, recording=recording)
            seen = Responses(som, tokens, self.activity)
            seen.winner, seen.prototype, seen.label_weights = record[1:]
            return seen

        if block.wanted <= FROM_THE_WINNER and not (recording and len(blank_rows(block.tokens))):
            seen = learn(slice(None))
            return {name: getattr(seen, name) for name in block.wanted}
        # Other responses, and any to a blank token, need all the weights from before each trial.
        pieces = []
        for trial in tiles(len(block), 1):
            pieces.append(self._respond(som, block.tokens[trial], block))
            learn(trial)
        return join(pieces)

    def _respond(self, som: Map, tokens: Array, block: Block) -> Arrays:
        """In tiles. Each begins a search anew, so they are as long as the responses allow."""
        by_unit = not block.wanted <= FROM_THE_WINNER - {"lattice_activity"}
        wide = by_unit or block.wanted & FROM_ITS_WEIGHTS
        cells = 4 * TILE_CELLS if wide else MOST_CELLS_COPIED
        length = max(1, cells // max(tokens.shape[1], by_unit * self.grid.units))
        parts = tiles(len(tokens), length)
        return join([self._respond_to_tile(som, tokens[rows], block) for rows in parts])

    def _respond_to_tile(self, som: Map, tokens: Array, block: Block) -> Arrays:
        """A blank token gets a guess: the unit with the most hits, and NaN for every measure."""
        if len(blank := blank_rows(tokens)):
            tokens = tokens.astype(np.float64)
            tokens[blank] = som.weights[som.hits.argmax()]
        seen = Responses(som, tokens, self.activity, self._attention(block))
        responses = {name: getattr(seen, name) for name in block.wanted}
        for values in responses.values() if len(blank) else ():
            if values.dtype.kind == "f":
                values[blank] = np.nan
        return responses

    def _attention(self, block: Block) -> Attention:
        return Attention(block.inhibition, block.memory, self._steps)

    @property
    def _steps(self) -> int:
        return min(self.max_winners, self.grid.units)

    @cached_property
    def _schedule(self) -> Schedule:
        return Schedule(
            lattice=self.grid,
            course=self.schedule,
            online=self.training == "online",
            sigma_start=self.sigma_start,
            sigma_end=self.sigma_end,
        )


@lru_cache
def _metric(gains: tuple[float, ...], features: int, order: float) -> Metric:
    """Kept, since a map is made anew for each epoch."""
    return Metric(plain(np.array(gains) if gains else np.ones(features)), order)
