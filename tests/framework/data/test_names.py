"""Things go by name where the user named both sides, and otherwise by position."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

import cogloop
from cogloop import InputError, Items
from cogloop_basics import Table
from cogloop_dpan import DPAN
from cogloop_hopfield import Hopfield
from cogloop_som import SOM
from toys import Means, scenario

FEATURES = list("abcdef")
LEARNERS = [Means(), SOM(rows=2, cols=3), DPAN(units=4), Hopfield(rule="hebbian")]


def animals(classes=(7, 3, 5)):
    """Four items of each of three classes, each class with two features of its own."""
    kind = np.arange(12) // 4
    frame = pd.DataFrame(np.eye(3).repeat(2, axis=1)[kind], columns=FEATURES)
    return frame.assign(label=np.array(classes)[kind])


def trained(learner, data, labels, **keys):
    targets = labels if isinstance(learner, cogloop.SupervisedLearner) else None
    return cogloop.train(learner, data, targets=targets, **{"epochs": 3, "order": "fixed"} | keys)


def assert_same_answers(first, second):
    for name in first.data_vars:
        if "feature" not in first[name].dims and name != "prediction":
            np.testing.assert_array_equal(first[name], second[name], name)


@pytest.mark.parametrize("classes", [(7, 3, 5), ("owl", "cod", "bat"), (2, 1, 0)])
def test_a_prediction_is_the_class_itself(classes, tmp_path):
    frame = animals(classes)
    model = trained(Means(), frame[FEATURES], frame["label"])
    assert model.respond(frame[FEATURES])["prediction"].values.tolist() == [*frame["label"]]
    frame.to_csv(tmp_path / "t.csv", index=False)
    trace = cogloop.run(
        {
            "stimulus": Table(path=tmp_path / "t.csv", labels="label"),
            "learner": Means(target="label"),
            "probes": {"r": "response", "t": {"kind": "trials", "variable": "prediction"}},
        },
        out=tmp_path / "out",
    )
    assert (trace["r"]["prediction"] == trace["r"]["label"]).all()
    assert (trace["t"]["prediction"] == trace["t"]["label"])[..., 12:].all()


@given(st.permutations(range(12)), st.permutations(range(12)))
def test_targets_go_by_name_only_to_named_items(rows, other_rows):
    frame = animals().iloc[rows]
    for data, labels in (
        (frame[FEATURES].to_numpy(), frame["label"]),
        (frame[FEATURES], frame["label"].to_numpy()),
        (frame[FEATURES], frame["label"].iloc[other_rows]),
        (frame[FEATURES], frame["label"].iloc[other_rows].to_xarray()),
    ):
        predicted = trained(Means(), data, labels).respond(data)["prediction"]
        assert predicted.values.tolist() == [*frame["label"]]


def test_targets_of_other_items_are_refused():
    frame = animals().set_axis([*"abcdefghijkl"])
    with pytest.raises(InputError, match="targets: lacks the item a"):
        trained(Means(), frame[FEATURES], frame["label"].rename({"a": "z"}))
    model = trained(Means(), frame[FEATURES][4:], frame["label"])
    assert model.classes.tolist() == [3, 5]


def test_responses_to_an_array_have_no_names_to_be_aligned_by():
    values = animals()[FEATURES].to_numpy()
    assert "item" not in trained(DPAN(), values, None).respond(values).coords


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda each: type(each).__name__)
@settings(max_examples=8)
@given(rows=st.permutations(range(12)), columns=st.permutations(FEATURES))
def test_the_order_of_rows_and_columns_changes_no_answer(learner, rows, columns):
    frame = animals()
    model, mixed = trained(learner, frame[FEATURES], frame["label"]), frame.iloc[rows]
    before = model.respond(frame[FEATURES])
    assert model.respond(mixed[columns]).sortby("item").identical(before)
    again = trained(learner, mixed[columns], mixed["label"], start=model.state, epochs=0)
    after = again.respond(frame[FEATURES])
    for name in {"prediction", "winner", "mismatch"} & set(before):
        np.testing.assert_allclose(after[name], before[name], atol=1e-12)


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda each: type(each).__name__)
@settings(max_examples=5)
@given(names=st.lists(st.text("abcé", min_size=2, max_size=4), min_size=3, max_size=3, unique=True))
def test_the_form_of_the_data_and_the_names_of_classes_change_no_answer(
    learner, names, tmp_path_factory
):
    frame, renamed, path = animals(), animals(names), tmp_path_factory.mktemp("t") / "t.csv"
    renamed.to_csv(path, index=False)
    expected = trained(learner, frame[FEATURES], frame["label"]).respond(frame[FEATURES])
    values = frame[FEATURES].to_numpy()
    for data in (values, scipy.sparse.csr_array(values), Table(path=path, labels="label").items()):
        answers = trained(learner, data, renamed["label"].to_numpy()).respond(data)
        assert_same_answers(expected, answers)
        if "prediction" in answers:
            assert answers["prediction"].values.tolist() == [*renamed["label"]]


def test_numbered_columns_of_an_array_align_with_nothing():
    frame = pd.DataFrame(animals()[FEATURES].to_numpy())[[4, 5, 0, 1, 2, 3]]
    model = trained(Means(), frame.to_numpy(), animals()["label"])
    assert model.respond(frame)["prediction"].values.tolist() == [*animals()["label"]]


@cogloop.component
class Transfer(cogloop.Stimulus):
    placeholder: str = "none"

    def generate(self, rng):
        return Items([[5.0], [0.0], [1.0]], labels={"kind": [self.placeholder, "A", "B"]})


@pytest.mark.parametrize("placeholder", ["none", ""])
def test_the_options_are_the_classes_that_are_taught(placeholder):
    stimulus = Transfer(placeholder=placeholder, hold_out={"kind": placeholder})
    probes = {"s": "state", "r": "response"}
    trace = cogloop.run(scenario(stimulus=stimulus, learner=Means(target="kind"), probes=probes))
    assert trace["s"]["target"].values.tolist() == ["A", "B"]
    assert trace["r"]["prediction"].values.tolist() == [["B", "A", "B"]]


def test_an_item_without_a_class_cannot_be_taught():
    with pytest.raises(InputError, match="item 0 has no kind, so it cannot be taught"):
        cogloop.run(scenario(stimulus=Transfer(placeholder=""), learner=Means(target="kind")))


@pytest.mark.parametrize(("stored", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_an_accent_matches_however_it_is_spelt(stored, typed):
    items = Items([[0], [1]], labels={"class": [unicodedata.normalize(stored, "café"), "tea"]})
    assert items.matching({"class": unicodedata.normalize(typed, "café")}).tolist() == [True, False]


def test_a_swept_number_matches_as_it_is_typed():
    claim = {"claim": "c", "value": "p/seen", "where": {"learner.noise": 0.3}, "at_least": 10}
    sweep = {"learner.noise": np.linspace(0.1, 0.4, 4)}
    trace = cogloop.run(scenario(sweep=sweep, probes={"p": "state"}, claims=[claim]))
    assert cogloop.verdicts(trace)[0].verdict == "holds"
    assert trace["p"]["seen"].sel(learner_noise=0.3) == 10


@pytest.mark.parametrize("analysed", [False, True])
@pytest.mark.parametrize("name", ["n", "mean", "low", "method", "drop", "seen_valid"])
def test_a_dimension_of_any_name_works_or_is_refused_before_the_runs(name, analysed, tmp_path):
    tables = scenario(
        sweep={name: {"short": {"training.epochs": 1}, "long": {"training.epochs": 2}}},
        probes={"p": {"kind": "state", "every": 1}},
        analyses={"over": {"kind": "summary", "value": "p/seen"}} if analysed else {},
        claims=[{"claim": "c", "value": "p/seen", "where": {name: "long"}, "at_least": 15}],
    )
    if name == "seen_valid" or (analysed and name in ("n", "mean", "low")):
        with pytest.raises(InputError, match=name):
            cogloop.run(tables, out=tmp_path)
        assert not [*tmp_path.iterdir()]
    else:
        trace = cogloop.run(tables, out=tmp_path)
        assert cogloop.verdicts(trace)[0].verdict == "holds"
        assert len(cogloop.draw(trace)) == 1


def test_a_value_out_of_range_is_quoted_as_the_file_has_it(tmp_path):
    (tmp_path / "t.csv").write_text("name,size,legs\ncat,1,4\ndog,2,12\n")
    stimulus = {"kind": "table", "path": tmp_path / "t.csv", "item": "name"}
    stimulus["transforms"] = [{"kind": "divide", "by": 4}]
    with pytest.raises(InputError, match=r"'dog' in t.csv has 12 for feature 'legs'") as refusal:
        cogloop.run({"stimulus": stimulus, "learner": "dpan"})
    assert "min-max" not in str(refusal.value)


def test_a_run_that_could_never_end_is_refused():
    with pytest.raises(InputError, match=r"training\.epochs: must be at most"):
        cogloop.run(scenario(training={"epochs": 10**15}))
