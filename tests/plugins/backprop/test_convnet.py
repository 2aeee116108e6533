from importlib.util import find_spec

import numpy as np
import pytest

import cogloop
from cogloop import InputError
from cogloop_backprop import ConvNet, DescribingConvNet

pytestmark = pytest.mark.skipif(not find_spec("tensorflow"), reason="needs its extra")

IMAGES = np.random.default_rng(0).random((10, 9, 6, 3), np.float32)


def test_it_learns_as_the_same_net_in_keras_does():
    import keras
    from keras import layers

    learner, targets = ConvNet(filters=[4, 3], hidden=7, batch=4, rate=0.01), np.arange(10) % 3
    first, last = (
        cogloop.train(learner, IMAGES, targets=targets, epochs=n, order="fixed") for n in (0, 3)
    )
    peer = keras.Sequential([keras.Input(IMAGES.shape[1:])])
    for filters in learner.filters:
        peer.add(layers.Conv2D(filters, 5, padding="same", activation="relu"))
        peer.add(layers.MaxPool2D(padding="same"))
    for layer in (layers.Flatten(), layers.Dense(7, "relu"), layers.Dense(3, "softmax")):
        peer.add(layer)
    peer.set_weights([first.arrays[name] for name in learner.declare_weights()])
    peer.compile(keras.optimizers.Adam(0.01, epsilon=1e-9), "sparse_categorical_crossentropy")
    peer.fit(IMAGES, targets, batch_size=4, epochs=3, shuffle=False, verbose=0)
    probability = last.respond(IMAGES)["probability"]
    np.testing.assert_allclose(probability, peer(IMAGES), atol=1e-3)
    assert abs(probability - first.respond(IMAGES)["probability"]).max() > 0.03


def test_the_defaults_are_the_net_of_figure_5_3():
    model = cogloop.train(ConvNet(), np.zeros((10, 28, 28)), targets=range(10), epochs=0)
    shapes = [each.shape for name, each in model.arrays.items() if name.endswith("weights")]
    assert shapes == [(5, 5, 1, 32), (5, 5, 32, 64), (7 * 7 * 64, 1024), (1024, 10)]


def test_each_word_of_a_description_gets_an_output():
    targets = np.array(["box + red", "ball + red", "box + blue"])[np.arange(10) % 3]
    learner = DescribingConvNet(filters=[4], hidden=30, rate=0.02)
    model = cogloop.train(learner, IMAGES, targets=targets, epochs=80)
    given = model.respond(IMAGES, "outputs", "prediction")
    assert given["prediction"].values.tolist() == targets.tolist()
    expected = [[word in each for word in ("box", "red", "ball", "blue")] for each in targets]
    np.testing.assert_allclose(given["outputs"], expected, atol=0.1)
    # A blue ball was never taught, and "blue" must not turn the category into a box.
    model.arrays["output_weights"] = np.zeros((30, 4), np.float32)
    model.arrays["output_bias"] = np.array([0, -9, 1, 9], np.float32)
    assert model.respond(IMAGES[:1])["prediction"].item() == "ball + red"


def test_what_it_cannot_take_is_refused():
    with pytest.raises(InputError, match="takes images"):
        cogloop.train(ConvNet(), np.eye(2), targets=[0, 1])
    with pytest.raises(InputError, match="dense layer would have more than"):
        cogloop.train(ConvNet(), np.zeros((2, 400, 400)), targets=[0, 1])
    with pytest.raises(InputError, match="same number of words"):
        cogloop.train(DescribingConvNet(), IMAGES[:2], targets=["a + b", "c"])
