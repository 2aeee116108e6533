"""What a fit leaves: a row for each fit, the trace's group `fit`, and the fitted scenario."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd
import xarray as xr

from cogloop.fitting.estimate import Estimate
from cogloop.fitting.fitter import Fitted
from cogloop.fitting.problem import Problem
from cogloop.fitting.space import as_settings
from cogloop.scenario.conditions import applied, value_at
from cogloop.scenario.document import Scenario

FOR_EACH_FIT = {
    "best_loss": "the least loss: minus the log-likelihood, or the summed squared error",
    "log_likelihood": "of the data, at the best values",
    "aic": "Akaike's information criterion",
    "bic": "the Bayesian information criterion",
    "observations": "the number of observations",
    "parameters": "the number of free parameters; a shared one counts in part",
    "converged": "whether the search ended by its own criterion, and not at its limit",
    "restarts_agree": "whether a second restart came as low as the best",
    "jagged": "whether the loss jumps, so that it was searched without slopes",
    "failure": "why there is no fit",
}
FOR_EACH_KEY = {
    "best": "the best values",
    "low": "the lower end of their 95% confidence interval, from the likelihood's profile",
    "high": "its upper end",
    "standard_error": "half the width of that profile, at one standard deviation",
    "at_bound": "whether a key has ended at one of its bounds",
}


def summaries(problem: Problem, fitted: Fitted) -> list[dict[str, Any]]:
    """Each case's numbers, under the names of FOR_EACH_FIT."""
    shared, own = fitted.candidate.keys.space.split(problem.fit.shared)
    count, everyone = len(fitted.estimates), sum(each.observations for each in fitted.estimates)
    rows = []
    for each in fitted.estimates:
        likelihood = math.nan if each.log_likelihood is None else each.log_likelihood
        free, part = own.size + each.nuisance, shared.size / count
        penalty = free * math.log(max(1, each.observations)) + part * math.log(max(1, everyone))
        numbers = (each.loss, likelihood, 2 * (free + part - likelihood), penalty - 2 * likelihood)
        verdicts = (each.converged, each.restarts_agree, each.jagged, each.failure)
        rows.append(
            dict(
                zip(
                    FOR_EACH_FIT, (*numbers, each.observations, free + part, *verdicts), strict=True
                )
            )
        )
    return rows


def fits_table(problem: Problem, fits: Sequence[Fitted]) -> pd.DataFrame:
    """What fits.csv holds."""
    rows = []
    for fitted in fits:
        for case, found, summary in zip(
            fitted.candidate.cases, fitted.estimates, summaries(problem, fitted), strict=True
        ):
            row = {"model": fitted.candidate.name, "participant": "", **case.labels}
            row |= {
                name: summary.pop(old)
                for name, old in (
                    ("loss", "best_loss"),
                    ("aic", "aic"),
                    ("bic", "bic"),
                    ("converged", "converged"),
                )
            }
            row |= found.values | {"at_bound": " ".join(found.at_bound)} | summary
            for key, interval in found.intervals.items():
                row |= {
                    f"{key}_{name}": each
                    for name, each in zip(("low", "high", "standard_error"), interval, strict=True)
                }
            rows.append(row)
    table = pd.DataFrame(rows)
    keys = [key for each in fits for key in each.candidate.keys.space.keys]
    first = ["model", "participant", *problem.each, "loss", "aic", "bic", "converged", *keys]
    return table.reindex(columns=list(dict.fromkeys([*first, *table])))


def fit_group(problem: Problem, fits: Sequence[Fitted]) -> xr.Dataset:
    """The fits over the dimensions that tell them apart. A single fit has none, and its search."""
    keys = list(dict.fromkeys(key for each in fits for key in each.candidate.keys.space.keys))
    points = [each.candidate.labels | case.labels for each in fits for case in each.candidate.cases]
    dims = [dim for dim in points[0] if dim in problem.each or len(fits) > 1]
    axes = {dim: list(dict.fromkeys(point[dim] for point in points)) for dim in dims}
    places = tuple([axes[dim].index(point[dim]) for point in points] for dim in dims)
    estimates = [found for each in fits for found in each.estimates]
    rows = [row for each in fits for row in summaries(problem, each)]
    columns = {name: np.array([row[name] for row in rows]) for name in FOR_EACH_FIT}
    columns |= {
        name: np.array([[_of_key(each, key)[n] for key in keys] for each in estimates])
        for n, name in enumerate(FOR_EACH_KEY)
    }
    group = xr.Dataset(coords={**axes, "key": keys})
    for name, values in columns.items():
        laid_out = np.full(
            (*map(len, axes.values()), *values.shape[1:]),
            {"f": np.nan, "U": ""}.get(values.dtype.kind, 0),
            values.dtype,
        )
        laid_out[places] = values if dims else values[0]
        group[name] = (
            [*dims, "key"][: laid_out.ndim],
            laid_out,
            {"description": (FOR_EACH_FIT | FOR_EACH_KEY)[name]},
        )
    if np.isnan(columns["aic"]).all():
        group = group.drop_vars(["aic", "bic", "log_likelihood"])
    if len(estimates) == 1:
        group = group.merge(_search(estimates[0], keys))
    if len(fits) == 1 and fits[0].group:
        typical = np.array([fits[0].group.get(key, [math.nan] * 3) for key in keys]).T
        for name, values, text in zip(
            ("group", "group_low", "group_high"),
            typical,
            (
                "typical value",
                "value one standard deviation below that",
                "value one standard deviation above it",
            ),
            strict=True,
        ):
            group[name] = ("key", values, {"description": f"the group's {text}"})
    return group.merge(_observations(fits))


def fitted_scenario(problem: Problem, fits: Sequence[Fitted]) -> Scenario:
    """With the best values as its own or, where there are several sets, as `overrides`."""
    found = [
        (
            {
                name: v[0] if isinstance(v, tuple) and len(v) == 1 else v
                for name, v in case.where.items()
            },
            as_settings(estimate.values, each.candidate.keys.lists),
        )
        for each in fits
        for case, estimate in zip(each.candidate.cases, each.estimates, strict=True)
        if not estimate.failure
    ]
    scenario = problem.scenario
    if len(fits) == len(fits[0].estimates) == 1:
        return scenario.override(dict(found[0][1]))
    overrides = [
        *scenario.document.get("overrides", []),
        *({"where": w, "set": s} for w, s in found),
    ]
    return attrs.evolve(scenario, document={**scenario.document, "overrides": overrides})


def relocated(scenario: Scenario, out: Path) -> Scenario:
    """The scenario with its paths still valid if it is saved in `out`."""
    typed = {key: value_at(scenario.document, key) for key in scenario.origin.overridden}
    paths = {
        k: Path(v).absolute() for k, v in typed.items() if isinstance(v, str) and Path(v).is_file()
    }
    home = scenario.origin.folder
    with suppress(ValueError):  # On another drive there is no relative path.
        home = Path(os.path.relpath(home.resolve(), out.resolve()))
    return attrs.evolve(
        scenario, document={"paths_from": home, **applied(scenario.document, paths)}
    )


def _of_key(found: Estimate, key: str) -> tuple[Any, ...]:
    return (
        found.values.get(key, math.nan),
        *found.intervals.get(key, [math.nan] * 3),
        key in found.at_bound,
    )


def _search(found: Estimate, keys: list[str]) -> xr.Dataset:
    def table(tries: Sequence[Sequence[Any]]) -> Any:
        return np.reshape(
            [[each[0][key] for key in keys] for each in tries], (-1, len(keys))
        ).astype(float)

    variables = {
        "restart_best": (("restart", "key"), table(found.restarts), "each restart's best values"),
        "restart_loss": ("restart", [each[1] for each in found.restarts], "their loss"),
        "tried": (("evaluation", "key"), table(found.history), "the values tried"),
        "loss": ("evaluation", [each[1] for each in found.history], "infinite if a run failed"),
        "of_restart": (
            "evaluation",
            [each[2] for each in found.history],
            "which restart tried them",
        ),
    }
    return xr.Dataset(
        {
            name: (dims, data, {"description": text})
            for name, (dims, data, text) in variables.items()
        },
        coords={"restart": range(len(found.restarts)), "evaluation": range(len(found.history))},
    )


def _observations(fits: Sequence[Fitted]) -> xr.Dataset:
    """The rows of an objective's table beside the model's values. A replay has its own group."""
    tables = []
    for fitted in fits:
        for case, found in zip(fitted.candidate.cases, fitted.estimates, strict=True):
            if not found.failure and (columns := case.evaluate.observations(found.values)):
                tables.append(pd.DataFrame(columns).assign(model=fitted.candidate.name))
    if not tables:
        return xr.Dataset()
    table = pd.concat(tables, ignore_index=True)
    table["residual"] = table["observed"] - table["predicted"]
    texts = {
        "observed": "what people did",
        "predicted": "the model's value",
        "residual": "observed minus predicted",
    }
    about = {
        f"of_{name}": ("observation", np.array(table[name].tolist()))
        for name in table
        if name not in texts
    }
    return xr.Dataset(
        {
            name: ("observation", table[name].to_numpy(), {"description": text})
            for name, text in texts.items()
        },
        about,
    )
