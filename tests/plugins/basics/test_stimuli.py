import hashlib
import math
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn import preprocessing

from cogloop import InputError, Items
from cogloop_basics import Binarise, Leuven, Level, MinMax, Standardise, Taxonomy, UnitLength
from cogloop_basics.downloads import fetch
from toys import Line


def test_the_default_taxonomy_is_the_thesis_dogs_and_cats():
    items = Taxonomy().items()
    assert items.values.shape == (5000, 36)
    for number, breed in enumerate(items.classes("breed")[0]):
        tokens = items.select(where={"breed": breed})
        species = range(9) if number < 4 else range(6, 15)
        expected = np.isin(range(31), [*species, 15 + 2 * number, 16 + 2 * number])
        assert len(tokens) == 625
        assert (tokens.values[:, :31] == expected).all()
        assert set(tokens.labels["species"]) == {"dog" if number < 4 else "cat"}
    assert items.values[:, 31:].mean() == pytest.approx(0.5, abs=0.02)
    assert len(np.unique(items.values, axis=0)) == 256


@given(st.lists(st.tuples(st.integers(1, 3), st.integers(1, 3)), min_size=1, max_size=4))
def test_two_tokens_share_the_features_of_their_common_ancestors(shape):
    levels = [Level(label=f"l{n}", branching=b, features=f) for n, (b, f) in enumerate(shape)]
    items = Taxonomy(levels=levels, coins=0, tokens=1).items()
    assert len(items) == math.prod(branching for branching, _ in shape)
    shared = sum(
        level.features * (items.labels[level.label][:, None] == items.labels[level.label])
        for level in levels
    )
    assert np.array_equal(items.values @ items.values.T, shared)


def test_features_flip_at_the_rate_given():
    flipped = Taxonomy(flip=0.1, coins=0).items().values != Taxonomy(coins=0).items().values
    assert flipped.mean() == pytest.approx(0.1, abs=0.005)


def test_a_taxonomy_past_the_limit_is_refused_at_once():
    with pytest.raises(InputError, match="the limit is"):
        Taxonomy(levels=[Level(label=f"l{n}", branching=10) for n in range(12)])


@given(arrays(np.int8, (7, 3)))
def test_scaling_agrees_with_scikit_learn(values):
    items, floats = Items(values), values.astype(float)
    varied = np.ptp(floats, axis=0) > 0
    scaled = MinMax(low=-1, high=3).apply(items, items).values
    assert scaled[:, varied] == pytest.approx(
        preprocessing.minmax_scale(floats, (-1, 3))[:, varied]
    )
    assert ((scaled >= -1) & (scaled <= 3)).all()
    assert Standardise().apply(items, items).values == pytest.approx(preprocessing.scale(floats))
    assert UnitLength().apply(items, items).values == pytest.approx(preprocessing.normalize(floats))


def test_scaling_is_fitted_on_the_training_part_alone():
    items = Line(count=4, hold_out={"item": "w3"}, transforms=[MinMax()]).items()
    assert items.values[:, 0].tolist() == [0, 0.5, 1, 1]


def test_prototypes_are_transformed_with_their_tokens():
    items = Taxonomy(tokens=1, transforms=[Binarise(off=-1)]).items()
    assert set(items.values.flat) == set(items.prototypes.values.flat) == {-1, 1}


def test_the_leuven_animals(real_data):
    real_data("leuven")
    items = Leuven().items()
    assert items.values.shape == (129, 225)
    assert set(items.values.flat) == {0, 0.25, 0.5, 0.75, 1}
    categories, counts = np.unique(items.labels["category"], return_counts=True)
    sizes = {"bird": 30, "fish": 23, "insect": 26, "mammal": 30, "reptile": 20}
    assert dict(zip(categories, counts, strict=True)) == sizes
    assert items.select(where={"item": "blackbird"}).labels["typicality"] == pytest.approx(18.82143)
    assert Leuven(features="exemplar").items().values.shape == (129, 764)


def test_a_download_is_checked_and_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("COGLOOP_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "a.csv").write_bytes(b"norms")
    digest = hashlib.sha256(b"norms").hexdigest()
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        try:
            for file, sha256 in (("a.csv", "0" * 64), ("absent.csv", digest)):
                with pytest.raises(
                    InputError, match=f"a.csv is missing.* Save {address}/{file} there"
                ):
                    fetch("set/a.csv", f"{address}/{file}", sha256)
            assert not list((tmp_path / "data" / "set").iterdir())
            assert fetch("set/a.csv", f"{address}/a.csv", digest).read_bytes() == b"norms"
        finally:
            server.shutdown()
    assert fetch("set/a.csv", f"{address}/a.csv", digest) == tmp_path / "data" / "set" / "a.csv"
