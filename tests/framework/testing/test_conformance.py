"""Each check fails a component that is broken in its way, and says what to fix."""

import itertools
import random

import numpy as np
import pytest

import cogloop
from cogloop import component
from cogloop.testing import conformance
from cogloop.testing.checks import CHECKS
from cogloop.testing.rig import Nearest
from toys import Gaps


@component
class Unseeded(Nearest):
    def start(self, inputs, rng):
        return super().start(inputs, np.random.default_rng())


@component
class SeedsNumpy(Nearest):
    def start(self, inputs, rng):
        np.random.seed(int(rng.integers(99)) + next(COUNTER))  # noqa: NPY002
        return super().start(inputs, rng)


@component
class DrawsGlobally(Nearest):
    def start(self, inputs, rng):
        random.random()
        return super().start(inputs, rng)


@component
class Scribbles(Nearest):
    def trial(self, state, trial):
        trial.token[0] = 0
        return super().trial(state, trial)


@component
class ScribblesOnTheTrace(Gaps):
    def analyse(self, trace):
        trace["learned"]["weights"].values[:] = 0
        return super().analyse(trace)


@component
class AlwaysLearns(Nearest):
    def trial(self, state, trial):
        return super().trial(state, trial._replace(learning=True))


@component
class Tires(Nearest):
    def trial(self, state, trial):
        return super().trial(state, trial) | {"mismatch": next(COUNTER)}


@component
class Centres(Nearest):
    def respond(self, state, block):
        responses = super().respond(state, block)
        return responses | {"mismatch": responses["mismatch"] - responses["mismatch"].mean()}


@component
class DecaysEachBlock(Nearest):
    def learn(self, state, block):
        state["weights"] *= 0.9
        return super().learn(state, block)


@component
class KeepsSecrets(Nearest):
    def start(self, inputs, rng):
        vars(self)["trials"] = 0
        return super().start(inputs, rng)

    def trial(self, state, trial):
        if trial.learning:
            vars(self)["trials"] += 1
            state["weights"] += 0.01 / self.trials
        return super().trial(state, trial)


@component
class Misdeclares(Nearest):
    def declare_responses(self):
        return super().declare_responses() | {"activity": cogloop.Variable()}


@component
class MisdeclaresGaps(Gaps):
    def declare(self, layout):
        return {"gap": cogloop.Variable("seed")}


@component
class TakesAnything(Nearest):
    input_range = cogloop.InputRange(0, 1)

    def check(self, items):
        pass


@component
class Lengthens(Nearest):
    def trial(self, state, trial):
        if trial.learning:
            state["weights"] = np.vstack([state["weights"], trial.token])
        return super().trial(state, trial)


@component
class HidesItsDice(Nearest):
    random = False


@component
class Overflows(cogloop.Learner):
    """Python's whole numbers have no limit, and compiled ones have."""

    base: int = 2**62

    def declare_state(self):
        return {}

    def declare_responses(self):
        return {"large": cogloop.Variable()}

    def start(self, inputs, rng):
        return {}

    @cogloop.compiled
    def trial(self, state, trial):
        return {"large": float(self.base * 4)}


COUNTER = itertools.count()
BROKEN = [
    (Unseeded(), "the_same_seed_repeats", "generator that it is given"),
    (SeedsNumpy(), "global_random_state_is_untouched", "global generator"),
    (DrawsGlobally(), "global_random_state_is_untouched", "global generator"),
    (Scribbles(), "inputs_are_unchanged", "Work on a copy"),
    (ScribblesOnTheTrace(value="sample/mismatch"), "inputs_are_unchanged", "Work on a copy"),
    (AlwaysLearns(), "responding_is_pure", "only `learn` may write"),
    (Tires(), "responding_is_pure", "remembers in its state"),
    (Centres(), "responding_is_independent_of_the_batch", "another mismatch alone"),
    (DecaysEachBlock(), "block_cuts_and_probes_change_nothing", "declare a Stage"),
    (KeepsSecrets(), "state_survives_saving", "in arrays"),
    (Misdeclares(), "declared_dimensions_hold", r"declares activity over \(item\)"),
    (MisdeclaresGaps(value="sample/mismatch"), "declared_dimensions_hold", "declares gap over"),
    (Lengthens(), "the_state_keeps_its_arrays_and_shapes", "in `grows`"),
    (HidesItsDice(), "it_is_random_only_if_it_says_so", "draws random numbers"),
    (Overflows(), "compiled_and_python_trials_agree", "another large when"),
    (TakesAnything(), "bad_input_is_refused", "call `super"),
]

TestASoundLearner = conformance(Nearest())


@pytest.mark.parametrize(
    ("broken", "check", "advice"), BROKEN, ids=[type(b).__name__ for b, *_ in BROKEN]
)
def test_a_broken_component_fails(broken, check, advice):
    with pytest.raises(AssertionError, match=f"(?s){type(broken).__name__}.*{advice}"):
        getattr(conformance(broken)(), f"test_{check}")()


def test_every_check_has_a_broken_component():
    assert {check.__name__ for check in CHECKS} == {check for _, check, _ in BROKEN}
