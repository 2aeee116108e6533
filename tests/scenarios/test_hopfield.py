"""The Hopfield scenarios take minutes, so most run here on a few seeds and conditions."""

from pathlib import Path

import pytest
import xarray as xr

import cogloop

TABLES = ("networks", "networks-as-written", "balance")


def claims_of(*names):
    return [
        claim
        for name in names
        for claim in cogloop.Scenario.read(f"hopfield/{name}").document["claims"]
    ]


def test_each_finding_is_counted_once_and_has_a_control():
    for claim in claims_of(*TABLES, "phase-diagram"):
        assert claim["control"]
    as_written, fitted = claims_of("networks-as-written"), claims_of("networks")
    assert {each["origin"] for each in as_written} == {"published"}
    assert {each["origin"] for each in fitted} == {"ours"}
    test = ("source", "published", "value", "where", "control", "within", "at_least", "at_most")
    assert [[*map(each.get, test)] for each in as_written] == [
        [*map(each.get, test)] for each in fitted
    ]


def test_no_tolerance_lets_zero_pass_nor_half_for_a_balance():
    for claim in claims_of(*TABLES):
        assert "within" not in claim or claim["published"] - claim["within"] > 0
    for claim in claims_of("balance"):
        assert claim.get("at_most", 0) < 0.5
        assert "at_most" in claim or claim["published"] - claim["within"] > 0.5


def test_pooling_evens_out_the_prototypes_of_network_c():
    network = {"stimulus.units": 100, "stimulus.classes": 2, "stimulus.tokens": 30}
    settings = {"sweep.network": {"C": network}, "stimulus.seed": 0}
    trace = cogloop.run("hopfield/balance", settings=settings)
    assert (trace["pooled/balance"] > trace["census/balance"].mean("seed") + 0.1).all()


def test_readings_gives_the_verdicts_expected():
    trace = cogloop.run("hopfield/readings", settings={"probes.census.probes": 200})
    assert [each.claim for each in cogloop.verdicts(trace) if each.surprising] == []


def test_networks_on_two_seeds(cli):
    status, _, _ = cli(
        "run", "hopfield/networks", "--seeds", 2, "--set", "probes.census.probes=300"
    )
    assert status == 0
    assert Path("results/networks/report.html").read_text(encoding="utf-8").count("<img") == 4
    with xr.open_datatree("results/networks/trace.nc") as trace:
        share = trace["census/share"].mean("seed")
        assert share.sel(network="B", outcome="bad") == 1
        assert share.sel(network="F", outcome="prototype") > 0.99
        ratios = trace["tests/mean"].sel(network="A", kind=["spurious", "trained", "prototype"])
        assert ratios.values == pytest.approx([0.074, 0.2, 0.425], rel=0.25)


def test_the_dense_net_finds_the_animals_categories(real_data):
    real_data("leuven")
    trace = cogloop.run("hopfield/dense-animals", settings={"probes.levels.sharpness": [2, 8]})
    assert [each.verdict for each in cogloop.verdicts(trace)] == ["holds"]


@pytest.mark.parametrize("name", ["phase-diagram", "token-noise"])
def test_the_large_sweeps_draw_and_a_net_with_no_training_fails_their_first_claim(name):
    settings = {"probes.census.probes": 10, "training.epochs": 0}
    trace = cogloop.run(f"hopfield/{name}", seeds=1, settings=settings)
    verdicts = [each.verdict for each in cogloop.verdicts(trace)]
    assert verdicts[0] == "differs"
    assert "missing" not in verdicts
    assert cogloop.draw(trace)
