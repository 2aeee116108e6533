import itertools
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from cogloop import InputError
from cogloop_similarity import UndefinedSimilarity, bootstrap, compare, mantel, similarity
from cogloop_similarity.compiled import pairs
from cogloop_similarity.inference import item_orders

METHODS = ["pearson", "spearman", "kendall", "cka"]


def related(items, rng, noise=1.0):
    a = rng.normal(size=(items, 3))
    return a, np.hstack([a, a[:, :1]]) + noise * rng.normal(size=(items, 4))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("items", [3, 4, 5])
def test_few_items_get_the_exact_test(method, items):
    a, b = related(items, np.random.default_rng(items))
    orders = list(itertools.permutations(range(items)))
    rs = np.array([similarity(a, b[list(order)], method) for order in orders]).round(9)
    shares = {"greater": rs >= rs[0], "less": rs <= rs[0], "two-sided": abs(rs) >= abs(rs[0])}
    for alternative, extreme in shares.items():
        result = mantel(a, b, 1000, method=method, alternative=alternative)
        assert result["p"].item() == pytest.approx(extreme.mean())
        assert (result.attrs["permutations"], result.attrs["exact"]) == (len(orders), 1)


@given(
    st.integers(3, 40), st.integers(1, 11), st.sampled_from([1, 100, 10_000]), st.integers(0, 99)
)
def test_products_in_bands_are_those_of_the_reordered_matrix(items, count, cached, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, items * (items - 1) // 2))
    orders = np.array([rng.permutation(items) for _ in range(count)], np.uint16)
    expected = [x @ squareform(squareform(y)[np.ix_(order, order)]) for order in orders]
    with patch.object(pairs, "CACHED_CELLS", cached):
        np.testing.assert_allclose(pairs.reordered_products(x, y, orders), expected, atol=1e-12)


@pytest.mark.parametrize("method", METHODS)
def test_orders_that_tie_within_rounding_count(method):
    angles = 2 * np.pi * np.arange(5) / 5 + 0.3
    pentagon = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    result = mantel(pentagon, 0.7 * pentagon + 3, 1000, method=method)
    assert result["p"].item() == pytest.approx(10 / 120)  # Its rotations and reflections.


@pytest.mark.parametrize("alternative", ["greater", "less", "two-sided"])
def test_p_is_scikit_bios_within_sampling_error(alternative):
    skbio = pytest.importorskip("skbio.stats.distance")
    a, b = related(17, np.random.default_rng(0), noise=3)
    r, p, _ = skbio.mantel(pdist(a), pdist(b), "pearson", 20_000, alternative, seed=0)
    result = mantel(a, b, 20_000, alternative=alternative)
    assert 0.01 < p < 0.99
    assert result["r"].item() == pytest.approx(r, abs=1e-12)
    assert result["p"].item() == pytest.approx(p, abs=4 * np.sqrt(2 * p * (1 - p) / 20_000))


@pytest.mark.parametrize("method", METHODS)
def test_under_the_null_one_test_in_twenty_rejects(method):
    rng, tests = np.random.default_rng(0), 1500
    unrelated = (rng.exponential(size=(2, 12, 3)) for _ in range(tests))
    p = np.array([mantel(a, b, 39, n, method=method)["p"] for n, (a, b) in enumerate(unrelated)])
    low, high = stats.binom.interval(0.999, tests, 0.05)
    assert low <= (p <= 0.05).sum() <= high


def test_every_order_is_as_likely():

    orders = np.concatenate(item_orders(items=8, asked=40_000, seed=0))
    assert len(orders) == 40_000
    assert (np.sort(orders) == np.arange(8)).all()
    for columns in ([0, 1], [2, 7]):
        counts = np.unique(orders[:, columns], axis=0, return_counts=True)[1]
        assert len(counts) == 8 * 7
        assert stats.chisquare(counts).pvalue > 0.001


def test_p_is_never_zero_and_depends_on_the_seed_alone():
    a, b = related(30, np.random.default_rng(0), noise=5)
    assert mantel(a, a, 99)["p"] == 0.01
    assert mantel(a, b, seed=1)["p"] == mantel(a, b, seed=1)["p"] != mantel(a, b, seed=2)["p"]
    table = compare([a, b], permutations=999, seed=1)["p"].values
    assert table[0, 1] == table[1, 0] == mantel(a, b, seed=1)["p"]


def test_intervals_cover_the_populations_r():
    rng, studies = np.random.default_rng(0), 120
    truth = similarity(*related(3000, rng))
    found = [bootstrap(*related(40, rng), 150, seed, confidence=0.8) for seed in range(studies)]
    covered = sum(bool(each["low"] <= truth <= each["high"]) for each in found)
    low, high = stats.binom.interval(0.999, studies, 0.8)
    assert low <= covered <= high


@pytest.mark.parametrize("method", METHODS[:3])
def test_items_drawn_twice_do_not_make_unrelated_spaces_alike(method):
    a, b = np.random.default_rng(0).normal(size=(2, 25, 200))
    result = bootstrap(a, b, 200, method=method)
    assert result["low"] < result["r"] < result["high"] < 0.4


@pytest.mark.parametrize("items", [3, 4])
def test_too_few_items_have_no_interval(items):
    a, b = related(items, np.random.default_rng(0))
    with pytest.warns(UndefinedSimilarity, match="too few items"):
        result = bootstrap(a, b)
    assert np.isnan([result["low"], result["high"]]).all()
    assert result["r"].item() == pytest.approx(stats.pearsonr(pdist(a), pdist(b)).statistic)
    assert "too few items" in result.attrs["reason"]


def test_what_cannot_be_inferred_is_refused():
    a, b = related(9, np.random.default_rng(0))
    with pytest.raises(InputError, match="permutations: must be at least 1"):
        mantel(a, b, 0)
    with pytest.raises(InputError, match="seed: must be at least 0"):
        mantel(a, b, seed=-1)
    with pytest.raises(InputError, match="cka has no bootstrap"):
        bootstrap(a, b, method="cka")
