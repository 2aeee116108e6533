from pathlib import Path

import numpy as np
import pandas as pd

import cogloop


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
    assert Path("results/novelty-preference/claims.csv").read_text().count(",holds,holds") == 3


def test_the_prototype_effect():
    verdicts = cogloop.verdicts(cogloop.run("dots/prototype-effect", seeds=30))
    assert [each.verdict for each in verdicts] == ["holds"] * 2
