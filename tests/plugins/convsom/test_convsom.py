import tracemalloc
from importlib.util import find_spec

import numpy as np
import pytest

import cogloop
from cogloop import InputError
from cogloop_basics import MNIST
from cogloop_convsom import (
    Columns,
    Convolutional,
    ConvSOM,
    Damping,
    Mirroring,
    PatchWhitening,
    Pooling,
    Top,
    Whitening,
    Winnowing,
    reconstruct,
)

SMALL = [Convolutional(rows=3, cols=4, window=3), Pooling(), Top(rows=3, cols=2)]


def bars(count, seed):
    """A bar that lies or stands, anywhere in a noisy image."""
    rng = np.random.default_rng(seed)
    images, classes = 0.1 * rng.random((count, 11, 14)), rng.choice(["upright", "flat"], count)
    for image, kind, (y, x) in zip(images, classes, rng.integers(1, 6, (count, 2)), strict=True):
        image[y : y + (1 if kind == "flat" else 5), x : x + (5 if kind == "flat" else 1)] += 0.8
    return images, classes


def train(layers=SMALL, count=60, seed=0, **options):
    images, classes = bars(count, 0)
    return cogloop.train(ConvSOM(layers=layers, **options), images, targets=classes, seed=seed)


def accuracy(model):
    images, classes = bars(200, 1)
    return np.mean(model.respond(images)["prediction"].values == classes)


def test_pooling_lets_it_name_a_bar_wherever_it_is():
    assert accuracy(train(count=16)) == 1
    assert accuracy(train(SMALL[-1:], count=16)) < 0.9


def test_only_the_top_map_sees_the_label():
    images, classes = bars(60, 0)
    one, other = (
        cogloop.train(ConvSOM(layers=SMALL), images, targets=each).state
        for each in (classes, np.roll(classes, 7))
    )
    assert one["convolutional_1_weights"].equals(other["convolutional_1_weights"])
    assert not one["top_weights"].equals(other["top_weights"])


def test_threads_change_nothing(monkeypatch):
    layers, states = [Convolutional(window=3), *SMALL[1:2], Top(rows=3, cols=2, copies=1)], []
    for threads in "13":
        monkeypatch.setenv("COGLOOP_THREADS", threads)
        states.append(train(layers, count=600).state)
    assert states[0].identical(states[1])


def test_each_layer_is_a_stage_and_can_be_compared(tmp_path):
    images, classes = bars(30, 0)
    np.savez(tmp_path / "bars.npz", images=images, labels=classes)
    layers = [
        SMALL[0].changed(epochs=2),
        Winnowing(),
        Pooling(name="gist"),
        Top(epochs=1, lvq_epochs=1),
    ]
    trace = cogloop.run(
        {
            "stimulus": {"kind": "images", "path": tmp_path / "bars.npz"},
            "learner": ConvSOM(target="class", layers=layers),
            "probes": {
                "accuracy": {"kind": "accuracy", "every": 1},
                "edges": {"kind": "response", "variable": "winnowing_1"},
                "alike": {"kind": "similarity", "variable": "gist", "against": "class"},
            },
        }
    )
    stages = trace["accuracy"]["training_stage"].values.tolist()
    assert stages == ["convolutional_1"] * 2 + ["winnowing_1", "top", "top"]
    assert trace["edges"]["winnowing_1"].shape == (1, 30, 9, 12, 6)
    assert trace["alike"]["r"].item() > 0.8


def test_a_layers_activity_for_all_images_is_never_held(monkeypatch):
    monkeypatch.setenv("COGLOOP_THREADS", "1")
    layers = [Convolutional(rows=20, cols=20, window=3, patches=2000, epochs=2), *SMALL[1:]]
    train(layers)  # Compiling takes memory too.
    tracemalloc.start()
    given = train(layers, count=1000).respond(bars(1000, 1)[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "convolutional_1" not in given
    assert peak < 1000 * 400 * 9 * 12 * 4 / 4


def test_a_label_goes_back_down_to_its_mean_image():
    images, classes = bars(60, 0)
    model = train([Top(rows=4, cols=4, unit_length=False, eta=100, lvq_epochs=0, sigma_end=0.01)])
    for label in ("flat", "upright"):
        image = reconstruct(model).sel(target=label, channel=0)
        np.testing.assert_allclose(image, images[classes == label].mean(axis=0), atol=1e-5)


def test_whitening_gives_scikit_learns_components_and_is_undone_on_the_way_down():
    from sklearn.decomposition import PCA

    images = bars(60, 0)[0]
    rows = images.reshape(60, -1) / np.linalg.norm(images, axis=(1, 2))[:, None]
    peer, model = PCA(5).fit(rows), train([Whitening(components=5), SMALL[2]])
    scale = (peer.explained_variance_ / peer.explained_variance_[0]) ** 0.25
    given = model.respond(images, "whitening_1")["whitening_1"].values[:, 0, 0]
    np.testing.assert_allclose(abs(given), abs(peer.transform(rows)) / scale, atol=1e-4)
    back = model.learner.network(model.shape).down(
        model.arrays, "whitening_1", given[..., None, None]
    )
    np.testing.assert_allclose(
        back.reshape(60, -1), peer.inverse_transform(peer.transform(rows)), atol=1e-4
    )


def test_a_units_image_is_the_part_that_it_sees():
    second = Convolutional(rows=2, cols=1, window=2)
    model = train([SMALL[0], Pooling(window=3, stride=2, taper=False), second, SMALL[2]])
    first = reconstruct(model, "convolutional_1")
    weights = model.state["convolutional_1_weights"].values
    np.testing.assert_allclose(first[..., 0], weights[:, 0], atol=1e-6)
    assert reconstruct(model, "convolutional_2").shape == (2, 7, 7, 1)
    assert reconstruct(model, "top").shape == (6, 11, 14, 1)
    with pytest.raises(InputError, match="did you mean 'convolutional_1'"):
        reconstruct(model, "convolution_1")


def test_columns_keep_their_order_in_a_saved_model(tmp_path):
    columns = {"wide": SMALL[:2], "blur": [Pooling(window=4)]}
    model, images = train([Columns(columns=columns), SMALL[2]]), bars(9, 1)[0]
    model.save(tmp_path / "model")
    assert cogloop.load(tmp_path / "model").respond(images).identical(model.respond(images))
    assert reconstruct(model).shape == (2, 11, 14, 1)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        (
            '["convolutional", {kind = "pooling", window = 29}, "top"]',
            "learner.layers.1.window: the layer 'pooling_1' cannot take 28 x 28 x 100: 29 is more",
        ),
        (
            '[{kind = "columns", columns.form = [{kind = "convolutional", window = 33}]}, "top"]',
            "layers.0.columns.form.0.window: the layer 'form_convolutional_1' cannot take 32 x 32",
        ),
        ('["brightness", {kind = "convolutional", window = 1}, "top"]', "has no contrast"),
        ('["convolutional"]', 'must end with a layer of the kind "top"'),
        ('["top", "top"]', "the name 'top' is taken"),
        ("[]", 'must end with a layer of the kind "top"'),
        ('[{kind = "pooling", name = "winner"}, "top"]', "the name 'winner' is a response's"),
        ('[{kind = "top", rows = 1000, cols = 1000}]', "weights that a map can have"),
        ('["convolutional", {kind = "top", copies = 100}]', "the layer 'top' would learn from"),
    ],
)
def test_layers_that_do_not_fit_are_refused_by_name(cli, tmp_path, layers, message):
    (tmp_path / "s.toml").write_text(
        'stimulus = {kind = "shapes", count = 200, test_per_kind = 1}\n'
        f'learner = {{kind = "convsom", target = "shape", layers = {layers}}}\n'
    )
    status, _, errors = cli("check", "s.toml")
    assert status == 2
    assert message in errors


def test_vectors_and_blank_images_are_refused():
    with pytest.raises(InputError, match="takes images"):
        cogloop.train(ConvSOM(), np.eye(4), targets=[*"abab"])
    with pytest.raises(InputError, match="'convolutional_1' has nothing to learn from"):
        cogloop.train(ConvSOM(layers=SMALL), np.ones((4, 5, 5)), targets=[*"abab"])


@pytest.mark.skipif(not find_spec("tensorflow"), reason="needs its extra")
def test_tensorflow_runs_the_layers_as_the_cpu_does():
    gaussian = Convolutional(rows=2, cols=2, window=2, activity="gaussian", sensitivity=1)
    columns = {"a": [SMALL[0], Winnowing(), Pooling(window=4), gaussian], "b": ["brightness"]}
    rectified = Convolutional(rows=2, cols=2, window=1, activity="rectified", squared=True)
    columns["c"] = [PatchWhitening(window=3, padding=1), rectified, Mirroring()]
    columns["d"] = [gaussian.changed(distance="minkowski"), Damping(components=3)]
    model, images = (
        train([Columns(columns=columns), Whitening(components=9), SMALL[2]]),
        bars(9, 1)[0],
    )
    names = model.learner.declare_responses()
    expected = model.responses(images, names)
    model.learner = model.learner.changed(engine="tensorflow")
    for name, values in model.responses(images, names).items():
        np.testing.assert_allclose(values, expected[name], rtol=1e-3, atol=1e-4, err_msg=name)
    assert accuracy(train(engine="tensorflow")) == 1


def test_on_a_sample_of_mnist_the_layers_beat_raw_pixels(real_data):
    real_data("mnist")
    items = MNIST(train_per_class=200, test_per_class=100).items()
    test, errors = items.select("test"), []
    for learner in (ConvSOM(target="class"), ConvSOM(target="class", layers=["top"])):
        model = cogloop.train(learner, items.select("train"))
        named = model.respond(test)["prediction"].values
        errors.append(np.mean(named != test.label("class")))
    assert errors[0] < errors[1] / 2
