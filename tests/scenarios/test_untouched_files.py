"""Files as their authors published them go to a scored report by a scenario alone."""

import re
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr
from sklearn.metrics import adjusted_rand_score

import cogloop

PENGUINS = """
learner = {{ kind = "som", target = "species" }}
keep_models = true
seeds = 2
probes.accuracy = "accuracy"

[stimulus]
kind = "table"
path = '{}'
labels = ["species", "island", "sex"]
missing = "keep"
hold_out = 0.25
transforms = ["standardise"]
"""
MCRAE = """
learner = "dpan"
inhibition = "subtract"
probes.agreement = {{ kind = "agreement", label = "category" }}
probes.units = {{ kind = "response", variable = "winner" }}

[stimulus]
kind = "table"
path = '{}'
item = "Concept"
features_from = "Feature"
values_from = "Prod_Freq"
combine = "mean"
without_rows.WB_Label = "superordinate"
transforms = [{{ kind = "divide", by = 30 }}]

[stimulus.joined_labels.category]
column = "Feature"
rows.WB_Label = "superordinate"
several = "first"
"""
LEUVEN = """
stimulus = "leuven"
learner = "som"
probes.space = {{ kind = "distances", variable = "activity" }}
figures.bars = {{ kind = "model-bars", analysis = "people" }}

[analyses.people]
kind = "evaluate"
value = "space/distances"
over = "subjects"

[analyses.people.ratings]
path = '{}'
measure = "similarities"
pair = ["a", "b"]
value = "rating"
subject = "rater"
by = "category"
"""


@pytest.fixture
def reported(cli):
    def run(scenario, path):
        Path("s.toml").write_text(scenario.format(path), encoding="utf-8")
        assert cli("run", "s.toml", "--out", "out", "--jobs", 1)[0] == 0
        return xr.load_datatree("out/trace.nc"), Path("out/report.html").read_text("utf-8")

    return run


def score_in(page, value):
    return float(re.search(rf"<td>{value}</td>\s*<td>([\d.]+)</td>", page)[1])


def test_penguins(reported, real_data, cli):
    trace, page = reported(PENGUINS, path := real_data("tables") / "penguins.csv")
    accuracy = trace["accuracy/accuracy"].mean().item()
    assert score_in(page, "accuracy/accuracy") == pytest.approx(accuracy, abs=1e-4)
    assert accuracy > 0.9
    table = pd.read_csv(path)
    named = cogloop.load("out", seed=1).respond(table.select_dtypes("number"))["prediction"]
    assert (named.values == table["species"]).mean() > 0.9
    status, _, error = cli("check", "s.toml", "--set", "learner.kind=alcove")
    assert status == 2
    assert "'bill_length_mm'; drop such items, as a table does with missing = \"drop\"" in error


def test_mcraes_norms(reported, real_data):
    trace, page = reported(MCRAE, real_data("norms") / "mcrae.txt")
    winners = trace["units/winner"][0]
    winners = winners[winners["category"] != ""]
    expected = adjusted_rand_score(winners["category"].values, winners.values)
    assert score_in(page, "agreement/adjusted_rand") == pytest.approx(expected, abs=1e-4)


def test_the_leuven_raters(reported, real_data):
    trace, page = reported(LEUVEN, real_data("leuven") / "similarity_by_rater.csv")
    assert (trace["people/p_zero"] < 0.05).all()
    assert "<img" in page
