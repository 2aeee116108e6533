"""What any model uses: tables, taxonomies, scaling, `subtract`, and the general probes."""

from cogloop_basics.bars import Bars
from cogloop_basics.choices import Choices, ErrorRate, Luce, ResponseRule, Softmax
from cogloop_basics.classics import DotPatterns, Shepard
from cogloop_basics.confusion import Confusion, ConfusionMatrix
from cogloop_basics.correlation import Correlation, Scatter
from cogloop_basics.counterbalance import SingleOut
from cogloop_basics.curves import Curves
from cogloop_basics.dots import Dots
from cogloop_basics.heat_map import HeatMap
from cogloop_basics.hierarchy import Hierarchy
from cogloop_basics.images.sets import MNIST, Images
from cogloop_basics.mask import Mask
from cogloop_basics.objectives import Likelihood, SquaredError, Value
from cogloop_basics.probes import MeanResponse, Response, State, TrialRecord
from cogloop_basics.residuals import Residuals
from cogloop_basics.scaling import Binarise, Divide, Flatten, MinMax, Standardise, UnitLength
from cogloop_basics.scoring import Accuracy, Agreement
from cogloop_basics.shapes import Shapes
from cogloop_basics.stopping import Habituation, Threshold
from cogloop_basics.subtract import Subtract
from cogloop_basics.summary import Summary
from cogloop_basics.tables.joining import JoinedLabel
from cogloop_basics.tables.leuven import Leuven
from cogloop_basics.tables.reading import TableFormat
from cogloop_basics.tables.table import Table
from cogloop_basics.taxonomy import Level, Taxonomy

__all__ = [
    "MNIST", "Accuracy", "Agreement", "Bars", "Binarise", "Choices", "Confusion", "ConfusionMatrix",
    "Correlation", "Curves", "Divide", "DotPatterns", "Dots", "ErrorRate", "Flatten", "Habituation",
    "HeatMap", "Hierarchy", "Images", "JoinedLabel", "Leuven", "Level", "Likelihood", "Luce",
    "Mask", "MeanResponse", "MinMax", "Residuals", "Response", "ResponseRule", "Scatter", "Shapes",
    "Shepard", "SingleOut", "Softmax", "SquaredError", "Standardise", "State", "Subtract",
    "Summary", "Table", "TableFormat", "Taxonomy", "Threshold", "TrialRecord", "UnitLength",
    "Value",
]  # fmt: skip
