"""What an inhibition leaves of a token, and of its prototype."""

from typing import Any

import numpy as np

from cogloop import (
    InputError,
    Items,
    Learner,
    Moment,
    Probe,
    Variable,
    Variables,
    component,
    parameter,
)
from cogloop_basics.probes.hierarchy import has_prototypes

SIDES = ("adds", "lacks")


@component
class Residuals(Probe):
    """What each item adds to its winner's prototype, and what it lacks of it.

    What an item adds is what the inhibition leaves of it. What it lacks is what the inhibition
    leaves of the prototype when the two swap roles. Without an inhibition, they are the whole item
    and the whole prototype.
    """

    by_feature: bool = parameter(
        default=False, help="whether to record each feature's value as well as their sum"
    )

    def declare(self, learner: Learner, items: Items) -> Variables:
        if "winner" not in learner.declare_responses() or not has_prototypes(learner):
            raise InputError(
                "needs the response winner, and weights over (unit, feature); "
                f"{type(learner).__name__} does not have them"
            )
        by_feature = {
            "residual": Variable("side", "item", "feature", help="what is left of each feature"),
            "strongest": Variable(
                "side", "item", "feature", help="marks the largest, if any is left", itemsize=1
            ),
        }
        return {
            "size": Variable("side", "item", help="the sum of what is left, without signs"),
            **(by_feature if self.by_feature else {}),
            "side": Variable("side", coordinate=True),
        }

    def sizes(self, trials: int) -> dict[str, int]:
        return {"side": len(SIDES)}

    def observe(self, moment: Moment) -> dict[str, Any]:
        from cogloop_basics.inhibitions.left_over import left_over

        model, tokens = moment.model, moment.items.values
        prototypes = model.arrays["weights"][model.responses(tokens, ["winner"])["winner"]]
        pairs, units = ((tokens, prototypes), (prototypes, tokens)), len(model.arrays["weights"])
        sides = [left_over(model.inhibition, model.memory, *pair, units) for pair in pairs]
        residual, anything_left = map(np.stack, zip(*sides, strict=True))
        strongest = residual.argmax(axis=-1, keepdims=True) == np.arange(tokens.shape[1])
        return {
            "size": np.abs(residual).sum(axis=-1),
            "residual": residual,
            "strongest": strongest & anything_left[..., None],
            "side": SIDES,
        }
