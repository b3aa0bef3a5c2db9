"""SegNet (Badrinarayanan et al.): a VGG-16 encoder, and a mirrored decoder that unpools by the encoder's indices."""

from itertools import pairwise

import torch
from torch import nn

from prostaflow.learning.networks.torch_layers import convolution, level_widths
from prostaflow.learning.settings import Network


def _stack(widths: list[int]) -> nn.Sequential:
    return nn.Sequential(*(convolution(inputs, outputs) for inputs, outputs in pairwise(widths)))


def unpool(features: torch.Tensor, indices: torch.Tensor) -> torch.Tensor:
    # PyTorch calls unpooling non-deterministic because indices may repeat. Those of a 2 x 2 pooling never do.
    strict = torch.are_deterministic_algorithms_enabled()
    torch.use_deterministic_algorithms(False)
    unpooled = nn.functional.max_unpool2d(features, indices, (2, 2))
    torch.use_deterministic_algorithms(strict)
    return unpooled


class SegNet(nn.Module):
    def __init__(self, network: Network, channels: int) -> None:
        super().__init__()
        self.encoders, self.decoders = nn.ModuleList(), nn.ModuleList()
        for level, (finer, width) in enumerate(pairwise([channels, *level_widths(network.width, network.depth)])):
            repeated = [width] * (2 if level < 2 else 3)
            self.encoders.append(_stack([finer, *repeated]))
            self.decoders.append(_stack([*repeated, finer] if level else repeated))
        self.head = nn.Conv2d(network.width, network.outputs, 3, padding=1)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        all_indices = []
        for encoder in self.encoders:
            features, indices = nn.functional.max_pool2d(encoder(features), 2, return_indices=True)
            all_indices.append(indices)
        for decoder in reversed(self.decoders):
            features = decoder(unpool(features, all_indices.pop()))
        logits: torch.Tensor = self.head(features)
        return logits


build = SegNet
