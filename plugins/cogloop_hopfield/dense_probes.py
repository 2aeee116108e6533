"""The attractors of a dense Hopfield net, across a range of sharpness."""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from cogloop import (
    InputError,
    Items,
    Learner,
    Model,
    Moment,
    Probe,
    Variable,
    Variables,
    component,
    parameter,
)
from cogloop_hopfield.census import (
    KINDS,
    PROTOTYPE,
    SPURIOUS,
    TRAINED,
    OfPrototypes,
    nearest_prototype,
)
from cogloop_hopfield.dense import DenseHopfield
from cogloop_hopfield.learner import require_binary
from cogloop_hopfield.measures import bipolar, fingerprint


@component
class _AcrossSharpness(Probe):
    usual_part = "train"

    sharpness: tuple[float, ...] = parameter(
        default=(1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128),
        above=0,
        at_most=1e6,
        help="the values at which the net settles, in rising order",
    )

    def validate(self) -> None:
        super().validate()
        if not self.sharpness or (np.diff(self.sharpness) <= 0).any():
            raise InputError("needs one or more values, in rising order", "sharpness")

    def require_dense(self, learner: Learner) -> None:
        if not isinstance(learner, DenseHopfield):
            raise InputError(f"needs a dense Hopfield net, not {type(learner).__name__}")

    def nets(self, model: Model) -> Iterator[Model]:
        for sharpness in self.sharpness:
            yield attrs.evolve(model, learner=model.learner.changed(sharpness=sharpness))


@component
class Levels(_AcrossSharpness):
    """The attractor that each item settles in at each sharpness, from categories down to items."""

    def declare(self, learner: Learner, items: Items) -> Variables:
        self.require_dense(learner)
        return {
            "winner": Variable("sharpness", "item", help="the number of the item's attractor"),
            "attractors": Variable("sharpness", help="how many attractors the items reach"),
            "sharpness": Variable("sharpness", coordinate=True),
        }

    def observe(self, moment: Moment) -> dict[str, Any]:
        winners = [
            net.responses(moment.items.values, ["winner"])["winner"]
            for net in self.nets(moment.model)
        ]
        return {
            "winner": winners,
            "attractors": [len(np.unique(each)) for each in winners],
            "sharpness": np.array(self.sharpness, dtype=np.float64),
        }


@component
class DenseCensus(_AcrossSharpness, OfPrototypes):
    """Sorts the attractors that binary items and random states reach, at each sharpness.

    A feature of a state is on if it is nearer on than off. The state is then a prototype if it is
    close to one, trained if it equals one of the items, and else spurious.
    """

    probes: int = parameter(
        default=100, at_least=0, at_most=10_000, help="the number of random start states"
    )
    tolerance: float = parameter(
        default=0.02,
        at_least=0,
        at_most=0.49,
        help="the share of units in which a state may differ from a prototype and still match it",
    )

    def declare(self, learner: Learner, items: Items) -> Variables:
        self.require_dense(learner)
        require_binary(items, "A census")
        self.prototypes(items)
        return {
            "ratio": Variable("attractor", help="the stability ratio of each state found"),
            "support": Variable(
                "attractor", help="the effective number of tokens that it averages"
            ),
            "kind_of": Variable("attractor", help="its kind: 0 trained, 1 prototype, 2 spurious"),
            "states": Variable("kind", help="how many of each kind were found"),
            "kind": Variable("kind", coordinate=True),
        }

    def observe(self, moment: Moment) -> dict[str, Any]:
        values, (_, prototypes) = moment.items.values, self.prototypes(moment.items)
        off = -1 if moment.items.span[0] < 0 else 0
        random = moment.rng.choice([off, 1], (self.probes, values.shape[1]))
        starts, names = np.concatenate([values, random]), ("state", "ratio", "support")
        found: dict[str, list[Any]] = {name: [] for name in names}
        for net in self.nets(moment.model):
            ended = net.responses(starts, [*names, "settled", "winner"])
            settled = np.flatnonzero(ended["settled"])
            distinct = settled[np.unique(ended["winner"][settled], return_index=True)[1]]
            for name in names:
                found[name].append(ended[name][distinct])
        states, ratio, support = (np.concatenate(found[name]) for name in names)
        states = bipolar(states - (off + 1) / 2)
        is_prototype = nearest_prototype(states, prototypes, self.tolerance, inverses=False) >= 0
        is_token = np.isin(fingerprint(states), fingerprint(values))
        kind = np.select([is_prototype, is_token], [PROTOTYPE, TRAINED], SPURIOUS)
        return {
            "ratio": ratio,
            "support": support,
            "kind_of": kind.astype(np.int8),
            "states": np.bincount(kind, minlength=len(KINDS)),
            "kind": KINDS,
        }
