"""The record of a fit: the trace's group `fit`, and its summary."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import xarray as xr

from cogloop.data.variables import Array
from cogloop.interfaces.objective import Score


class Evaluation(NamedTuple):
    restart: int
    values: tuple[float, ...]
    score: Score


def standard_errors(slopes: Array, variance: float) -> Array:
    """A key is as well determined as the part of its slopes (a row) that no other key can mimic."""
    own = []
    for nth, row in enumerate(slopes):
        others = np.delete(slopes, nth, axis=0).T
        own.append(np.linalg.norm(row - others @ np.linalg.lstsq(others, row)[0]))
    return np.array([math.sqrt(variance) / each if each else math.inf for each in own])


def search_group(keys: list[str], history: list[Evaluation], errors: Array | None) -> xr.Dataset:
    def best_of(evaluations: Iterator[Evaluation]) -> Evaluation:
        return min(evaluations, key=lambda each: each.score.loss)

    restarts = range(history[-1].restart + 1)
    ends = [best_of(each for each in history if each.restart == number) for number in restarts]
    best = best_of(iter(ends))
    variables = {
        "best": ("key", np.array(best.values, dtype=float), "the best values"),
        "best_loss": ((), best.score.loss, "their loss"),
        "restart_best": (
            ("restart", "key"),
            [e.values for e in ends],
            "each restart's best values",
        ),
        "restart_loss": ("restart", [each.score.loss for each in ends], "their loss"),
        "tried": (("evaluation", "key"), [each.values for each in history], "the values tried"),
        "loss": ("evaluation", [each.score.loss for each in history], "infinite if a run failed"),
        "of_restart": (
            "evaluation",
            [each.restart for each in history],
            "which restart tried them",
        ),
    }
    if errors is not None:
        variables["standard_error"] = ("key", errors, "of the best values, to first order")
    if best.score.log_likelihood is not None:
        free, deviance = len(keys) + best.score.nuisance, -2 * best.score.log_likelihood
        variables["aic"] = ((), deviance + 2 * free, "Akaike's criterion")
        penalty = free * math.log(best.score.observations)
        variables["bic"] = ((), deviance + penalty, "the Bayesian information criterion")
    return xr.Dataset(
        {
            name: (dims, data, {"description": text})
            for name, (dims, data, text) in variables.items()
        },
        coords={"key": keys, "restart": restarts, "evaluation": range(len(history))},
    )


def search_summary(trace: xr.DataTree) -> list[str]:
    if "fit" not in trace.children:
        return []
    fit = trace.children["fit"].to_dataset()
    criteria = "".join(f", {n.upper()} {float(fit[n]):.1f}" for n in ("aic", "bic") if n in fit)
    fit = fit.sortby("restart_loss")
    rows = {"loss": fit["restart_loss"].values}
    rows |= dict(zip(fit["key"].values.tolist(), fit["restart_best"].values.T, strict=True))
    cells = {name: "".join(f"{n:>11.4g}" for n in row[:8]) for name, row in rows.items()}
    if "standard_error" in fit:
        for key, error in fit["standard_error"].to_series().items():
            cells[str(key)] += f"   (standard error {error:.2g})"
    width, count = max(map(len, rows)), fit.sizes["evaluation"]
    return [
        "",
        f"Best loss {float(fit['best_loss']):.5g}{criteria}, after {count} evaluations.",
        "The restarts, best first. A key that differs among those of about equal loss is loose:",
        *(f"  {name:<{width}}{row}" for name, row in cells.items()),
    ]
