import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import cogloop
from cogloop_som import SOM, SOMEstimator

IRIS = load_iris()
X, SPECIES = IRIS.data[::-1], IRIS.target_names[IRIS.target[::-1]]


@pytest.mark.parametrize("settings", [{}, {"supervised": False, "rows": 3, "epochs": 3}])
def test_it_passes_scikit_learns_checks(settings):
    check_estimator(SOMEstimator(**settings), on_skip=None)


def test_it_is_the_map_that_train_gives():
    model = cogloop.train(SOM(rows=4, lattice="hex"), X, targets=SPECIES, seed=3)
    estimator = SOMEstimator(rows=4, lattice="hex", random_state=3).fit(X, SPECIES)
    np.testing.assert_array_equal(estimator.predict(X), model.respond(X)["prediction"])
    distances = cdist(X, model.state["weights"])
    np.testing.assert_allclose(estimator.transform(X), distances)
    estimator.fit(X)
    np.testing.assert_array_equal(estimator.predict(X), distances.argmin(axis=1))
    assert estimator.score(X) == pytest.approx(-distances.min(axis=1).mean())


def test_it_is_cross_validated_as_a_classifier_on_items_sorted_by_class():
    pipeline = make_pipeline(StandardScaler(), SOMEstimator())
    assert cross_val_score(pipeline, X, SPECIES, cv=3).mean() > 0.85
    shuffled = np.random.default_rng(0).permutation(SPECIES)
    assert cross_val_score(pipeline, X, shuffled, cv=3).mean() < 0.5


def test_it_serves_a_search_and_feeds_a_regression():
    search = GridSearchCV(SOMEstimator(cols=1), {"rows": np.array([1, 9])}, cv=2).fit(X)
    assert search.best_params_ == {"rows": 9}
    pipeline = make_pipeline(SOMEstimator(supervised=False), Ridge())
    assert pipeline.fit(X[:, :3], X[:, 3]).score(X[:, :3], X[:, 3]) > 0.9
