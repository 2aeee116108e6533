"""Winners and distances against SciPy's brute force in double precision."""

import tracemalloc
from decimal import Decimal
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import cogloop
from cogloop_som import CPU, SOM, Lattice, Map, Metric, Neighbourhood, Teaching, tiling
from cogloop_som.search import pruning
from cogloop_som.search.screen import Contest, pruned, screen_for, token_vectors

RNG = np.random.default_rng(0)
TOKENS = RNG.standard_normal((301, 7))
SCIPY = {2.0: "sqeuclidean", 0.0: "cosine", 1.0: "cityblock"}


def frozen(weights, **settings):
    weights = np.array(weights, dtype=float).reshape(len(weights), -1)
    som = SOM(rows=1, cols=len(weights), **settings)
    return cogloop.train(som, weights, epochs=0, start={"weights": weights})


def with_rank(rank):
    """Make the search take a basis, which it would not for so few tokens."""
    return patch.object(
        pruning, "quickest", lambda whole, *_: pruned(whole, rank) if rank else whole
    )


def plain_screen(weights):
    gains, no_labels = np.ones(weights.shape[1]), np.zeros((1, len(weights)))
    return screen_for(Contest(*map(tiling.plain, (weights, gains)), 2.0, tiling.plain(no_labels)))


def contenders(screen, tokens, weights):
    """For each token, how many units the screen cannot rule out."""
    vectors, squares = token_vectors(tiling.plain(tokens), np.zeros(len(tokens), int), screen)
    bounds = vectors @ screen.vectors.T + (1 - screen.rounding**2) * squares[:, None]
    costs = screen.space.zoom * cdist(tokens, weights, "sqeuclidean")
    assert (bounds <= costs).all()
    return (bounds <= costs.min(axis=1, keepdims=True)).sum(axis=1)


@pytest.mark.parametrize("order", SCIPY)
@given(
    rank=st.sampled_from([0, 1, 3, 16]),
    units=st.integers(2, 70),
    features=st.integers(2, 40),
    classes=st.integers(0, 4),
    scale=st.sampled_from([1e-30, 1e-3, 1, 1e20]),
    crowding=st.sampled_from([0, 1e-9, 1e-6, 1e-4, 1e-2, 1]),
    seed=st.integers(0, 999),
)
def test_the_two_nearest_are_those_of_brute_force(
    order, rank, units, features, classes, scale, crowding, seed
):
    # Units crowd round three places, closer than single precision can tell apart.
    rng = np.random.default_rng(seed)
    places = rng.standard_normal((3, features))[rng.integers(3, size=units)]
    weights = scale * (places + crowding * rng.standard_normal(places.shape))
    tokens, gains = scale * rng.standard_normal((77, features)), rng.exponential(size=features)
    costs = cdist(tokens, weights, SCIPY[order], w=gains) * (2 if order == 0 else 1)
    teaching = None
    if classes:
        extra = costs.mean() * rng.random((classes, units))
        teaching = Teaching(rng.integers(classes, size=77), extra)
        costs += extra[teaching.targets]
    with with_rank(rank):
        found = CPU().nearest(tokens, weights, Metric(gains, order), 2, teaching)
    assert (found[:, 0] != found[:, 1]).all()
    least = np.sort(costs)[:, :2]
    np.testing.assert_allclose(
        np.take_along_axis(costs, found, 1), least, 1e-13, 1e-14 * (not order)
    )


@given(st.sampled_from([0, 2, 8]), st.sampled_from([2, 9, 300]), st.integers(0, 999))
def test_whole_numbers_of_all_sizes_have_exact_winners_and_ties(rank, features, seed):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 1, 1, 1, 300, 1_000_000], (130, 1))
    tokens, weights = np.split(sizes * rng.integers(-1, 2, (130, features)), [90])
    with with_rank(rank):
        found = CPU().nearest(tokens, weights.astype(float), Metric(np.ones(features)), 3)
    costs = ((tokens[:, None] - weights) ** 2).sum(axis=2)
    np.testing.assert_array_equal(found, np.argsort(costs, kind="stable")[:, :3])


@pytest.mark.parametrize("order", [0, 0.5, 0.75, 1, 1.3, 2, 3])
@given(st.integers(1, 40), st.integers(2, 20), st.integers(0, 999))
def test_an_online_trials_winner_is_that_of_brute_force(order, units, features, seed):
    rng = np.random.default_rng(seed)
    tokens, weights = np.split(rng.standard_normal((30 + units, features)), [30])
    gains = rng.exponential(size=features)
    som = Map(lattice=Lattice(1, units), weights=weights, metric=Metric(gains, order))
    found = som.learn_online(tokens, Neighbourhood.of("gaussian", 1.0), rates=0.0).answers[:, 0]
    metric = {"metric": "minkowski", "p": order} if order else {"metric": "cosine"}
    np.testing.assert_array_equal(found, cdist(tokens, weights, w=gains, **metric).argmin(axis=1))


@pytest.mark.parametrize("rank", [0, 2])
@pytest.mark.parametrize("size", [0, 1e-200, 1e-25, 1e-13])
def test_tokens_too_far_from_the_map_for_single_precision_find_their_winners(rank, size):
    weights, tokens = size * TOKENS[:20], np.vstack([1e25 * TOKENS[20:30], size * TOKENS[30:]])
    with with_rank(rank):
        found = CPU().nearest(tokens, weights, Metric(np.ones(7)))[:, 0]
    np.testing.assert_array_equal(found, cdist(tokens, weights, "sqeuclidean").argmin(axis=1))


def test_far_units_do_not_blunt_the_screen():
    tokens, weights = np.split(np.random.default_rng(4).standard_cauchy((700, 64)), [400])
    weights[0] = 1e9
    assert contenders(plain_screen(weights), tokens, weights).mean() < 1.5


def test_a_smooth_map_is_pruned_and_noise_is_not():
    tokens = np.random.default_rng(5).random((6000, 400), dtype=np.float32)
    som, no_labels = Map(lattice=Lattice(15, 20), weights=tokens[:300]), np.zeros(6000, int)
    assert not pruning.quickest(plain_screen(som.weights), tokens, no_labels, 1).basis.size
    for sigma in (5, 4, 3):
        som.learn_batch(tokens, Neighbourhood.of("gaussian", sigma))
    screen = pruning.quickest(plain_screen(som.weights), tokens, no_labels, 1)
    assert 0 < screen.basis.shape[1] < 100
    assert contenders(screen, tokens[:500], som.weights).mean() < 5
    exact = np.argsort(cdist(tokens[:500], som.weights))[:, :2]
    np.testing.assert_array_equal(som.nearest(tokens, 2)[:500], exact)


@pytest.mark.parametrize("length", [1, 7, 64, 1000])
def test_after_training_winners_are_exact_for_any_chunk_size(length):
    model = cogloop.train(SOM(rows=13, cols=9, lattice="hex"), TOKENS)
    distances = cdist(TOKENS, model.state["weights"])
    chunks = [TOKENS[start : start + length] for start in range(0, len(TOKENS), length)]
    given = [model.responses(chunk, ["winner", "distance"]) for chunk in chunks]
    winners, nearest = (np.concatenate([each[k] for each in given]) for k in ("winner", "distance"))
    np.testing.assert_array_equal(winners, distances.argmin(axis=1))
    np.testing.assert_allclose(nearest, distances.min(axis=1), rtol=1e-14)


@pytest.mark.parametrize("distance", ["euclidean", "cosine", "minkowski"])
def test_of_identical_units_the_lowest_number_wins(distance):
    model = frozen([[9, -9], [1, 2], [-5, 0], [1, 2], [1, 2]], distance=distance)
    given = model.respond(np.array([[1.1, 2.2]]))
    assert (given["winner"].item(), given["runner_up"].item()) == (1, 3)
    alike = frozen([[3, 4]] * 19, distance=distance).respond(TOKENS[:, :2])
    assert (alike["winner"] == 0).all()
    assert (alike["entropy"].round(12) == 1).all()


@pytest.mark.parametrize(
    ("dtype", "offset"), [(np.float64, 1e12), (np.float32, 1e6), (np.uint8, 128), (np.int8, 0)]
)
def test_far_from_the_origin_and_in_small_types_winners_are_those_of_centred_doubles(dtype, offset):
    centred = np.random.default_rng(1).integers(-128, 128, (200, 5)).astype(float)
    tokens = (centred + offset).astype(dtype)
    given = frozen(tokens[:37]).respond(tokens, "winner", "distance", "mismatch")
    winners = cdist(centred, centred[:37]).argmin(axis=1)
    np.testing.assert_array_equal(given["winner"], winners)
    np.testing.assert_array_equal(given["distance"][:37], 0)
    np.testing.assert_allclose(given["mismatch"], np.abs(centred - centred[winners]).mean(axis=1))
    near, far = (cogloop.train(SOM(rows=3, cols=4), each, epochs=3) for each in (centred, tokens))
    np.testing.assert_allclose(far.arrays["weights"] - offset, near.arrays["weights"], atol=0.01)


def test_a_vector_of_zeros_is_at_right_angles_to_all():
    model = frozen([[-1, 0], [0, 0], [-1, 1], [-1, -3]], distance="cosine")
    given = model.respond(np.array([[1, 0], [0, 0], [-2, 2], [-0.1, 1]]))
    assert given["winner"].values.tolist() == [1, 0, 2, 2]
    np.testing.assert_allclose(given["distance"][:3], [1, 1, 0], atol=1e-15)
    # At 71 degrees a unit is nearer than one of zeros, though further from it than the origin is.
    assert frozen([[0, 0], [1, 3]], distance="cosine").respond(np.array([1, 0]))["winner"] == 1


@pytest.mark.parametrize("order", [0.25, 0.3, 0.5, 1, 1.5, 3, 7.75, 10])
def test_minkowski_distances_with_gains_are_scipys(order):
    gains = (1, 0, 2, 0.5, 1, 3, 1)
    given = frozen(TOKENS[:9], distance="minkowski", order=order, gains=gains).respond(TOKENS[9:])
    distances = cdist(TOKENS[9:], TOKENS[:9], "minkowski", p=order, w=gains)
    np.testing.assert_allclose(given["distance"], distances.min(axis=1), rtol=1e-12)


@pytest.mark.parametrize("training", ["batch", "online"])
def test_the_order_that_overflowed_in_the_thesis_works_on_10790_features(training):
    rng = np.random.default_rng(2)
    tokens = (rng.random((2, 10_790)).repeat(3, 0) + 0.01 * rng.random((6, 10_790))).astype("f4")
    som = SOM(rows=1, cols=2, distance="minkowski", order=0.1, training=training, sigma_end=0.1)
    model = cogloop.train(som, tokens, epochs=5)
    given = model.respond(tokens)
    assert all(np.isfinite(each).all() for each in given.values())
    assert given["winner"].values.tolist() in ([0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0])
    one = frozen([np.zeros(10_790)], distance="minkowski", order=0.1).respond(np.ones(10_790))
    assert one["distance"].item() == pytest.approx(float(Decimal(10_790) ** 10))  # 2e40


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(tiling, "TILE_CELLS", 500)

    def weights(threads):
        monkeypatch.setenv("COGLOOP_THREADS", threads)
        return cogloop.train(SOM(rows=2, cols=2), TOKENS, epochs=4).arrays["weights"]

    np.testing.assert_array_equal(weights("1"), weights("3"))


def test_training_copies_neither_large_data_nor_makes_items_by_units(monkeypatch):
    monkeypatch.setenv("COGLOOP_THREADS", "2")
    tokens = np.random.default_rng(3).integers(256, size=(200_000, 100), dtype=np.uint8)
    cogloop.train(SOM(), tokens[:10], epochs=1)
    tracemalloc.start()
    cogloop.train(SOM(), tokens, epochs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * tokens.nbytes  # Either would be 4 times, even in single precision.
