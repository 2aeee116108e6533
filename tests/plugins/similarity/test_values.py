"""r against SciPy, scikit-bio and hand arithmetic, and on the inputs that trip other libraries."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.io import loadmat
from scipy.spatial.distance import pdist, squareform

from cogloop import InputError, Items, train
from cogloop_similarity import UndefinedSimilarity, compare, distances, mantel, similarity
from cogloop_som import SOM

SCIPY = {"pearson": stats.pearsonr, "spearman": stats.spearmanr, "kendall": stats.kendalltau}
METHODS = [*SCIPY, "tau-a", "cka"]
DISTANCES = ["euclidean", "cosine", "correlation"]
NAMES = list("gcaefbd")


def pair(items=7, seed=0):
    rng = np.random.default_rng(seed)
    a = rng.normal(size=(items, 4))
    return a, np.tanh(a @ rng.normal(size=(4, 9))) + rng.normal(size=(items, 9))


def cka(a, b):
    """Kornblith et al. (2019), from the features."""
    a, b, norm = a - a.mean(axis=0), b - b.mean(axis=0), np.linalg.norm
    return norm(a.T @ b) ** 2 / norm(a.T @ a) / norm(b.T @ b)


@given(
    items=st.integers(3, 300),
    seed=st.integers(0, 99),
    method=st.sampled_from(list(SCIPY)),
    distance=st.sampled_from(DISTANCES),
)
def test_r_is_scipys(items, seed, method, distance):
    a, b = pair(items, seed)
    expected = SCIPY[method](pdist(a, distance), pdist(b, distance)).statistic
    assert similarity(a, b, method, distance=distance) == pytest.approx(expected, abs=1e-9)


@given(items=st.integers(8, 60), seed=st.integers(0, 99), method=st.sampled_from(list(SCIPY)))
def test_ties_stay_ties_when_rounding_would_part_them(items, seed, method):
    a, b = np.random.default_rng(seed).integers(3, size=(2, items, 5), dtype=np.int8)
    expected = SCIPY[method](pdist(a), pdist(b)).statistic
    assert similarity(a, b, method) == pytest.approx(expected, abs=1e-12)
    assert similarity(a / 10 + 0.7, b / 3, method) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("method", ["spearman", "kendall"])
def test_ranks_of_negative_and_of_crowded_distances(method):
    rng = np.random.default_rng(0)
    signed = rng.normal(size=800 * 799 // 2)
    crowded = 1 + 2e-11 * rng.permutation(len(signed))
    found = similarity(signed, crowded, method, distance="precomputed")
    assert found == pytest.approx(SCIPY[method](signed, crowded).statistic, abs=1e-12)


@given(items=st.integers(3, 200), seed=st.integers(0, 99))
def test_cka_is_the_published_formula(items, seed):
    a, b = pair(items, seed)
    assert similarity(a, b, "cka") == pytest.approx(cka(a, b), abs=1e-12)
    assert similarity(distances(a), b, "cka") == pytest.approx(cka(a, b), abs=1e-12)


@pytest.mark.parametrize("method", SCIPY)
def test_human_it_cortex(real_data, method):
    skbio = pytest.importorskip("skbio.stats.distance")
    scans = [each["RDM"] for each in loadmat(real_data("rdm92") / "92_brainRDMs.mat")["RDMs"].flat]
    pairs = [squareform(each).astype(float) for each in scans]
    table = compare(scans, method, distance="precomputed")["r"].values
    expected = [[SCIPY[method](x, y).statistic for y in pairs] for x in pairs]
    np.testing.assert_allclose(table, expected, atol=1e-12)
    if known := {"pearson": 0.2906, "spearman": 0.2770}.get(method):
        assert table[0, 1] == pytest.approx(known, abs=5e-5)
    ours = mantel(*scans[:2], 99, method=method, distance="precomputed")
    r, p, _ = skbio.mantel(*pairs[:2], method.replace("dall", "dalltau"), 99, "greater", seed=0)
    assert (ours["r"].item(), ours["p"].item()) == pytest.approx((r, p), abs=1e-12)


def test_euclidean_distance_is_not_squared():
    assert distances([[0, 0], [3, 4]]).values.tolist() == [[0, 5], [5, 0]]


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_distances_at_any_scale(distance, scale):
    a, b = pair()
    unit = scale if distance == "euclidean" else 1
    found = distances(a * scale, distance).values / unit
    np.testing.assert_allclose(found, squareform(pdist(a, distance)), rtol=1e-11)
    assert similarity(a * scale, b, distance=distance) == pytest.approx(
        similarity(a, b, distance=distance)
    )


def test_near_neighbours_far_from_the_rest_keep_their_digits():
    a = np.repeat(pair()[0] * 1e6 + 1e9, 3, axis=0)
    a[::3] += 0.001
    np.testing.assert_allclose(distances(a), squareform(pdist(a)), rtol=1e-9)


def test_images_are_flattened_and_small_integers_do_not_wrap():
    images = np.random.default_rng(0).integers(256, size=(6, 3, 5), dtype=np.uint8)
    np.testing.assert_allclose(distances(images), squareform(pdist(images.reshape(6, 15))))


def test_named_items_are_aligned_by_name():
    frame = pd.DataFrame(pair()[0], index=NAMES)
    array = xr.DataArray(frame.sort_index(), dims=("item", "unit")).T
    matrix = distances(frame).to_pandas().sort_index().iloc[:, ::-1]
    numbered = frame.reset_index(drop=True)
    nested = frame.set_axis(pd.MultiIndex.from_arrays([list("xxyyxxy"), NAMES]))
    assert similarity(frame, frame.sort_index()) == pytest.approx(1)
    assert similarity(frame, array) == pytest.approx(1)
    assert similarity(frame, distances(array)) == pytest.approx(1)
    assert similarity(frame, matrix, distance=("euclidean", "precomputed")) == pytest.approx(1)
    assert similarity(numbered, numbered.sample(frac=1, random_state=0)) == pytest.approx(1)
    assert similarity(distances(nested), nested.sort_index()) == pytest.approx(1)
    assert similarity(numbered, frame) == pytest.approx(1)
    assert similarity(frame.to_numpy(), frame.sort_index()) < 0.9


def test_different_items_are_an_error():
    frame = pd.DataFrame(pair()[0], index=NAMES)
    with pytest.raises(InputError, match=r"b lacks the items? g and a lacks the items? z"):
        similarity(frame, frame.rename(index={"g": "z"}))
    with pytest.raises(InputError, match="a has 7 items, but b has 6"):
        similarity(frame.to_numpy(), frame.to_numpy()[1:])
    twins = frame.rename(index={"g": "a"})
    assert similarity(twins, twins) == pytest.approx(1)
    with pytest.raises(InputError, match="more than one item named"):
        similarity(twins, twins[::-1])


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_representation_is_nan_with_the_reason_and_the_rest_go_on(method):
    a, b = pair()
    flat = np.full((7, 3), 0.3)
    flat[::2] = 0.1 + 0.2
    with pytest.warns(UndefinedSimilarity, match="for b: all its"):
        assert np.isnan(similarity(a, flat, method))
    with pytest.warns(UndefinedSimilarity, match="'flat'"):
        table = compare({"b": b, "flat": flat, "a": a}, method, permutations=9)
    assert [bool(reason) for reason in table["reason"].values] == [False, True, False]
    for name in ("r", "p"):
        assert table[name].isnull().values.tolist() == [[0, 1, 0], [1, 1, 1], [0, 1, 0]]
    found = table["r"].sel(representation_a="a", representation_b="b")
    assert found.item() == pytest.approx(similarity(a, b, method))


@pytest.mark.parametrize("method", SCIPY)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("distance", ["correlation", "cosine"])
def test_rescaled_copies_are_undefined_and_not_ranked_noise(method, dtype, distance):
    a, b = pair(10)
    copies = (np.linspace(0.1, 70, 10)[:, None] * (b[0] + 20)).astype(dtype)
    with pytest.warns(UndefinedSimilarity, match="within rounding"):
        result = mantel(copies, a, method=method, distance=distance)
    assert np.isnan([result["r"], result["p"]]).all()
    assert result.attrs["reason"].startswith("a: all its distances are equal")


def test_equidistant_items_and_items_without_direction_are_undefined():
    a, _ = pair()
    with pytest.warns(UndefinedSimilarity, match="distances are equal"):
        assert np.isnan(similarity(np.eye(7) / 3, a))
    blank = np.vstack([a[:2], np.zeros(4), a[3:]])
    with pytest.warns(UndefinedSimilarity, match="row 2 is all zeros"):
        assert np.isnan(similarity(blank, a, distance="cosine"))
    with pytest.raises(InputError, match="row 2 is the same in every feature"):
        distances(blank + 0.1, "correlation")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("writeable", [True, False])
def test_the_callers_arrays_are_unchanged(method, writeable):
    a, b = pair()
    arrays = [a, pdist(b), squareform(pdist(b))]
    before = [each.copy() for each in arrays]
    for each in arrays:
        each.flags.writeable = writeable
    compare(arrays, method, distance=("euclidean", "precomputed", "precomputed"), permutations=5)
    for each, copy in zip(arrays, before, strict=True):
        np.testing.assert_array_equal(each, copy)
        assert each.flags.writeable == writeable


@pytest.mark.parametrize("distance", DISTANCES)
def test_memory_is_that_of_the_data_and_its_distances(distance):
    a = np.random.default_rng(0).random((600, 2000))
    similarity(a[:9], a[:9], distance=distance)
    tracemalloc.start()
    similarity(a, a, distance=distance)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * (a.nbytes + 8 * 600**2)


@pytest.mark.parametrize("method", METHODS)
def test_threads_change_nothing(monkeypatch, method):
    many, results = [*pair(700), *pair(700, seed=1)][:3], []
    for threads in "13":
        monkeypatch.setenv("COGLOOP_THREADS", threads)
        small = compare([each[:20] for each in many], method, permutations=300)
        results.append((compare(many, method), small))
    for one, three in zip(*results, strict=True):
        xr.testing.assert_identical(one, three)


def test_a_square_matrix_of_items_by_items_is_asked_about():
    a, b = pair()
    apart = squareform(pdist(a))
    confusions = pd.DataFrame(np.exp(-apart) * np.arange(1, 8), NAMES, NAMES)
    for matrix in (apart, np.exp(-apart), confusions):
        with pytest.raises(InputError, match=r'a: is a square matrix.*"similarities"'):
            similarity(matrix, b)
    expected = stats.pearsonr(-np.exp(-pdist(a)), pdist(b)).statistic
    found = similarity(np.exp(-apart), b, distance=("similarities", "euclidean"))
    assert found == pytest.approx(expected)
    as_features = stats.pearsonr(pdist(apart), pdist(b)).statistic
    assert similarity(apart, b, distance="euclidean") == pytest.approx(as_features)


def test_names_that_cogloop_invented_align_with_nothing():
    frame = pd.DataFrame(pair(40)[0]).sample(frac=1, random_state=0)
    model = train(SOM(rows=4, cols=4), frame.to_numpy())
    activity = model.respond(frame.to_numpy(), "activity")["activity"]
    expected = stats.pearsonr(pdist(frame), pdist(activity)).statistic
    assert similarity(frame, activity) == pytest.approx(expected)
    assert similarity(frame, Items(frame.to_numpy())) == pytest.approx(1)
    assert similarity(frame, distances(frame.to_numpy())) == pytest.approx(1)


def test_sparse_matrices_and_scikit_bios_are_read():
    skbio = pytest.importorskip("skbio.stats.distance")
    a, b = pair()
    expected = pytest.approx(stats.pearsonr(pdist(a), pdist(b)).statistic)
    frame = pd.DataFrame(b, NAMES)
    assert similarity(sparse.csr_array(a), sparse.csc_matrix(b)) == expected
    assert similarity(skbio.DistanceMatrix(pdist(a), NAMES), frame.sort_index()) == expected
    assert similarity(skbio.DistanceMatrix(pdist(a)), frame) == expected
    shuffled = frame.reset_index(drop=True).sample(frac=1, random_state=0)
    assert similarity(skbio.DistanceMatrix(pdist(pair()[0][shuffled.index])), shuffled) == expected


@given(items=st.integers(4, 25), seed=st.integers(0, 99), levels=st.integers(2, 40))
def test_tau_a_is_the_balance_of_all_pairs(items, seed, levels):
    x, y = np.random.default_rng(seed).integers(levels, size=(2, items * (items - 1) // 2))
    x[:2] = y[:2] = 0, 1
    balance = (np.sign(x[:, None] - x) * np.sign(y[:, None] - y)).sum()
    found = similarity(x, y, "tau-a", distance="precomputed")
    assert found == pytest.approx(balance / (len(x) * (len(x) - 1)))


@pytest.mark.parametrize(
    ("a", "options", "message"),
    [
        ([[0, 1], [2, np.nan], [1, 1]], {}, "a: item 1 has nan for feature 1"),
        (np.array([[0, 1], [2, np.inf], [1, 1]]), {}, "a: item 1 has inf"),
        (np.ones((2, 3)), {}, "at least 3 items"),
        (np.zeros((40_000, 1)), {}, "limit is 500,000,000"),
        (np.eye(3), {"method": "spearmann"}, "did you mean 'spearman'"),
        (np.eye(3), {"method": "cka", "distance": "cosine"}, "Euclidean"),
        (np.eye(3), {"distance": ["cosine"]}, "list of 2"),
        (np.eye(3), {"distance": "precomputed"}, "item 0 is 1 from itself"),
        (np.tri(3, k=-1), {"distance": "precomputed"}, "must be symmetric"),
        (np.ones((3, 4)), {"distance": "precomputed"}, "must be square"),
        (np.ones(4), {"distance": "precomputed"}, "no number of items has 4 pairs"),
    ],
)
def test_mistakes_are_named(a, options, message):
    with pytest.raises(InputError, match=message):
        similarity(a, a, **options)
