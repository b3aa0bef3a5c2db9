"""Muon (Jordan et al., 2024) for a network's inner convolutions, and AdamW for the rest.

PyTorch's own Muon takes only matrices, and would need a second optimiser beside it.
"""

from collections.abc import Iterable, Sequence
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
        if used := [weight for weight in self._inner if weight.grad is not None]:
            self._update_inner(used, self.param_groups[0])
        return super().step(closure)

    def _update_inner(self, inner: list[torch.Tensor], group: dict[str, Any]) -> None:
        momentum, gradients = group["betas"][0], [weight.grad for weight in inner if weight.grad is not None]
        for weight in inner:
            if "average" not in self.state[weight]:
                self.state[weight]["average"] = torch.zeros_like(weight)
            weight.grad = None  # so that AdamW passes over it
        averages = [self.state[weight]["average"] for weight in inner]
        torch._foreach_lerp_(averages, gradients, 1 - momentum)
        ahead = [each.permute(0, 2, 3, 1) for each in torch._foreach_lerp(gradients, averages, momentum)]
        matrices = [each.reshape(len(each), -1) for each in ahead]
        # A GPU is held up by the number of calls, and a CPU by the arithmetic that padding adds.
        if matrices[0].is_cpu:
            updates = [orthogonalised(matrix.to(self._precision)) for matrix in matrices]
        else:
            updates = orthogonalised_together(matrices, self._precision)
        torch._foreach_mul_(inner, 1 - group["lr"] * group["weight_decay"])
        for weight, update, like in zip(inner, updates, ahead, strict=True):
            size = group["lr"] * _LIKE_ADAMW * max(update.shape) ** 0.5
            weight.sub_(update.view(like.shape).permute(0, 3, 1, 2), alpha=size)


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """Of one matrix, or of each in a batch."""
    linear, cubic, quintic = _COEFFICIENTS
    add_product = torch.addmm if matrix.ndim == 2 else torch.baddbmm
    matrix = matrix / (torch.linalg.vector_norm(matrix, dim=(-2, -1), keepdim=True) + 1e-7)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.mT
        matrix = add_product(matrix, add_product(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix


def orthogonalised_together(matrices: Sequence[torch.Tensor], precision: torch.dtype) -> list[torch.Tensor]:
    """As one batch, padded with zeros, which the iteration leaves as they are and takes nothing from."""
    shape = [max(matrix.shape[axis] for matrix in matrices) for axis in range(2)]
    batch = matrices[0].new_zeros((len(matrices), *shape), dtype=precision)
    places = [(number, slice(len(matrix)), slice(matrix.shape[1])) for number, matrix in enumerate(matrices)]
    for place, matrix in zip(places, matrices, strict=True):
        batch[place].copy_(matrix)
    batch = orthogonalised(batch)
    return [batch[place] for place in places]
