"""Recovery: simulate participants with known values, refit them, and see what comes back."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cogloop.data.names import Label
from cogloop.data.streams import stream
from cogloop.data.trials import NO_CLASS
from cogloop.data.variables import Array
from cogloop.errors import InputError
from cogloop.fitting.evaluators import ByScripts
from cogloop.fitting.fitter import Fitter
from cogloop.fitting.likelihood import ResponseLikelihood
from cogloop.fitting.problem import Candidate, Case, Problem
from cogloop.fitting.results import fits_table
from cogloop.fitting.scripts import Scripts, can_be_scripted, phases_script
from cogloop.fitting.space import Values, as_settings
from cogloop.interfaces.choice import sample

USUAL_PARTICIPANTS = 40
"""So many are simulated on a design that has no participants of its own."""


class Subject(NamedTuple):
    """A simulated participant's trials, as one model meets them."""

    scripts: Scripts
    """The first of `seeds` equal parts gives the responses."""
    seeds: int
    scored: Array


def recover(fitters: Sequence[Fitter], participants: int | None) -> pd.DataFrame:
    """A row for each simulated participant and each model that is fitted to them."""
    models = [(fitter, each) for fitter in fitters for each in fitter.problem.candidates]
    subjects = [_subjects(fitter.problem, each, participants) for fitter, each in models]
    if len({tuple(len(each.scored) for each in own) for own in subjects}) > 1:
        raise InputError(
            "the models meet different trials, so they cannot be recovered from each other"
        )
    tables = []
    for (fitter, source), simulated in zip(models, subjects, strict=True):
        rng = stream(fitter.fit.seed, "recovery", source.name)
        truths = _true_values(fitter, source, len(simulated), rng)
        responses = [
            _responses(each, values, source, rng)
            for each, values in zip(simulated, truths, strict=True)
        ]
        true = pd.DataFrame(truths).add_prefix("true ")
        for (refitter, model), own in zip(models, subjects, strict=True):
            cases = [
                _case(number, subject, given, model)
                for number, (subject, given) in enumerate(zip(own, responses, strict=True), start=1)
            ]
            fitted = refitter.fit_one(
                model._replace(cases=cases), f"recovery of {source.name} {truths}"
            )
            table = fits_table(refitter.problem, [fitted]).assign(simulated=source.name)
            tables.append(pd.concat([table, true], axis=1) if model is source else table)
    table = pd.concat(tables, ignore_index=True)
    return table[["simulated", *(name for name in table if name != "simulated")]]


def parameter_recovery(table: pd.DataFrame) -> pd.DataFrame:
    """For each model's keys, how the fitted values go with the true ones."""
    rows = []
    for model, own in table[table["model"] == table["simulated"]].groupby("model", sort=False):
        for column in own.dropna(axis=1, how="all").filter(regex="^true "):
            true, found = own[column], own[str(column).removeprefix("true ")]
            varies = true.nunique() > 1 and found.nunique() > 1
            rows.append(
                {
                    "model": model,
                    "key": found.name,
                    "spearman": true.corr(found, "spearman") if varies else np.nan,
                }
                | {
                    "median_error": (found - true).median(),
                    "median_absolute_error": (found - true).abs().median(),
                }
            )
    return pd.DataFrame(rows)


def model_recovery(table: pd.DataFrame) -> pd.DataFrame:
    """Of the participants simulated by each model (rows), the share that each fits best by BIC."""
    fitted, names = table.dropna(subset="bic"), table["model"].unique()
    best = fitted.loc[fitted.groupby(["simulated", "participant"])["bic"].idxmin()]
    shares = pd.crosstab(best["simulated"], best["model"], normalize="index")
    return (
        shares.reindex(index=names, columns=names, fill_value=0.0)
        .rename_axis(index="simulated", columns=None)
        .reset_index()
    )


def _subjects(problem: Problem, model: Candidate, count: int | None) -> list[Subject]:
    """People's own sequences in turn or, on a design with phases, one for each seed."""
    conditions = problem.conditions(model.labels)
    if not all(each.pairing.agent.chooses and can_be_scripted(each.pairing) for each in conditions):
        raise InputError(
            "recovery needs a learner that makes choices and takes one trial at a time, on trials "
            "that do not depend on its performance",
            file=problem.scenario.name,
        )
    people = list(
        {
            who: None
            for each in conditions
            if (records := problem.records(each))
            for who in records.rows
        }
    )
    if not people:
        return [_on_phases(problem, model, seed) for seed in range(count or USUAL_PARTICIPANTS)]
    known = {who: _on_trials(problem, model, who) for who in people[:count]}
    return list(itertools.islice(itertools.cycle(known.values()), count or len(people)))


def _on_trials(problem: Problem, model: Candidate, participant: Label) -> Subject:
    by_seed = problem.scripts(problem.conditions(model.labels), [participant])
    responded = np.concatenate([np.asarray(each.responded) for each in by_seed[0]]) != NO_CLASS
    return Subject(
        Scripts([*itertools.chain(*by_seed)]), len(by_seed), responded | (not responded.any())
    )


def _on_phases(problem: Problem, model: Candidate, seed: int) -> Subject:
    scripts = [
        phases_script(
            each.pairing, problem.plan.cache.get(each.pairing.experiment, seed).items, seed, (), {}
        )
        for each in problem.conditions(model.labels)
    ]
    return Subject(
        Scripts(scripts), 1, np.ones(sum(len(each.correct) for each in scripts), dtype=bool)
    )


def _true_values(
    fitter: Fitter, model: Candidate, count: int, rng: np.random.Generator
) -> list[Values]:
    """Those fitted to real people where each has their own; or else drawn between the bounds."""
    problem, space = fitter.problem, model.keys.space
    if problem.each == ["participant"] and problem.objective is None and problem.has_responses:
        found = fitter.fit_one(model, "fit").estimates
        if fitted := [each.values for each in found if each.observations and not each.failure]:
            return list(itertools.islice(itertools.cycle(fitted), count))
    shared = space.split(fitter.fit.shared)[0]
    common = shared.values(rng.random(shared.size))
    return [space.values(rng.random(space.size)) | common for _ in range(count)]


def _responses(
    subject: Subject, values: Values, model: Candidate, rng: np.random.Generator
) -> Array:
    probabilities = subject.scripts.probabilities(as_settings(values, model.keys.lists))[
        : len(subject.scored)
    ]
    return np.where(subject.scored, sample(probabilities, rng), NO_CLASS)


def _case(number: int, subject: Subject, responses: Array, model: Candidate) -> Case:
    scorer = ResponseLikelihood(responses, len(subject.scripts.scripts[0].classes))
    return Case(
        {"participant": number},
        {},
        ByScripts(lists=model.keys.lists, scripts=subject.scripts, scorer=scorer),
    )
