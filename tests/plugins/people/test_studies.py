"""The designs and data, against counts and fits that others have published."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogloop
from cogloop import InputError, Scenario
from cogloop_people import sources
from cogloop_people.adults.attention import Attention
from cogloop_people.adults.base_rates import BaseRates, Symptoms
from cogloop_people.adults.five_four import FiveFour, FiveFourItems
from cogloop_people.adults.frequency import Frequency
from cogloop_people.adults.six_types import SixTypes
from cogloop_people.adults.six_types_people import LewandowskyTrials
from cogloop_people.adults.six_types_runs import NosofskyTrials
from cogloop_people.infants.correlated_features import CorrelatedAnimals
from cogloop_people.infants.item_order import OrderedAnimals
from cogloop_people.infants.looking import thermometer

GCM = {"kind": "gcm", "background": 0}
GAUSSIAN = GCM | {"distance": "euclidean", "similarity": "gaussian"}


def run(experiment, learner, seeds, settings=()):
    """The squared error at given values, and the verdicts."""
    tables = experiment.tables()
    misfit = {"kind": "misfit", "by": "model", "objective": tables.pop("fit")["objective"]}
    tables["sweep"] = {"model": {"only": {}}, **tables.get("sweep", {})}
    tables |= {"learner": learner | {"target": "category"}, "analyses": {"misfit": misfit}}
    trace = cogloop.run(Scenario(tables), settings=dict(settings), seeds=seeds, jobs=1)
    return trace["misfit"]["loss"].item(), {each.verdict for each in cogloop.verdicts(trace)}


def alcove(c, attention_rate, weight_rate):
    rates = {"attention_rate": attention_rate, "weight_rate": weight_rate}
    return {"kind": "alcove", "specificity": c, **rates}


@pytest.mark.parametrize(
    ("experiment", "learner", "settings", "seeds", "known", "within"),
    [
        (SixTypes(), alcove(5.8219, 0.9856, 0.0754), {"choice.scale": 1.9539}, 10, 0.142, 0.01),
        (
            Frequency(),
            alcove(1.5483, 0.9882, 0.0546) | {"distance": "euclidean"},
            {"choice.scale": 2.6848},
            20,
            0.492,
            0.05,
        ),
        (
            FiveFour(),
            GCM | {"specificity": 7.06, "attention": [0.242, 0.196, 0.253, 0.309]},
            {},
            1,
            0.0595,
            0.0005,
        ),
        (BaseRates(), {"kind": "exit"}, {}, 56, 0.020, 0.015),
    ],
)
def test_known_values_give_the_known_fit(
    real_data, experiment, learner, settings, seeds, known, within
):
    """Where the order of trials matters, ours is not the source's."""
    real_data("human")
    assert run(experiment, learner, seeds, settings)[0] == pytest.approx(known, abs=within)


def test_the_finding_on_attention_needs_attention(real_data):
    real_data("human")
    table_5 = {
        "size": (1.60, 0.10, 0.50),
        "angle": (3.20, 0.98, 0.43),
        "criss": (1.62, 0.80, 0.45),
        "diag": (2.42, 0.81, 0.49),
    }

    def with_attention(weight):
        overrides = [
            {
                "where": {"stimulus_structure": structure},
                "set": {
                    "learner.specificity": c,
                    "learner.attention": [weight(w), 1 - weight(w)],
                    "choice.bias": {"A": b, "B": 1 - b},
                },
            }
            for structure, (c, w, b) in table_5.items()
        ]
        return run(Attention(), GAUSSIAN, 1, {"overrides": overrides})

    known = pytest.approx(0.0155 + 0.0097 + 0.0242 + 0.0221, abs=2e-4)
    assert with_attention(lambda w: w) == (known, {"holds"})
    assert with_attention(lambda w: 0.5)[1] == {"differs"}


def test_the_typed_designs_equal_the_sources_files(real_data):
    theirs = pd.read_csv(real_data("human") / "medin1978_stimuli.csv")
    assert (FiveFourItems().items().values == theirs.to_numpy()).all()
    theirs = pd.read_csv(real_data("reference") / "trace_exit.csv").query("block in (1, 16)")
    ours = Symptoms().items()
    shown = ours.values.repeat(ours.label("count"), axis=0)
    assert sorted(shown.tolist()) == sorted(theirs.filter(regex="^x[1-6]").to_numpy().tolist())


def test_invented_trials_are_left_out(real_data):
    real_data("human")
    records = NosofskyTrials().load(None)
    assert (len(records.item), len(records.rows)) == (28_040, 240)
    records = LewandowskyTrials().load(None)
    tidy = pd.read_csv(real_data("trials") / "lewandowsky2011.csv")
    assert len(tidy) == 78_672
    assert (records.items.values[records.item] == tidy[["x1", "x2", "x3"]].to_numpy()).all()
    assert (records.feedback == tidy["category"]).all()
    assert (records.response == tidy["response"]).all()
    assert all(records.of(who).restart.sum() == 6 for who in records.rows)


def test_data_that_cannot_be_had_stop_the_battery(monkeypatch):
    def refuse(name, url, digest):
        raise InputError(f"{name} is missing")

    monkeypatch.setattr(sources, "fetch", refuse)
    for experiment in ("six-types", "attention", "six-types-runs"):
        with pytest.raises(InputError, match=r"human/.* is missing"):
            cogloop.battery("gcm", experiments=[experiment])


@given(st.lists(st.integers(0, 9), min_size=6, max_size=6))
def test_the_thermometer_code_keeps_city_block_distances(numbers):
    one, other = quantities = np.reshape(numbers, (2, 3))
    coded = thermometer(quantities, 9)
    assert (coded[0] != coded[1]).sum() == abs(one - other).sum()


def test_only_the_correlation_tells_the_test_animals_apart():
    items = CorrelatedAnimals().items()
    seen = items.select("train").values
    for role, agree in (("longer", False), ("shorter", True)):
        tested = items.select("test", {"role": role}).values
        assert (tested.mean(axis=0) == 0.5).all()
        assert ((tested[:, 0] == tested[:, 1]) == agree).all()
        assert (abs(tested[:, None] - seen).sum(axis=2).min(axis=1) == 2).all()


def test_the_two_orders_show_the_same_items():
    far, close = (OrderedAnimals(steps=s).items(3).select("train").values for s in ("far", "close"))
    assert sorted(far.tolist()) == sorted(close.tolist())
    assert abs(np.diff(far, axis=0)).sum() > abs(np.diff(close, axis=0)).sum()
