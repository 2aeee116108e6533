"""cogloop runs models of category learning from scenario files, and records xarray traces."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cogloop.components.hooks import hook
from cogloop.components.parameters import Component, Spec, component, parameter
from cogloop.components.plugin_file import register_file
from cogloop.components.registry import register
from cogloop.data.convert import as_items, as_label
from cogloop.data.items import Items
from cogloop.data.layout import Layout, check_dims, check_selection, find, split_value
from cogloop.data.names import Label, Where, align, has_label, is_blank, label_text
from cogloop.data.padding import join
from cogloop.data.records import TrialRecords
from cogloop.data.trials import NO_CLASS, Inputs, Stage, Trials
from cogloop.data.variables import Array, Arrays, Variable, Variables, factorise, safe_name
from cogloop.errors import (
    CogloopError,
    InputError,
    PluginError,
    RunError,
    list_names,
    located,
    unknown_name,
    unless_damaged,
)
from cogloop.fingerprint.files import sha256
from cogloop.interfaces.analysis import Analysis
from cogloop.interfaces.battery import BatteryExperiment
from cogloop.interfaces.block import Block, Trial
from cogloop.interfaces.choice import Choice, sample
from cogloop.interfaces.episode import EpisodeKernel
from cogloop.interfaces.figure import Figure
from cogloop.interfaces.inhibition import CompiledInhibition, Episode, Inhibition, NoInhibition
from cogloop.interfaces.learner import InputRange, Learner, SupervisedLearner
from cogloop.interfaces.objective import (
    LEAST_PROBABILITY,
    Objective,
    Score,
    Scorer,
    ValueObjective,
    in_fold,
    normal_log_likelihood,
)
from cogloop.interfaces.probe import Moment, Observer, Presented, Probe, ScheduledObserver
from cogloop.interfaces.stimulus import Stimulus
from cogloop.interfaces.stopping import StoppingRule
from cogloop.interfaces.transform import Transform
from cogloop.interfaces.trial_source import TrialSource
from cogloop.machine.jit import jit, tight
from cogloop.machine.threads import map_tiles, one_blas_thread, thread_count
from cogloop.machine.trial_loop import compiled
from cogloop.scenario.document import Scenario
from cogloop.simulation.model import Model
from cogloop.simulation.phases import Phase
from cogloop.simulation.simulate import simulate
from cogloop.simulation.training import train
from cogloop.trace.kept_models import load
from cogloop.trace.reading import conditions, groups_of, masked, scenario_of, sweep_dims
from cogloop.trace.selection import selected

if TYPE_CHECKING:
    from cogloop.api import battery, compare, fit, recover, run
    from cogloop.report.page import draw, figures
    from cogloop.report.verdicts import verdicts

__all__ = [
    "LEAST_PROBABILITY", "NO_CLASS", "Analysis", "Array", "Arrays", "BatteryExperiment",
    "Block", "Choice",
    "CogloopError", "CompiledInhibition", "Component", "Episode", "EpisodeKernel", "Figure",
    "Inhibition", "InputError", "InputRange", "Inputs", "Items", "Label", "Layout", "Learner",
    "Model", "Moment", "NoInhibition", "Objective", "Observer", "Phase", "PluginError", "Presented",
    "Probe", "RunError", "Scenario", "ScheduledObserver", "Score", "Scorer", "Spec", "Stage",
    "Stimulus", "StoppingRule", "SupervisedLearner", "Transform", "Trial", "TrialRecords",
    "TrialSource", "Trials", "ValueObjective", "Variable", "Variables", "Where", "align",
    "as_items", "as_label", "battery",
    "check_dims", "check_selection", "compare", "compiled", "component",
    "conditions", "draw", "factorise", "figures", "find", "fit", "groups_of", "has_label", "hook",
    "in_fold", "is_blank", "jit", "join", "label_text", "list_names", "load", "located",
    "map_tiles", "masked", "normal_log_likelihood", "one_blas_thread", "parameter", "recover",
    "register", "register_file", "run", "safe_name", "sample", "scenario_of", "selected", "sha256",
    "simulate", "split_value", "sweep_dims", "thread_count", "tight", "train", "unknown_name",
    "unless_damaged", "verdicts",
]  # fmt: skip

# These import xarray, which listing and describing should not wait for.
_LAZY = {
    "run": "api",
    "fit": "api",
    "compare": "api",
    "recover": "api",
    "battery": "api",
    "draw": "report.page",
    "figures": "report.page",
    "verdicts": "report.verdicts",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'cogloop' has no attribute {name!r}")
        return getattr(import_module(f"cogloop.{_LAZY[name]}"), name)
