"""Lattices, errors, activities and recall, against hand arithmetic and SciPy."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import cogloop
from cogloop import InputError
from cogloop_som import SOM, Lattice, Map, divergence, entropy, recall, survey

HEXAGONAL = [(5, 5), (5, 4), (6, 6), (11, 7)]


def frozen(weights, rows=1, state=(), targets=None, **settings):
    values = np.array(weights, dtype=float).reshape(len(weights), -1)
    som = SOM(rows=rows, cols=len(values) // rows, **settings)
    items = weights if isinstance(weights, pd.DataFrame) else values
    start = {"weights": values, **dict(state)}
    return cogloop.train(som, items, targets=targets, epochs=0, start=start)


@pytest.mark.parametrize(("rows", "cols"), HEXAGONAL)
def test_an_inner_hexagon_has_six_neighbours_at_distance_1(rows, cols):
    lattice = Lattice(rows, cols, hexagonal=True)
    lengths = np.linalg.norm(np.subtract(*lattice.positions[lattice.edges]), axis=1)
    np.testing.assert_allclose(lengths, 1)
    assert (np.bincount(lattice.edges.ravel()).reshape(rows, cols)[1:-1, 1:-1] == 6).all()


@pytest.mark.parametrize("lattice", ["hex", "rect"])
@pytest.mark.parametrize(("rows", "cols"), HEXAGONAL)
def test_weights_at_their_lattice_positions_make_a_flat_and_unfolded_map(lattice, rows, cols):
    places = Lattice(rows, cols, lattice == "hex").positions
    tokens = places + np.random.default_rng(0).uniform(-0.2, 0.2, places.shape)
    found = survey(frozen(places, rows, lattice=lattice), tokens)
    np.testing.assert_allclose(found["u_matrix"], 1)
    assert (found["topographic_error"], found["valleys"]) == (0, 0)
    assert (found["hits"] == 1).all()


@given(st.integers(2, 5), st.integers(3, 9), st.booleans())
def test_on_a_torus_every_unit_is_an_inner_one(half, cols, hexagonal):
    lattice = Lattice(2 * half, cols, hexagonal, toroidal=True)
    assert (np.bincount(lattice.edges.ravel()) == (6 if hexagonal else 4)).all()


def test_a_folded_chain():
    found = survey(frozen([0, 10, 1]), [[0.4]])
    assert found["topographic_error"] == 1
    assert found["quantisation_error"] == pytest.approx(0.4)
    assert found["u_matrix"].values.tolist() == [10, 9.5, 9]
    assert survey(frozen([0, 10, 1], toroidal=True), [[0.4]])["topographic_error"] == 0


def test_diagonals_of_a_rectangle_are_not_adjacent():
    som = Map(lattice=Lattice(2, 2), weights=np.array([[0.0], [10], [20], [1]]))
    assert som.errors(np.array([[0.4], [6]]))["topographic_error"] == 0.5


def test_ridges_part_valleys():
    assert survey(frozen([0, 0, 0, 9, 9, 9, 9, 20, 20]), [[0]])["valleys"] == 3


def test_activity_is_equations_5_6_to_5_11():
    def respond(**activity):
        activity = {"kind": "distance", "sensitivity": 0.5, **activity}
        return frozen([0, 1, 4], state={"hits": [1, 3, 0]}, activity=activity).respond([[2.0]])

    gaussian = np.exp([-2, -0.5, -2])
    np.testing.assert_allclose(respond(normalise=False)["activity"][0], gaussian)
    np.testing.assert_allclose(respond()["activity"][0], gaussian / gaussian.sum())
    weighted = gaussian * [0.25, 0.75, 0]
    np.testing.assert_allclose(respond(priors=True, normalise=False)["activity"][0], weighted)
    given = respond(priors=True)
    assert given["entropy"].item() == pytest.approx(stats.entropy(weighted, base=3))
    assert given["reconstruction"].item() == pytest.approx(weighted[1] / weighted.sum())


def test_a_token_far_from_all_units_still_has_a_posterior():
    given = frozen([0, 1, 4]).respond([[1e6]])
    assert given["activity"].values.tolist() == [[0, 0, 1]]
    assert (given["entropy"].item(), given["reconstruction"].item()) == (0, 4)


def test_lattice_activity_is_a_gaussian_round_the_winner_a_tenth_of_the_shorter_side_wide():
    given = frozen(np.arange(117), 13, lattice="hex", activity="lattice").respond([[10.2]])
    np.testing.assert_allclose(given["position"], [[1.5, 0.75**0.5]])
    activity = given["activity"].values[0]
    assert activity[10] == 1
    np.testing.assert_allclose(activity[[1, 2, 9, 11, 19, 20]], np.exp(-1 / (2 * 0.9**2)))
    np.testing.assert_allclose(activity[28], np.exp(-3 / (2 * 0.9**2)))


@given(st.integers(2, 30), st.integers(0, 99))
def test_entropy_and_divergence_are_scipys(units, seed):
    p, q = np.random.default_rng(seed).random((2, 4, units))
    p[0, 0] = 0
    np.testing.assert_allclose(entropy(p), stats.entropy(p, base=units, axis=1))
    np.testing.assert_allclose(divergence(p, q), stats.entropy(p, q, base=units, axis=1))


def test_divergence_keeps_labels_and_refuses_what_is_no_activity():
    activity = frozen([0, 1, 4]).respond([[0.0], [3]])["activity"]
    found = divergence(activity.T, activity.isel(item=0, drop=True))
    assert found.dims == ("item",)
    np.testing.assert_allclose(found, [0, stats.entropy(activity[1], activity[0], base=3)])
    with pytest.raises(InputError, match="negative"):
        entropy([0.5, -0.1])


ANIMALS = pd.DataFrame({"legs": [4.0, 2, 0], "wings": [0.0, 2, 0], "size": [5.0, 1, 2]})


def test_any_part_is_recalled_from_the_rest():
    model = frozen(ANIMALS)
    cues = np.array([[3.5, np.nan, np.nan], [np.nan, 0.1, 2.4], [1.2, np.nan, np.nan], [9, 9, 9]])
    expected = [[3.5, 0, 5], [0, 0.1, 2.4], [1.2, 2, 1], [9, 9, 9]]
    assert recall(model, cues)["recalled"].values.tolist() == expected
    assert np.isnan(cues).sum() == 5
    assert recall(model, {"size": 0.5, "legs": None})["recalled"].values.tolist() == [[2, 2, 0.5]]
    named = recall(model, pd.DataFrame({"wings": [1.5]}, index=["bat"]))["recalled"]
    assert named.sel(item="bat", feature="legs") == 2


def test_recall_by_activity_averages_the_units():
    model = frozen(ANIMALS, activity={"kind": "distance", "sensitivity": 100})
    recalled = recall(model, {"wings": 0}, by="activity")["recalled"]
    np.testing.assert_allclose(recalled, [[2, 0, 3.5]])


def test_a_label_is_recalled_from_features_and_features_from_a_label():
    model = frozen(ANIMALS, state={"label_weights": np.eye(3)}, targets=["dog", "hen", "eel"])
    assert recall(model, {"wings": 2})["label_weights"].idxmax("target").item() == "hen"
    assert recall(model, {}, targets="eel")["recalled"].values.tolist() == [[0, 0, 2]]


@pytest.mark.parametrize(
    ("cue", "keywords", "message"),
    [
        ({"wigs": 1}, {}, "did you mean 'wings'"),
        ([np.nan] * 3, {}, "item 0 has nothing to recall from"),
        ([1, 2], {}, "shape"),
        ([1, 2, np.inf], {}, "inf"),
        ({"legs": "four"}, {}, "does not hold numbers"),
        ({"legs": 1}, {"by": "mean"}, "unknown choice"),
        ({"legs": 1}, {"targets": "dog"}, "targets: unknown class"),
    ],
)
def test_mistakes_in_recall_are_refused(cue, keywords, message):
    with pytest.raises(InputError, match=message):
        recall(frozen(ANIMALS), cue, **keywords)


def test_the_recall_probe_does_as_well_as_the_noise_allows():
    tables = {
        "stimulus": {"kind": "clusters", "spread": 0.02, "hold_out": 0.25},
        "learner": "som",
        "probes": {"r": {"kind": "som-recall", "hidden": [0, 7]}},
    }
    assert 0.018 < cogloop.run(tables, jobs=1)["r/error"].item() < 0.025
    with pytest.raises(InputError, match="unknown feature 10"):
        cogloop.run(tables, settings={"probes.r.hidden": [10]})
    with pytest.raises(InputError, match="needs a SOM"):
        cogloop.run(tables | {"learner": "dpan"}, settings={"stimulus.transforms": ["min-max"]})
