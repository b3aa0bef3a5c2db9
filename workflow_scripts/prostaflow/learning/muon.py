"""Muon (Jordan et al., 2024) for a network's inner convolutions, and AdamW for the rest.

PyTorch's own Muon takes only matrices, and would need a second optimiser beside it.
"""

from collections.abc import Iterable
from typing import Any

import torch

from prostaflow.learning.settings import Training

# Of the Newton-Schulz iteration, which brings a matrix's singular values near 1.
_COEFFICIENTS, _ITERATIONS = (3.4445, -4.775, 2.0315), 4
# Gives an update the size that AdamW's have, so that the two share a learning rate.
_LIKE_ADAMW = 0.2


class Muon(torch.optim.AdamW):
    def __init__(self, parameters: Iterable[torch.Tensor], training: Training, precision: torch.dtype) -> None:
        parameters = list(parameters)
        betas = (training.momentum, 0.999)
        super().__init__(parameters, training.learning_rate, betas, weight_decay=training.weight_decay, fused=True)
        self._inner, self._precision = [each for each in parameters if each.ndim == 4][1:-1], precision

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[0]
        momentum = group["betas"][0]
        for weight in self._inner:
            assert weight.grad is not None
            average = self.state[weight].setdefault("average", torch.zeros_like(weight))
            average.lerp_(weight.grad, 1 - momentum)
            ahead = weight.grad.lerp(average, momentum).permute(0, 2, 3, 1)
            update = orthogonalised(ahead.reshape(len(weight), -1).to(self._precision))
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            size = group["lr"] * _LIKE_ADAMW * max(update.shape) ** 0.5
            weight.sub_(update.view(ahead.shape).permute(0, 3, 1, 2), alpha=size)
            weight.grad = None  # so that AdamW passes over it
        return super().step(closure)


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    linear, cubic, quintic = _COEFFICIENTS
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
