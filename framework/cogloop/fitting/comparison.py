"""Comparing models that are fitted to the same data."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cogloop.data.variables import Array
from cogloop.errors import InputError, RunError, list_names
from cogloop.fitting.fitter import Fitted, Fitter
from cogloop.fitting.problem import Candidate, Problem
from cogloop.fitting.results import fits_table
from cogloop.interfaces.objective import Score, Scorer

GUESSING = "guessing"
CRITERIA = ("aic", "bic", "held_out")


def distinct_names(problems: Sequence[Problem]) -> None:
    """Give each model a name of its own, with its scenario's in front where that is needed."""
    taken = {GUESSING}
    names = [each.name for problem in problems for each in problem.candidates]
    for problem in problems:
        for number, each in enumerate(problem.candidates):
            name, source = each.name, Path(problem.scenario.name)
            if names.count(name) > 1 and source.name:
                name = (
                    f"{source.parent.name}/{name}"
                    if name == source.stem
                    else f"{source.stem}: {name}"
                )
            while name in taken:
                name += "'"
            taken.add(name)
            problem.candidates[number] = each._replace(name=name)


def require_same_data(problems: Sequence[Problem]) -> None:
    """Likelihoods of different observations say nothing about which model is better."""
    (first, ours), *others = (
        (each.name, _observations(problem, each))
        for problem in problems
        for each in problem.candidates
    )
    for name, theirs in others:
        if ours[0] != theirs[0]:
            raise InputError(
                f"{first} and {name} have different kinds of objective, so their fits cannot be "
                "compared"
            )
        if not np.array_equal(ours[1], theirs[1]):
            raise InputError(
                f"{first} and {name} are fitted to different data ({len(ours[1]):,} and "
                f"{len(theirs[1]):,} observations, which differ), so their fits cannot be "
                "compared; give them the same trials or table"
            )


def scores(fitter: Fitter, fits: Sequence[Fitted]) -> pd.DataFrame:
    """The rows of fits.csv, with each one's loss on data that it was not fitted to."""
    held_out = np.concatenate([_held_out(fitter, each.candidate) for each in fits])
    table = fits_table(fitter.problem, fits)
    table.insert(list(table).index("bic") + 1, "held_out", held_out)
    return table


def guessing(problem: Problem, folds: int) -> pd.DataFrame:
    """The same rows, for a model that knows nothing."""
    rows, candidate = [], problem.candidates[0]
    for case, scorer in zip(candidate.cases, _scorers(problem, candidate), strict=True):
        score = scorer.guess()
        likelihood, free = score.log_likelihood or 0.0, 2 * score.nuisance  # A mean, and a spread.
        rows.append(
            {"model": GUESSING, "participant": "", **case.labels, "loss": score.loss}
            | {
                "aic": 2 * (free - likelihood),
                "bic": free * math.log(max(1, score.observations)) - 2 * likelihood,
            }
            | {
                "held_out": -likelihood if folds and not free else math.nan,
                "converged": True,
                "failure": "",
            }
            | {"observations": score.observations, "parameters": free}
        )
    return pd.DataFrame(rows)


def summary(table: pd.DataFrame, each: Sequence[str]) -> pd.DataFrame:
    """A row a model, best first: its sums, and the number of cases that it fits best.

    A case in which any model failed is left out for all. Models that tie for a case share it.
    """
    case = (
        table[list(each)].astype(str).agg(", ".join, axis=1) if each else pd.Series("", table.index)
    )
    complete = table["aic"].notna().groupby(case).transform("all")
    if not complete.any():
        raise RunError(
            f"no data was fitted by every model: {list_names(set(table['failure']) - {''})}"
        )
    table, case = table[complete], case[complete]
    by_model = table.groupby("model", sort=False)
    sums = by_model[["parameters", "loss", *CRITERIA]].sum(min_count=1)
    for name in CRITERIA if each else ():
        best = np.isclose(table[name], table[name].groupby(case).transform("min"), rtol=1e-9)
        share = pd.Series(best, table.index) / pd.Series(best, table.index).groupby(case).transform(
            "sum"
        )
        sums[f"best_by_{name}"] = share.groupby(table["model"]).sum(min_count=1)
    sums["unconverged"] = by_model.size() - by_model["converged"].sum().astype(int)
    return sums.sort_values("bic").dropna(axis=1, how="all").reset_index()


def _scorers(problem: Problem, candidate: Candidate) -> list[Scorer]:
    with problem.located():
        start = candidate.keys.space.values(candidate.keys.space.point(candidate.keys.given))
        return [case.evaluate.scorer_at(start) for case in candidate.cases]


def _observations(problem: Problem, candidate: Candidate) -> tuple[type, Array]:
    scorers = _scorers(problem, candidate)
    with problem.located():
        return type(scorers[0]), np.sort(np.concatenate([each.identities() for each in scorers]))


def _held_out(fitter: Fitter, candidate: Candidate) -> list[float]:
    """For each case, minus the log-likelihood of each fold under a fresh fit to the others."""
    folds = fitter.fit.folds
    losses = np.full(len(candidate.cases), 0.0 if folds else math.nan)
    for fold in range(folds):
        rest = [
            each._replace(evaluate=each.evaluate.part(fold, folds, held_out=False))
            for each in candidate.cases
        ]
        fitted = fitter.fit_one(candidate._replace(cases=rest), f"without fold {fold}")
        for number, (case, found) in enumerate(zip(candidate.cases, fitted.estimates, strict=True)):
            score = (
                Score(math.nan)
                if found.failure
                else case.evaluate.part(fold, folds, held_out=True)(found.values)
            )
            if score.nuisance:  # The errors' spread, too, is that of the other folds.
                variance = found.loss / max(1, found.observations) or math.nan
                score = Score(
                    (score.loss / variance + score.observations * math.log(2 * math.pi * variance))
                    / 2
                )
            losses[number] += score.loss
    return list(losses)
