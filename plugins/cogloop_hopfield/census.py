"""A census of attractors (thesis sections 4.2.2 and 4.2.3), and the patterns that it is about."""

from collections import Counter
from typing import Any

import numpy as np

from cogloop import (
    Array,
    InputError,
    Items,
    Learner,
    Model,
    Moment,
    Probe,
    Variable,
    Variables,
    component,
    located,
    parameter,
)
from cogloop_hopfield.learner import require_hopfield
from cogloop_hopfield.measures import bipolar, stability_profile, stability_ratio

KINDS = ("trained", "prototype", "spurious")
TRAINED, PROTOTYPE, SPURIOUS = range(3)
OUTCOMES = (*KINDS, "bad")
CHUNK = 4096


@component
class OfPrototypes(Probe):
    usual_part = "train"

    category: str | None = parameter(
        default=None,
        help="a label; the majority features of each of its classes then form a prototype. "
        "By default, the stimulus's own prototypes are used",
    )

    def prototypes(self, items: Items) -> tuple[Array, Array]:
        """The prototypes' names and patterns. Items may have none."""
        if self.category:
            with located("category"):
                names, member = items.classes(self.category)
            votes = np.zeros((len(names), items.values.shape[1]), dtype=np.int64)
            np.add.at(votes, member, bipolar(items.values))
            return names, bipolar(votes)
        if items.prototypes is None:
            return np.array([], dtype=str), bipolar(items.values[:0])
        return items.prototypes.names, bipolar(items.prototypes.values)


@component
class Census(OfPrototypes):
    """Lets the net settle from random start states, and counts where they end.

    A fixed point counts as a "prototype" if it is close to one, as "trained" if it equals one of
    the items, and otherwise as "spurious". A state and its inverse count as one. If the net does
    not reach a fixed point, the outcome is "bad".
    """

    probes: int = parameter(
        default=10_000, at_least=1, at_most=10**7, help="the number of random start states"
    )
    tolerance: float = parameter(
        default=0.02,
        at_least=0,
        at_most=0.49,
        help="the share of units in which a state may differ from a prototype and still match it",
    )
    by_features: bool = parameter(
        default=True,
        help="whether a match must also have over half of a sparse prototype's own features; "
        "the thesis asks only for the tolerance",
    )
    keep_states: bool = parameter(default=False, help="whether to record the distinct states too")

    def declare(self, learner: Learner, items: Items) -> Variables:
        require_hopfield(learner)
        self.prototypes(items)
        states = {
            "states": Variable("attractor", "feature", help="each distinct state", itemsize=1)
        }
        return {
            "count": Variable("outcome", help="the number of start states with each outcome"),
            "share": Variable("outcome", help="the share of start states with each outcome"),
            "prototype_count": Variable("prototype", help="start states that reached each one"),
            "found": Variable(help="the share of prototypes that some start state reached"),
            "balance": Variable(help="the smallest prototype_count over the largest, in one run"),
            "tokens_stable": Variable(help="share of the items that are fixed points"),
            "mean_ratio": Variable("kind", help="mean stability ratio of the distinct states"),
            "profile": Variable("kind", "rank", help="their mean |net input|, in rising order"),
            "ratio": Variable(
                "attractor", help="the stability ratio of each item and of each other state found"
            ),
            "kind_of": Variable("attractor", help="its kind: 0 trained, 1 prototype, 2 spurious"),
            "visits": Variable("attractor", help="the number of start states that ended in it"),
            **(states if self.keep_states else {}),
            **{dim: Variable(dim, coordinate=True) for dim in ("outcome", "kind", "prototype")},
        }

    def sizes(self, trials: int) -> dict[str, int]:
        return {"outcome": len(OUTCOMES), "kind": len(KINDS)}

    def observe(self, moment: Moment) -> dict[str, Any]:
        model, tokens = moment.model, bipolar(moment.items.values)
        names, prototypes = self.prototypes(moment.items)
        visited = self._visits(model, moment.rng)
        trained = dict.fromkeys(keys_of(tokens).tolist())
        states = states_of(list(visited), tokens.shape[1])
        visits = np.array(list(visited.values()), dtype=np.int64)
        nearest = nearest_prototype(states, prototypes, self.tolerance, self.by_features)
        is_token = np.array([key in trained for key in visited], dtype=bool)
        kind = np.select([nearest >= 0, is_token], [PROTOTYPE, TRAINED], SPURIOUS)
        count = [visits[kind == each].sum() for each in range(len(KINDS))]
        count.append(self.probes - visits.sum())
        reached = np.array([visits[nearest == n].sum() for n in range(len(names))], dtype=np.int64)

        # As in the thesis, every token is measured, whether or not a start state led to it.
        other = kind != TRAINED
        as_token = {key: visited[key] for key, own in zip(visited, ~other, strict=True) if own}
        states = np.concatenate([states_of(list(trained), tokens.shape[1]), states[other]])
        kind = np.concatenate([np.full(len(trained), TRAINED), kind[other]]).astype(np.int8)
        return {
            "count": count,
            "share": np.divide(count, self.probes),
            "prototype_count": reached,
            "found": (reached > 0).mean() if len(reached) else np.nan,
            "balance": reached.min() / reached.max() if reached.any() else np.nan,
            "tokens_stable": (model.responses(tokens, ["steps"])["steps"] == 0).mean(),
            **stabilities(model.arrays["weights"], states, kind),
            "kind_of": kind,
            "visits": np.concatenate([[as_token.get(key, 0) for key in trained], visits[other]]),
            "states": states,
            "outcome": OUTCOMES,
            "kind": KINDS,
            "prototype": names,
        }

    def _visits(self, model: Model, rng: np.random.Generator) -> Counter[bytes]:
        """How many start states end in each fixed point. They are settled a chunk at a time."""
        (units,), visits = model.shape, Counter[bytes]()
        for first in range(0, self.probes, CHUNK):
            starts = rng.integers(2, size=(min(CHUNK, self.probes - first), units), dtype=bool)
            ended = model.responses(starts, ["state", "settled"])
            visits.update(keys_of(ended["state"][ended["settled"]]).tolist())
        return visits


@component
class Patterns(OfPrototypes):
    """Records the tokens and their prototypes, as -1 and +1."""

    def declare(self, learner: Learner, items: Items) -> Variables:
        if items.values.ndim != 2:
            raise InputError(f"needs items that are vectors, not of shape {items.values.shape[1:]}")
        self.prototypes(items)
        return {
            "tokens": Variable("item", "feature", help="the items", itemsize=1),
            "prototypes": Variable("prototype", "feature", help="their prototypes"),
            "prototype": Variable("prototype", coordinate=True),
        }

    def observe(self, moment: Moment) -> dict[str, Any]:
        names, prototypes = self.prototypes(moment.items)
        tokens = bipolar(moment.items.values)
        return {"tokens": tokens, "prototypes": prototypes, "prototype": names}


def nearest_prototype(
    states: Array,
    prototypes: Array,
    tolerance: float,
    by_features: bool = True,
    inverses: bool = True,
) -> Array:
    """The closest prototype that each state, or its inverse, matches; -1 if it matches none.

    The tolerance alone can cover all of a sparse prototype. `by_features` also asks for fewer
    differences than half the units that have the prototype's rarer value, so that a prototype
    with no feature on is matched by nothing.
    """
    nearest, units = np.full(len(states), -1), states.shape[1]
    on = (prototypes > 0).sum(axis=1)
    own_features = np.where(on < units, np.minimum(on, units - on), units)
    for first in range(0, len(states) if len(prototypes) else 0, CHUNK):
        rows = slice(first, first + CHUNK)
        overlap = states[rows] @ prototypes.T.astype(np.float64)
        differing = (units - (np.abs(overlap) if inverses else overlap)) / 2
        matches = differing / units <= tolerance
        if by_features:
            matches &= differing < own_features / 2
        closest = np.where(matches, differing, np.inf).argmin(axis=1)
        nearest[rows] = np.where(matches.any(axis=1), closest, -1)
    return nearest


def stabilities(weights: Array, states: Array, kind: Array) -> dict[str, Array]:
    """Each state's stability ratio, and each kind's mean ratio and profile (NaN if it has none)."""
    member = kind == np.arange(len(KINDS))[:, None]
    ratio, profile = np.zeros(len(states)), np.zeros((len(KINDS), len(weights)))
    for first in range(0, len(states), CHUNK):
        rows = slice(first, first + CHUNK)
        profiles = stability_profile(weights, states[rows])
        ratio[rows] = stability_ratio(profiles)
        profile += member[:, rows] @ profiles
    size = np.where(member.any(axis=1), member.sum(axis=1), np.nan)
    return {"ratio": ratio, "mean_ratio": member @ ratio / size, "profile": profile / size[:, None]}


def keys_of(states: Array) -> Array:
    """Bytes that a state shares with its inverse and with no other."""
    bits = np.packbits(states == states[:, :1], axis=1)
    return np.ascontiguousarray(bits).view(f"V{bits.shape[1]}")[:, 0]


def states_of(keys: list[bytes], units: int) -> Array:
    """The states with these keys: of each and its inverse, the one with fewer units on."""
    bits = np.frombuffer(b"".join(keys), dtype=np.uint8).reshape(len(keys), -(-units // 8))
    states = bipolar(np.unpackbits(bits, axis=1, count=units))
    states[states.sum(axis=1) > 0] *= -1
    return states
