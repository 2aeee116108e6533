"""Each layer against loops written from its equation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from cogloop_convsom import Brightness, Columns, Convolutional, Pooling, Shape, Winnowing
from cogloop_convsom.distortion import distorted
from cogloop_convsom.lvq import refine
from cogloop_som import Lattice, Map

seeds = st.integers(0, 2**32 - 1)


def activity_by_loops(layer, weights, image):
    side, step = layer.window, layer.stride
    rows, columns = (range(0, length - side + 1, step) for length in image.shape[1:])
    expected = np.empty((len(weights), len(rows), len(columns)))
    for (row, y), (column, x) in ((a, b) for a in enumerate(rows) for b in enumerate(columns)):
        patch = image[:, y : y + side, x : x + side].astype(float)
        contrast = np.linalg.norm(patch - patch.mean())
        if layer.normalise:
            patch = (patch - patch.mean()) / contrast
        score = -layer.sensitivity * ((weights - patch) ** 2).sum(axis=(1, 2, 3))
        posterior = layer.activity == "posterior"
        expected[:, row, column] = contrast * softmax(score) if posterior else np.exp(score)
    return expected


@given(
    seeds,
    st.integers(2, 4),
    st.integers(1, 3),
    st.booleans(),
    st.sampled_from(["posterior", "gaussian"]),
)
def test_activity_follows_its_equation(seed, window, stride, normalise, activity):
    rng = np.random.default_rng(seed)
    layer = Convolutional(
        rows=2,
        cols=3,
        window=window,
        stride=stride,
        normalise=normalise,
        activity=activity,
        sensitivity=0.7,
    )
    images, own = rng.random((2, 3, 7, 6), np.float32), layer.start(Shape(3, 7, 6), 0, rng)
    expected = [activity_by_loops(layer, own["weights"], image) for image in images]
    np.testing.assert_allclose(layer.up(np, own, images), expected, rtol=1e-3, atol=1e-7)


def test_flat_patches_are_silent_and_a_sharp_posterior_stays_finite():
    layer, images = Convolutional(window=2, sensitivity=1e6), np.full((1, 1, 2, 4), 0.3, np.float32)
    images[..., 0] = 1
    activity = layer.up(np, layer.start(Shape(1, 2, 4), 0, np.random.default_rng(0)), images)
    np.testing.assert_allclose(activity.sum(axis=1)[0, 0], [0.7, 0, 0], atol=1e-6)


@given(seeds, st.integers(1, 4), st.integers(1, 3))
def test_pooling_sums_regions_and_takes_the_root(seed, window, stride):
    below = np.random.default_rng(seed).random((2, 3, 7, 5), np.float32)
    regions = np.lib.stride_tricks.sliding_window_view(below, (window, window), axis=(2, 3))
    expected = regions[:, :, ::stride, ::stride].sum(axis=(4, 5)) ** 0.5
    layer = Pooling(window=window, stride=stride, taper=False)
    np.testing.assert_allclose(layer.up(np, {}, below), expected, rtol=1e-5)
    assert layer.shape_above(Shape(3, 7, 5)) == expected.shape[1:]


def test_a_taper_is_a_gaussian_and_no_window_means_the_whole_image():
    below = np.zeros((1, 1, 10, 10), np.float32)
    below[0, 0, 1, 4] = 2  # 3.5 and 0.5 from the middle; the deviation is 3.
    tapered = Pooling(window=10, root=False).up(np, {}, below)
    assert tapered.item() == pytest.approx(2 * np.exp(-12.5 / 18))
    assert Pooling().up(np, {}, below + 1).item() == pytest.approx(102**0.5)


def test_winnowing_keeps_the_units_with_at_least_the_median_of_hits():
    own, below = {"hits": np.array([4, 9, 0, 5, 7])}, np.arange(5.0).reshape(1, 5, 1, 1)
    kept = Winnowing().up(np, own, below)
    assert kept.ravel().tolist() == [1, 3, 4]
    assert Winnowing().down(own, kept, Shape(5, 1, 1)).ravel().tolist() == [0, 1, 0, 3, 4]
    assert Winnowing().kept({"hits": np.array([1, 1, 1, 2])}).tolist() == [0, 3]


def test_columns_are_joined_by_name_at_their_lengths():
    layer = Columns(columns={"b": [], "a": [Brightness()]}, lengths={"b": 10})
    joined = layer.joined(np, [np.array([[3.0, 4]]), np.array([[0.0, 2, 0]])])
    np.testing.assert_allclose(joined.ravel(), [0.6, 0.8, 0, 10, 0])


def test_going_down_stitches_overlapping_patches():
    layer = Convolutional(rows=1, cols=2, window=2, normalise=False)
    weights = np.array([[1.0, 2, 3, 4], [10, 20, 30, 40]]).reshape(2, 1, 2, 2)
    activity = np.array([[5.0, 0], [0, 0.1]]).reshape(1, 2, 1, 2)
    image = layer.down({"weights": weights}, activity, Shape(1, 2, 3))
    np.testing.assert_allclose(image[0, 0], [[1, 6, 20], [3, 17, 40]])


def two_units(weights):
    return Map(lattice=Lattice(1, 2), weights=weights, label_weights=np.eye(2))


def test_lvq_pulls_the_right_unit_and_pushes_the_wrong_one():
    som = two_units([[-1.0], [1.0]])
    refine(som, np.zeros((1, 1), np.float32), np.array([0]), 0.25, 0, np.random.default_rng(0))
    # On the border 4 g (1 - g) is 1, so each moves 0.25 / 1.25 of its distance.
    np.testing.assert_allclose(som.weights.ravel(), [-0.8, 1.2])


@given(seeds, st.floats(0.01, 1e6))
def test_no_rate_makes_lvq_throw_a_unit_away(seed, rate):
    rng = np.random.default_rng(seed)
    tokens, som = rng.random((400, 3), np.float32), two_units(rng.random((2, 3)))
    refine(som, tokens, rng.integers(2, size=400), rate, 0, rng)
    assert abs(som.weights).max() < 20


def test_lvq_leaves_a_map_of_one_class_alone():
    som = two_units([[0.25], [0.75]])
    som.label_weights[:] = [1, 0]
    refine(som, np.full((4, 1), 0.5, np.float32), np.arange(4) % 2, 1, 0, np.random.default_rng(0))
    assert som.weights.ravel().tolist() == [0.25, 0.75]


@given(seeds)
def test_a_copy_is_the_same_picture_a_little_moved(seed):
    rng, images = np.random.default_rng(seed), np.zeros((3, 21, 31, 2), np.float32)
    images[:, 8:13, 13:18] = [1, 0.5]
    np.testing.assert_allclose(distorted(images, 0, rng), images, atol=1e-6)
    copies = distorted(images, 0.1, rng)
    assert not np.allclose(copies[0], copies[1])
    np.testing.assert_allclose(copies[..., 0], 2 * copies[..., 1], atol=1e-6)
    np.testing.assert_allclose(copies[..., 0].sum(axis=(1, 2)), 25, rtol=0.35)
