"""Three convolutions, as an example of a network of one's own."""

from torch import nn

from prostaflow.learning.networks.torch_layers import convolution
from prostaflow.learning.settings import Network


def build(network: Network, channels: int) -> nn.Module:
    width, dropout = network.width, nn.Dropout2d(network.options.get("dropout", 0))
    layers = convolution(channels, width), convolution(width, width), dropout
    return nn.Sequential(*layers, nn.Conv2d(width, network.outputs, 1))
