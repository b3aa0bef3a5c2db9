"""Layers that several PyTorch networks use."""

from torch import nn

_MAX_DOUBLINGS = 3


def level_widths(width: int, count: int) -> list[int]:
    """Doubling with each level, up to eight times the first."""
    return [width * 2 ** min(level, _MAX_DOUBLINGS) for level in range(count)]


def convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )
