"""A claim: a finding, written as one comparison on the trace."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from cogloop.components.parameters import Spec, component, parameter
from cogloop.data.layout import Layout, check_dims, check_selection
from cogloop.data.names import Label, Where, has_label
from cogloop.data.variables import safe_name
from cogloop.errors import InputError, located

Origin = Literal["published", "ours"]
Reduction = Literal["mean", "median", "min", "max", "sum"]


class Selection(NamedTuple):
    value: str
    where: Where


@component
class Claim(Spec):
    """Values are selected, reduced to one number a seed, reduced over seeds, and compared."""

    claim: str = parameter(help="the finding, in words")
    source: str = parameter(default="", help='where it is published, such as "Table 4.2"')
    published: float | str | None = parameter(default=None, help="what the source reports")
    origin: Origin | None = parameter(
        default=None,
        help='"published" for a finding that its source reports, else "ours"; by default, '
        '"published" if the claim has both a source and a published value',
    )
    tuned: str = parameter(
        default="", help="any setting or threshold that was chosen with this result in view"
    )
    value: str = parameter(help='the recorded values, as "GROUP/VARIABLE"')
    where: Where = parameter(default={}, help="coordinates that select among them")
    minus: Where | None = parameter(
        default=None, help="changes to `where` that select what to subtract, seed by seed"
    )
    pool: tuple[str, ...] = parameter(
        default=(),
        help="swept dimensions whose conditions are taken together; in any other that `where` "
        "leaves open, the claim must hold in each condition",
    )
    control: Where | None = parameter(
        default=None, help="changes to `where` that select a control, which must not pass the test"
    )
    per_seed: Reduction = parameter(default="mean", help="makes one number of a seed's values")
    reduce: Reduction = parameter(default="mean", help="makes one number of the seeds' numbers")
    skip_nan: bool = parameter(default=False, help="leave out values that are undefined")
    within: float | None = parameter(
        default=None, at_least=0, help="holds if this close to `published`"
    )
    at_least: float | None = parameter(default=None, help="holds if no less than this")
    at_most: float | None = parameter(default=None, help="holds if no more than this")
    increasing: tuple[Where | tuple[Where, ...], ...] = parameter(
        default=(),
        help="holds if these changes to `where` give rising values; inner lists are unordered",
    )
    expected: Literal["holds", "differs"] = parameter(default="holds", help="the verdict expected")
    reason: str = parameter(default="", help="why it differs")

    def validate(self) -> None:
        comparisons = (self.within, self.at_least, self.at_most, self.increasing or None)
        if sum(each is not None for each in comparisons) != 1:
            raise InputError("needs exactly one of within, at_least, at_most and increasing")
        if self.within is not None and not isinstance(self.published, float):
            raise InputError("needs a number as `published`, to be within reach of", "within")
        if self.increasing and (len(self.increasing) < 2 or not all(self.tiers())):
            raise InputError("needs at least two selections", "increasing")
        if self.increasing and self.minus is not None:
            raise InputError("does not go with increasing", "minus")
        if self.expected == "differs" and not self.reason:
            raise InputError("is missing: say why the finding differs", "reason")

    def selection(self, changes: Where) -> Selection:
        """The claim's selection with some changes; the key `value` swaps the variable."""
        where = {safe_name(name): each for name, each in (*self.where.items(), *changes.items())}
        return Selection(str(where.pop("value", self.value)), where)

    def tiers(self) -> list[list[Selection]]:
        """The selections that are compared, in rising order."""
        tiers = self.increasing or ({},)
        return [
            [self.selection(each) for each in (tier if isinstance(tier, tuple) else (tier,))]
            for tier in tiers
        ]

    def on_control(self) -> "Claim":
        """The same test, of what `control` selects."""
        value, where = self.selection(self.control or {})
        return self.changed(value=value, where=where, control=None)

    def check(self, layout: Layout, labels: Mapping[str, list[Label]]) -> None:
        """Refuse names that the trace will not have. `labels` are those known before it runs."""
        selections = [selection for tier in self.tiers() for selection in tier]
        for value, where in selections + ([self.selection(self.minus)] if self.minus else []):
            check_selection(layout, value, where)
            for name in where.keys() & labels.keys():
                with located("where"):
                    has_label(np.array(labels[name]), where[name], name)
        check_dims(self.pool, labels, "pool")
        if self.control:
            with located("control"):
                self.on_control().check(layout, labels)
