"""cogloop runs models of category learning from scenario files, and records xarray traces."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cogloop.arrays import Array, Arrays, Variable, Variables, factorise, join, safe_name
from cogloop.compiled import EpisodeKernel, jit, tight
from cogloop.convert import as_items, as_label
from cogloop.errors import (
    CogloopError,
    InputError,
    PluginError,
    RunError,
    listed,
    located,
    unknown,
    unless_damaged,
)
from cogloop.fingerprint.files import sha256
from cogloop.hooks import hook
from cogloop.interfaces.analysis import (
    Analysis,
    Figure,
    Layout,
    Objective,
    Score,
    check_dims,
    check_selection,
    find,
    split_value,
)
from cogloop.interfaces.block import Block, Inputs, Stage, Trial
from cogloop.interfaces.inhibition import CompiledInhibition, Episode, Inhibition, NoInhibition
from cogloop.interfaces.learner import InputRange, Learner, SupervisedLearner
from cogloop.interfaces.probe import Moment, Probe, StoppingRule, Trials
from cogloop.interfaces.stimulus import Stimulus, Transform
from cogloop.items import Items
from cogloop.model import Model, load
from cogloop.names import Where, align, among, is_blank, names_along
from cogloop.phases import Phase
from cogloop.plugin_file import register_file
from cogloop.registry import register
from cogloop.results.reading import conditions, groups_of, masked, scenario_of, sweep_dims
from cogloop.results.selection import selected, selection_of
from cogloop.scenario.document import Scenario
from cogloop.spec import Component, Spec, component, parameter
from cogloop.threads import map_tiles, one_blas_thread, thread_count
from cogloop.training import train

if TYPE_CHECKING:
    from cogloop.results.report import draw, figures
    from cogloop.results.verdicts import verdicts
    from cogloop.running import fit, run

__all__ = [
    "Analysis", "Array", "Arrays", "Block", "CogloopError", "CompiledInhibition", "Component",
    "Episode", "EpisodeKernel", "Figure", "Inhibition", "InputError", "InputRange", "Inputs",
    "Items", "Layout", "Learner", "Model", "Moment", "NoInhibition", "Objective", "Phase",
    "PluginError", "Probe", "RunError", "Scenario", "Score", "Spec", "Stage", "Stimulus",
    "StoppingRule", "SupervisedLearner", "Transform", "Trial", "Trials", "Variable", "Variables",
    "Where", "align", "as_label", "is_blank", "names_along", "selected",
    "among", "as_items", "check_dims", "check_selection", "component", "conditions",
    "draw", "factorise", "figures", "find", "fit", "groups_of", "hook", "jit", "join", "listed",
    "load", "located", "map_tiles", "masked", "one_blas_thread", "parameter", "register",
    "register_file", "run", "safe_name", "scenario_of", "selection_of", "sha256", "split_value",
    "sweep_dims", "thread_count", "tight", "train", "unknown", "unless_damaged", "verdicts",
]  # fmt: skip

# These import xarray, which listing and describing should not wait for.
_LAZY = {
    "run": "running",
    "fit": "running",
    "draw": "results.report",
    "figures": "results.report",
    "verdicts": "results.verdicts",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'cogloop' has no attribute {name!r}")
        return getattr(import_module(f"cogloop.{_LAZY[name]}"), name)
