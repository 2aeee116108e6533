"""The layers and options that photographs need, against equations, SciPy and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

import cogloop
from cogloop import InputError
from cogloop_convsom import (
    Convolutional,
    ConvSOM,
    Damping,
    Mirroring,
    PatchWhitening,
    Pooling,
    Shape,
    Top,
    reconstruct,
    soft_lvq,
)
from cogloop_som import Lattice, Map

seeds = st.integers(0, 2**32 - 1)
TOP = Top(rows=2, cols=2, epochs=2, lvq_epochs=1)


def smooth_images(count=80, seed=0):
    noise = np.random.default_rng(seed).random((count, 6, 7, 2))
    return (noise.cumsum(axis=1).cumsum(axis=2) / 42).astype(np.float32)


def train(*layers, top=TOP):
    learner = ConvSOM(layers=[*layers, top])
    return cogloop.train(learner, smooth_images(), targets=np.arange(80) % 2)


def activity(model, name, images):
    return model.respond(images, name)[name].values


def patches_of(images, window):
    """Over (patch, feature), from images over (item, y, x, channel)."""
    cut = np.lib.stride_tricks.sliding_window_view(images, (window, window), axis=(1, 2))
    return cut.reshape(-1, images.shape[3] * window**2)


def up(layer, seed):
    """Random patches, a layer's random weights, and its activity over (patch, unit)."""
    rng = np.random.default_rng(seed)
    images, own = rng.random((2, 4, 5, 3), np.float32), layer.start(Shape(3, 4, 5), 0, rng)
    given = np.moveaxis(layer.up(np, own, np.moveaxis(images, -1, 1)), 1, -1)
    units = len(own["weights"])
    return patches_of(images, 2), own["weights"].reshape(units, -1), given.reshape(-1, units)


@given(seeds, st.floats(-0.5, 0.5), st.booleans(), st.booleans())
def test_rectified_activity_follows_its_equation(seed, threshold, normalise, squared):
    options = {"threshold": threshold, "normalise": normalise, "squared": squared}
    layer = Convolutional(rows=2, cols=3, window=2, activity="rectified", **options)
    patches, weights, given = up(layer, seed)
    patches = patches - normalise * patches.mean(axis=1, keepdims=True)
    cosines = 1 - cdist(patches, weights, "cosine")
    expected = np.linalg.norm(patches, axis=1)[:, None] * (cosines - threshold).clip(min=0)
    np.testing.assert_allclose(given, expected ** (1 + squared), atol=1e-4)


@settings(deadline=None)
@given(seeds, st.sampled_from([0.1, 0.5, 1, 3, None]))
def test_activity_under_another_distance(seed, order):
    options = {"distance": "minkowski" if order else "cosine", "order": order, "sensitivity": 0.3}
    layer = Convolutional(rows=2, cols=3, window=2, normalise=False, activity="gaussian", **options)
    patches, weights, given = up(layer, seed)
    if order:
        costs = cdist(patches, weights, "minkowski", p=order) ** order
    else:
        costs = 2 * cdist(patches, weights, "cosine")
    np.testing.assert_allclose(given, np.exp(-0.3 * costs), rtol=1e-4)


def test_the_top_map_answers_by_its_own_distance():
    model, images = train(top=TOP.changed(distance="minkowski", order=0.5)), smooth_images(300, 1)
    given = model.respond(images, "winner", "features", "top")
    features, weights = given["features"].values, model.state["top_weights"].values
    nearest = cdist(features, weights, "minkowski", p=0.5).argmin(axis=1)
    assert (given["winner"].values == nearest).all()
    assert (given["top"].values[:, 0, 0].argmax(axis=1) == nearest).all()
    assert (cdist(features, weights).argmin(axis=1) != nearest).any()
    with pytest.raises(InputError, match="goes with"):
        Top(order=0.5)


def test_the_label_can_be_reconstructed_from_all_units():
    model = train(top=TOP.changed(answer="reconstruction", sensitivity=50))
    given = model.respond(smooth_images(30, 1), "top", "prediction", "label_weights")
    expected = given["top"].values[:, 0, 0] @ model.state["top_label_weights"].values
    np.testing.assert_allclose(given["label_weights"], expected, atol=1e-4)
    assert (given["prediction"].values == expected.argmax(axis=1)).all()


def test_a_minibatch_replaces_the_weights():
    model = train(top=Top(rows=1, cols=1, minibatch=1, lvq_epochs=0, epochs=1))
    features = activity(model, "features", smooth_images())
    assert cdist(model.state["top_weights"].values, features).min() < 1e-6
    assert model.state["top_hits"].item() == 80


def test_padding_is_a_border_of_zeros():
    layer, rng = Convolutional(window=3, stride=2, padding=1), np.random.default_rng(0)
    images, own = rng.random((1, 2, 5, 6), np.float32), layer.start(Shape(2, 5, 6), 0, rng)
    bordered = np.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1)])
    given = layer.up(np, own, images)
    np.testing.assert_array_equal(given, layer.changed(padding=0).up(np, own, bordered))
    assert layer.down(own, given, Shape(2, 5, 6)).shape == images.shape


def test_a_sampled_unit_is_one_of_the_patches():
    model = train(Convolutional(rows=2, cols=3, window=2, normalise=False, sampled=True))
    weights = model.state["convolutional_1_weights"].values.reshape(6, -1)
    assert cdist(weights, patches_of(smooth_images(), 2)).min(axis=1).max() == 0


def test_patch_whitening_gives_scikit_learns_components_and_is_undone_on_the_way_down():
    images, model = smooth_images(), train(PatchWhitening(window=2, normalise=False, floor=0.2))
    peer = PCA().fit(patches := patches_of(images, 2).astype(float))
    deviations = np.sqrt(peer.explained_variance_ / peer.explained_variance_.mean() + 0.2)
    given = activity(model, "patch_whitening_1", images)
    expected = abs(peer.transform(patches)) / deviations
    np.testing.assert_allclose(abs(given).reshape(-1, 8), expected, atol=1e-3)
    network, two = model.learner.network(model.shape), np.moveaxis(given[:2], -1, 1)
    back = np.moveaxis(network.down(model.arrays, "patch_whitening_1", two), 1, -1)
    np.testing.assert_allclose(back[0] - back[1], images[0] - images[1], atol=1e-5)


def test_normalised_patches_ignore_brightness():
    images, model = smooth_images(), train(PatchWhitening(window=3))
    dark, light = (activity(model, "patch_whitening_1", images / 2 + add) for add in (0, 0.4))
    np.testing.assert_allclose(dark, light, atol=1e-3)


def test_damping_shrinks_the_largest_components_to_the_last_and_can_be_undone():
    images, model = smooth_images(), train(Damping(components=3, power=1))
    rows = np.moveaxis(images, -1, 1).reshape(80, -1)
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    given = activity(model, "damping_1", images)[:, 0, 0]
    before, after = (PCA(20).fit(each).singular_values_ for each in (rows, given))
    assert before[0] > 1.2 * before[2]
    np.testing.assert_allclose(after, before.clip(max=before[2]), rtol=0.12)
    network = model.learner.network(model.shape)
    back = network.down(model.arrays, "damping_1", given[..., None, None])
    np.testing.assert_allclose(back.reshape(80, -1), rows, atol=1e-5)


def test_above_mirroring_an_image_and_its_mirror_image_are_the_same(tmp_path):
    below = PatchWhitening(window=3), Convolutional(rows=3, cols=3, window=1), Pooling(window=3)
    model, images = train(*below, Mirroring(), Damping(components=4)), smooth_images(70, 1)
    plain, mirrored = (
        model.respond(each, "pooling_1", "mirroring_1", "features")
        for each in (images, images[:, :, ::-1])
    )
    a, b = plain["pooling_1"].values, mirrored["pooling_1"].values
    assert not np.allclose(a, b)
    np.testing.assert_allclose(plain["mirroring_1"], np.concatenate([a + b, abs(a - b)], -1) / 2)
    np.testing.assert_allclose(plain["features"], mirrored["features"], atol=1e-6)
    assert reconstruct(model, "convolutional_1").shape == (9, 3, 3, 2)
    model.save(tmp_path / "model")
    assert cogloop.load(tmp_path / "model").respond(images).identical(model.respond(images))


def test_soft_lvq_moves_each_unit_by_its_activity_and_shares_the_step_within_a_class():
    labels = np.eye(2)[[0, 0, 1]]
    som = Map(lattice=Lattice(1, 3), weights=np.tile([1.0, 0], (3, 1)), label_weights=labels)
    token, rng = np.array([[0, 5]], np.float32), np.random.default_rng(0)
    soft_lvq.refine(som, token, np.array([0]), 0.6, 0, rng, 25)
    # Both classes are as likely, so a right unit moves 1/2 - 1/4, and half of the other's step.
    np.testing.assert_allclose(som.weights[:, 1] / som.weights[:, 0], [0.225, 0.225, -0.3], 1e-6)


def test_soft_lvq_gives_every_class_a_unit_or_says_that_it_cannot():
    top = Top(rows=2, cols=3, distance="cosine", lvq="soft", eta=0)
    images, learner = smooth_images(), ConvSOM(layers=[top])
    model = cogloop.train(learner, images, targets=np.arange(80).clip(max=5))
    assert sorted(model.state["top_label_weights"].values.argmax(axis=1)) == [*range(6)]
    with pytest.raises(InputError, match="6 units for 7 classes"):
        cogloop.train(learner, images, targets=np.arange(80) % 7)


def test_soft_lvq_adjusts_its_settings_to_the_number_of_images():
    def weights(**settings):
        top = Top(rows=2, cols=3, distance="cosine", lvq="soft", **settings)
        model = cogloop.train(ConvSOM(layers=[top]), smooth_images(), targets=np.arange(80) % 3)
        return model.arrays["top_weights"]

    # A 64th of the images gives a quarter of the sensitivity, and eight times the rate.
    adjusted = weights(sensitivity=12, lvq_rate=0.01, reference_images=80 * 64)
    np.testing.assert_allclose(adjusted, weights(sensitivity=3, lvq_rate=0.08), atol=1e-5)
    assert not np.allclose(adjusted, weights(sensitivity=12, lvq_rate=0.01), atol=1e-3)


def test_a_sample_of_the_images_keeps_their_classes():
    classes = np.repeat([0, 1], 40)
    images = np.eye(2)[classes][:, None, :].repeat(2, axis=1)
    model = cogloop.train(ConvSOM(layers=[TOP.changed(most_images=30)]), images, targets=classes)
    assert model.arrays["top_hits"].sum() == 30
    assert model.respond(images)["prediction"].values.tolist() == classes.tolist()
