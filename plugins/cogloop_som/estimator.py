"""The SOM as a scikit-learn estimator. It needs the extra `scikit-learn`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cogloop import Array, train
from cogloop_som.learner import SOM
from cogloop_som.measures import map_of

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.metrics import accuracy_score
    from sklearn.utils import ClassifierTags, check_random_state
    from sklearn.utils.metaestimators import available_if
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        'SOMEstimator needs scikit-learn; in the cogloop folder, run pip install ".[scikit-learn]"'
    ) from error

USUAL = SOM()


@dataclass(repr=False, eq=False)
class SOMEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A self-organising map for pipelines and cross-validation. X may have gaps (NaN).

    Fitted with y, it is a classifier. Fitted without, or with `supervised=False`, which ignores y,
    it predicts each item's winning unit. `transform` gives the distance to every unit.

    `epochs` and `random_state` are the `epochs` and `seed` of `cogloop.train`, and the other
    parameters are those of `SOM`. After `fit`, `model_` is the trained cogloop model.
    """

    rows: int = USUAL.rows
    cols: int = USUAL.cols
    lattice: str = USUAL.lattice
    toroidal: bool = USUAL.toroidal
    training: str = USUAL.training
    init: str = USUAL.init
    neighbourhood: str = USUAL.neighbourhood
    schedule: str = USUAL.schedule
    sigma_start: float | None = USUAL.sigma_start
    sigma_end: float | None = USUAL.sigma_end
    rate_start: float = USUAL.rate_start
    rate_end: float = USUAL.rate_end
    distance: str = USUAL.distance
    order: float | None = USUAL.order
    gains: tuple[float, ...] | dict[str, float] = USUAL.gains
    eta: float = USUAL.eta
    engine: Any = "cpu"
    epochs: int | None = None
    supervised: bool = True
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        settings = self.get_params(deep=False)
        epochs, seed = settings.pop("epochs"), settings.pop("random_state")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(1 << 30)
        if hasattr(self, "classes_"):
            delattr(self, "classes_")
        if settings.pop("supervised") and y is not None:
            X, y = validate_data(self, X, y, ensure_all_finite="allow-nan")
            check_classification_targets(y)
            self.classes_, targets = np.unique(y, return_inverse=True)
        else:
            X, targets = validate_data(self, X, ensure_all_finite="allow-nan"), None
        self.model_ = train(SOM(**settings), X, targets=targets, epochs=epochs, seed=int(seed))
        self._n_features_out = self.rows * self.cols
        return self

    def predict(self, X: Any) -> Array:
        """Each item's class or, for a map that was taught none, its winning unit."""
        if not hasattr(self, "classes_"):
            return self._winners(X)
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def _has_classes(self) -> bool:
        return hasattr(self, "classes_") if hasattr(self, "model_") else self.supervised

    @available_if(_has_classes)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """The winner's label weights, scaled to sum to 1."""
        winners = self._winners(X)
        weights = self.model_.arrays["label_weights"][winners][:, np.argsort(self.model_.classes)]
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def transform(self, X: Any) -> Array:
        tokens = self._tokens(X)
        return map_of(self.model_).distances(tokens)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy or, for a map that was taught no classes, minus the quantisation error."""
        if hasattr(self, "classes_"):
            return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))
        tokens = self._tokens(X)
        distances = np.ma.masked_invalid(self.model_.responses(tokens, ["distance"])["distance"])
        return -float(np.ma.average(distances, weights=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        if self.supervised:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags

    def _winners(self, X: Any) -> Array:
        tokens = self._tokens(X)
        return self.model_.responses(tokens, ["winner"])["winner"]

    def _tokens(self, X: Any) -> Array:
        check_is_fitted(self)
        tokens = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
        return self.model_.accept(tokens).values
