import importlib.metadata
import sys
from collections import Counter
from importlib.util import find_spec

import numpy as np
import pytest

from cogloop import InputError, Items
from cogloop_similarity import (
    BinaryEncoding,
    GaussianEncoding,
    Munsell,
    RealEncoding,
    SequentialEncoding,
)

SPECTRA = Items([[0, 0.5, 1], [0.0039, 0.4, 0.0037]], features=["blue", "green", "red"])
LEVELS = np.array([[0, 128, 255], [1, 102, 0]])
needs_spectra = pytest.mark.skipif(not find_spec("luxpy"), reason="needs the extra munsell")


def encoded(transform, items=SPECTRA):
    return transform.apply(items, items)


@needs_spectra
def test_the_chips_of_the_paper():
    chips = Munsell(transforms=["real-encoding"]).items()
    levels = np.rint(chips.values * 255)
    assert levels[0].tolist() == [108, 178, 178, 177, 170, 167, 178, 194, 196, 195, 194, 194]
    assert (levels.shape, levels.sum()) == ((640, 12), 531171)
    assert Counter(chips.label("hue")) == {"R": 139, "Y": 143, "G": 115, "B": 112, "P": 131}
    assert np.flatnonzero(chips.held_out).tolist() == list(range(5, 640, 6))
    assert chips.names[0] == "2.5R 9/2"
    assert encoded(GaussianEncoding(), Munsell().items()).values.sum() == pytest.approx(9551.82)
    assert "luxpy" not in sys.modules


@needs_spectra
def test_other_chips_bands_and_test_parts():
    chips = Munsell(hues=["PB", "YR"], wavelengths=[800], hold_out={"hue": "PB"}).items()
    assert chips.features.tolist() == ["800 nm"]
    assert set(chips.select("train").label("hue")) == {"YR"}
    assert not Munsell(test_every=0).items().held_out.any()


def test_without_the_extra_the_message_says_how_to_install_it(monkeypatch):
    def absent(name):
        raise importlib.metadata.PackageNotFoundError(name)

    monkeypatch.setattr("cogloop_similarity.colours.munsell.distribution", absent)
    with pytest.raises(InputError, match=r'pip install "\.\[munsell\]"'):
        Munsell().items()


def test_real_and_binary_encodings():
    np.testing.assert_array_equal(encoded(RealEncoding()).values, LEVELS / 255)
    percent = Items(SPECTRA.values * 100)
    np.testing.assert_array_equal(
        encoded(RealEncoding(full_scale=100), percent).values, LEVELS / 255
    )
    bits = encoded(BinaryEncoding())
    np.testing.assert_array_equal(bits.values, np.unpackbits(LEVELS.astype(np.uint8), axis=1))
    assert bits.features[8] == "green bit 7"


def test_gaussian_encoding():
    units = encoded(GaussianEncoding(units=2, width=255)).values
    np.testing.assert_allclose(units[0, [0, 1, 4, 5]], [1, np.exp(-0.5), np.exp(-0.5), 1])


def test_sequential_encoding():
    digits = encoded(SequentialEncoding(), Items(np.zeros((640, 2, 2)))).values
    assert digits[[0, 9, 639]].tolist() == [[0, 0, 0.1], [0, 0.1, 0], [0.6, 0.4, 0]]
    with pytest.raises(InputError, match="at least 2, for 10 items"):
        encoded(SequentialEncoding(digits=1), Items(np.zeros((10, 1))))


def test_values_that_are_not_reflectances_are_refused():
    with pytest.raises(InputError, match="item 0 has 50 for feature 1; set full_scale"):
        encoded(BinaryEncoding(), Items([[0, 50]]))


@needs_spectra
def test_why_recall_differs_from_the_papers():
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.tree import DecisionTreeClassifier

    def score(classifier, encoding, columns):
        chips = Munsell(transforms=[encoding]).items()
        train, test = chips.select("train"), chips.select("test")
        classifier.fit(train.values[:, columns], train.label("hue"))
        return round(classifier.score(test.values[:, columns], test.label("hue")), 2)

    assert score(DecisionTreeClassifier(), "sequential-encoding", [0]) == 0.91
    assert score(KNeighborsClassifier(1), "real-encoding", slice(None)) == 0.99
