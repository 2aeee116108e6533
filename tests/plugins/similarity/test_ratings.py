"""Ratings in the forms that they come in, from the file to a scenario's results."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.io import savemat
from scipy.spatial.distance import pdist, squareform

import cogloop
from cogloop import InputError
from cogloop_similarity import ModelBars, read_ratings

NAMES = list("gcaefbd")
POINTS = np.random.default_rng(0).random((7, 3))
APART = np.array([pdist(POINTS * scale) for scale in ([1, 2, 3], [3, 1, 1], [1, 1, 0.1])])
SQUARES = np.array([squareform(each) for each in APART])
LONG = {"pair": ["a", "b"], "value": "rating", "subject": "who", "measure": "distances"}


def long_table():
    pairs = list(itertools.combinations(NAMES, 2))
    rows = [
        (*pair, who, x)
        for who, own in zip("xyz", APART, strict=True)
        for pair, x in zip(pairs, own, strict=True)
    ]
    return pd.DataFrame(rows, columns=["a", "b", "who", "rating"])


def test_a_long_table_in_any_order_with_gaps(tmp_path):
    table, expected = long_table(), SQUARES.copy()
    table.loc[::2, ["a", "b"]] = table.loc[::2, ["b", "a"]].to_numpy()
    table.loc[0, "rating"] = expected[0, 0, 1] = expected[0, 1, 0] = np.nan
    expected[0, 0, 2] = expected[0, 2, 0] = np.nan
    table = pd.concat([table.drop(1), pd.DataFrame([["g", "g", "x", 9.0]], columns=table.columns)])
    table = table.sample(frac=1, random_state=0)
    table.to_csv(tmp_path / "long.csv", sep=";", decimal=",", index=False)
    for source in (table, tmp_path / "long.csv"):
        np.testing.assert_allclose(
            read_ratings(source, **LONG).loc[list("xyz"), NAMES, NAMES], expected
        )


def test_repeated_ratings_are_averaged_only_when_asked():
    keys = {**LONG, "subject": None}
    with pytest.raises(InputError, match="different ratings for g and c; name the column"):
        read_ratings(long_table(), **keys)
    found = read_ratings(long_table(), **keys, combine="mean")
    np.testing.assert_allclose(found[0], SQUARES.mean(axis=0))


def test_a_file_for_each_subject_with_half_a_matrix_of_similarities(tmp_path):
    paths = [tmp_path / f"{who}.csv" for who in "xyz"]
    for path, square in zip(paths, SQUARES, strict=True):
        half = pd.DataFrame(np.where(np.tri(7), 9 - square, np.nan), NAMES, NAMES)
        half.rename_axis("animal" * (path == paths[0])).to_csv(path)
    with pytest.raises(InputError, match=r'x.csv: .* is 9 from itself.*"similarities"'):
        read_ratings(paths)
    found = read_ratings(paths, measure="similarities").loc[list("xyz"), NAMES, NAMES]
    for own, apart in zip(found.values, APART, strict=True):
        np.testing.assert_allclose(squareform(own), apart - apart.min(), atol=1e-12)


def test_a_matrix_whose_halves_differ_is_averaged_only_when_asked(tmp_path):
    pd.DataFrame(np.triu(SQUARES[0]) + np.tril(SQUARES[1]), NAMES, NAMES).to_csv(tmp_path / "a.csv")
    with pytest.raises(InputError, match='combine = "mean"'):
        read_ratings(tmp_path / "a.csv")
    found = read_ratings(tmp_path / "a.csv", combine="mean")
    np.testing.assert_allclose(found[0], SQUARES[:2].mean(axis=0))


def test_a_matrix_whose_rows_have_no_names_is_refused(tmp_path):
    pd.DataFrame(SQUARES[0], NAMES, NAMES).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match="first column must name the same items"):
        read_ratings(tmp_path / "a.csv")


def test_matlab_and_numpy_files(tmp_path):
    scans = [
        (square * scale, f"IT | {who} | Session: {n}")
        for who, square in zip("xyz", SQUARES, strict=True)
        for n, scale in enumerate((0.5, 1.5))
    ]
    cells = np.empty(3, object)
    cells[:] = list(SQUARES)
    stored = {
        "stack": SQUARES.transpose(1, 2, 0),
        "rows": APART,
        "cells": cells,
        "toolbox": np.array(scans, [("RDM", object), ("name", object)]),
    }
    savemat(tmp_path / "all.mat", stored)
    np.save(tmp_path / "all.npy", SQUARES)
    for variable in stored:
        np.testing.assert_allclose(read_ratings(tmp_path / "all.mat", variable=variable), SQUARES)
    np.testing.assert_allclose(read_ratings(tmp_path / "all.npy"), SQUARES)
    with pytest.raises(InputError, match="has the variables stack, rows, cells, toolbox; choose"):
        read_ratings(tmp_path / "all.mat")


def run(folder, table, ratings=None, item="name", **analysis):
    table.to_csv(folder / "ratings.csv", index=False)
    items = pd.DataFrame(POINTS, columns=list("uvw")).assign(name=NAMES)
    items[::-1].to_csv(folder / "items.csv", index=False)
    naming = {"item": item} if item else {"ignore": ["name"]}
    ratings = {"path": folder / "ratings.csv", **LONG, **(ratings or {})}
    scenario = {
        "seeds": 2,
        "stimulus": {"kind": "table", "path": folder / "items.csv", **naming},
        "learner": {"kind": "som", "rows": 2, "cols": 3, "init": "uniform"},
        "probes": {"space": {"kind": "distances", "variable": "input"}},
        "sweep": {"probes.space.variable": ["input", "activity"]},
        "analyses": {
            "people": {
                "kind": "evaluate",
                "value": "space/distances",
                "ratings": ratings,
                "resamples": 20,
                **analysis,
            }
        },
    }
    return cogloop.run(scenario, jobs=1)


def test_a_scenario_scores_each_condition_and_seed_in_each_group(tmp_path):
    pd.DataFrame(SQUARES[0], NAMES, NAMES).to_csv(tmp_path / "own.csv")
    table = pd.concat(
        [long_table().assign(set="all"), long_table().query("who != 'x'").assign(set="two")]
    )
    trace = run(tmp_path, table, {"by": "set"}, fixed=[{"path": tmp_path / "own.csv"}])
    found = trace["people"]
    assert found["r"].dims == ("set", "model", "seed", "subject")
    for model, seed in itertools.product(("input", "activity"), (0, 1)):
        own = squareform(trace["space/distances"].loc[model, seed, NAMES, NAMES])
        expected = [stats.spearmanr(own.round(9), each).statistic for each in APART]
        assert found["r"].loc["all", model, seed].values == pytest.approx(expected)
    assert found["r"].loc["all", "own", 1, "x"] == pytest.approx(1)
    assert found["pairs"].values.tolist() == [[21, 21, 21], [0, 21, 21]]
    np.testing.assert_allclose(found["mean"], found["r"].mean(["seed", "subject"]))
    assert ModelBars(analysis="people") in cogloop.figures(trace)
    assert [axes.get_title() for axes in ModelBars(analysis="people").draw(trace).axes] == [
        "all",
        "two",
    ]


def test_listed_items_may_belong_to_different_groups(tmp_path):
    table = long_table()
    table = pd.concat([table.assign(set="all"), table.query("a != 'g'").assign(set="less")])
    found = run(tmp_path, table, {"by": "set"}, items=NAMES[:5], over="subjects")["people"]
    assert found["pairs"].values.tolist() == [[10] * 3, [6] * 3]


@pytest.mark.filterwarnings("ignore:not everything finished")
def test_a_long_table_is_never_matched_by_position(tmp_path):
    assert "only numbers them" in run(tmp_path, long_table(), item=None)["people"].attrs["error"]


@pytest.mark.parametrize(
    ("ratings", "message"),
    [
        ({"measure": None}, "ratings.measure: is missing: say whether"),
        ({"value": "ratin"}, "did you mean 'rating'"),
        ({"value": "who", "subject": None}, "line 2 has 'x' under 'who'"),
        (dict.fromkeys(("value", "subject")) | {"pair": []}, "If it is a long table"),
    ],
)
def test_mistakes_are_found_before_anything_runs(tmp_path, ratings, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path, long_table(), ratings)
