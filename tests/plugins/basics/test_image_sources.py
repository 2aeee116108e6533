"""Pictures in a zip file, a user's own copy of a data set, and folders with no test part."""

import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from cogloop import InputError
from cogloop_basics import Images

NAMES = "train/café/1.png", "train/café/2.png", "train/dog/deep/1.JPG", "test/dog/1.png"


@pytest.fixture
def pets(tmp_path):
    rng = np.random.default_rng(0)
    for name in NAMES:
        path = tmp_path / "pets" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(256, size=(4, 6, 3), dtype=np.uint8)).save(path)
    return tmp_path / "pets"


def assert_alike(items, other):
    for each in ("values", "names", "held_out"):
        np.testing.assert_array_equal(getattr(items, each), getattr(other, each))
    np.testing.assert_array_equal(items.label("class"), other.label("class"))


def test_a_zip_file_reads_as_its_folder_does(pets, tmp_path):
    packed = shutil.make_archive(tmp_path / "copy" / "any", "zip", pets)
    (tmp_path / "copy" / "README.txt").write_text("Our pets.")
    for path in (packed, tmp_path / "copy"):
        items = Images(path=path).items()
        assert_alike(items, Images(path=pets).items())
        assert [file.name for file in items.files] == ["any.zip"]


def test_unpacked_pictures_are_read_in_place_of_the_zip_file_beside_them(pets):
    (pets / "pets.zip").write_bytes(b"cut short")
    assert len(Images(path=pets).items()) == 4
    with pytest.raises(InputError, match=r"pets\.zip.*is damaged"):
        Images(path=pets / "pets.zip").items()


def test_a_damaged_picture_in_a_zip_file_is_named(pets, tmp_path):
    (pets / NAMES[-1]).write_bytes(b"no picture")
    with pytest.raises(InputError, match=r"pets\.zip.test/dog/1\.png.*is damaged"):
        Images(path=shutil.make_archive(tmp_path / "pets", "zip", pets)).items()


def test_a_data_set_is_looked_for_in_the_data_folder_unless_there_is_a_path(pets, monkeypatch):
    monkeypatch.setenv("COGLOOP_DATA", str(pets.parent))
    assert_alike(Images(data_set="pets").items(), Images(data_set="cars", path=pets).items())
    with pytest.raises(InputError, match=r"Save your own as .*cars.cars\.zip"):
        Images(data_set="cars").items()
    with pytest.raises(InputError, match="path: is missing"):
        Images()


def test_a_test_share_gives_way_to_a_test_part_or_to_hold_out(pets):
    assert_alike(Images(path=pets, test_share=0.5).items(), Images(path=pets).items())
    items = Images(path=pets / "train", test_share=0.5, hold_out={"class": "dog"}).items()
    assert items.held_out.tolist() == [False, False, True]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(counts=st.lists(st.integers(1, 30), min_size=1, max_size=5), share=st.floats(0.01, 0.5))
def test_a_test_share_is_drawn_from_each_class_and_empties_none(tmp_path_factory, counts, share):
    path, classes = tmp_path_factory.mktemp("set") / "a.npz", np.repeat(range(len(counts)), counts)
    np.savez(path, x=np.zeros((len(classes), 2, 2)), y=classes)
    drawn = np.bincount(classes, Images(path=path, test_share=share).items().held_out)
    for count, each in zip(counts, drawn, strict=True):
        assert (count > 1) <= each < count
        assert abs(each - share * count) < 1
