"""Models against a group of subjects: SciPy's values, rsatoolbox's, and the tests' error rates."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from cogloop import InputError
from cogloop_similarity import UndefinedSimilarity, evaluate, model_bars, read_ratings

SCIPY = {"pearson": stats.pearsonr, "spearman": stats.spearmanr, "kendall": stats.kendalltau}
NAMES = list("gcaefbdh")


def study(seed=0, items=8, subjects=5):
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(items, 3))
    models = {
        name: pdist(truth + sd * rng.normal(size=truth.shape))
        for name, sd in zip("abc", (0.3, 1, 9), strict=True)
    }
    return models, np.array([pdist(truth + rng.normal(size=truth.shape)) for _ in range(subjects)])


def framed(pairs):
    return pd.DataFrame(squareform(pairs), NAMES, NAMES)


@pytest.fixture
def it_cortex(real_data):
    return [read_ratings(real_data("rdm92") / f"92_{name}RDMs.mat") for name in ("model", "brain")]


def test_human_it_cortex(it_cortex):
    rho, tau = (evaluate(*it_cortex, method, over="subjects") for method in ("spearman", "tau-a"))
    chosen = ["animacy", "monkeyIT"]
    assert rho["r"].dims == ("model", "subject")
    assert rho["r"].mean("subject").loc[chosen].values == pytest.approx([0.3862, 0.2963], abs=5e-5)
    assert tau["mean"].loc[chosen].values == pytest.approx([0.2230, 0.2009], abs=5e-5)
    assert [rho["ceiling_low"], rho["ceiling_high"]] == pytest.approx([0.3723, 0.6657], abs=5e-5)


@pytest.mark.filterwarnings("ignore:Noise ceiling for tau")
@pytest.mark.parametrize("method", [*SCIPY, "tau-a"])
def test_values_and_ceilings_are_rsatoolboxs(it_cortex, method):
    rsa = pytest.importorskip("rsatoolbox")
    models, subjects = (rsa.rdm.RDMs(each.values) for each in it_cortex)
    theirs = {"pearson": "corr"}.get(method, method)
    found = evaluate(*it_cortex, method, over="subjects")
    np.testing.assert_allclose(found["r"], rsa.rdm.compare(models, subjects, theirs), atol=1e-9)
    ceilings = rsa.inference.boot_noise_ceiling(subjects, theirs)
    np.testing.assert_allclose([found["ceiling_low"], found["ceiling_high"]], ceilings, atol=1e-9)


@given(seed=st.integers(0, 99), method=st.sampled_from(list(SCIPY)), gaps=st.sampled_from([0, 0.3]))
def test_each_subject_is_scored_on_the_pairs_that_they_rated(seed, method, gaps):
    models, subjects = study(seed)
    subjects = subjects.round(1)
    subjects[np.random.default_rng(seed).random(subjects.shape) < gaps] = np.nan
    found = evaluate(models, subjects, method, over="subjects")

    def r(x, y):
        both = ~np.isnan(x + y)
        return SCIPY[method](x[both].round(10), y[both]).statistic

    table = pd.DataFrame(subjects.T)
    z = (table - table.mean()) / table.std(ddof=0)
    scores = z if method == "pearson" else (table.rank() - 0.5) / table.count()
    low = [r(scores.drop(columns=n).mean(axis=1).values, y) for n, y in enumerate(subjects)]
    high = [r(scores.mean(axis=1).values, y) for y in subjects]
    np.testing.assert_allclose(
        found["r"], [[r(x, y) for y in subjects] for x in models.values()], atol=1e-9
    )
    assert [found["ceiling_low"], found["ceiling_high"]] == pytest.approx(np.mean([low, high], 1))


def test_a_gap_in_one_model_is_a_gap_for_all():
    models, subjects = study()
    models["b"][:5] = np.nan
    found = evaluate(models, subjects, over="subjects")["r"][:, 0]
    expected = [stats.spearmanr(each[5:], subjects[0, 5:]).statistic for each in models.values()]
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_partial_correlation_is_the_textbook_formula(method):
    models, subjects = study()
    found = evaluate(models, subjects, method, partial="b", over="subjects")
    xy, xz, yz = (
        SCIPY[method](*each).statistic
        for each in [
            (models["a"], subjects[0]),
            (models["a"], models["b"]),
            (subjects[0], models["b"]),
        ]
    )
    assert found["model"].values.tolist() == ["a", "c"]
    assert found["r"][0, 0] == pytest.approx((xy - xz * yz) / np.sqrt((1 - xz**2) * (1 - yz**2)))
    with pytest.warns(UndefinedSimilarity, match="explained by `partial`"):
        copy = evaluate(
            {**models, "a": 2 * models["b"]}, subjects, method, partial="b", over="subjects"
        )
    assert copy["mean"].isnull().values.tolist() == [True, False]


def test_tests_over_subjects_are_t_tests_and_are_corrected():
    plain, holm, fdr = (
        evaluate(*study(), over="subjects", correction=each) for each in ("none", "holm", "fdr")
    )
    r, test = plain["r"].values, stats.ttest_1samp(plain["r"], 0, axis=1, alternative="greater")
    pairs = np.array([stats.ttest_rel(r[a], r[b]).pvalue for a, b in [(0, 1), (0, 2), (1, 2)]])
    np.testing.assert_allclose(plain["p_zero"], test.pvalue)
    np.testing.assert_allclose(
        [plain["low"], plain["high"]], stats.ttest_1samp(r, 0, axis=1).confidence_interval()
    )
    np.testing.assert_allclose(squareform(plain["p_difference"], checks=False), pairs)
    np.testing.assert_allclose(fdr["p_zero"], stats.false_discovery_control(test.pvalue))
    stepped = np.maximum.accumulate(np.sort(pairs) * [3, 2, 1]).clip(max=1)
    np.testing.assert_allclose(np.sort(squareform(holm["p_difference"], checks=False)), stepped)


@pytest.mark.parametrize("over", ["items", "both"])
def test_the_standard_error_is_the_spread_of_repeated_studies(over):
    """Under "items", the subjects' own weights of the features stay as they are."""

    def one(seed, **options):
        rng = np.random.default_rng(seed)
        weights = (np.random.default_rng(0) if over == "items" else rng).lognormal(0, 0.5, (6, 4))
        items = rng.normal(size=(40, 4))
        return evaluate(
            [pdist(items[:, :2])], [pdist(items * w) for w in weights], "pearson", **options
        )

    spread = np.std([one(seed, over="subjects")["mean"] for seed in range(150)])
    errors = [one(seed, over=over, resamples=60)["error"] for seed in range(15)]
    assert 0.8 < np.sqrt(np.mean(np.square(errors))) / spread < 1.35


@pytest.mark.parametrize("over", ["subjects", "items", "both"])
def test_under_the_null_at_most_one_test_in_twenty_rejects(over):
    """The subjects share a structure unless only they are sampled. The models know none of it."""
    rng, studies, rejected = np.random.default_rng(1), 150, np.zeros(2)
    for _ in range(studies):
        truth = rng.normal(size=(14, 3)) * (over != "subjects")
        subjects = [pdist(truth + rng.normal(size=truth.shape)) for _ in range(5)]
        models = [pdist(rng.normal(size=truth.shape)) for _ in range(3)]
        found = evaluate(models, subjects, "pearson", over=over, resamples=30)
        rejected += [(found[name] <= 0.05).any() for name in ("p_zero", "p_difference")]
    assert rejected.max() <= stats.binom.ppf(0.999, studies, 0.05)


def test_the_test_against_the_ceiling_is_the_jackknifes():
    """A t-test of the subjects' own values would reject 9% of the time with four subjects."""
    models, subjects = study()
    found = evaluate(models, subjects, over="subjects", correction="none")
    rests = (evaluate(models, np.delete(subjects, n, 0), over="subjects") for n in range(5))
    gaps = [each["mean"] - each["ceiling_low"] for each in rests]
    t = (found["mean"] - found["ceiling_low"]) / np.sqrt(4 * np.var(gaps, axis=0))
    np.testing.assert_allclose(found["p_ceiling"], stats.t.cdf(t, 4))


def test_real_differences_are_found_and_drawn():
    found = evaluate(*study(items=40, subjects=12), resamples=100)
    assert (found["p_zero"] < 0.05).values.tolist() == [True, True, False]
    assert (found["p_ceiling"] < 0.05).values.tolist() == [False, True, True]
    assert found["p_difference"].max() < 0.05
    axes = model_bars(found.isel(model=[2, 0, 1], rival=[2, 0, 1])).axes[0]
    *bars, band = axes.patches
    assert [bar.get_height() for bar in bars] == pytest.approx(found["mean"].values)
    assert band.get_y() == pytest.approx(found["ceiling_low"])
    stars, triangles = (each.get_offsets()[:, 0].tolist() for each in axes.collections[2:4])
    assert (stars, triangles) == ([0, 1], [1, 2])


@given(order=st.permutations(NAMES))
def test_every_form_and_order_gives_the_same(order):
    models, subjects = study()
    expected = evaluate(models, subjects, over="subjects")["r"].values
    square = np.array([squareform(each) for each in subjects])
    named = {name: framed(each).loc[order, order[::-1]] for name, each in models.items()}
    halves = np.where(np.tri(8, dtype=bool), np.nan, 10 - square)
    for given_models, stack, measure in [
        (models, square, "distances"),
        (models, square.transpose(1, 2, 0), "distances"),
        (models, halves, "similarities"),
        (named, [framed(subjects[0]).loc[order, order], *map(framed, subjects[1:])], "distances"),
    ]:
        found = evaluate(given_models, stack, measure=measure, over="subjects")
        np.testing.assert_allclose(found["r"], expected)


def test_subjects_and_models_may_have_different_items():
    models, subjects = study()
    model, few = framed(models["a"]), NAMES[2:]
    stack = [framed(subjects[0]).loc[few, few], framed(subjects[1])]
    expected = [
        stats.spearmanr(squareform(model.loc[few, few]), squareform(each.loc[few, few])).statistic
        for each in stack
    ]
    found = evaluate({"a": model}, stack, over="subjects")
    assert found["pairs"].values.tolist() == [15, 28]
    assert found["r"][0, 0] == pytest.approx(expected[0])
    small = {"a": model.loc[few, few]}
    with pytest.raises(InputError, match=r"model 'a': lacks the items? g, c"):
        evaluate(small, stack)
    for items in ("shared", few[::-1]):
        found = evaluate(small, stack, items=items, over="subjects")
        assert found["r"].values[0] == pytest.approx(expected)


def test_what_is_undefined_has_its_reason_and_the_rest_go_on():
    models, subjects = study()
    with pytest.warns(UndefinedSimilarity, match="model 'flat': its distances"):
        found = evaluate({**models, "flat": np.ones(28)}, subjects, resamples=20)
    assert found["p_zero"].isnull().values.tolist() == [False, False, False, True]
    with pytest.warns(UndefinedSimilarity, match="1 subjects are left out"):
        found = evaluate(models, [*subjects, np.ones(28)], over="subjects")
    assert found["ceiling_low"] == evaluate(models, subjects, over="subjects")["ceiling_low"]
    with pytest.warns(UndefinedSimilarity, match='set over = "items"'):
        assert evaluate(models, subjects[:1], resamples=20)["p_zero"].isnull().all()
    with pytest.warns(UndefinedSimilarity, match="too few items"):
        assert evaluate(*study(items=3), resamples=20)["low"].isnull().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "cka"}, "method: unknown choice"),
        ({"partial": "d"}, "partial: unknown model 'd'"),
        ({"partial": "a", "method": "tau-a"}, "pearson or spearman"),
        ({"partial": ["a", "b", "c"]}, "leaves no model"),
        ({"items": [0, 1, 99]}, "items: lacks the items? 99"),
        ({"subjects": [np.ones((8, 8))]}, 'subject 0: item 0 is 1 from itself.*"similarities"'),
        ({"subjects": [np.arange(21.0)]}, "model 'a': has 8 items, and not 7"),
        ({"subjects": []}, "there is no subject"),
    ],
)
def test_mistakes_are_named(options, message):
    models, subjects = study()
    with pytest.raises(InputError, match=message):
        evaluate(**{"models": models, "subjects": subjects, **options})
