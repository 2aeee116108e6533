"""The Hopfield scenarios take minutes, so most run here on a few seeds and conditions."""

from pathlib import Path

import pytest
import xarray as xr

import cogloop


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
