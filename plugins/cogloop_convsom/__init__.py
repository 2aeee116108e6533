"""Gorman's convolutional SOM (thesis chapter 5), and the changes that make it work."""

from cogloop_convsom.convolution import Convolutional, Winnowing
from cogloop_convsom.layers import Brightness, Columns, Layer, Pooling, Shape
from cogloop_convsom.learner import ConvSOM
from cogloop_convsom.maps import LearningLayer, MapLayer
from cogloop_convsom.top import Top

__all__ = [
    "Brightness", "Columns", "ConvSOM", "Convolutional", "Layer", "LearningLayer", "MapLayer",
    "Pooling", "Shape", "Top", "Winnowing",
]  # fmt: skip
