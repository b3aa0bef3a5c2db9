"""A small U-Net for a small budget. It works in the slices' plane, and its coarser levels also look across slices.

The first layer halves the image and the last doubles it again: a gland's outline is smooth, and full-size maps would
cost most of the time.
"""

from itertools import pairwise

import torch
from torch import nn

from prostaflow.learning.networks.torch_layers import convolution
from prostaflow.learning.settings import Network

_MAX_WIDENING = 4


class AcrossSlices(nn.Module):
    """A residual convolution along the slices. A training batch is several stacks; any other is one scan."""

    def __init__(self, width: int, stack: int, reach: int = 1) -> None:
        super().__init__()
        self._stack = stack
        self.mix = nn.Conv2d(width, width, (3, 1), padding=(reach, 0), dilation=(reach, 1), bias=False)
        self.norm = nn.BatchNorm2d(width)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        slices, width, rows, columns = features.shape
        # With channels last these are views, in which a stack is an image whose rows are its slices.
        stacks = features.permute(0, 2, 3, 1).reshape(
            -1, self._stack if self.training else slices, rows * columns, width
        )
        mixed = self.norm(self.mix(stacks.permute(0, 3, 1, 2))).permute(0, 2, 3, 1)
        return torch.relu(features + mixed.reshape(slices, rows, columns, width).permute(0, 3, 1, 2))


class CompactUNet(nn.Module):
    def __init__(self, network: Network, channels: int) -> None:
        super().__init__()

        def across(level: int, reach: int = 1) -> nn.Module:
            return AcrossSlices(widths[level], network.stack, reach) if level and network.stack > 1 else nn.Identity()

        widths = [network.width * min(level + 1, _MAX_WIDENING) for level in range(network.depth)]
        stem = nn.Sequential(nn.Conv2d(channels, widths[0], 4, 2, 1, bias=False), nn.BatchNorm2d(widths[0]), nn.ReLU())
        halvings = [stem, *(convolution(fine, coarse, stride=2) for fine, coarse in pairwise(widths))]
        self.down = nn.ModuleList(
            nn.Sequential(halving, convolution(width, width), across(level, reach=1 if level < 3 else 2))
            for level, (halving, width) in enumerate(zip(halvings, widths, strict=True))
        )
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1, bias=False) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(
            nn.Sequential(convolution(width, width), across(level)) for level, width in enumerate(widths[:-1])
        )
        self.head = nn.Conv2d(widths[0], 4 * network.outputs, 3, padding=1)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        skips = []
        for down in self.down:
            features = down(features)
            skips.append(features)
        for level in reversed(range(len(self.up))):
            enlarged = nn.functional.interpolate(self.narrow[level](features), scale_factor=2)
            features = self.up[level](enlarged + skips[level])
        return nn.functional.pixel_shuffle(self.head(features), 2)


build = CompactUNet
