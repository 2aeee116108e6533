import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.spatial.distance import cdist

import cogloop
from cogloop import InputError
from cogloop_som import SOM, SomPak, read_codebook, read_data, write_codebook, write_data


def test_a_data_file_with_comments_gaps_and_labels(tmp_path):
    (path := tmp_path / "a.dat").write_bytes(
        b"# made by hand\r\n2\r\n#n legs size\r\n4 1e1 dog pet\r\n\r\nx\t-.5\r\n2 3 7\r\n"
    )
    frame = read_data(path)
    np.testing.assert_array_equal(frame, [[4, 10], [np.nan, -0.5], [2, 3]])
    assert frame.columns.tolist() == ["legs", "size"]
    assert frame.index.tolist() == [(0, "dog", "pet"), (1, "", ""), (2, "7", "")]
    np.testing.assert_array_equal(SomPak(path=path).items().values, frame)
    write_data(frame, path)
    pd.testing.assert_frame_equal(read_data(path), frame)


@given(
    arrays(float, array_shapes(min_dims=2, max_dims=2), elements=st.floats(allow_infinity=False))
)
def test_values_come_back_exactly(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "exact.dat"
    write_data(values, path)
    np.testing.assert_array_equal(read_data(path), values)


def test_names_are_written_as_single_words(tmp_path):
    write_data(pd.DataFrame({"can fly": [0, 1]}, index=["polar bear", "banana"]), tmp_path / "a")
    lines = (tmp_path / "a").read_text().splitlines()
    assert lines == ["1", "#n can_fly", "#quoted can%20fly", "0.0 polar_bear", "1.0 banana"]
    assert read_data(tmp_path / "a").columns.tolist() == ["can fly"]


def test_a_codebook_gives_columns_before_rows_and_comes_back_as_the_same_map(tmp_path):
    tokens = np.random.default_rng(0).random((50, 2))
    som = SOM(rows=4, cols=3, lattice="hex", neighbourhood="bubble", toroidal=True)
    model = cogloop.train(som, tokens, targets=np.where(tokens[:, 0] > 0.5, "right", "left"))
    write_codebook(model, tmp_path / "a.cod")
    assert (tmp_path / "a.cod").read_text().startswith("2 hexa 3 4 bubble\n")
    again = read_codebook(tmp_path / "a.cod")
    assert again.learner == som.changed(target="label")
    np.testing.assert_array_equal(again.state["weights"], model.state["weights"])
    said = [each.respond(tokens)["prediction"] for each in (model, again)]
    np.testing.assert_array_equal(*said)


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_data, None, "cannot be read"),
        (read_data, b"\xff\xfe1", "is not text"),
        (read_data, b"3\n", "holds no vectors"),
        (read_data, b"a,b\n1,2", "line 1 must give the number of features"),
        (read_data, b"3\n1 2 3\n1 2", "line 3 has 2 values, not 3"),
        (read_data, b"2\n1 dog", "line 2: .*'dog'"),
        (read_data, b"1\n1 weight=2", "line 2 has weight=2"),
        (read_codebook, b"1\n1", "a codebook starts like"),
        (read_codebook, b"1 rect 2 2 bubble\n1\n2", "calls for 4 units, not 2"),
        (read_codebook, b"1 rect 2 1 bubble\n1\nx", "unit 1 lacks a weight"),
    ],
)
def test_faulty_files_are_named_with_their_fault(tmp_path, read, text, message):
    if text:
        (tmp_path / "bad").write_bytes(text)
    with pytest.raises(InputError, match=f"bad: .*{message}"):
        read(tmp_path / "bad")


def test_som_paks_own_files(real_data):
    folder = real_data("sompak")
    faults = SomPak(path=folder / "ex_fts.dat").items()
    np.testing.assert_array_equal(
        faults.values, np.loadtxt(folder / "ex_fts.dat", skiprows=1, usecols=range(5))
    )
    model, animals = read_codebook(folder / "animal.fin_map"), read_data(folder / "animal.dat")
    assert (model.learner.rows, model.learner.cols) == (3, 4)
    given = model.respond(animals)
    weights = np.loadtxt(folder / "animal.fin_map", skiprows=1)
    np.testing.assert_array_equal(given["winner"], cdist(animals, weights).argmin(axis=1))
    assert given["label"].values[:2].tolist() == ["Dove", "Chicken"]


def test_a_wide_codebook_with_a_cut_gaussian_keeps_to_what_som_pak_reads(tmp_path):
    columns = [f"a rather long name für {number}" for number in range(784)]
    items = pd.DataFrame(np.random.default_rng(0).random((9, 784)), columns=columns)
    model = cogloop.train(SOM(rows=2, cols=2, neighbourhood="cut-gaussian"), items, epochs=1)
    write_codebook(model, path := tmp_path / "a.cod")
    lines = path.read_bytes().splitlines()
    assert lines[0] == b"784 rect 2 2 gaussian"
    assert max(map(len, lines)) < 9_999
    again = read_codebook(path)
    assert (again.learner, again.features.tolist()) == (model.learner, columns)
    np.testing.assert_allclose(again.state["weights"], model.state["weights"], rtol=5e-6)


def test_lines_too_long_for_som_pak_are_written_only_on_request(tmp_path):
    values = np.random.default_rng(0).random((2, 3000))
    (path := tmp_path / "a.dat").write_text("kept")
    with pytest.raises(InputError, match=r"3,000 features .* long_lines=True"):
        write_data(values, path)
    assert path.read_text() == "kept"
    write_data(values, path, long_lines=True)
    np.testing.assert_array_equal(read_data(path), values)
