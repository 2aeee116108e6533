import math

import numpy as np
import pytest
from cogloop_alcove import Alcove

import cogloop
from cogloop.testing import conformance

TestConformance = conformance(Alcove(target="category"))


def test_two_trials_by_hand():
    learner = Alcove(specificity=2, weight_rate=0.5, attention_rate=0.1)
    state = cogloop.train(
        learner, [[0, 0], [1, 0]], targets=["a", "b"], epochs=1, order="fixed"
    ).state
    # Each exemplar's similarity to the other is exp(-2 * 0.5). Trial 1 gives w_a = (1, s) / 2, so
    # on trial 2 the output for a is s, its error is -1 - s, and b mirrors it.
    s = math.exp(-1)
    assert state["weights"].sel(target="a").values == pytest.approx([(1 - s - s**2) / 2, -0.5])
    assert state["attention"].values == pytest.approx([0.5 + 0.1 * (1 + s) * s * 2, 0.5])


def test_the_six_types_come_in_peoples_order():
    (verdict,) = cogloop.verdicts(cogloop.run("alcove/six-types"))
    assert verdict.verdict == "holds"


def test_attention_goes_to_the_dimension_that_matters():
    trace = cogloop.run(
        "alcove/six-types", seeds=3, settings={"stimulus.type": 1, "probes.end": "state"}
    )
    first, *others = np.moveaxis(trace["end"]["attention"].values, -1, 0)
    assert (first > np.max(others, axis=0)).all()
