"""The mask, and the measures of what an inhibition gives."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

import cogloop
from cogloop_basics import HeatMap, Hierarchy, Level, Mask, Residuals, Scatter, Subtract, Taxonomy
from cogloop_basics.analyses.correlation import spearman_test
from cogloop_dpan import DPAN, sentences
from cogloop_hopfield import Habituate, Hopfield, Prototypes
from cogloop_som import SOM


def with_weights(learner, weights, inhibition, items=None):
    weights = np.array(weights, dtype=float)
    model = cogloop.train(learner, items or weights, inhibition=inhibition, epochs=1)
    model.arrays["weights"][:] = weights
    if "rate" in model.arrays:
        model.arrays["rate"][:] = 0
    return model


def sample(probe, model, items):
    probe.declare(model.learner, items)
    return probe.observe(cogloop.Moment(model, items, items, {}, np.random.default_rng(0)))


@pytest.mark.parametrize(
    ("mask", "gains", "goes_on"),
    [
        (Mask(), [0.25, 1, 0, 0.5], True),
        (Mask(power=2, threshold=0.9), [0.0625, 1, 0, 0.25], False),
        (Mask(power=0), [1, 1, 1, 1], True),
    ],
)
def test_the_mask_weighs_differences_of_either_sign(mask, gains, goes_on):
    episode = cogloop.Episode.blank(4, 2)
    episode.token[:], episode.prototype[:] = [1, 0, 1, 0.5], [0.8, 0.8, 1, 0.1]
    assert mask.inhibit(episode, {}) == goes_on
    assert episode.gains == pytest.approx(gains)


@given(st.integers(0, 1000), st.sampled_from([0, 0.5, 1, 3]))
def test_a_masked_map_answers_as_a_plain_search_does(seed, power):
    weights, tokens = np.split(np.random.default_rng(seed).random((15, 5)), [6])
    som = SOM(rows=2, cols=3, max_winners=2)
    model = with_weights(som, weights, Mask(power=power, threshold=1e-9))
    squares = (tokens[:, None] - weights) ** 2
    first = squares.sum(axis=2).argmin(axis=1)
    costs = (np.abs(tokens - weights[first])[:, None] ** power * squares).sum(axis=2)
    costs[range(9), first] = np.inf
    assert model.respond(tokens)["answers"].values.T.tolist() == [[*first], [*costs.argmin(axis=1)]]
    assert (model.respond(weights)["answers"][:, 1] == -1).all()


def test_hierarchy_scores_each_answer_against_the_items_own_prototypes():
    levels = [Level(label="kind", features=1), Level(label="type", features=1)]
    items = Taxonomy(levels=levels, coins=1, tokens=3).items()
    # Kind 1, type 1 and type 3. Type 1's tokens wake their kind first, by 1.6 to 1.5.
    weights = [[1, 0, 0.6, 0.1, 0, 0, 1], [0.7, 0, 0.8, 0, 0, 0, 1], [0, 1, 0, 0, 1, 0, 0]]
    model = with_weights(DPAN(units=3), weights, Subtract(threshold=0.3), items)
    seen = sample(Hierarchy(), model, items)
    assert seen["in_order_by_leaf"].tolist() == [1, 0, 0, 0]
    assert seen["in_order"] == 0.25
    assert seen["in_turn"].tolist() == [0.5, 0.25]
    assert seen["first"].tolist() == [0.5, 0.25]
    assert seen["held"] == [0.5, 0.5]

    # The last unit is type 1, which a missing answer's -1 must not pick.
    alone = with_weights(DPAN(units=2), weights[:2], cogloop.NoInhibition(), items)
    assert sample(Hierarchy(), alone, items)["in_order"] == 0
    brief = with_weights(DPAN(units=3, max_winners=1), weights, Subtract(), items)
    assert sample(Hierarchy(), brief, items)["in_turn"].tolist() == [0.5, 0]


@pytest.mark.parametrize("tolerance", [0, 0.02, 0.05])
def test_hierarchy_counts_states_within_the_tolerance(tolerance):
    items = Prototypes(
        units=150, shape="independent", classes=2, subclasses=[5], tokens=10, mutation=0.1
    ).items(3)
    model = cogloop.train(Hopfield(rule="hebbian"), items, inhibition=Habituate())
    given, prototypes = model.respond(items), items.prototypes.values
    own = np.stack([prototypes[:2].repeat(50, axis=0), prototypes[2:].repeat(10, axis=0)], axis=1)
    right = ((given["answer_states"] != own).mean("feature") <= tolerance) & (given["answers"] >= 0)
    seen = sample(Hierarchy(tolerance=tolerance), model, items)
    assert seen["in_turn"] == pytest.approx(right.mean("item").values)
    assert seen["in_order"] == pytest.approx(right.all("step").mean().item())


BIRDS = cogloop.Items(
    [[1, 0, 1], [1, 1, 0]], features=["feathers", "flies", "swims"], labels={"kind": ["bird"] * 2}
)


def test_residuals_give_what_an_item_adds_and_what_it_lacks():
    model = with_weights(DPAN(units=1), [[0.9, 0.8, 0.3]], Subtract(), BIRDS)
    seen = sample(Residuals(by_feature=True), model, BIRDS)
    assert seen["size"] == pytest.approx(np.array([[0.8, 0.3], [0.8, 0.3]]))
    assert seen["residual"][:, 0] == pytest.approx(np.array([[0.1, 0, 0.7], [0, 0.8, 0]]))
    assert np.argwhere(seen["strongest"]).tolist() == [[0, 0, 2], [1, 0, 1]]

    whole = with_weights(DPAN(units=1), [[0.9, 0.8, 0.5]], cogloop.NoInhibition(), BIRDS)
    assert sample(Residuals(), whole, BIRDS)["size"].tolist() == [[2, 2], [2.2, 2.2]]


def test_sentences_name_what_is_lacking_once_the_unit_has_settled():
    model = with_weights(DPAN(units=1), [[0.9, 0.8, 0.3]], Subtract(), BIRDS)
    assert sentences(model, BIRDS)[0] == "That is a bird (unusual: swims)"
    said = sentences(model, BIRDS, lacks=True).values.tolist()
    assert said == ["That is a bird (unusual: swims; lacks: flies)", "That is a bird"]
    assert sentences(model, [[1, 0, 0]], BIRDS, lacks=True) == "That is a bird (lacks: flies)"
    model.arrays["rate"][:] = 0.02
    assert sentences(model, BIRDS, lacks=True)[0] == "That is a bird"


@pytest.mark.parametrize(
    ("probe", "learner", "stimulus", "message"),
    [
        ("hierarchy", "dpan", "shepard", "labelled prototypes"),
        ("residuals", "hopfield", "prototypes", "Hopfield does not have them"),
    ],
)
def test_probes_refuse_what_they_cannot_score(probe, learner, stimulus, message):
    with pytest.raises(cogloop.InputError, match=message):
        cogloop.run({"stimulus": stimulus, "learner": learner, "probes": {"seen": probe}})


def test_the_permutation_test_agrees_with_trying_every_order():
    values = np.array([[1, 2, 2, 5, 4.0], [0, 3, 1, 2, 9], [7, 7, 7, 7, 7], [np.nan] * 5])
    ratings = np.array([2, 1, 3, 3, 8.0])
    rho, mean, p = spearman_test(values, ratings, 20_500, np.random.default_rng(0))
    every = np.array(
        [
            [spearmanr(row, order).statistic for row in values[:2]]
            for order in itertools.permutations(ratings)
        ]
    )
    assert rho == pytest.approx([*every[0], np.nan, np.nan], nan_ok=True)
    assert mean == pytest.approx(every[0].mean())
    assert p == pytest.approx((abs(every.mean(axis=1)) >= mean - 1e-9).mean(), abs=0.015)
    assert np.isnan(spearman_test(values[2:], ratings, 9, np.random.default_rng(0))[2])


@pytest.fixture
def rated(tmp_path):
    rng = np.random.default_rng(0)
    rows = [f"$i{n},{'yx'[n % 2]},{rng.random()},{rng.random()},{rng.random()}" for n in range(13)]
    (tmp_path / "t.csv").write_text("\n".join(["name,kind,rating,a,b", *rows]))
    table = {"path": str(tmp_path / "t.csv"), "item": "name", "labels": ["kind", "rating"]}
    test = {"kind": "correlation", "value": "left/size", "label": "rating", "by": "kind"}
    return {
        "seeds": 3,
        "stimulus": {"kind": "table", **table},
        "learner": "dpan",
        "inhibition": "subtract",
        "probes": {"left": {"kind": "residuals", "every": 10}},
        "sweep": {"learner.units": [1, 3]},
        "analyses": {"test": test},
    }


def test_correlation_and_its_figures_follow_the_labels(rated):
    trace = cogloop.run(rated)
    point = {"learner_units": 3, "side": "lacks", "epoch": 10}
    sizes = trace["left/size"].sel(point)
    sizes = sizes[:, sizes["kind"] == "x"]
    expected = [spearmanr(run, sizes["rating"]).statistic for run in sizes]
    assert trace["test/rho"].sel(point).sel(kind="x").values == pytest.approx(expected)

    figure = Scatter(value="left/size", label="rating", by="kind", where=point).draw(trace)
    drawn = np.asarray(figure.axes[1].collections[0].get_offsets())
    assert drawn == pytest.approx(np.c_[sizes["rating"], sizes.mean("seed")])

    heat_map = HeatMap(
        value="test/rho", x="kind", y="learner.units", by="side", where={"epoch": 10}
    )
    shades = heat_map.draw(trace).axes[1].images[0].get_array()
    assert shades[1, 1] == pytest.approx(np.mean(expected))


@pytest.mark.parametrize(
    ("table", "component", "message"),
    [
        ("analyses", {"kind": "correlation", "label": "ratng", "by": "kind"}, "rating"),
        ("analyses", {"kind": "correlation", "label": "rating", "by": "side"}, "not a label"),
        ("figures", {"kind": "scatter", "label": "rating", "by": "kind", "rows": "item"}, "rows"),
        ("figures", {"kind": "heat-map", "x": "side", "y": "side"}, "unknown dimension"),
        ("figures", {"kind": "heat-map", "x": "side", "y": "item", "limits": [1, 0]}, "higher"),
    ],
)
def test_mistakes_are_refused_before_any_run(rated, table, component, message):
    with pytest.raises(cogloop.InputError, match=message):
        cogloop.run(rated | {table: {"test": component | {"value": "left/size"}}})
