"""People's trials, replayed through a learner for each participant."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cogloop
from cogloop import InputError
from plain.alcove import alcove

VALUES = {"specificity": 3.0, "attention_rate": 0.2, "weight_rate": 0.3}
MODEL = {"learner": {"kind": "alcove", **VALUES}, "choice": {"kind": "softmax", "scale": 2}}
PEOPLE = """subject,problem,trial,block,x,y,category,response,note
ann,1,1,1,0,0,A,A,"a, b"
ann,1,2,1,1,1,B,,
bob,1,1,1,1,1,B,A,
,,,,,,,,press space
ann,1,3,2,0,0,,B,
ann,2,1,1,0,0,B,timeout,
ann,2,2,1,0,0,B,B,
bob,1,2,1,1,1,B,B,
"""
KEYS = {"participant": "subject", "feedback": "category", "response": "response"}


def replay(text=PEOPLE, tables=MODEL, **keys):
    Path("people.csv").write_text(text, encoding="utf-8")
    trials = {"path": "people.csv", "features": ["x", "y"], **KEYS, **keys}
    return cogloop.run({"trials": trials, **tables}).isel(seed=0)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_participant_and_problem_has_a_learner_of_its_own():
    trials = replay(restart="problem", labels=["trial", "block"])["trials"]
    ann, bob = trials.sel(participant="ann"), trials.sel(participant="bob")
    # One trial moves the outputs to ±0.3, and softmax with a scale of 2 gives 1 / (1 + e^-1.2).
    learned = 1 / (1 + np.exp(-1.2))
    np.testing.assert_allclose(
        ann["likelihood"].values[[0, 1, 3, 4]], [0.5, np.nan, np.nan, learned]
    )
    np.testing.assert_allclose(bob["likelihood"], [0.5, learned, *[np.nan] * 3])
    assert ann["response"].values.tolist() == ["A", "", "B", "", "B"]
    assert ann["trial_column"].values.tolist() == [1, 2, 3, 1, 2]
    assert ann["block"].values.tolist() == [1, 1, 2, 1, 1]
    assert np.isnan(ann["error"][2])
    np.testing.assert_allclose(bob["residual"][1], [learned - 1, 1 - learned])


def test_probes_watch_each_participant():
    probes = {"s": {"kind": "state", "variable": "attention", "every": 1}}
    attention = replay(tables=MODEL | {"probes": probes}, restart="problem")["s"]["attention"]
    assert attention.dims == ("participant", "epoch", "feature")
    assert attention.count(["epoch", "feature"]).values.tolist() == [4, 2]


def test_a_probe_that_pauses_after_every_trial_changes_nothing():
    probes = {"s": {"kind": "state", "every_trials": 1}}
    assert replay(tables=MODEL | {"probes": probes})["trials"].identical(replay()["trials"])


def test_a_participant_can_have_values_of_their_own():
    overrides = [{"where": {"participant": "bob"}, "set": {"choice.scale": 0}}]
    likelihood = replay(tables=MODEL | {"overrides": overrides})["trials"]["likelihood"]
    assert likelihood.sel(participant="bob")[1] == 0.5
    assert likelihood.sel(participant="ann")[2] != 0.5


def test_nothing_is_learned_in_a_test():
    trials = replay(test={"block": 1}, restart="problem")["trials"]
    np.testing.assert_array_equal(trials["probability"].max(), 0.5)


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        (("1,B,A,", "1,B,f,"), {}, "line 4 has 'f' under 'response', which is none of the classes"),
        (("bob,1,1,1,1", "bob,1,1,1,big"), {}, "line 4 has 'big' under 'x'"),
        (("bob,1,1,1,1", "bob,1,1,1,"), {}, "Alcove cannot take missing values"),
        (("bob,1,1", ",1,1"), {}, "line 4 has nothing under 'subject'"),
        (("", ""), {"restart": "porblem"}, "did you mean 'problem'"),
        (("", ""), {"item": "x"}, "exactly one of features, cues and item"),
        (("", ""), {"feedback": None, "response": None}, "needs a target"),
    ],
)
def test_a_mistake_is_named(change, keys, message):
    with pytest.raises(InputError, match=message):
        replay(PEOPLE.replace(*change), **keys)


def test_a_learner_of_batches_is_refused_and_an_online_one_replays():
    with pytest.raises(InputError, match='training = "online"'):
        replay(tables={"learner": "som"})
    trials = replay(tables={"learner": {"kind": "som", "training": "online"}})["trials"]
    assert int(trials["likelihood"].count()) == 5


@settings(max_examples=10)
@given(st.permutations(["ann"] * 5 + ["bob"] * 2))
def test_how_participants_are_interleaved_changes_nothing(turns):
    header, *rows = PEOPLE.splitlines()
    own = {who: [row for row in rows if row.startswith(who)] for who in turns}
    mixed = "\n".join([header, *(own[who].pop(0) for who in turns)])
    first, second = (replay(text, restart="problem")["trials"] for text in (PEOPLE, mixed))
    assert first["likelihood"].variable.equals(second["likelihood"].sortby("participant").variable)


def test_lewandowskys_people_get_the_probabilities_of_a_plain_loop(real_data):
    path = real_data("trials") / "lewandowsky2011.csv"
    keys = KEYS | {"participant": "participant", "restart": "type", "features": ["x1", "x2", "x3"]}
    found = cogloop.run({"trials": {"path": path, **keys}, **MODEL})["trials"]["probability"]
    assert found.sizes["participant"] == 113
    for who, own in pd.read_csv(path).groupby("participant"):
        runs = (run for _, run in own.groupby("type", sort=False))
        plain = [
            alcove(r[keys["features"]].to_numpy(float), r["category"].to_numpy(), scale=2, **VALUES)
            for r in runs
        ]
        np.testing.assert_allclose(
            found.sel(seed=0, participant=who)[: len(own)], np.vstack(plain), atol=1e-9, rtol=0
        )


def test_a_jspsych_export_replays_as_its_tidied_copy_does(real_data):
    folder = real_data("trials")
    Path("items.csv").write_text(
        "name,A,B,C\nAB,1,1,0\nAC,1,0,1\nBC,0,1,1\nA,1,0,0\nB,0,1,0\nC,0,0,1"
    )
    tidy = {"path": folder / "dome2023.csv", **KEYS, "participant": "participant"}
    export = {"path": folder / "jspsych_export.csv", "feedback": "category", "response": "abresp"}
    named, lettered, words, columns = (
        cogloop.run(MODEL | tables)["trials"]["likelihood"][0]
        for tables in (
            {
                "trials": tidy | {"item": "item"},
                "stimulus": {"kind": "table", "path": "items.csv", "item": "name"},
            },
            {"trials": tidy | {"cues": "item", "cue_separator": "", "rows": {"participant": 5}}},
            {"trials": export | {"cues": "stimulus", "cue_separator": ","}},
            {"trials": export | {"cues": ["symptom1", "symptom2"]}},
        )
    )
    assert named.sizes["participant"] == 170
    assert int(named.count()) == pd.read_csv(tidy["path"])["response"].count()
    for each in (lettered, words, columns):
        np.testing.assert_allclose(each[0], named.sel(participant=5)[:136])
