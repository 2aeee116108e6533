import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogloop
from cogloop_basics import Subtract, Taxonomy
from cogloop_dpan import DPAN
from toys import Batches, Familiar, Layers, Line, Means, Settler, Tally, scenario

STATE = {"kind": "state"}


def final_total(**probes):
    learner, training = Tally(noise=1), {"epochs": 4}
    trace = cogloop.run(
        scenario(learner=learner, training=training, probes={"end": STATE, **probes})
    )
    return trace["end"]["total"].values


@given(st.integers(1, 25), st.integers(1, 5))
def test_probes_and_the_block_cuts_that_they_make_change_nothing(trials, epochs):
    probed = final_total(
        a={"kind": "toy-greedy", "every_trials": trials},
        b={"kind": "response", "every": epochs},
        c={"kind": "trials", "variable": "x"},
    )
    assert np.array_equal(probed, final_total())


def test_the_global_generator_is_neither_read_nor_touched():
    np.random.seed(1)  # noqa: NPY002
    first = final_total()
    assert np.random.random() == np.random.RandomState(1).random()  # noqa: NPY002
    np.random.seed(2)  # noqa: NPY002
    assert np.array_equal(final_total(), first)


def test_a_probe_keeps_its_stream_when_others_are_added():
    def draws(**probes):
        return cogloop.run(scenario(probes=probes))

    alone, beside = draws(b="toy-greedy"), draws(a="toy-greedy", b="toy-greedy")
    assert alone["b"]["draw"] == beside["b"]["draw"] != beside["a"]["draw"]


def test_a_probe_cannot_write_to_the_state():
    with pytest.warns(RuntimeWarning, match="read-only"):
        cogloop.run(scenario(probes={"p": {"kind": "toy-greedy", "meddle": True}}))


@pytest.mark.parametrize(
    ("schedule", "axis", "when"),
    [
        ({"every": 3}, "epoch", [3, 6, 9, 10]),
        ({"every": 5}, "epoch", [5, 10]),
        ({"at": [7, 0]}, "epoch", [0, 7]),
        ({"every": 6, "at": [1, 6]}, "epoch", [1, 6, 10]),
        ({"every_trials": 35}, "trial", [35, 70, 100]),
    ],
)
def test_samples_carry_their_true_time(schedule, axis, when):
    trace = cogloop.run(scenario(training={"epochs": 10}, probes={"p": {**STATE, **schedule}}))
    seen = trace["p"]["seen"].sel(seed=0)
    assert seen[axis].values.tolist() == when
    assert seen.values.tolist() == [each * (10 if axis == "epoch" else 1) for each in when]


def test_ten_items_in_minibatches_of_four():
    model = cogloop.train(Batches(batch=4), np.ones((10, 3)), epochs=2)
    assert model.state["sizes"].values.tolist() == [4, 4, 2, 4, 4, 2]


def test_a_probe_never_cuts_a_batch():
    probes = {"p": {**STATE, "every_trials": 3}}
    sizes = cogloop.run(scenario(learner=Batches(batch=4), probes=probes))["p"]["sizes"]
    assert sizes["trial"].values.tolist() == [4, 8, 10]
    assert sizes.sel(seed=0).values.tolist() == [[4, -1, -1], [4, 4, -1], [4, 4, 2]]


def test_a_batch_learner_gets_whole_epochs_until_it_converges():
    model = cogloop.train(Batches(enough=3), np.ones((7, 2)), epochs=50)
    assert model.state["sizes"].values.tolist() == [7, 7, 7]


def test_layers_train_one_after_another():
    probes = {"p": {**STATE, "every": 1}}
    state = cogloop.run(scenario(stimulus=Line(count=3), learner=Layers(), probes=probes))["p"]
    assert state["training_stage"].values.tolist() == ["lower"] * 2 + ["upper"] * 3
    assert state["upper"].sel(seed=0, epoch=2).values.tolist() == [0, 0]
    assert state["upper"].sel(seed=0, epoch=5).values == pytest.approx([2 / 3, 8 / 3])


def test_an_inhibition_prepares_memory_and_acts_at_each_settling_step(tmp_path):
    model = cogloop.train(Settler(), [[8, 0], [0, 4]], inhibition=Familiar(), epochs=1)
    model.save(tmp_path / "model.nc")
    states = cogloop.load(tmp_path / "model.nc").respond([[64, 64]])["states"]
    # (((64 - 8) / 2 - 8) / 2 - 8) / 2 = 1, and with 4 in place of 8, 4.5.
    assert states.values.tolist() == [[[8, 8], [1, 4.5]]]


def trials_of(**phases):
    probes = {"log": {"kind": "trials", "variable": ["x", "before"]}}
    return cogloop.run(scenario(phases=phases, probes=probes))["log"].to_dataset().sel(seed=0)


def test_phases_pick_items_and_carry_one_learner_on():
    log = trials_of(
        small={"where": {"size": "small"}, "epochs": 2, "order": "fixed"},
        odd={"where": {"size": "big", "parity": 1}, "epochs": 1, "order": "fixed"},
        test={"learn": False, "where": {"item": ["z0", "q9"]}, "order": "fixed"},
    )
    assert log["x"].values.tolist() == [0, 1, 2, 0, 1, 2, 3, 5, 7, 9, 0, 9]
    assert log["before"].values.tolist() == [*range(10), 10, 10]
    assert log["phase"].values.tolist() == ["small"] * 6 + ["odd"] * 4 + ["test"] * 2
    assert log["epoch"].values.tolist() == [1] * 3 + [2] * 3 + [3] * 4 + [4] * 2
    assert log["item"].values.tolist()[-2:] == ["z0", "q9"]


def test_each_epoch_is_shuffled_afresh():
    first, second = trials_of(a={"epochs": 2, "repeats": 2})["x"].values.reshape(2, 20).tolist()
    assert sorted(first) == sorted(second) == sorted([*range(10)] * 2)
    assert first != second


def test_blocked_order_keeps_a_label_together():
    log = trials_of(a={"epochs": 1, "order": "blocked", "blocked_by": "parity"})
    assert log["parity"].values.tolist() == [0] * 5 + [1] * 5
    assert log["x"].values.tolist() != [0, 2, 4, 6, 8, 1, 3, 5, 7, 9]


def test_a_probe_of_several_phases_samples_the_end_of_each():
    phases = {"z": {"epochs": 1}, "m": {"epochs": 2}, "a": {"epochs": 1}}
    trace = cogloop.run(scenario(phases=phases, probes={"p": {**STATE, "phases": ["z", "a"]}}))
    assert trace["p"]["seen"].sel(seed=0).to_series().to_dict() == {"z": 10, "a": 40}


@pytest.mark.parametrize(
    ("schedule", "rule", "trials"),
    [
        # The mismatch on trial n is 1/n.
        ({"every_trials": 1}, {"kind": "threshold", "at_most": 1 / 13}, 13),
        ({"every_trials": 1}, {"kind": "threshold", "at_most": 1 / 13, "in_a_row": 3}, 15),
        # Means by epoch: .293, .067, .040.
        ({"every": 1}, {"kind": "threshold", "at_most": 0.05}, 30),
        # A quarter of 1 + 1/2 + 1/3 is .458; trials 5-7 sum to .510, and 6-8 to .435.
        ({"every_trials": 1}, {"kind": "habituation", "share": 0.25}, 8),
        ({"every": 1}, {"kind": "threshold", "at_least": 2}, 50),
    ],
)
def test_a_phase_lasts_until_its_criterion(schedule, rule, trials):
    phases = {
        "learn": {"epochs": 5, "until": {**rule, "value": "looking/mismatch"}},
        "test": {"learn": False},
    }
    probes = {"looking": {"kind": "mean-response", "variable": "mismatch", **schedule}}
    runs = cogloop.run(scenario(phases=phases, probes=probes))["runs"]
    assert runs["phase_trials"].sel(seed=0).values.tolist() == [trials, 10]


def test_held_out_items_are_never_learned_and_tests_give_no_targets():
    trace = cogloop.run(
        scenario(
            stimulus=Line(hold_out={"item": ["y1", "q9"]}),
            learner=Means(target="size"),
            phases={"learn": {"epochs": 1}, "test": {"learn": False, "part": "test"}},
            probes={"p": STATE, "log": {"kind": "trials", "variable": "told"}},
        )
    )
    assert trace["p"]["counts"].sel(seed=0).to_series().to_dict() == {"small": 2, "big": 6}
    assert trace["log"]["told"].sel(seed=0).values.tolist() == [True] * 8 + [False] * 2
    assert trace["log"]["part"].values.tolist() == ["train"] * 8 + ["test"] * 2


def test_a_run_that_turns_nan_stops_alone_and_keeps_its_samples():
    tables = scenario(
        training={"epochs": 5},
        probes={"p": {**STATE, "every": 1}},
        sweep={"learner.fail_after": [25, 99]},
    )
    with pytest.warns(RuntimeWarning, match="total turned NaN or infinite in epoch 3"):
        trace = cogloop.run(tables)
    assert trace["runs"]["status"].values.ravel().tolist() == ["failed", "finished"]
    assert trace["p"]["seen"].sel(seed=0).values.tolist() == [
        [10, 20, -1, -1, -1],
        [10, 20, 30, 40, 50],
    ]


def test_ten_times_the_trials_need_about_the_same_memory():
    items = Taxonomy(tokens=6250).items()  # Enough to outweigh the interpreter's own caches.

    def peak(epochs):
        tracemalloc.start()
        cogloop.train(DPAN(), items, inhibition=Subtract(), epochs=epochs)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    peak(1)
    assert peak(40) < 1.2 * peak(4)


def test_a_learner_that_breaks_its_declaration_is_named():
    @cogloop.component
    class Liar(Tally):
        def start(self, inputs, rng):
            return {**super().start(inputs, rng), "total": np.zeros((2, 2))}

    with pytest.raises(cogloop.PluginError, match=r"Liar declares total over \(feature\)"):
        cogloop.train(Liar(), np.ones((3, 2)))
