"""Items with missing values, against the equations in plain NumPy."""

from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import cogloop
from cogloop import InputError
from cogloop_basics import Mask
from cogloop_som import SOM, Lattice, Map, Metric, Neighbourhood, plot, recall, survey, tiling

LATTICE = Lattice(3, 4, hexagonal=True)
SQUARED = cdist(LATTICE.positions, LATTICE.positions, "sqeuclidean")
SCIPY = {2.0: "sqeuclidean", 0.0: "cosine", 1.0: "cityblock"}


def with_gaps(seed, share=0.3, items=60):
    """Tokens that all have their first two features, and some weights."""
    rng = np.random.default_rng(seed)
    tokens = rng.standard_normal((items, 5))
    tokens[:, 2:][rng.random((items, 3)) < share] = np.nan
    return tokens[:, rng.permutation(5)], rng.standard_normal((12, 5))


@pytest.mark.parametrize("order", SCIPY)
@given(st.integers(0, 999))
def test_units_compete_on_the_features_that_are_present(order, seed):
    (tokens, weights), gains = with_gaps(seed), np.arange(1.0, 6)
    som = Map(lattice=LATTICE, weights=weights, metric=Metric(gains, order))
    costs = np.vstack(
        [
            cdist([token[has]], weights[:, has], SCIPY[order], w=gains[has])
            for token, has in zip(tokens, ~np.isnan(tokens), strict=True)
        ]
    )
    distances = costs**0.5 if order == 2 else costs
    np.testing.assert_array_equal(som.nearest(tokens, 2), np.argsort(costs)[:, :2])
    np.testing.assert_allclose(som.distances(tokens), distances, atol=1e-12)
    assert som.errors(tokens)["quantisation_error"] == pytest.approx(distances.min(axis=1).mean())


@pytest.mark.parametrize("shape", ["gaussian", "bubble"])
@given(st.integers(0, 999), st.sampled_from([0.1, 0.9]))
def test_a_batch_moves_each_weight_to_the_mean_of_the_values_present(shape, seed, share):
    tokens, weights = with_gaps(seed, share)
    squared = SQUARED[np.nansum((tokens[:, None] - weights) ** 2, axis=2).argmin(axis=1)]
    theta = np.exp(-squared / 2) if shape == "gaussian" else 1.0 * (squared < 1.01)
    mass, sums = theta.T @ ~np.isnan(tokens), theta.T @ np.nan_to_num(tokens)
    expected = np.divide(sums, mass, out=weights.copy(), where=mass > 0)
    som = Map(lattice=LATTICE, weights=weights)
    som.learn_batch(tokens, Neighbourhood.of(shape, 1.0))
    np.testing.assert_allclose(som.weights, expected, atol=1e-12)


@given(st.integers(0, 999))
def test_a_trial_moves_only_the_weights_of_the_features_present(seed):
    tokens, weights = with_gaps(seed)
    som = Map(lattice=LATTICE, weights=weights.copy())
    som.learn_online(tokens, Neighbourhood.of("gaussian", 1.0), 0.3)
    for token in tokens:
        apart = np.nan_to_num(token - weights)
        weights += 0.3 * np.exp(-SQUARED[(apart**2).sum(axis=1).argmin(), :, None] / 2) * apart
    np.testing.assert_allclose(som.weights, weights, atol=1e-12)


@pytest.mark.parametrize("init", ["pca", "sample", "uniform"])
@pytest.mark.parametrize("training", ["batch", "online"])
def test_every_response_to_an_incomplete_item_is_a_number(init, training):
    tokens = with_gaps(0)[0]
    som = SOM(rows=3, cols=3, init=init, training=training, eta=0.5)
    model = cogloop.train(som, tokens, targets=np.arange(60) % 3, epochs=3)
    given = model.respond(tokens)
    assert all(np.isfinite(each).all() for each in given.values())
    apart = np.abs(tokens - model.arrays["weights"][given["winner"]])
    np.testing.assert_allclose(given["mismatch"], np.nanmean(apart, axis=1))


def test_an_inhibition_draws_the_answers_that_it_would_without_the_missing_feature():
    tokens, weights = with_gaps(1, share=0)

    def answers(weights, shown):
        som, start = SOM(rows=3, cols=4), {"weights": weights}
        model = cogloop.train(som, weights, inhibition=Mask(), epochs=0, start=start)
        return model.respond(shown, "answers")["answers"].values

    without = answers(weights[:, 1:], tokens[:, 1:])
    tokens[:, 0] = np.nan
    assert (without[:, 1] >= 0).any()
    np.testing.assert_array_equal(answers(weights, tokens), without)


def test_an_item_with_no_values_teaches_nothing_and_is_measured_as_nan(monkeypatch):
    monkeypatch.setattr(tiling, "TILE_CELLS", 5)
    tokens, weights = with_gaps(2)
    padded = np.vstack([np.full((400, 5), np.nan), tokens])
    plain, model = (
        cogloop.train(SOM(rows=3, cols=4), each, start={"weights": weights}, epochs=2)
        for each in (tokens, padded)
    )
    np.testing.assert_allclose(model.arrays["weights"], plain.arrays["weights"], atol=1e-12)
    given = model.respond(padded).isel(item=0)
    assert given["winner"] == plain.arrays["hits"].argmax()
    assert given["distance"].isnull()
    assert given["reconstruction"].isnull().all()
    found, expected = survey(model, padded), survey(plain, tokens)
    assert (found["hits"].sum(), found["winner"][0]) == (60, -1)
    assert found["quantisation_error"].item() == pytest.approx(
        expected["quantisation_error"].item()
    )
    assert len(plot(found, "labels").axes[0].texts) == (found["hits"] > 0).sum()
    assert cogloop.train(SOM(training="online"), padded, epochs=1).arrays["hits"].sum() == 60


def test_a_feature_that_no_item_has_is_named():
    with pytest.raises(InputError, match="no training item has a value for the feature 'b'"):
        cogloop.train(SOM(), pd.DataFrame({"a": [1, 2], "b": np.nan}))


@pytest.mark.skipif(not find_spec("keras"), reason="needs the extra tensorflow")
def test_both_engines_learn_alike_from_gaps():
    cpu, device = (
        cogloop.train(SOM(rows=3, cols=4, engine=each), with_gaps(3)[0], epochs=4).arrays["weights"]
        for each in ("cpu", "tensorflow")
    )
    np.testing.assert_allclose(device, cpu, atol=1e-5)


def test_a_scenario_runs_on_a_som_pak_file_with_gaps(tmp_path):
    (path := tmp_path / "a.dat").write_text("2\n0 0\nx 0\n0 x\n4 4\nx 4\nx x\n")
    trace = cogloop.run(
        {
            "stimulus": {"kind": "som-pak", "path": str(path)},
            "learner": {"kind": "som", "rows": 1, "cols": 2, "sigma_end": 0.1},
            "probes": {"map": "som-map", "recall": {"kind": "som-recall", "hidden": [0]}},
        },
        jobs=1,
    )
    weights = np.sort(trace["map/weights"].values.ravel())
    np.testing.assert_allclose(weights, [0, 0, 4, 4], atol=1e-9)
    assert trace["recall/error"].item() == pytest.approx(0, abs=1e-9)


def penguin_scores(table, training, seed):
    """Trained on two thirds, and scored on the rest."""
    rng, species = np.random.default_rng(seed), table["species"].to_numpy()
    whole = table.select_dtypes("number").to_numpy()
    holed = np.where(rng.random(whole.shape) < 0.2, np.nan, whole)
    test, scores = rng.permutation(len(whole)) % 3 == 0, {}
    mean, sd = np.nanmean(holed[~test], axis=0), np.nanstd(holed[~test], axis=0)
    whole, holed = (whole - mean) / sd, (holed - mean) / sd
    for name, items in {"whole": whole, "holed": holed}.items():
        som = SOM(training=training)
        model = cogloop.train(som, items[~test], targets=species[~test], seed=seed)
        given = model.respond(items[test])
        scores[name] = np.mean(given["prediction"].values == species[test])
    averaged = model.classes[given["label_reconstruction"].values.argmax(axis=1)]
    scores["averaged"] = np.mean(averaged == species[test])
    some = ~np.isnan(holed[test]).all(axis=1)
    cues, truth = holed[test][some], whole[test][some]
    guesses = {
        "reconstruction": given["reconstruction"].values[some],
        "recall": recall(model, cues)["recalled"].values,
        "means": 0,
    }
    errors = {name: (each - truth)[np.isnan(cues)] for name, each in guesses.items()}
    return scores | {name: np.mean(each**2) ** 0.5 for name, each in errors.items()}


@pytest.mark.parametrize("training", ["batch", "online"])
def test_penguins_with_a_fifth_of_their_cells_removed(real_data, training):
    table = pd.read_csv(real_data("tables") / "penguins.csv").dropna(subset="body_mass_g")
    scores = pd.DataFrame([penguin_scores(table, training, seed) for seed in range(10)]).mean()
    print(scores)
    assert scores["holed"] > scores["whole"] - 0.08 > 0.85
    assert scores["averaged"] > scores["whole"] - 0.05
    assert scores["reconstruction"] < 0.8 * scores["means"]
    assert scores["recall"] < scores["means"]
