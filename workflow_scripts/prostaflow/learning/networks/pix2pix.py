"""pix2pix (Isola et al.): a U-Net generator of strided convolutions, and a patch discriminator."""

from itertools import pairwise

import torch
from torch import nn

from prostaflow.learning.networks.torch_layers import level_widths
from prostaflow.learning.settings import Network

_DROPOUT_LEVELS = 3


def _halving(inputs: int, outputs: int, normalise: bool) -> nn.Module:
    norm = nn.BatchNorm2d(outputs) if normalise else nn.Identity()
    return nn.Sequential(nn.Conv2d(inputs, outputs, 4, 2, 1, bias=not normalise), norm, nn.LeakyReLU(0.2))


def _doubling(inputs: int, outputs: int, dropout: bool) -> nn.Module:
    convolution = nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.Dropout(0.5 if dropout else 0), nn.ReLU())


def _initialise(module: nn.Module) -> None:
    if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
        nn.init.normal_(module.weight, std=0.02)


class Generator(nn.Module):
    def __init__(self, network: Network, channels: int) -> None:
        super().__init__()
        widths, last = level_widths(network.width, network.depth), network.depth - 1
        self.down = nn.ModuleList(
            _halving(finer, width, normalise=0 < level < last)
            for level, (finer, width) in enumerate(pairwise([channels, *widths]))
        )
        # Every level but the innermost is joined to its skip.
        joined = [*(2 * width for width in widths[:-1]), widths[-1]]
        self.up = nn.ModuleList(
            _doubling(joined[level], widths[level - 1], dropout=level > last - _DROPOUT_LEVELS)
            for level in range(last, 0, -1)
        )
        self.head = nn.ConvTranspose2d(joined[0], network.outputs, 4, 2, 1)
        self.apply(_initialise)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        skips = []
        for down in self.down:
            features = down(features)
            skips.append(features)
        for up, skip in zip(self.up, reversed(skips[:-1]), strict=True):
            features = torch.cat([up(features), skip], dim=1)
        logits: torch.Tensor = self.head(features)
        return logits


build = Generator


def build_discriminator(network: Network, channels: int) -> nn.Module:
    widths = [channels + network.outputs, *level_widths(network.width, network.discriminator_depth)]
    levels = (_halving(finer, width, normalise=level > 0) for level, (finer, width) in enumerate(pairwise(widths)))
    return nn.Sequential(*levels, nn.Conv2d(widths[-1], 1, 3, padding=1)).apply(_initialise)
