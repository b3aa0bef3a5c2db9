"""A small U-Net for a small budget: strided convolutions down, added skips up."""

from itertools import pairwise

import torch
from torch import nn

from prostaflow.learning.networks.torch_layers import convolution, level_widths
from prostaflow.learning.settings import Network


class CompactUNet(nn.Module):
    def __init__(self, network: Network, channels: int) -> None:
        super().__init__()
        widths = level_widths(network.width, network.depth + 1)
        self.stem = convolution(channels, widths[0])
        self.down = nn.ModuleList(
            nn.Sequential(convolution(fine, coarse, stride=2), convolution(coarse, coarse))
            for fine, coarse in pairwise(widths)
        )
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1, bias=False) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(convolution(fine, fine) for fine in widths[:-1])
        self.head = nn.Conv2d(widths[0], 1, 1)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        features = self.stem(inputs)
        skips = []
        for down in self.down:
            skips.append(features)
            features = down(features)
        for level in reversed(range(len(skips))):
            enlarged = nn.functional.interpolate(self.narrow[level](features), scale_factor=2)
            features = self.up[level](enlarged + skips[level])
        logits: torch.Tensor = self.head(features)
        return logits


build = CompactUNet
