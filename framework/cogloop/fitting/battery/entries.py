"""Who takes part in a battery, and the scenario that a model and an experiment make together."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import attrs

from cogloop.components.parameters import Origin, conform, parameters, to_table
from cogloop.components.registry import registry
from cogloop.errors import InputError, list_names, located, unknown_name
from cogloop.fitting.keys import FreeKeys
from cogloop.fitting.space import Range
from cogloop.interfaces.battery import BatteryExperiment
from cogloop.interfaces.learner import Learner
from cogloop.interfaces.stimulus import Stimulus
from cogloop.scenario.conditions import Settings, applied, dotted, read_sweep, value_at
from cogloop.scenario.data_cache import DataCache
from cogloop.scenario.document import Scenario
from cogloop.scenario.experiment import Agent, Experiment
from cogloop.scenario.fit import Fit
from cogloop.scenario.plan import Plan, Study

READ_OUT = "read-out"
"""The kind of learner that lets one which takes no labels make choices."""
MODEL = "model"
"""The dimension along which a battery's models lie."""
AGENT = tuple(parameters(Agent))

Named: TypeAlias = "str | PathLike[str]"


class Design(NamedTuple):
    """An experiment of the battery."""

    name: str
    scenario: Scenario
    """It has no learner."""
    target: str | None
    models: Mapping[str, Mapping[str, Any]]

    @property
    def has_objective(self) -> bool:
        """Whether it has a group's results to fit."""
        return value_at(self.scenario.document, "fit.objective") is not None

    @property
    def has_data(self) -> bool:
        return self.has_objective or "trials" in self.scenario.document

    def load(self) -> None:
        """Raise InputError now if its data will not load, so that no model is blamed."""
        document, origin = self.scenario.document, self.scenario.origin
        with located(file=self.name):
            Study.of(document, origin)
            for axis in read_sweep(document.get("sweep", {})):
                if axis.name == MODEL or any(key.split(".")[0] in AGENT for key in axis.keys):
                    problem = "cannot be part of an experiment, since a battery sweeps the models"
                    raise InputError(problem, f"sweep.{axis.key}")
                document = applied(document, next(iter(axis.levels.values())))
            own = {key: each for key, each in document.items() if key in parameters(Experiment)}
            DataCache().get(conform(own, Experiment, origin), seed=0)


class Entrant(NamedTuple):
    """A model of the battery."""

    name: str
    settings: Settings | None = None
    """None leaves them to the experiment or, if it does not know the name, to the defaults."""
    asked_for: bool = True
    """If not, it takes part only in the experiments in which it is usual."""


class Entry(NamedTuple):
    """A model in an experiment."""

    design: Design
    model: str
    settings: Settings
    """What the model adds to the experiment's scenario, apart from its fit."""
    to_fit: Scenario | None
    """None if there are no data, or no keys to fit."""


def designs(named: Sequence["Named | BatteryExperiment"]) -> list[Design]:
    """The experiments that are named by kind or by scenario file; if none is, all installed."""
    installed = [kind for family, kind in registry().entries if family == BatteryExperiment.family]
    found = [_design(each) for each in named or installed]
    _require_distinct("experiment", (each.name for each in found))
    return found


def entrants(named: Sequence["Named | Learner"], battery: Sequence[Design]) -> list[Entrant]:
    """The models that are named by kind or by scenario file; if none is, the usual ones."""
    usual = list(dict.fromkeys(name for each in battery for name in each.models))
    if not (named or usual):
        raise InputError("these experiments have no usual models, so name some learners")
    found = [_entrant(each, usual) for each in named]
    _require_distinct("model", (each.name for each in found))
    return found or [Entrant(name, asked_for=False) for name in usual]


def enter(design: Design, entrant: Entrant) -> Entry:
    """Raises InputError, with the reason, if this model cannot take part."""
    model, given, asked_for = entrant
    if design.models and not asked_for and model not in design.models:
        raise InputError("it is not a usual model of this experiment; name it to have it fitted")
    settings = dict(given or design.models.get(model) or {"learner": model})
    searched = {key: settings.pop(key) for key in list(settings) if key.startswith("fit.")}
    settings |= _suited(design, settings)
    document = applied(design.scenario.document, settings | searched)
    for key in ("claims", "figures", "analyses"):
        document.pop(key, None)
    plan = Plan(attrs.evolve(design.scenario, document=document, name=""))
    to_fit = None
    if design.has_data and (keys := _keys(plan, design)):
        to_fit = attrs.evolve(plan.scenario, document=applied(document, {"fit.keys": keys}))
    return Entry(design, model, settings, to_fit)


def _design(named: "Named | BatteryExperiment") -> Design:
    if isinstance(named, BatteryExperiment):
        name = registry().kind_of(type(named)).rpartition(".")[2]
        return Design(name, Scenario(named.tables()), named.target, named.models())
    if Path(named).suffix != ".toml":
        return _design(registry().load(BatteryExperiment.family, str(named))())
    scenario = Scenario.read(named)
    document = {key: each for key, each in scenario.document.items() if key not in AGENT}
    target = value_at(scenario.document, "learner.target")
    if isinstance(fit := document.get("fit"), dict):  # Its keys are those of its own learner.
        document["fit"] = {key: each for key, each in fit.items() if key != "keys"}
    target = target or ("feedback" if "trials" in document else None)
    return Design(Path(named).stem, attrs.evolve(scenario, document=document), target, {})


def _entrant(named: "Named | Learner", usual: Sequence[str]) -> Entrant:
    if isinstance(named, Learner):
        table = to_table(named)
        return Entrant(table["kind"].rpartition(".")[2], {"learner": table})
    if Path(named).suffix == ".toml":
        document = Scenario.read(named).document
        with located(file=str(named)):
            conform(document.get("learner"), Learner, Origin() / "learner")
        settings: dict[str, Any] = {
            key: document[key] for key in ("learner", "inhibition") if key in document
        }
        settings |= dict(dotted({"choice": document.get("choice", {})}))
        for key in ("fit.keys", "fit.fixed", "fit.sum_to_one"):
            settings |= {key: value} if (value := value_at(document, key)) else {}
        return Entrant(Path(named).stem, settings)
    known = [*usual, *registry().kinds(Learner.family)]
    if (name := str(named).casefold()) not in known:
        raise InputError(unknown_name("learner", named, list(dict.fromkeys(known))))
    return Entrant(name)


def _suited(design: Design, settings: Settings) -> Settings:
    """What lets this learner meet this experiment: its target, and any read-out or scaling."""
    table = applied({}, settings)["learner"]
    table = {"kind": table} if isinstance(table, str) else table
    with located("learner"):
        learner: Learner = conform(table, Learner, Origin())
    if design.target is None and learner.needs_target:
        raise InputError("it learns only from feedback, and this experiment gives none")
    if design.target and not learner.takes_labels:
        table = {"kind": READ_OUT, "learner": table}
    table = {key: each for key, each in table.items() if key != "target"}
    suited: Settings = {"learner": table | ({"target": design.target} if design.target else {})}
    if _needs_scaling(design, learner):
        earlier = value_at(design.scenario.document, "stimulus.transforms") or []
        suited["stimulus.transforms"] = [*earlier, {"kind": "min-max", "per_feature": False}]
    return suited


def _needs_scaling(design: Design, learner: Learner) -> bool:
    """Scaling keeps the design, since distances keep their proportions. Binarising would not."""
    table, allowed = design.scenario.document.get("stimulus"), learner.input_range
    if not table or allowed.transform != "min-max":
        return False
    low, high = conform(table, Stimulus, design.scenario.origin / "stimulus").items().span
    return bool(low < allowed.low or high > allowed.high)


def _keys(plan: Plan, design: Design) -> dict[str, list[float]]:
    """The model's keys, and then the experiment's."""
    fit, pairing = plan.study.fit or Fit(), plan.conditions[0].pairing
    added = value_at(design.scenario.document, "fit.keys") or {}
    features = len(plan.cache.get(pairing.experiment, plan.seeds[0]).items.features)
    own = FreeKeys(fit.changed(keys=()) if fit.keys == added else fit, pairing, features)
    for key in own.unknown:
        raise own.refusal(key)
    ranges = {p.key: [p.low, p.high] for p in own.space.parts if isinstance(p, Range)}
    return ranges | {name: [] for name in own.lists} | dict(added)


def _require_distinct(what: str, names: Iterable[str]) -> None:
    names = list(names)
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"more than one {what} is named {list_names(twice)}")
