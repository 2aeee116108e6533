import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn import preprocessing

from cogloop import InputError, Items
from cogloop_basics import Binarise, Divide, MinMax, Standardise, UnitLength

NAN = np.nan
TRANSFORMS = [
    *(MinMax(), MinMax(per_feature=False), Standardise(), UnitLength(), Divide(by=2)),
    *(Binarise(), Binarise(threshold="middle")),
]


def applied(transform, values, training=None):
    return transform.apply(Items(values), Items(values if training is None else training)).values


@pytest.mark.parametrize("size", [1, -1, 1e-20, 1e9])
def test_rounding_is_no_variation(size):
    values = size * np.array([[0.3], [0.1 + 0.2], [0.3], [0.3]])
    assert (applied(Standardise(), values) == 0).all()
    assert set(applied(MinMax(), values).flat) == {np.clip(values.min(), 0, 1)}
    assert np.ptp(applied(MinMax(per_feature=False), values)) == 0


def test_rounding_in_single_precision_is_no_variation():
    third = np.float32(0.3)
    assert (applied(Standardise(), np.array([[third], [np.nextafter(third, 1)]])) == 0).all()


@pytest.mark.parametrize("column", [[1e-20, 3e-20], [1.7e9, 1.7e9 + 0.001], [10**12, 10**12 + 1]])
def test_a_small_true_variation_is_kept(column):
    values = np.array(column)[:, None]
    assert applied(MinMax(), values).ravel().tolist() == [0, 1]
    assert applied(Standardise(), values).ravel() == pytest.approx([-1, 1], abs=1e-3)


@pytest.mark.filterwarnings("error")
@given(arrays(np.int8, (6, 3)), arrays(bool, (6, 3)), st.sampled_from(TRANSFORMS))
def test_gaps_stay_gaps_and_none_is_made(values, gaps, transform):
    assert np.array_equal(np.isnan(applied(transform, np.where(gaps, NAN, values))), gaps)


@given(st.integers(0, 1000))
def test_statistics_come_from_the_cells_present_as_in_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(5, 3, (9, 4))
    values[2:][rng.random((7, 4)) < 0.4] = NAN
    np.testing.assert_allclose(applied(Standardise(), values), preprocessing.scale(values))
    np.testing.assert_allclose(
        applied(MinMax(), values), preprocessing.minmax_scale(values), atol=1e-12
    )


def test_length_and_middle_by_hand():
    values = [[3, NAN, 4], [0, 0, NAN]]
    np.testing.assert_equal(applied(UnitLength(), values), [[0.6, NAN, 0.8], [0, 0, NAN]])
    np.testing.assert_equal(
        applied(Binarise(threshold="middle", off=-1), values), [[1, NAN, 1], [-1, -1, NAN]]
    )


@pytest.mark.parametrize("transform", [MinMax(), Standardise()])
def test_a_value_that_training_gives_no_scale_for_is_refused(transform):
    with pytest.raises(InputError, match="has 7 for feature 1, but no training item has a value"):
        applied(transform, [[1, 7]], training=[[1, NAN], [2, NAN]])
