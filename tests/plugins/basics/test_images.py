import gzip
import struct
from zlib import compress, crc32

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

import cogloop
from cogloop import InputError
from cogloop_basics import MNIST, Images, Shapes

PIXELS = np.random.default_rng(0).integers(256, size=(9, 4, 6), dtype=np.uint8)
CLASSES = np.array([7, 2, 7, 7, 5, 2, 2, 5, 7], np.uint8)
NAMES = "train-images-idx3", "train-labels-idx1", "t10k-images-idx3", "t10k-labels-idx1"
PARTS = PIXELS[:6], CLASSES[:6], PIXELS[6:], CLASSES[6:]


def idx(values):
    return struct.pack(f">HBB{values.ndim}I", 0, 8, values.ndim, *values.shape) + values.tobytes()


@pytest.fixture
def folder(tmp_path):
    for name, values in zip(NAMES, PARTS, strict=True):
        (tmp_path / f"{name}-ubyte").write_bytes(idx(values))
    return tmp_path


def save(folder, name, pixels, **options):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(
        folder / name, **options
    )


def assert_is_the_set(items):
    np.testing.assert_allclose(items.values, PIXELS[..., None] / 255, rtol=1e-6)
    assert items.label("class").tolist() == CLASSES.tolist()
    assert items.held_out.tolist() == [False] * 6 + [True] * 3


def test_idx_files_read_the_same_gzipped_or_renamed(folder):
    assert_is_the_set(Images(path=folder).items())
    for file in list(folder.iterdir()):
        other = file.with_name(file.name.replace("-idx", ".idx").upper() + ".gz")
        other.write_bytes(gzip.compress(file.read_bytes()))
        file.unlink()
    assert_is_the_set(Images(path=folder).items())


@pytest.mark.parametrize(
    "scaled", [lambda x: x, lambda x: x / 255, np.float32, lambda x: x * np.uint16(257)]
)
@pytest.mark.parametrize(
    "keys",
    ["X_train y_train X_test y_test", "train_images train_labels test_images test_labels"],
)
def test_an_npz_reads_the_same_on_any_usual_scale(tmp_path, keys, scaled):
    parts = scaled(PARTS[0]), PARTS[1][:, None], scaled(PARTS[2]), PARTS[3]
    np.savez_compressed(tmp_path / "a.npz", **dict(zip(keys.split(), parts, strict=True)))
    assert_is_the_set(Images(path=tmp_path / "a.npz").items())


@pytest.mark.parametrize(
    ("options", "training", "test"),
    [
        ({"classes": [7, 5]}, [0, 2, 3, 4], [7, 8]),
        ({"validation": 2}, [0, 1, 2, 3], [4, 5]),
        ({"validation": 2, "classes": 2}, [1], [5]),
        ({"train_per_class": 1, "test_per_class": 1}, [0, 1, 4], [6, 7, 8]),
    ],
)
def test_subsets(folder, options, training, test):
    items = Images(path=folder, **options).items()
    assert [items.select(part).names.tolist() for part in ("train", "test")] == [training, test]
    np.testing.assert_allclose(items.values[..., 0], PIXELS[training + test] / 255, rtol=1e-6)


def test_flattened_images_suit_a_learner_of_vectors(folder):
    scenario = {"stimulus": Images(path=folder), "learner": "som", "probes": {"state": "state"}}
    with pytest.raises(InputError, match="flatten"):
        cogloop.run(scenario)
    flat = Images(path=folder, transforms="flatten")
    np.testing.assert_allclose(flat.items().values, PIXELS.reshape(9, 24) / 255, rtol=1e-6)
    assert cogloop.run(scenario | {"stimulus": flat})["state"]["weights"].shape == (1, 100, 24)


def test_pictures_as_people_save_them(tmp_path):
    grey = PIXELS[0]
    save(tmp_path, "007/a.png", grey)
    save(tmp_path, "007/b.TIF", grey * np.uint16(257))
    save(tmp_path, "007/deeper/c.png", grey * np.uint16(257))
    save(tmp_path, "007/d.bmp", np.dstack([grey] * 3))
    save(tmp_path, "007/e.gif", grey)
    save(tmp_path, "007/f.png", np.dstack([0 * grey, 255 - grey]))  # Black ink on nothing.
    exif = Image.Exif()
    exif[0x0112] = 6
    save(tmp_path, "007/g.png", np.rot90(grey), exif=exif)
    save(tmp_path, "NA/large.png", np.full((40, 30), 51, np.uint8))
    save(tmp_path, "preview.png", grey)
    for stray in ("007/._a.png", "007/Thumbs.db", "NA/notes.txt", ".DS_Store"):
        (tmp_path / stray).write_text("no picture")
    items = Images(path=tmp_path).items()
    assert items.label("class").tolist() == ["007"] * 7 + ["NA"]
    assert items.names[3] == "007/deeper/c.png"
    expected = [*[grey / 255] * 7, np.full((4, 6), 0.2)]
    np.testing.assert_allclose(items.values, np.array(expected)[..., None], atol=1e-6)
    with pytest.raises(InputError, match="in order of class"):
        Images(path=tmp_path, validation=2).items()


def test_colour_size_and_a_test_part(tmp_path):
    save(tmp_path, "Train/a/1.png", np.full((2, 2), 255, np.uint8))
    save(tmp_path, "Train/b/1.png", np.full((5, 3, 3), (255, 0, 0), np.uint8))
    save(tmp_path, "Test/a/1.png", np.zeros((2, 2, 4), np.uint8))
    items = Images(path=tmp_path, size=[3, 4], background=0.5).items()
    assert (items.values.shape, items.held_out.tolist()) == ((3, 3, 4, 3), [False, False, True])
    np.testing.assert_allclose(items.values[:, 1, 1], [[1, 1, 1], [1, 0, 0], [0.5] * 3])
    grey = Images(path=tmp_path, grey=True, classes="b").items()
    np.testing.assert_allclose(grey.values, np.full((1, 5, 3, 1), 0.299))


@pytest.mark.parametrize("parts", ["training testing", "train val", "zip/Train zip/test zip/val"])
def test_folders_of_parts_are_not_taken_for_classes(tmp_path, parts):
    for part in parts.split():
        save(tmp_path, f"{part}/car/1.png", PIXELS[0])
        save(tmp_path, f"{part}/train/1.png", PIXELS[1])
    items = Images(path=tmp_path).items()
    assert items.label("class").tolist() == ["car", "train"] * 2
    assert items.select("test").names[0] == f"{parts.split()[1]}/car/1.png"
    assert not Images(path=tmp_path / parts.split()[0]).items().held_out.any()


def test_every_opacity_stays_in_range_and_fractions_keep_their_scale(tmp_path):
    opacity = np.arange(256, dtype=np.uint8).reshape(16, 16)
    save(tmp_path, "a/1.png", np.dstack([np.full_like(opacity, 255), opacity]))
    assert Images(path=tmp_path).items().span == (1, 1)
    np.savez(tmp_path / "a.npz", x=PIXELS / 100, y=CLASSES)
    np.testing.assert_allclose(
        Images(path=tmp_path / "a.npz").items().values[..., 0], PIXELS / 100, rtol=1e-6
    )


def tiff(pixels, photometric=1):
    """An uncompressed TIFF of any depth, as Pillow cannot write them all."""
    height, width, channels = np.atleast_3d(pixels).shape
    kind = "uif".index(pixels.dtype.kind) + 1
    tags = {256: width, 257: height, 258: 8 * pixels.itemsize, 259: 1, 262: photometric, 273: 8}
    tags |= {277: channels, 278: height, 279: pixels.nbytes, 339: kind}
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    start = b"II*\0" + struct.pack("<I", 8 + pixels.nbytes)
    return start + pixels.tobytes() + struct.pack("<H", len(tags)) + entries + bytes(4)


def deep_png(pixels):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", crc32(kind + data))

    header = struct.pack(">IIBBBBB", *pixels.shape[1::-1], 16, 2, 0, 0, 0)
    data = compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")
    )


DEEP = PIXELS[0] * np.uint16(257)


@pytest.mark.parametrize("pixels", [PIXELS[0], DEEP])
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, -1)])
def test_a_turned_tiff_is_set_upright(tmp_path, orientation, turns, compression, pixels):
    options = {"tiffinfo": {274: orientation}, "compression": compression}
    save(tmp_path, "a/1.tif", np.rot90(pixels, turns), **options)
    values = Images(path=tmp_path).items().values
    np.testing.assert_allclose(values[0, ..., 0], PIXELS[0] / 255, rtol=1e-6)


@pytest.mark.parametrize(
    "content",
    [tiff(~PIXELS[0], 0), tiff(~DEEP, 0), tiff(PIXELS[0] / np.float32(255))],
    ids=["8 bits, white is zero", "16 bits, white is zero", "fractions"],
)
def test_a_tiff_is_on_the_usual_scale(tmp_path, content):
    (tmp_path / "1.tif").write_bytes(content)
    values = Images(path=tmp_path).items().values
    np.testing.assert_allclose(values[0, ..., 0], PIXELS[0] / 255, atol=1e-6)


UNSCALED = {
    "colour.tif": (tiff(np.dstack([DEEP] * 3), 2), "several channels of 16 bits"),
    "colour.png": (deep_png(np.dstack([DEEP] * 3)), "several channels of 16 bits"),
    "colour.ppm": (b"P6 1 1 65535\n" + bytes(6), "several channels of 16 bits"),
    "fractions.tif": (tiff(np.float32(PIXELS[0])), "full scale is unknown"),
    "long.tif": (tiff(np.uint32(PIXELS[0])), "full scale is unknown"),
    "signed.tif": (tiff(np.int16(PIXELS[0])), "full scale is unknown"),
}


@pytest.mark.parametrize("name", UNSCALED)
def test_a_picture_that_cannot_be_read_whole_is_refused_by_name(tmp_path, name):
    content, cause = UNSCALED[name]
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        Images(path=tmp_path).items()


@pytest.mark.parametrize("name", ["stack.tif", "film.gif"])
def test_further_pages_are_not_passed_over(tmp_path, name):
    save(
        tmp_path, name, PIXELS[0], save_all=True, append_images=[*map(Image.fromarray, PIXELS[1:3])]
    )
    with pytest.raises(InputError, match=f"{name}: has 3 pages"):
        Images(path=tmp_path).items()


def folders_of(root, *names):
    for name in names:
        save(root, f"{name}/1.png", PIXELS[0])
    return root


def test_a_class_is_spelt_as_in_the_training_part(tmp_path):
    items = Images(
        path=folders_of(tmp_path, "train/cat", "train/dog", "test/Cat", "test/DOG")
    ).items()
    assert items.label("class").tolist() == ["cat", "dog"] * 2


@pytest.mark.parametrize(
    ("test", "message"),
    [("test", "lie in no class's folder"), ("test/cats", "classes cats, which")],
)
def test_test_classes_that_training_lacks_are_asked_about(tmp_path, test, message):
    folders_of(tmp_path, "train/cat", "train/dog", test)
    with pytest.raises(InputError, match=message):
        Images(path=tmp_path).items()
    assert len(Images(path=tmp_path, novel_classes=True).items()) == 3


def test_accents_stored_apart_match_and_sort_as_composed_ones(tmp_path):
    folders_of(tmp_path, "cafe\u0301", "caff", "Zoo")
    assert Images(path=tmp_path).items().label("class").tolist() == ["Zoo", "caff", "café"]
    for typed in ("café", "cafe\u0301"):
        assert Images(path=tmp_path, classes=typed).items().names.tolist() == ["café/1.png"]


def test_mistakes_are_named(folder, tmp_path_factory):
    def refused(message, path=folder, **options):
        with pytest.raises(InputError, match=message):
            Images(path=path, **options).items()

    refused("unknown class 3", classes=[3])
    refused("leaves none of the 6", validation=6)
    refused("more than 4,194,304 pixels", size=3000)
    refused("there is no file or folder", folder / "nothing")
    refused("IDX files go by their folder", folder / f"{NAMES[0]}-ubyte")
    (folder / f"{NAMES[3]}-ubyte").write_bytes(idx(CLASSES[:2]))
    refused("has 3 images, which need one class each")
    (folder / f"{NAMES[0]}-ubyte").write_bytes(struct.pack(">HBB3I", 0, 8, 3, 2**31, 28, 28))
    refused("are more than 4,294,967,296 values")
    (folder / f"{NAMES[3]}-ubyte").unlink()
    refused("but not t10k-labels")
    other = tmp_path_factory.mktemp("other")
    refused("no pictures", other)
    (other / "a.png").write_text("text")
    refused(r"a\.png: is damaged", other)
    for arrays, message in [
        ({"pixels": PIXELS}, "holds pixels, but needs one of"),
        ({"x": PIXELS.reshape(9, -1), "y": CLASSES}, r"over \(item, y, x\)"),
        ({"x": np.zeros((9, 3, 8, 8)), "y": CLASSES}, "put the channels last"),
        ({"x": PIXELS, "y": CLASSES.astype(object)}, "not an npz archive of numbers"),
    ]:
        np.savez(other / "a.npz", **arrays)
        refused(message, other / "a.npz")


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 3), st.integers(0, 40), st.binary(max_size=4), st.integers(0, 200))
def test_a_damaged_idx_file_is_read_or_refused(tmp_path_factory, which, place, noise, length):
    folder = tmp_path_factory.mktemp("idx")
    for number, (name, values) in enumerate(zip(NAMES, PARTS, strict=True)):
        whole = idx(values)
        damaged = (whole[:place] + noise + whole[place + len(noise) :])[:length]
        (folder / f"{name}-ubyte").write_bytes(damaged if number == which else whole)
    try:
        named = str(Images(path=folder).items().files[0])
    except InputError as error:
        named = error.file
    else:
        assert length >= len(idx(PARTS[which]))
    assert str(folder) in named


def test_mnist_has_its_published_counts(real_data):
    items = MNIST().items() if real_data("mnist") else None
    assert items.values.shape == (70_000, 28, 28, 1)
    counts = np.bincount(items.select("test").label("class"))
    assert counts.tolist() == [980, 1135, 1032, 1010, 982, 892, 958, 1028, 974, 1009]
    assert items.values[:60_000].mean(dtype=float) == pytest.approx(0.1307, abs=5e-5)


def test_shapes_have_their_typical_properties_and_withhold_pairings():
    items = Shapes(count=3000, test_per_kind=1).items()
    training, test = items.select("train"), items.select("test")
    triangles = training.select(where={"shape": "triangle"})  # No pairing of theirs is withheld.
    assert np.mean(triangles.label("colour") == "green") == pytest.approx(0.8, abs=0.045)
    assert np.mean(triangles.label("texture") == "dotted") == pytest.approx(0.8, abs=0.045)
    assert not training.matching({"shape": "square", "colour": "green"}).any()
    cases, counts = np.unique(test.label("case"), return_counts=True)
    assert dict(zip(cases, counts, strict=True)) == {
        "typical": 4,
        "odd": 17,
        "withheld": 3,
        "double": 24,
    }
    green = test.select(where={"description": "square + green + striped"})
    assert green.label("odd").item() == "green + striped"
    assert green.values.mean(axis=(0, 1, 2)).argmax() == 1
    with pytest.raises(InputError, match="unknown odd pairing 'blue square'"):
        Shapes(withheld="blue square")


def test_confusions_are_counted_as_scikit_learn_counts_them(tmp_path):
    from sklearn.metrics import confusion_matrix

    trace = cogloop.run(
        {
            "stimulus": {"kind": "taxonomy", "tokens": 5},
            "learner": {"kind": "som", "rows": 1, "cols": 3, "target": "breed"},
            "probes": {"confusion": "confusion", "given": "response"},
        }
    )
    given = trace["given"].to_dataset().isel(seed=0)
    expected = confusion_matrix(given["breed"], given["prediction"])
    np.testing.assert_array_equal(trace["confusion"]["confusion"][0], expected)
    assert np.trace(expected) < expected.sum()
