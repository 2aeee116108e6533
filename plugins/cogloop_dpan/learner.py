"""DPAN's parameters, state and responses."""

from typing import Literal

import numpy as np

from cogloop import (
    Arrays,
    Block,
    InputRange,
    Inputs,
    Items,
    Learner,
    Variable,
    Variables,
    component,
    parameter,
)

DOMINANT = 0.65
"""A unit has a property if its weight for it is above this."""
MOST_UNITS = 100_000


@component
class DPAN(Learner):
    """Learns categories, then their subtypes by inhibition of return.

    Units compete for each item, and the winner's weights move towards it. A unit whose weights
    have stopped changing has settled, and learns no more. When it wins, what it knows is inhibited,
    and the other units compete for the features that it leaves unexplained.
    """

    takes_images = False
    input_range = InputRange(0, 1, transform="min-max")
    attends_to = ("cue", "gains", "barred")
    usual_epochs = 20

    units: int = parameter(
        default=25,
        at_least=1,
        at_most=MOST_UNITS,
        help="the number of units, each of which can learn one category",
    )
    rate: float = parameter(
        default=0.02, above=0, at_most=1, fit=(0.001, 1), help="each unit's learning rate"
    )
    spread: float = parameter(
        default=0.1,
        at_least=0,
        at_most=0.5,
        help="weights start at random, at most this far from 0.5",
    )
    settling: Literal["gradient", "drift"] = parameter(
        default="drift",
        help="how to tell that a unit has stopped changing: drift compares its weights with "
        "earlier ones; gradient is the thesis's test, which can put nearly all items in one unit",
    )
    tau: float = parameter(
        default=1e-6, at_least=0, help='the threshold of the test, with settling = "gradient"'
    )
    drift_window: int = parameter(
        default=100,
        at_least=1,
        help="how many times a unit wins between one drift test and the next",
    )
    drift_limit: float = parameter(
        default=0.03,
        at_least=0,
        help="a unit has settled if its weights moved at most this far, on average, in that time",
    )
    max_winners: int | None = parameter(
        default=None,
        at_least=1,
        at_most=MOST_UNITS,
        help="the most units that may answer one item in turn; by default, all may",
    )
    readout: Literal["dot", "nearest"] = parameter(
        default="dot",
        help="when not learning, the first winner has the largest dot product with the item, or "
        "the nearest weights",
    )

    def declare_state(self) -> Variables:
        return {
            "weights": Variable("unit", "feature", help="each unit's prototype"),
            "rate": Variable(
                "unit", help="each unit's learning rate, which is 0 once it has settled"
            ),
            "wins": Variable("unit", help="how often each unit has won while learning"),
            "changes": Variable(
                "unit", "lag", help="the summed sizes of its last two weight changes"
            ),
            "earlier_weights": Variable(
                "unit", "feature", help="its weights at the last drift test"
            ),
        }

    def declare_responses(self) -> Variables:
        return {
            "winner": Variable(help="the first unit to answer", itemsize=4),
            "answers": Variable(
                "step", help="the units that answered, in order, then -1", itemsize=4
            ),
            "mismatch": Variable(help="mean absolute difference from the first winner's weights"),
            "residual": Variable(
                "feature", help="what the first inhibition leaves of the item; zeros if too little"
            ),
            "dominant": Variable(
                "nominal",
                "feature",
                help=f"which weights of the first two winners are above {DOMINANT}",
                itemsize=1,
            ),
            "activity": Variable("unit", help="1 for each unit that answered, and else 0"),
        }

    def usual_responses(self) -> tuple[str, ...]:
        return tuple(name for name in self.declare_responses() if name != "activity")

    def sizes(self, items: Items) -> dict[str, int]:
        return {"unit": self.units, "step": self._steps, "lag": 2, "nominal": 2}

    @property
    def _steps(self) -> int:
        return min(self.max_winners or self.units, self.units)

    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        shape = (self.units, inputs.values.shape[1])
        return {
            "weights": rng.uniform(0.5 - self.spread, 0.5 + self.spread, shape),
            "rate": np.full(self.units, self.rate),
            "wins": np.zeros(self.units, dtype=np.int64),
            "changes": np.zeros((self.units, 2)),
            "earlier_weights": np.zeros(shape),
        }

    def learn(self, state: Arrays, block: Block) -> Arrays:
        return self._episodes(state, block, learning=True)

    def learn_epochs(self, state: Arrays, block: Block) -> int:
        self.learn(state, block)
        return len(block) // block.epoch_length

    def respond(self, state: Arrays, block: Block) -> Arrays:
        # One compiled loop serves both, and numba types it for arrays that it may write to.
        return self._episodes({k: v.copy() for k, v in state.items()}, block, learning=False)

    def _episodes(self, state: Arrays, block: Block, *, learning: bool) -> Arrays:
        from cogloop_dpan.episode import Net, Record, Settings, episodes

        items, rows = block.inputs.values, block.indices
        if items.dtype != np.float64 or not items.flags.c_contiguous:
            items, rows = block.tokens, np.arange(len(rows))
        features = items.shape[1]
        wanted = block.wanted | {"answers"} if "activity" in block.wanted else block.wanted
        kept = {name: len(rows) * (name in wanted) for name in Record._fields}
        record = Record(
            winner=np.zeros(kept["winner"], dtype=np.int32),
            answers=np.full((kept["answers"], self._steps), -1, dtype=np.int32),
            mismatch=np.zeros(kept["mismatch"]),
            residual=np.zeros((kept["residual"], features)),
            dominant=np.zeros((kept["dominant"], 2, features), dtype=bool),
        )
        settings = Settings(
            learning=learning,
            max_winners=self._steps,
            nearest=self.readout == "nearest" and not learning,
            by_drift=self.settling == "drift",
            tau=self.tau,
            drift_window=self.drift_window,
            drift_limit=self.drift_limit,
        )
        room: Arrays = {"x": np.zeros(features), "on": np.zeros(features, dtype=np.uint32)}
        net = Net(**state, **room, by_feature=state["weights"].T.copy())
        given, steps = (net, settings, record), self._steps + 1  # The last leaves a residual too.
        episodes(
            block.inhibition, block.memory, given, items, rows=rows, units=self.units, steps=steps
        )
        responses = record._asdict()
        if "activity" in wanted:
            activity = np.zeros((len(rows), self.units + 1))  # The last column takes each -1.
            np.put_along_axis(activity, record.answers, 1, axis=1)
            responses["activity"] = activity[:, :-1]
        return responses
