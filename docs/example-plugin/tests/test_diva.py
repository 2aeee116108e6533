import math

import numpy as np
import pytest
from cogloop_diva import Diva

import cogloop
from cogloop.testing import conformance

TestConformance = conformance(Diva(target="category"))


def test_two_trials_by_hand():
    trials = cogloop.Trials.of([[1], [1]], feedback=["a", "b"])
    responses, _ = cogloop.simulate(Diva(hidden=1, rate=1, spread=0), trials)
    # With weights of 0 every unit gives 1/2. So delta is -1, the decoder of a becomes (1/2, 1),
    # and on trial 2 its net input is 5/4.
    error = (1 - 1 / (1 + math.exp(-1.25))) ** 2
    assert responses["strengths"] == pytest.approx(np.array([[4, 4], [1 / error, 4]]))


def test_type_one_is_easiest_and_type_six_hardest():
    (verdict,) = cogloop.verdicts(cogloop.run("diva/six-types"))
    assert verdict.verdict == "holds"
