"""Probes of a learner's geometry: its distances, and their similarity to something else."""

from functools import cached_property
from typing import Any

import numpy as np

from cogloop import (
    InputError,
    Items,
    Learner,
    Moment,
    Probe,
    Stimulus,
    Variable,
    Variables,
    component,
    located,
    parameter,
    safe_name,
    unknown_name,
)
from cogloop_similarity.arrays import (
    MATRIX_DIMS,
    READY_MADE,
    Given,
    Named,
    condensed,
    flattened,
    matched,
    read,
)
from cogloop_similarity.comparison import Comparison
from cogloop_similarity.geometry import Distance, Representation, Source, Undefined, check_size

INPUT = "input"
MOST_RECORDED_ITEMS = 5000
REASON = Variable(help="why it is undefined, if it is")


@component
class _GeometryProbe(Probe):
    usual_part = "test"

    variable: str = parameter(
        help='the response that represents an item, or "input" for the item\'s own features'
    )
    distance: Distance = parameter(
        default="euclidean", help="how the distance between two items' representations is measured"
    )

    def _check_variable(self, learner: Learner) -> None:
        known = [INPUT, *learner.declare_responses()]
        if self.variable not in known:
            raise InputError(unknown_name("response", self.variable, known), "variable")


@component
class Distances(_GeometryProbe):
    """Records the distance between every two items: of the test part, or all if there is none.

    That is all that a similarity analysis needs, and its size does not depend on the learner's.
    """

    def declare(self, learner: Learner, items: Items) -> Variables:
        self._check_variable(learner)
        check_size(len(items))
        if len(items) > MOST_RECORDED_ITEMS:
            raise InputError(
                f"records at most {MOST_RECORDED_ITEMS:,} items, not {len(items):,}; "
                "pick some with part or where"
            )
        return {
            "distances": Variable(*MATRIX_DIMS, help=f"{self.distance} distance"),
            "reason": REASON,
            **{
                f"{name}_{side}": Variable(f"item_{side}", coordinate=True)
                for name in items.coordinates
                for side in "ab"
            },
        }

    def observe(self, moment: Moment) -> dict[str, Any]:
        from scipy.spatial.distance import squareform

        items, reason = moment.items, ""
        try:
            matrix = squareform(_evoked(moment, self.variable, self.distance).distances())
        except Undefined as error:
            matrix, reason = np.full((len(items), len(items)), np.nan), str(error)
        labels = {f"{n}_{side}": each for n, each in items.coordinates.items() for side in "ab"}
        return {"distances": matrix, "reason": reason, **labels}


@component
class Similarity(_GeometryProbe, Comparison):
    """Correlates the distances between items in a response with those in another representation.

    That may be the input, another response, a label, or a table of your own.
    """

    against: str | None = parameter(
        default=None,
        help='what to compare with: "input" (the default), a response, or a label, which puts '
        "items of different classes 1 apart",
    )
    reference: Stimulus | None = parameter(
        default=None, help="a table of the same items to compare with instead, matched by name"
    )
    against_distance: Given | None = parameter(
        default=None,
        help="how distances are measured on that side; by default, as `distance` says. For a "
        'reference that is a matrix of items by items, say "precomputed" or "similarities"',
    )

    def validate(self) -> None:
        Probe.validate(self)
        Comparison.validate(self)
        self.check_distance(self.distance)
        self.check_distance(self._other_distance)
        if self.against and self.reference:
            raise InputError("takes against or reference, not both")
        if self.against_distance in READY_MADE and not self.reference:
            raise InputError(
                f'can be "{self.against_distance}" only with a reference', "against_distance"
            )

    def declare(self, learner: Learner, items: Items) -> Variables:
        self._check_variable(learner)
        check_size(len(items), 2)
        known = [INPUT, *learner.declare_responses(), *items.labels]
        if self._reference:
            _referred(self._reference, items)
        elif self.against and safe_name(self.against) not in known:
            raise InputError(unknown_name("response or label", self.against, known), "against")
        results = {name: Variable(help=meaning) for name, meaning in self.results.items()}
        return {**results, "reason": REASON}

    def observe(self, moment: Moment) -> dict[str, Any]:
        own = _evoked(moment, self.variable, self.distance)
        outcome = self.between([own], [self._other(moment)], int(moment.rng.integers(2**63)))
        titles = (self.variable, "reference" if self.reference else self.against or INPUT)
        faults = [f"{t}: {why}" for t, (why,) in zip(titles, outcome.reasons, strict=True) if why]
        results = {name: table[0, 0] for name, table in outcome.tables.items()}
        return {**results, "reason": "; ".join(faults)}

    @property
    def _other_distance(self) -> Source:
        given = self.against_distance or self.distance
        return "precomputed" if given == "similarities" else given

    def _other(self, moment: Moment) -> Representation:
        if self._reference:
            return _referred(self._reference, moment.items)
        if self.against and safe_name(self.against) in moment.items.labels:
            _, codes = moment.items.classes(self.against)
            return condensed(codes[:, None] != codes)
        return _evoked(moment, self.against or INPUT, self._other_distance)

    @cached_property
    def _reference(self) -> Named | None:
        if self.reference is None:
            return None
        with located("reference"):
            return read(
                self.reference.items(),
                self.against_distance,
                usual=self.distance,
                key="against_distance",
            )


def _referred(reference: Named, items: Items) -> Representation:
    """The reference's rows for these items. It may have others too."""
    with located("reference"):
        if items.named or reference.names:
            return matched(reference, items.names if items.named else None, len(items))
        # Neither has names, so each item has the row that it has in the stimulus.
        rows = list(range(reference.representation.items))
        return matched(reference._replace(names=rows), items.names, len(items))


def _evoked(moment: Moment, variable: str, distance: Source) -> Representation:
    values = moment.items.values
    if variable != INPUT:
        values = moment.model.responses(values, [variable])[variable]
    return flattened(values, distance)
