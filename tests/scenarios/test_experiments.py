import numpy as np
import pandas as pd
import pytest
import xarray as xr

import cogloop
from cogloop import Scenario
from cogloop.components.registry import registry

OURS = [
    kind
    for (family, kind), (entry, *_) in registry().entries.items()
    if family == "experiment" and entry.package == "cogloop"
]


def test_every_model_habituates_and_prefers_the_novel_category():
    trace = cogloop.run("infants/novelty-preference", seeds=8)
    assert [each.verdict for each in cogloop.verdicts(trace)] == ["holds"] * 3
    epochs = trace["runs"]["phase_epochs"].sel(phase="familiarise")
    assert (epochs.median("seed") < 10).all()
    test = trace["test"].to_dataset().sel(model="dpan", seed=0)
    familiar = test["category"].where(test["role"] == "familiar", "").values
    assert [set(each) - {""} for each in familiar] == [{"cat"}, {"dog"}]


def test_the_infants_table_can_be_swapped(cli):
    kinds = np.repeat([[1, 1, 1, 0, 0, 1, 0], [0, 1, 0, 1, 1, 1, 0]], 10, axis=0)
    table = pd.DataFrame(300 * kinds + np.random.default_rng(0).integers(50, size=kinds.shape))
    table.add_prefix("x").assign(category=np.repeat(["van", "car"], 10)).to_csv(
        "mine.csv", index_label="name"
    )
    assert (
        cli("run", "infants/novelty-preference", "--seeds", 2, "--set", "stimulus.path=mine.csv")[0]
        == 0
    )
    with xr.open_datatree("results/novelty-preference/trace.nc") as trace:
        looking = trace["test"]["mismatch"]
        novel, familiar = (
            looking.where(looking["role"] == role).mean(["familiar", "seed", "trial"])
            for role in ("novel", "familiar")
        )
        assert (novel > familiar).all()


def test_the_prototype_effect():
    verdicts = cogloop.verdicts(cogloop.run("dots/prototype-effect", seeds=30))
    assert [each.verdict for each in verdicts] == ["holds"] * 2


@pytest.mark.parametrize("kind", OURS)
def test_a_shipped_scenario_holds_its_experiment(kind):
    """If not, run `cogloop battery` and copy its scenarios into the topics."""
    experiment = registry().load("experiment", kind)()
    shipped = Scenario.read(f"{'people' if experiment.target else 'infants'}/{kind}").document
    tables, models = Scenario(experiment.tables()).document, shipped["sweep"].pop("model")
    for key in tables.keys() - {"seeds", "fit", "claims"}:
        assert shipped[key] == tables[key]
    assert len(shipped["claims"]) == len(models) * len(tables["claims"])


def test_exit_shows_the_inverse_base_rate_effect_and_alcove_does_not(real_data):
    real_data("human")
    trace = cogloop.run("people/base-rates", settings={"model": ["alcove", "exit"]}, jobs=1)
    verdicts = [each.verdict for each in cogloop.verdicts(trace)]
    assert verdicts == ["holds"] * 2 + ["differs"] * 2 + ["holds"] * 4
    assert trace["misfit"]["loss"].sel(model="exit") < 0.03
