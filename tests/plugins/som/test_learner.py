"""Learning, against the thesis's equations written out plainly."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from scipy.stats import special_ortho_group
from sklearn.datasets import load_digits

import cogloop
from cogloop import InputError
from cogloop_basics import Subtract
from cogloop_som import SOM, Lattice, Map, Neighbourhood, map_of

TOKENS = np.random.default_rng(0).random((23, 3))
CLASSES = np.arange(23) % 4
SHAPES = {
    "gaussian": lambda d, sigma: np.exp(-(d**2) / (2 * sigma**2)),
    "cut-gaussian": lambda d, sigma: np.exp(-(d**2) / (2 * sigma**2)) * (d <= sigma + 1e-9),
    "bubble": lambda d, sigma: 1.0 * (d <= sigma + 1e-9),
}
maps = st.builds(
    SOM,
    rows=st.sampled_from([2, 4, 6]),
    cols=st.integers(1, 5),
    lattice=st.sampled_from(["rect", "hex"]),
    toroidal=st.booleans(),
    neighbourhood=st.sampled_from(list(SHAPES)),
    eta=st.sampled_from([0, 0.3]),
    gains=st.sampled_from([(1, 1, 1), (2, 0, 0.5)]),
    init=st.just("uniform"),
    schedule=st.just("linear"),
    sigma_start=st.just(2),
    sigma_end=st.just(1),
)


def apart(som):
    """Distances on the lattice; on a torus, to the nearest of nine copies."""
    gap, shift = (0.75**0.5, 0.5) if som.lattice == "hex" else (1, 0)
    places = np.array(
        [(c + shift * (r % 2), r * gap) for r in range(som.rows) for c in range(som.cols)]
    )
    steps = (-1, 0, 1) if som.toroidal else (0,)
    moves = [np.array([x * som.cols, y * som.rows * gap]) for x in steps for y in steps]
    return np.min([cdist(places, places + move) for move in moves], axis=0)


def train(som, epochs, **keywords):
    """Weights with the labels' beside them, as equation 5.12 has them."""
    model = cogloop.train(som, TOKENS, targets=CLASSES, epochs=epochs, order="fixed", **keywords)
    return np.hstack([model.arrays["weights"], model.arrays["label_weights"]])


def costs(som, vectors, weights):
    return cdist(vectors, weights, "sqeuclidean", w=[*som.gains, *[som.eta] * 4])


VECTORS = np.hstack([TOKENS, np.eye(4)[CLASSES]])


@given(maps)
def test_a_batch_epoch_is_equation_5_5(som):
    weights = train(som, 0)
    winners = costs(som, VECTORS, weights).argmin(axis=1)
    theta = SHAPES[som.neighbourhood](apart(som)[:, winners], 1)
    reached = theta.sum(axis=1) > 0
    weights[reached] = (theta @ VECTORS)[reached] / theta.sum(axis=1, keepdims=True)[reached]
    np.testing.assert_allclose(train(som, 1), weights, atol=1e-12)


@given(maps)
def test_online_learning_is_equation_5_2(som):
    som = som.changed(training="online", rate_start=0.4, rate_end=0.1)
    weights = train(som, 0)
    course = np.linspace(2, 1, 46), np.linspace(0.4, 0.1, 46)
    for vector, sigma, rate in zip(np.tile(VECTORS, (2, 1)), *course, strict=True):
        theta = SHAPES[som.neighbourhood](apart(som)[costs(som, [vector], weights).argmin()], sigma)
        weights += rate * theta[:, None] * (vector - weights)
    np.testing.assert_allclose(train(som, 2), weights, atol=1e-12)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_unit_out_of_every_winners_reach_keeps_its_weights(shape):
    start = 5.0 + np.arange(60)[:, None]
    som = SOM(rows=1, cols=60, neighbourhood=shape, sigma_start=1, sigma_end=1)
    weights = cogloop.train(som, [[1], [2]], epochs=1, start={"weights": start}).arrays["weights"]
    np.testing.assert_allclose(weights[:2], 1.5)
    np.testing.assert_array_equal(weights[25:], start[25:])
    assert np.all(np.isclose(weights, 1.5) | (weights == start))


def test_a_pca_start_gives_distinct_units_in_the_datas_plane():
    axes = special_ortho_group.rvs(3, random_state=1)
    tokens = 50 + (np.random.default_rng(1).standard_normal((500, 3)) * [10, 3, 0]) @ axes
    weights = cogloop.train(SOM(rows=7, cols=4), tokens, epochs=0).arrays["weights"]
    along = ((weights - 50) @ axes.T).reshape(7, 4, 3)
    assert pdist(weights).min() > 1
    np.testing.assert_allclose(along[..., 2], 0, atol=1e-10)
    np.testing.assert_allclose(along.std(axis=(0, 1))[:2], [10, 3], rtol=0.15)
    assert np.ptp(along[:, 0, 0]) > 10 * np.ptp(along[0, :, 0])  # The longer side takes the first.


def test_the_other_starts_are_items_or_lie_within_each_features_range():
    tokens = TOKENS * [1, 100, 0] + [0, -500, 7]
    sample, uniform = (
        cogloop.train(SOM(rows=4, cols=5, init=init), tokens, epochs=0).arrays["weights"]
        for init in ("sample", "uniform")
    )
    assert len(set(map(tuple, sample)) & set(map(tuple, tokens))) == 20
    assert (uniform >= tokens.min(axis=0)).all()
    assert (uniform <= tokens.max(axis=0)).all()
    assert (np.ptp(uniform, axis=0) >= 0.7 * np.ptp(tokens, axis=0)).all()


@pytest.fixture
def radii(monkeypatch):
    seen, original = [], Neighbourhood.of

    def of(shape, sigma):
        seen.extend(np.atleast_1d(sigma))
        return original(shape, sigma)

    monkeypatch.setattr(Neighbourhood, "of", of)
    return seen


@pytest.mark.parametrize("training", ["batch", "online"])
@pytest.mark.parametrize("schedule", ["geometric", "linear", "toolbox"])
@pytest.mark.parametrize("epochs", [1, 2, 7])
def test_a_schedule_falls_to_its_end_value(radii, training, schedule, epochs):
    som = SOM(training=training, schedule=schedule, sigma_start=3, sigma_end=0.7)
    cogloop.train(som, TOKENS, epochs=epochs)
    assert radii[-1] == 0.7
    assert (np.diff(radii) <= 1e-15).all()


def test_the_toolbox_schedule_for_raitios_map(radii):
    tokens = np.random.default_rng(0).random((534, 2))
    cogloop.train(SOM(rows=13, cols=9, schedule="toolbox"), tokens)
    np.testing.assert_allclose(radii, [4, 2.5, 1] + [1] * 9)
    radii.clear()
    cogloop.train(SOM(rows=25, cols=20, schedule="toolbox"), tokens)
    np.testing.assert_allclose(radii, [*np.linspace(7, 1.75, 10), *np.linspace(1.75, 1, 38)])


def scenario(learner, **tables):
    stimulus = {"kind": "clusters", "count": 31, "features": 4, "seed": 1}
    learner = {"kind": "som", "rows": 4, "cols": 3, "target": "cluster", **learner}
    return {"stimulus": stimulus, "learner": learner, "training": {"epochs": 6}, **tables}


@pytest.mark.parametrize("training", ["batch", "online"])
@pytest.mark.parametrize("schedule", ["geometric", "toolbox"])
def test_a_resumed_run_goes_on_with_its_schedule(tmp_path, monkeypatch, radii, training, schedule):
    probes = {"s": "state", "pause": {"kind": "state", "at": [3, 4]}}  # A call starts at each.
    tables = scenario({"training": training, "schedule": schedule}, probes=probes)
    whole, course, learn = cogloop.run(tables, jobs=1), radii.copy(), SOM.learn

    def interrupted(self, state, block):
        if block.epoch == 3:
            raise KeyboardInterrupt
        return learn(self, state, block)

    radii.clear()
    with monkeypatch.context() as patched:
        patched.setattr(SOM, "learn", interrupted)
        with pytest.raises(KeyboardInterrupt):
            cogloop.run(tables, out=tmp_path, jobs=1, checkpoint_every=0)
    assert 0 < len(radii) < len(course)
    assert cogloop.run(tables, out=tmp_path, jobs=1, resume=True)["s"].equals(whole["s"])
    assert radii == course


@pytest.mark.parametrize("training", ["batch", "online"])
def test_probes_change_nothing_and_see_responses_from_before_the_update_and_without_labels(
    training,
):
    learner = {"training": training, "eta": 5, "init": "uniform"}
    cheap = ["winner", "distance", "mismatch", "prediction", "confidence", "position"]
    followers = [
        {},
        {"t": {"kind": "trials", "variable": cheap}, "cut": {"kind": "state", "every_trials": 7}},
        {"t": {"kind": "trials", "variable": [*cheap, "activity"]}},
    ]
    before = {"kind": "response", "variable": cheap, "at": [0]}
    bare, quick, slow = (
        cogloop.run(scenario(learner, probes={"s": "state", "before": before, **each}), jobs=1)
        for each in followers
    )
    assert bare["s"].equals(quick["s"])
    assert bare["s"].equals(slow["s"])
    first = slice(31 if training == "batch" else 1)
    for name in cheap:
        np.testing.assert_array_equal(quick["t"][name], slow["t"][name])
        seen = quick["t"][name].squeeze("seed")[first]
        untrained = bare["before"][name].squeeze().values[seen["item"].values.ravel()]
        np.testing.assert_array_equal(seen, untrained)
    assert bare["s/hits"].sum() == 31


@cogloop.component
class Mask(cogloop.Inhibition):
    """Thesis section 5.6: the difference between token and winner gates the distance."""

    acts_on = ("gains",)

    def inhibit(self, episode, memory):
        assert episode.barred[episode.activity.argmax()]
        episode.gains[:] = np.abs(episode.token - episode.prototype)
        return episode.gains.max() > 0.5


@cogloop.component
class BarAll(cogloop.Inhibition):
    acts_on = ("barred",)

    def inhibit(self, episode, memory):
        episode.barred[:] = True
        return True


UNITS = np.array([[1, 1, 0], [1, 0.6, 0], [0, 0, 1], [0, 2, 0.9], [0, 0.1, 0]])


@pytest.mark.parametrize(
    ("inhibition", "answers"),
    [(None, [0, -1]), (Subtract(), [0, 2]), (Mask(), [0, 3]), (BarAll(), [0, -1])],
)
def test_an_inhibition_steers_the_next_competition(inhibition, answers):
    som, start = SOM(rows=1, cols=5, max_winners=2), {"weights": UNITS}
    model = cogloop.train(som, UNITS, inhibition=inhibition, epochs=0, start=start)
    given = model.respond(np.array([[1, 1, 0.9], [1, 1, 0]]))
    assert given["answers"].values.tolist() == [answers, [0, -1]]


@pytest.mark.parametrize("training", ["batch", "online"])
@pytest.mark.parametrize(("learn_from", "moved"), [("first", [0]), ("all", [0, 2])])
def test_later_answers_learn_only_if_asked(training, learn_from, moved):
    alone = {"neighbourhood": "bubble", "sigma_start": 0.5, "rate_start": 1, "rate_end": 1}
    som = SOM(rows=1, cols=5, max_winners=2, training=training, learn_from=learn_from, **alone)
    token, expected = [1, 1, 0.9], UNITS.copy()
    model = cogloop.train(som, [token], inhibition=Subtract(), epochs=1, start={"weights": UNITS})
    expected[moved] = token
    np.testing.assert_allclose(model.arrays["weights"], expected)
    assert np.flatnonzero(model.arrays["hits"]).tolist() == moved


@pytest.mark.parametrize("training", ["batch", "online"])
def test_the_defaults_map_digits_well_at_any_scale(training):
    tokens, digits = load_digits(return_X_y=True)
    som, seen = SOM(lattice="hex", training=training), np.arange(len(digits)) % 3 > 0
    model = cogloop.train(som, tokens[seen], targets=digits[seen])
    given = model.respond(tokens[~seen])
    assert np.mean(given["prediction"].values == digits[~seen]) > 0.9
    assert map_of(model).errors(tokens)["topographic_error"] < 0.1
    tiny = cogloop.train(som, tokens[seen] / 2**40, targets=digits[seen])
    np.testing.assert_allclose(tiny.respond(tokens[~seen] / 2**40)["entropy"], given["entropy"])


@pytest.mark.parametrize("training", ["batch", "online"])
@pytest.mark.parametrize("init", ["pca", "sample", "uniform"])
@pytest.mark.parametrize("tokens", [[[3.0]], [[1, 2]] * 5, [[True, False], [False, False]]])
def test_degenerate_data_and_maps_work(training, init, tokens):
    for rows, cols in ((1, 1), (3, 2)):
        model = cogloop.train(SOM(rows=rows, cols=cols, init=init, training=training), tokens)
        assert all(np.isfinite(each).all() for each in model.respond(np.array(tokens)).values())


def test_a_model_survives_saving_and_pickling(tmp_path):
    som = SOM(rows=4, cols=3, lattice="hex", activity={"kind": "lattice", "radius": 2})
    model = cogloop.train(som, TOKENS, targets=np.array(list("badc"))[CLASSES])
    model.save(tmp_path / "som.nc")
    assert model.state["weights"].dims == ("unit", "feature")
    assert cogloop.load(tmp_path / "som.nc").respond(TOKENS).identical(model.respond(TOKENS))
    assert pickle.loads(pickle.dumps(model.learner)) == model.learner


@pytest.mark.parametrize("cell", [np.inf, 1e200])
def test_a_bad_cell_is_named_before_anything_is_learned(monkeypatch, cell):
    monkeypatch.delattr(SOM, "learn")
    frame = pd.DataFrame({"size": [1, 2], "legs": [4, cell]}, index=["dog", "eel"])
    with pytest.raises(InputError, match=r"item 'eel' has \S+ for feature 'legs'"):
        cogloop.train(SOM(), frame)


@pytest.mark.parametrize(
    ("settings", "shape", "message"),
    [
        ({"lattice": "hex", "toroidal": True, "rows": 5}, (2, 3), "rows: must be even"),
        ({"order": 0.5}, (2, 3), "order: goes with"),
        ({"gains": [0, 0, 0]}, (2, 3), "must not all be 0"),
        ({"gains": [1, 2]}, (2, 3), "3 features need as many gains, not 2"),
        ({"eta": 1}, (2, 3), "needs a target"),
        ({"sigma_start": 1, "sigma_end": 2}, (2, 3), "must not be above sigma_start"),
        ({"rows": 1000, "cols": 1000}, (2, 784), "more than the 134,217,728 weights"),
        ({"engine": "gpu"}, (2, 3), "unknown"),
        ({}, (2, 3, 3), "takes vectors"),
    ],
)
def test_mistakes_are_refused(settings, shape, message):
    with pytest.raises(InputError, match=message):
        cogloop.train(SOM(**settings), np.ones(shape))


def test_a_map_learns_on_plain_arrays_and_refuses_those_that_do_not_fit():
    som, pull = Map(lattice=Lattice(1, 2), weights=[[0], [8]]), Neighbourhood.of("bubble", 0.5)
    som.learn_batch(np.array([[1], [3], [6]]), pull)
    som.learn_online(np.array([[0], [10]]), pull, 0.5)
    assert (som.weights.tolist(), som.hits.tolist()) == ([[1], [8]], [3, 2])
    with pytest.raises(InputError, match="do not make a map"):
        som.winners(TOKENS)
    with pytest.raises(InputError, match="0 classes"):
        som.learn_batch(TOKENS[:, :1], pull, CLASSES)


def test_importing_the_plugin_loads_nothing_heavy():
    code = "import sys, cogloop_som; print({'numba', 'xarray', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
