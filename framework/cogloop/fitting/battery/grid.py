"""Fitting every model to every experiment, and scoring the fits on new seeds."""

import hashlib
import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import pandas as pd

from cogloop.data.variables import safe_name
from cogloop.errors import InputError, RunError, list_names
from cogloop.execution.call import Call
from cogloop.execution.options import Options
from cogloop.execution.runner import Runner
from cogloop.execution.store import MemoryStore
from cogloop.files import storage
from cogloop.fitting import study
from cogloop.fitting.battery.entries import Design, Entrant, Entry, enter
from cogloop.fitting.battery.single_set import carried_over, fit_together, loss_at
from cogloop.fitting.battery.stored import MISFIT, Stored, as_text, stored_scenario
from cogloop.fitting.fitter import Fitter
from cogloop.fitting.problem import Problem
from cogloop.fitting.results import fits_table, relocated
from cogloop.fitting.space import Values, as_settings
from cogloop.report import battery_grid, folder, model_tables
from cogloop.report.verdicts import shown, verdicts
from cogloop.scenario.plan import Plan
from cogloop.trace.assembling import in_memory
from cogloop.trace.reading import problems

DIGITS = 6
"""Fitted values are rounded before they are scored, so that the stored ones give the same."""
SINGLE_SET = "single-set"


class Scored(NamedTuple):
    """How a model fares at some values."""

    loss: float = math.nan
    holds: Sequence[bool] = ()
    measured: Sequence[str] = ()

    @property
    def ordering(self) -> str:
        return "" if not self.holds else "yes" if all(self.holds) else "no"


@attrs.define
class Cell:
    experiment: str
    model: str
    stored: Stored | None = None
    problem: Problem | None = None
    fits: pd.DataFrame = attrs.field(factory=pd.DataFrame)
    guesses: list[Values] = attrs.field(factory=list)
    own: Scored = Scored()
    single: Scored = Scored()
    obstacle: str = ""
    """Why the model cannot take part."""
    failure: str = ""

    def row(self) -> dict[str, Any]:
        return {
            "experiment": self.experiment,
            "model": self.model,
            "loss": self.own.loss,
            "ordering": self.own.ordering,
            "single_loss": self.single.loss,
            "single_ordering": self.single.ordering,
            "measured": " | ".join(self.own.measured),
            "single_measured": " | ".join(self.single.measured),
            "why_not": self.obstacle or self.failure,
        }


@attrs.define
class Battery:
    designs: Sequence[Design]
    entrants: Sequence[Entrant]
    out: Path | None
    options: Options
    announce: Callable[[str], None] = lambda step: None
    """Is told of each step as it begins."""
    runner: Runner = attrs.field(init=False)

    def run(self) -> study.Findings:
        if self.out and not self.options.resume:
            folder.refuse_to_replace(self.out, self.options)
        for design in self.designs:
            design.load()
        cells, single_sets = [], []
        with closing(Runner(self.options)) as self.runner:
            for entrant in self.entrants:
                own = [self._cell(design, entrant) for design in self.designs]
                single_sets += self._single_set(entrant.name, own)
                cells += own
        return self._findings(cells, pd.DataFrame(single_sets))

    def _cell(self, design: Design, entrant: Entrant) -> Cell:
        cell = Cell(design.name, entrant.name)
        try:
            entry = enter(design, entrant)
            cell.problem = Problem(entry.to_fit) if entry.to_fit else None
        except InputError as error:
            if error.key.startswith("fit.objective"):  # The fault is the experiment's.
                raise
            cell.obstacle = str(error)
            return cell
        if cell.problem and design.has_objective and cell.problem.open:
            problem = (
                f"leaves {list_names(cell.problem.open)} open; match it to a column, or pool it"
            )
            raise InputError(problem, "fit.objective", design.name)
        self.announce(f"{entrant.name} in {design.name}")
        self._fit_and_score(cell, entry)
        return cell

    def _fit_and_score(self, cell: Cell, entry: Entry) -> None:
        with _noting_failure(cell):
            stored = self._fit(cell, entry)
            cell.own = self._score(stored, cell.experiment)
            cell.stored = stored._replace(differs=[not each for each in cell.own.holds])

    def _fit(self, cell: Cell, entry: Entry) -> Stored:
        if not (problem := cell.problem):
            return Stored(entry, [])
        step = cell.experiment, cell.model
        with self._store(problem.plan, step, problem.scenario.document) as store:
            fitter = Fitter(problem, self.runner, store, _quietly)
            fits = [fitter.fit_one(each, "fit") for each in problem.candidates]
        cell.fits = fits_table(problem, fits).assign(model=cell.model)
        cell.fits.insert(0, "experiment", cell.experiment)
        values = []
        for candidate, estimates, _ in fits:
            for case, found in zip(candidate.cases, estimates, strict=True):
                if found.failure:
                    raise RunError(found.failure)
                cell.guesses.append(found.values)
                values.append(
                    (case.where, as_settings(_rounded(found.values), candidate.keys.lists))
                )
        return Stored(entry, values)

    def _single_set(self, model: str, cells: list[Cell]) -> list[dict[str, Any]]:
        """Fit the groups' results together, and carry the values over to every experiment."""
        entered = [(each, each.stored.entry) for each in cells if each.stored]
        groups = [(c, e, c.problem) for c, e in entered if c.problem and e.design.has_objective]
        if len(groups) < 2:
            for cell in (each for each, _ in entered if not groups and not each.problem):
                cell.single = cell.own  # Nothing was fitted, so it has only one set of values.
            return []
        self.announce(f"{model} with a single set of values")
        together = [problem for *_, problem in groups]
        guesses = [guess for cell, *_ in groups for guess in cell.guesses]
        with _noting_failure(groups[0][0]):
            values = self._saved(
                together[0].plan,
                (SINGLE_SET, model),
                [each.scenario.document for each in together],
                lambda: _values_of(together, guesses),
            )
            for cell, entry, problem in groups:
                # On a jagged surface, the single set can show that a search missed a valley.
                if loss_at(values, problem) < cell.fits["loss"].sum():
                    cell.problem = Problem(problem.scenario.override(dict(values)))
                    self._fit_and_score(cell, entry)
            for cell, entry in entered:
                own = carried_over(values, groups[0][1], entry)
                with _noting_failure(cell):
                    same = not own and not cell.problem
                    stored = Stored(entry, [({}, dict(own))])
                    cell.single = cell.own if same else self._score(stored, cell.experiment)
            return [{"experiment": SINGLE_SET, "model": model, **values}]
        return []

    def _score(self, stored: Stored, experiment: str) -> Scored:
        entry = stored.entry
        scenario = stored_scenario(entry.design, [stored])
        plan = Plan(scenario)

        def work() -> Scored:
            self.runner.complete(plan, store := MemoryStore())
            trace = in_memory(plan, store)
            judged = verdicts(trace)
            for problem in [*problems(trace), *(v.note for v in judged if v.verdict == "missing")]:
                raise RunError(problem)
            loss = trace[MISFIT]["loss"].item() if entry.design.has_data else math.nan
            holds = [each.verdict == "holds" for each in judged]
            return Scored(loss, holds, [shown(each.measured) for each in judged])

        return Scored(*self._saved(plan, (experiment, entry.model), scenario.document, work))

    @contextmanager
    def _store(self, plan: Plan, step: Sequence[str], inputs: object) -> Iterator[MemoryStore]:
        """Each step has a folder for each set of its inputs, so that a battery can be resumed."""
        if not self.out:
            yield MemoryStore()
            return
        digest = hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:12]
        own = self.out.joinpath(study.SAVED_FITS, *map(safe_name, step), digest)
        with folder.claimed(own, plan, self.options) as store:
            yield store

    def _saved(
        self, plan: Plan, step: Sequence[str], inputs: object, work: Callable[[], Any]
    ) -> Any:
        call = Call(key="result", name=" ".join(step), work=lambda _: work())
        with self._store(plan, step, inputs) as store:
            self.runner.carry_out([call], plan, store, _quietly, here=True)
            if isinstance(result := Call.result(store.source(call.key)), str):
                raise RunError(result)
        return result

    def _findings(self, cells: list[Cell], single_sets: pd.DataFrame) -> study.Findings:
        cells = [
            each for design in self.designs for each in cells if each.experiment == design.name
        ]
        fits = pd.concat([*(each.fits for each in cells), single_sets], ignore_index=True)
        sections = battery_grid.sections(pd.DataFrame([each.row() for each in cells]), fits)
        failures = [f"{c.model} in {c.experiment}: {c.failure}" for c in cells if c.failure]
        if not self.out:
            return study.Findings(sections, fits, [], failures)
        self.out.mkdir(parents=True, exist_ok=True)
        files = model_tables.write("Models against people", sections, fits, self.out)
        for design in self.designs:
            if own := [c.stored for c in cells if c.experiment == design.name and c.stored]:
                scenario = stored_scenario(design, own)
                if design.scenario.name:  # It came from a file, and may name others beside it.
                    scenario = relocated(scenario, self.out)
                files.append(self.out / f"{design.name}-{study.FITTED}")
                with storage.replacing(files[-1]) as draft:
                    draft.write_text(as_text(scenario), encoding="utf-8")
        return study.Findings(sections, fits, files, failures)


def _quietly(done: int, total: int) -> None:
    pass


def _values_of(together: Sequence[Problem], guesses: list[Values]) -> Values:
    found = fit_together(together, guesses)
    if found.failure:
        raise RunError(found.failure)
    return _rounded(found.values)


def _rounded(values: Values) -> Values:
    return {key: type(each)(f"{each:.{DIGITS}g}") for key, each in values.items()}


@contextmanager
def _noting_failure(cell: Cell) -> Iterator[None]:
    """One model that breaks down must not cost the rest of the grid."""
    try:
        yield
    except RunError as error:
        cell.failure = str(error)
