import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogloop import InputError
from cogloop_hopfield import Prototypes


def flipped(items, label="category"):
    row = {name: n for n, name in enumerate(items.prototypes.names)}
    return (items.values != items.prototypes.values[[row[n] for n in items.label(label)]]).sum(1)


def test_toggling_with_replacement_flips_a_sixth():
    counts = flipped(Prototypes(classes=2, tokens=2000).items())
    assert counts.mean() == pytest.approx(100 * (1 - 0.98**20) / 2, abs=0.15)
    assert counts.max() == 20


@given(st.integers(3, 90), st.integers(1, 3), st.floats(0, 1), st.booleans())
def test_exact_flips(units, classes, mutation, windowed):
    shape = "windowed" if windowed else "independent"
    items = Prototypes(
        units=units, classes=classes, tokens=3, mutation=mutation, flips="exact", shape=shape
    ).items()
    assert flipped(items).tolist() == [round(mutation * units)] * 3 * classes


def test_variable_mutation():
    counts = flipped(Prototypes(tokens=3000, mutation_spread=0.5, flips="exact").items())
    assert set(counts) == set(range(10, 31))
    assert counts.mean() == pytest.approx(20, abs=0.4)


def test_windows_have_their_width_and_keep_their_distance():
    sizes, spreads = [], []
    for seed in range(30):
        prototypes = Prototypes(units=8000, classes=4, tokens=1).items(seed).prototypes.values
        on = [np.flatnonzero(each > 0) for each in prototypes]
        inner = [each for each in on if 600 < each.mean() < 7400]
        sizes += [len(each) for each in inner]
        spreads += [each.std() for each in inner]
        # Centres are over 500 apart; a window cut by an edge has its mean up to 160 further in.
        assert np.diff(np.sort([each.mean() for each in on])).min() > 320
    assert np.mean(spreads) == pytest.approx(200, rel=0.02)
    assert np.mean(sizes) == pytest.approx(200 * np.sqrt(2 * np.pi), rel=0.02)


@given(st.integers(1, 60))
def test_as_many_windows_as_units_fit(units):
    assert len(Prototypes(units=units, classes=units, tokens=1).items()) == units


def test_levels_and_new_tokens():
    stimulus = Prototypes(
        units=50, classes=2, subclasses=[3], tokens=4, shape="independent", flips="exact"
    )
    items = stimulus.changed(new_tokens=1).items()
    assert np.array_equal(items.select("train").values, stimulus.items().values)
    assert flipped(items, "subcategory").tolist() == [10] * 30
    basic, subordinate = np.split(items.prototypes.values, [2])
    assert (subordinate != np.repeat(basic, 3, axis=0)).sum(axis=1).tolist() == [5] * 6
    assert items.prototypes.label("subcategory")[1:3].tolist() == ["", "prototype 1.1"]
    assert (
        items.select("test").label("category").tolist() == ["prototype 1"] * 3 + ["prototype 2"] * 3
    )


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"units": 3, "classes": 4}, "classes: .*too few"),
        ({"mutation": 0.6, "mutation_spread": 1}, "above 1"),
        ({"subclasses": [1000, 1000]}, "the limit is"),
    ],
)
def test_refusals(parameters, message):
    with pytest.raises(InputError, match=message):
        Prototypes(**parameters)
