"""Taking many epochs in one call changes nothing that a user can see."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cogloop
from cogloop.components.registry import registry
from cogloop_basics import Taxonomy
from cogloop_dpan import DPAN

LEARNERS = [
    {"kind": "dpan", "units": 4, "drift_window": 5},
    {"kind": "hopfield", "rule": "thermal"},
    {"kind": "hopfield", "rule": "ridge"},
    {"kind": "hopfield", "rule": "hebbian"},
    {"kind": "som", "rows": 3, "cols": 2, "training": "online"},
    {"kind": "som", "rows": 3, "cols": 2, "training": "online", "schedule": "toolbox"},
]
SCHEDULES = [{}, {"every": 7}, {"at": [0, 3, 20]}, {"every_trials": 50}]


def study(learner, phase, **probes):
    return {
        "stimulus": {"kind": "taxonomy", "tokens": 1},
        "learner": learner,
        "phases": {"first": phase, "second": {"epochs": 3}},
        "probes": probes,
    }


@pytest.mark.parametrize("learner", LEARNERS)
@settings(max_examples=12)
@given(
    schedule=st.sampled_from(SCHEDULES),
    epochs=st.integers(20, 70),
    order=st.sampled_from(["stimulus", "shuffled", "fixed", "blocked"]),
    repeats=st.integers(1, 2),
)
def test_a_run_is_the_same_as_one_that_pauses_after_each_epoch(learner, schedule, **phase):
    watch = {"kind": "state", **schedule}
    phase |= {"blocked_by": "species"} if phase["order"] == "blocked" else {}
    joined = cogloop.run(study(learner, phase, watch=watch))
    paused = cogloop.run(study(learner, phase, watch=watch, pause={"kind": "state", "every": 1}))
    assert joined["watch"].identical(paused["watch"])
    for name in ("status", "phase_epochs", "phase_trials"):
        assert joined["runs"][name].identical(paused["runs"][name])


def test_few_calls_are_made_and_each_epoch_is_still_announced(monkeypatch):
    lengths, heard, learn = [], [], DPAN.learn

    def counted(self, state, block):
        lengths.append(len(block))
        return learn(self, state, block)

    class Listener:
        @cogloop.hook
        def cogloop_epoch_end(self, epoch):
            heard.append(epoch)

    monkeypatch.setattr(DPAN, "learn", counted)
    registry().manager.register(listener := Listener())
    try:
        cogloop.train(DPAN(), np.eye(3), epochs=100)
    finally:
        registry().manager.unregister(listener)
    assert lengths == [3 * epochs for epochs in (16, 16, 32, 36)]
    assert heard == list(range(1, 101))


def test_a_subclass_still_meets_one_epoch_at_a_time():
    met = []

    @cogloop.component
    class Counting(DPAN):
        def learn(self, state, block):
            met.append((block.epoch, len(block)))
            return super().learn(state, block)

    cogloop.train(Counting(), np.eye(3), epochs=4)
    assert met == [(epoch, 3) for epoch in range(4)]


def test_epochs_of_different_lengths_are_counted_right():
    @cogloop.component
    class Growing(Taxonomy):
        def order(self, items, rows, epoch, rng):
            return np.arange(epoch + 1)

    trace = cogloop.run({"stimulus": Growing(), "learner": "dpan", "training": {"epochs": 4}})
    assert (trace["runs/epochs"].item(), trace["runs/trials"].item()) == (4, 1 + 2 + 3 + 4)
