import io

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import adjusted_rand_score

import cogloop
from cogloop import InputError
from cogloop_som import SOM, Hits, Labels, Planes, UMatrix, plot, survey

TABLES = {
    "seeds": 2,
    "stimulus": {"kind": "clusters", "count": 40, "features": 3},
    "learner": {"kind": "som", "cols": 3, "target": "cluster"},
    "training": {"epochs": 4},
    "probes": {"map": {"kind": "som-map", "every": 2}},
    "sweep": {"learner.lattice": ["rect", "hex"], "learner.rows": [2, 5]},
}


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    out = tmp_path_factory.mktemp("maps")
    cogloop.run(TABLES | {"figures": {"u": "som-u-matrix"}}, out=out, jobs=1)
    return xr.load_datatree(out / "trace.nc")


def maps(figure):
    return [axes.collections[0] for axes in figure.axes if not axes.axison]


def test_each_condition_has_its_own_size_and_shape_of_cells(trace):
    drawn = [cells.get_paths() for cells in maps(UMatrix().draw(trace))]
    assert [(len(paths), len(paths[0]) - 1) for paths in drawn] == [
        (6, 4),
        (15, 4),
        (6, 6),
        (15, 6),
    ]
    first, right, _, below = (path.vertices[:-1] for path in drawn[3][:4])
    np.testing.assert_allclose(np.sort(pdist(first))[:6], 3**-0.5)
    for other in (right, below):  # Neighbours share two corners.
        assert (pdist(np.vstack([first, other])) < 1e-12).sum() == 2


def test_where_picks_the_run_and_the_sample(trace):
    run = {"learner_lattice": "hex", "learner_rows": 2, "seed": 1}
    for changes, epoch in (({}, 4), ({"epoch": 2}, 2)):
        recorded = trace["map"].to_dataset().sel(run).sel(epoch=epoch).isel(unit=slice(6))
        (hits,) = maps(Hits(where=run | changes).draw(trace))
        np.testing.assert_array_equal(hits.get_array(), recorded["hits"])
        figure = Planes(of="label_weights", planes=(3, 1), where=run | changes).draw(trace)
        three, one = maps(figure)
        np.testing.assert_array_equal(three.get_array(), recorded["label_weights"].sel(target=3))
        assert one.get_clim() == (0, 1)


def test_a_labelled_map_has_a_colour_for_each_value(trace):
    figure = Labels(label="cluster", where={"learner.rows": 5}).draw(trace)
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["1", "2", "3"]
    assert len(np.unique(maps(figure)[0].get_facecolors(), axis=0)) == 4  # With white for none.


def test_names_stand_in_their_winners_cells_and_stay_text():
    names = ["$a^$", "b", "c", "d", "e", "far"]
    frame = pd.DataFrame({r"$\cost$": [0, 0, 0, 0, 0, 9]}, index=names)
    model = cogloop.train(SOM(rows=1, cols=2), frame, epochs=0, start={"weights": [[9], [0]]})
    found = survey(model, frame)
    texts = {each.get_position(): each.get_text() for each in plot(found, "labels").axes[0].texts}
    assert texts == {(0, 0): "far", (1, 0): "$a^$\nb\nc\n+2"}
    for kind in ("u-matrix", "hits", "planes", "labels"):
        plot(found, kind).savefig(io.BytesIO(), dpi=30)


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        ({"kind": "som-hits", "map": "mapp"}, "map: unknown value"),
        ({"kind": "som-hits", "where": {"rows": 2}}, "where: unknown dimension"),
        ({"kind": "som-labels", "label": "clustr"}, "did you mean 'cluster'"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(monkeypatch, figure, message):
    monkeypatch.delattr(SOM, "learn")
    with pytest.raises(InputError, match=message):
        cogloop.run(TABLES | {"figures": {"f": figure}})


@pytest.mark.parametrize(("lattice", "sides", "length"), [("rect", 2, 1), ("hex", 3, 3**-0.5)])
def test_borders_run_between_clusters_of_units(lattice, sides, length):
    # The second feature would split the rows, if it counted.
    weights = np.array([[0, 0], [1, 0], [9, 0], [0, 99], [1, 99], [9, 99]])
    som = SOM(rows=2, cols=3, lattice=lattice, gains=(1, 0))
    model = cogloop.train(som, weights, epochs=0, start={"weights": weights})
    found = survey(model, weights[[2, 0]], clusters=2)
    assert found["unit_cluster"].values.tolist() == [0, 0, 1, 0, 0, 1]
    assert found["item_cluster"].values.tolist() == [1, 0]
    cells, borders = plot(found).axes[0].collections
    right = np.vstack([cells.get_paths()[unit].vertices for unit in (2, 5)])
    assert [pdist(ends).item() for ends in borders.get_segments()] == pytest.approx(
        [length] * sides
    )
    assert cdist(np.vstack(borders.get_segments()), right).min(axis=1).max() < 1e-12
    with pytest.raises(InputError, match="clusters: must not be more than the map's 6 units"):
        survey(model, weights, clusters=7)


def test_the_clusters_of_a_run_are_those_of_its_stimulus():
    probes = {"map": {"kind": "som-map", "clusters": 3}}
    trace = cogloop.run({"stimulus": "clusters", "learner": "som", "probes": probes}, jobs=1)
    found = trace["map"].to_dataset().squeeze()
    assert adjusted_rand_score(found["cluster"], found["item_cluster"]) > 0.99
    assert len(UMatrix().draw(trace).axes[0].collections) == 2


def test_ridges_are_brighter_than_valleys_in_every_picture():
    frame = pd.DataFrame({"size": [0, 0, 9, 9]}, index=list("abcd"))
    model = cogloop.train(SOM(rows=1, cols=4), frame, epochs=0, start={"weights": frame.values})
    for kind in ("u-matrix", "labels"):
        (cells,) = maps(plot(survey(model, frame), kind))
        valley, ridge = cells.to_rgba(cells.get_array())[:2, 0]
        assert ridge > valley
