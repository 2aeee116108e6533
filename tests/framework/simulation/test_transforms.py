"""A model carries its fitted transforms, and applies them to raw data exactly once."""

import attrs
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import cogloop
from cogloop import InputError, Items, Stimulus, Transform, component
from cogloop_basics import Divide, MinMax, SingleOut, Standardise, Table
from cogloop_som import SOM, recall, survey

RAW = pd.DataFrame(
    np.random.default_rng(0).normal([10, 500, -3], [1, 100, 0.1], (30, 3)), columns=[*"abc"]
)
SCALED = (RAW - RAW.mean()) / RAW.std(ddof=0)
MAP = SOM(rows=3, cols=3)


@component
class Measurements(Stimulus):
    random = False

    def generate(self, rng):
        return Items(RAW.values, features=RAW.columns, labels={"kind": ["x", "y"] * 15})


@component
class Centre(Transform):
    def apply(self, items, training):
        return attrs.evolve(items, values=items.values - training.values.mean(axis=0))


@component
class Doubled(Standardise):
    def apply(self, items, training):
        return attrs.evolve(items, values=2 * super().apply(items, training).values)


@pytest.fixture
def reloaded(tmp_path):
    def through_a_file(model):
        model.save(tmp_path / "model.zip")
        return cogloop.load(tmp_path / "model.zip")

    return through_a_file


def test_raw_data_is_scaled_by_the_training_statistics(reloaded):
    model = cogloop.train(MAP, RAW, transforms=["standardise"])
    expected = cogloop.train(MAP, SCALED).respond(SCALED[:4])["distance"]
    for each in (model, reloaded(model)):
        for data in (RAW[:4], RAW[[*"cab"]][:4], RAW.values[:4], sparse.csr_array(RAW[:4])):
            np.testing.assert_allclose(each.respond(data)["distance"], expected)
        np.testing.assert_allclose(each.respond(RAW.iloc[2])["distance"], expected[2])
        np.testing.assert_allclose(
            each.without_transforms().respond(SCALED[:4])["distance"], expected
        )
        np.testing.assert_allclose(each.in_raw_units(SCALED), RAW)


KINDS = ["standardise", "min-max", "unit-length", "flatten", "binarise", Divide(by=7)]


@given(st.lists(st.sampled_from([*KINDS, SingleOut(label="kind")]), max_size=3), st.integers(0, 3))
def test_nothing_is_transformed_twice(transforms, cut):
    items = Measurements(transforms=transforms, hold_out=0.3).items()
    partly = Measurements(transforms=transforms[:cut], hold_out=0.3).items()
    model = cogloop.train(MAP, partly, transforms=transforms[cut:], epochs=0)
    for data in (RAW, items, partly, model.accept(RAW)):
        np.testing.assert_array_equal(model.accept(data).values, items.values)
    np.testing.assert_array_equal(
        model.accept(items.select("test")).values, items.select("test").values
    )


def test_items_scaled_by_other_statistics_are_scaled_again_from_their_raw_values(reloaded):
    stimulus = Measurements(transforms=["standardise"], hold_out=0.5)
    model, other = reloaded(cogloop.train(MAP, stimulus.items(0))), stimulus.items(1)
    np.testing.assert_array_equal(
        model.accept(other.select("test")).values, stimulus.items(0).values[other.held_out]
    )
    edited = attrs.evolve(other, values=other.values + 1)
    for unclear in (edited, Measurements(transforms=["min-max"]).items()):
        with pytest.raises(InputError, match="transformed in another way"):
            model.respond(unclear)


@pytest.mark.parametrize(
    ("transform", "expected"), [(Centre(), RAW - RAW.mean()), (Doubled(), 2 * SCALED)]
)
def test_a_transform_with_only_apply_is_right_or_refuses(transform, expected, reloaded):
    stimulus = Measurements(transforms=[transform])
    model = cogloop.train(MAP, stimulus.items())
    np.testing.assert_allclose(model.accept(RAW[:2]).values, expected[:2])
    np.testing.assert_allclose(reloaded(model).accept(stimulus.items()).values, expected)
    with pytest.raises(InputError, match=r"cannot repeat the transform .* fit and recode"):
        reloaded(model).respond(RAW)


def test_a_transform_that_depends_on_the_other_items_is_not_repeated():
    model = cogloop.train(MAP, RAW, transforms="sequential-encoding")
    with pytest.raises(InputError, match="depends on chance or on the other items"):
        model.respond(RAW[10:])


def test_a_probe_works_among_transformed_values():
    model = cogloop.train(MAP, RAW, transforms=["standardise"])
    np.testing.assert_array_equal(model.view().accept(SCALED).values, SCALED)


def test_images_are_flattened(reloaded):
    images = np.random.default_rng(0).random((6, 4, 4))
    model = reloaded(cogloop.train(MAP, images, transforms=["flatten"]))
    np.testing.assert_array_equal(model.accept(images[2]).values, [images[2].ravel()])


@pytest.mark.parametrize("transforms", [[Standardise()], [Divide(by=3), MinMax(low=-1)]])
def test_recall_takes_and_gives_raw_units(transforms):
    model = cogloop.train(MAP, RAW, transforms=transforms)
    units = model.in_raw_units(model.state["weights"])
    assert (units.min("unit") > RAW.min().values).all()
    cue = {"b": units[4, 1].item(), "a": units[4, 0].item()}
    np.testing.assert_allclose(recall(model, cue)["recalled"][0], units[4])
    assert recall(model, {"b": 5000})["recalled"][0, 1] == 5000


def test_a_map_of_standardised_penguins_names_raw_ones(real_data, reloaded):
    path = real_data("tables") / "penguins.csv"
    keys = {"labels": ["species", "island", "sex"], "missing": "drop", "transforms": "standardise"}
    items = Table(path=path, **keys).items()
    model = reloaded(cogloop.train(SOM(target="species"), items))
    table = pd.read_csv(path).dropna(subset="body_mass_g")
    raw = table.select_dtypes("number")
    assert (model.respond(raw)["prediction"].values == table["species"]).mean() > 0.95
    np.testing.assert_array_equal(survey(model, raw)["hits"], survey(model, items)["hits"])
    mass = recall(model, raw.drop(columns="body_mass_g"))["recalled"].sel(feature="body_mass_g")
    assert (mass.values - raw["body_mass_g"]).std() < 0.6 * raw["body_mass_g"].std()
