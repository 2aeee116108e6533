"""What any model uses: tables, taxonomies, scaling, `subtract`, and the general probes."""

from cogloop_basics.analyses.correlation import Correlation, Scatter
from cogloop_basics.analyses.summary import Summary
from cogloop_basics.choice_rules import Luce, Softmax
from cogloop_basics.figures.bars import Bars
from cogloop_basics.figures.curves import Curves
from cogloop_basics.figures.dots import Dots
from cogloop_basics.figures.fits import FittedValues, ObservedPredicted, PeopleCurves
from cogloop_basics.figures.heat_map import HeatMap
from cogloop_basics.images.sets import MNIST, Images
from cogloop_basics.inhibitions.mask import Mask
from cogloop_basics.inhibitions.subtract import Subtract
from cogloop_basics.objectives import Likelihood, SquaredError, Value
from cogloop_basics.probes.choices import Choices, ErrorRate
from cogloop_basics.probes.confusion import Confusion, ConfusionMatrix
from cogloop_basics.probes.hierarchy import Hierarchy
from cogloop_basics.probes.recording import MeanResponse, Response, State, TrialRecord
from cogloop_basics.probes.residuals import Residuals
from cogloop_basics.probes.scoring import Accuracy, Agreement
from cogloop_basics.probes.stopping import Habituation, Threshold
from cogloop_basics.stimuli.dot_patterns import DotPatterns
from cogloop_basics.stimuli.leuven import Leuven
from cogloop_basics.stimuli.shapes import Shapes
from cogloop_basics.stimuli.shepard import Shepard
from cogloop_basics.stimuli.taxonomy import Level, Taxonomy
from cogloop_basics.tables.joining import JoinedLabel
from cogloop_basics.tables.reading import TableFormat
from cogloop_basics.tables.table import Table
from cogloop_basics.tables.trials import TrialTable
from cogloop_basics.transforms.counterbalance import SingleOut
from cogloop_basics.transforms.scaling import (
    Binarise,
    Divide,
    Flatten,
    MinMax,
    Standardise,
    UnitLength,
)

__all__ = [
    "MNIST", "Accuracy", "Agreement", "Bars", "Binarise", "Choices", "Confusion", "ConfusionMatrix",
    "Correlation", "Curves", "Divide", "DotPatterns", "Dots", "ErrorRate", "FittedValues",
    "Flatten", "Habituation", "HeatMap", "Hierarchy", "Images", "JoinedLabel", "Leuven", "Level",
    "Likelihood", "Luce", "Mask", "MeanResponse", "MinMax", "ObservedPredicted", "PeopleCurves",
    "Residuals", "Response", "Scatter", "Shapes", "Shepard", "SingleOut", "Softmax", "SquaredError",
    "Standardise", "State", "Subtract", "Summary", "Table", "TableFormat", "Taxonomy", "Threshold",
    "TrialRecord", "TrialTable", "UnitLength", "Value",
]  # fmt: skip
