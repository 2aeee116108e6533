"""The networks, trained by backpropagation in TensorFlow, that the papers compare against."""

from cogloop_backprop.convnet import ConvNet, DescribingConvNet
from cogloop_backprop.mlp import MLP

__all__ = ["MLP", "ConvNet", "DescribingConvNet"]
