"""The shipped scenarios, cut short. `cogloop run similarity/NAME` runs each in full."""

from importlib.util import find_spec

import pandas as pd
import pytest
from scipy.stats import spearmanr

import cogloop

needs_munsell = pytest.mark.skipif(not find_spec("luxpy"), reason="needs the extra munsell")


def drawn(trace):
    return [name for name, figure in cogloop.draw(trace).items() if figure.axes]


def surprises(trace):
    return [each for each in cogloop.verdicts(trace) if each.surprising]


@needs_munsell
def test_encodings():
    few = {f"analyses.{name}.permutations": 39 for name in ("inputs", "input_with_map", "maps")}
    trace = cogloop.run("similarity/raitio-encodings", settings=few, jobs=1)
    assert drawn(trace)[:5] == [f"figure_{number}" for number in range(1, 6)]
    assert not surprises(trace)


@needs_munsell
def test_map_sizes():
    trace = cogloop.run("similarity/raitio-map-sizes", jobs=1)
    assert drawn(trace) == ["figure_6", "figure_7", "figure_8"]
    assert not surprises(trace)


@needs_munsell
def test_controls():
    trace = cogloop.run(
        "similarity/controls", settings={"analyses.shuffled.shuffles": 20}, seeds=5, jobs=1
    )
    assert len(drawn(trace)) == 3
    # The last claim's tolerance is for the full number of shuffles.
    assert [each.verdict for each in cogloop.verdicts(trace)[:-1]] == ["holds"] * 5


@pytest.mark.skipif(not find_spec("tensorflow"), reason="needs the extra tensorflow")
@needs_munsell
def test_laakso_cottrell():
    trace = cogloop.run(
        "similarity/laakso-cottrell",
        settings={"training.epochs": 300, "analyses.layers.permutations": 0},
        seeds=2,
        jobs=1,
    )
    assert len(drawn(trace)) == 4
    assert not surprises(trace)


def test_leuven_judgements(real_data):
    real_data("leuven")
    settings = {"analyses.people.resamples": 200}
    trace = cogloop.run("similarity/leuven-judgements", settings=settings, jobs=1)
    assert drawn(trace) == ["models", "features"]
    assert not surprises(trace)


def test_each_leuven_rater_is_scored_from_the_untouched_file(real_data):
    path = real_data("leuven") / "similarity_by_rater.csv"
    columns = {"pair": ["a", "b"], "value": "rating", "subject": "rater", "by": "category"}
    ratings = {"path": path, "measure": "similarities", **columns}
    scenario = {
        "stimulus": "leuven",
        "learner": "som",
        "probes": {"space": {"kind": "distances", "variable": "input"}},
        "analyses": {
            "people": {
                "kind": "evaluate",
                "value": "space/distances",
                "ratings": ratings,
                "over": "subjects",
            }
        },
    }
    trace = cogloop.run(scenario, jobs=1)
    rated = pd.read_csv(path).query("category == 'fish' and rater == 6").dropna()
    apart = (
        trace["space/distances"][0].to_pandas().stack()[list(zip(rated.a, rated.b, strict=True))]
    )
    expected = spearmanr(apart.round(9), -rated["rating"]).statistic
    assert trace["people/r"].loc["fish", "space", 0, 6] == pytest.approx(expected)
    assert trace["people/pairs"].sum() == 29_286 - 646
    assert (trace["people/ceiling_low"] < trace["people/ceiling_high"]).all()
