"""Gorman's convolutional SOM (thesis chapter 5), and the changes that make it work."""

from cogloop_convsom.class_sets import SetSizeCurve, SetSizes
from cogloop_convsom.convolution import Convolutional, Winnowing
from cogloop_convsom.figures import Episodes, LabelImages, Units
from cogloop_convsom.layers import Brightness, Columns, Layer, Mirroring, Pooling, Shape
from cogloop_convsom.learner import ConvSOM
from cogloop_convsom.maps import LearningLayer, MapLayer
from cogloop_convsom.property_map import PropertyMap
from cogloop_convsom.reconstruction import Reconstructions, reconstruct
from cogloop_convsom.sentences import Examples, Sentences
from cogloop_convsom.top import Top
from cogloop_convsom.whitening import Damping, PatchWhitening, Whitening

__all__ = [
    "Brightness", "Columns", "ConvSOM", "Convolutional", "Damping", "Episodes", "Examples",
    "LabelImages", "Layer", "LearningLayer", "MapLayer", "Mirroring", "PatchWhitening", "Pooling",
    "PropertyMap", "Reconstructions", "Sentences", "SetSizeCurve", "SetSizes", "Shape", "Top",
    "Units", "Whitening", "Winnowing", "reconstruct",
]  # fmt: skip
