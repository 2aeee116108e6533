"""Recall of any part of a vector from the rest."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

import attrs
import numpy as np

from cogloop import (
    Array,
    InputError,
    Items,
    Learner,
    Model,
    Moment,
    Probe,
    Variable,
    Variables,
    component,
    has_label,
    located,
    one_blas_thread,
    parameter,
    unknown_name,
)
from cogloop_som.activity import Activity, posterior
from cogloop_som.map import Map
from cogloop_som.measures import as_som, map_of
from cogloop_som.tiling import TILE_CELLS, tiles

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

Source: TypeAlias = Literal["winner", "activity"]

RECALLED = Variable("item", "feature", help="the items, with their unknown features filled in")


def completed(som: Map, tokens: Array, known: Array, activity: Activity | None = None) -> Array:
    """Tokens whose unknown cells come from the weights of the unit that fits the known ones best.

    With an activity, they come from all the units' weights, averaged by it (5.11).
    """
    filled = np.where(known, tokens, 0.0)
    _, pattern = np.unique(np.packbits(known, axis=1), axis=0, return_inverse=True)
    alike = np.split(np.argsort(pattern, kind="stable"), np.bincount(pattern).cumsum()[:-1])
    for group in alike:
        given = known[group[0]]
        blind = attrs.evolve(som, metric=som.metric._replace(gains=som.metric.gains * given))
        for tile in tiles(len(group), max(1, TILE_CELLS // len(som.weights))):
            cues = filled[group[tile]]
            if activity:
                guesses = posterior(activity.logarithm(blind, cues)) @ som.weights
            else:
                guesses = som.weights[blind.winners(cues)]
            filled[group[tile]] = np.where(given, cues, guesses)
    return filled


def recall(model: Model, items: Any, *, targets: Any = None, by: Source = "winner") -> xr.Dataset:
    """Fill in cells that are NaN, and named features that are left out, from the rest.

    A map with a target also recalls `label_weights`. It can be given `targets` as cues, which
    count with the weight eta, or 1 if that is 0. `recalled` is in the units of the raw data, unless
    the model has a transform that cannot be undone.
    """
    import xarray as xr

    if by not in get_args(Source):
        raise InputError(unknown_name("choice", by, get_args(Source)), "by")
    if not isinstance(items, Items):
        items = _with_all_features(items, model.given_features)
    som, items = map_of(model), model.transform(items)
    model.learner.check(attrs.evolve(items, values=np.nan_to_num(items.values)))
    features, classes = len(model.features), len(model.classes)
    labels = np.full((len(items), classes), np.nan)
    if targets is not None:
        with located("targets"):
            labels = _one_hot(targets, model.classes, len(items))
    tokens = np.hstack([items.values, labels])
    gains, known = np.append(som.metric.gains, [som.eta or 1.0] * classes), ~np.isnan(tokens)
    if (blank := ~(known & (gains > 0)).any(axis=1)).any():
        raise InputError(f"item {items.names[blank][0].item()!r} has nothing to recall from")
    weights = np.hstack([som.weights, som.label_weights])
    whole = attrs.evolve(som, weights=weights, metric=som.metric._replace(gains=gains))
    with one_blas_thread():
        filled = completed(whole, tokens, known, _activity(model, by))
    coordinates = {name: ("item", values) for name, values in items.coordinates.items()}
    recalled, units = filled[:, :features], {}
    if model.recoding and model.takes_raw:
        if (undone := model.recoding.undo(recalled)) is None:
            units = {"units": f"transformed by {model.recoding}"}
        else:  # A cue stays as it was given, even if min-max has clipped it.
            raw = items.raw
            recalled = np.where(known[:, :features], raw.values, undone) if raw else undone
    results = xr.Dataset({"recalled": (RECALLED.dims, recalled, units)}, coordinates)
    if classes:
        results["label_weights"] = ("item", "target"), filled[:, features:]
        results["target"] = model.classes
    return results.assign_coords(feature=model.features)


@component
class Recall(Probe):
    """Hides some features from a SOM, and has it recall them from the rest."""

    usual_part = "test"

    hidden: tuple[str | int, ...] = parameter(help="the features to hide")
    by: Source = parameter(
        default="winner",
        help="whether features are recalled from the winner's weights, or from all units' weights "
        "averaged by their activity",
    )

    def declare(self, learner: Learner, items: Items) -> Variables:
        gains = np.array(as_som(learner).gains or 1.0)
        if not self.hidden or not (gains * self._known(items)).any():
            raise InputError(
                "must name a feature to hide, and leave one that counts in the distance", "hidden"
            )
        return {
            "recalled": RECALLED,
            "error": Variable(help="root mean square error of the recalled features"),
        }

    def observe(self, moment: Moment) -> dict[str, Any]:
        tokens, known = moment.items.values, self._known(moment.items)
        cells, activity = known & ~np.isnan(tokens), _activity(moment.model, self.by)
        recalled = completed(map_of(moment.model), tokens, cells, activity)
        recalled[~cells.any(axis=1)] = np.nan  # There was nothing to recall from.
        error = np.nanmean((recalled - tokens)[:, ~known] ** 2) ** 0.5
        return {"recalled": recalled, "error": error}

    def _known(self, items: Items) -> Array:
        with located("hidden"):
            return ~has_label(items.features, self.hidden, "feature")


def _activity(model: Model, by: Source) -> Activity | None:
    return as_som(model.learner).activity if by == "activity" else None


def _with_all_features(items: Any, features: Array) -> pd.DataFrame:
    import pandas as pd

    if hasattr(items, "to_pandas"):
        items = items.transpose("item", ..., missing_dims="ignore").to_pandas()
    if isinstance(items, Mapping | pd.Series) or np.ndim(items) == 1:
        items = [items]
    if np.ndim(items) > 2:
        raise InputError(
            f"items need a row each, and a column for each feature, not {np.shape(items)}"
        )
    frame = pd.DataFrame(items)
    frame = frame.astype(dict.fromkeys(frame.columns[frame.isna().all()], float))
    if features.dtype.kind != "U" or pd.api.types.is_integer_dtype(frame.columns):
        return frame
    if len(strangers := frame.columns.difference(features.tolist())):
        raise InputError(unknown_name("feature", strangers[0], features.tolist()))
    return frame.reindex(columns=features)


def _one_hot(targets: Any, classes: Array, count: int) -> Array:
    targets = np.atleast_1d(targets)
    if targets.shape != (count,):
        raise InputError(f"{count} items need as many targets, not {len(targets)}")
    return np.array([has_label(classes, each, "class") for each in targets.tolist()], dtype=float)
