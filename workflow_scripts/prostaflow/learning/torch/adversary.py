"""A conditional discriminator that trains beside a PyTorch network, as in pix2pix."""

from collections.abc import Callable

import torch
from torch.nn.functional import softplus


class Adversary:
    """`judge` takes an input joined to a mask and gives a logit for each patch: high where it seems real."""

    def __init__(self, judge: Callable[[torch.Tensor], torch.Tensor], optimiser: torch.optim.Optimizer) -> None:
        self._judge, self._optimiser = judge, optimiser

    def step(self, inputs: torch.Tensor, predicted: torch.Tensor, reference: torch.Tensor) -> torch.Tensor:
        """Train the discriminator once, then give the generator's loss for failing to fool it."""
        real, fake = (torch.cat([inputs, mask], dim=-1) for mask in (reference, predicted))
        self._optimiser.zero_grad()
        ((softplus(-self._judge(real)).mean() + softplus(self._judge(fake.detach())).mean()) / 2).backward()
        self._optimiser.step()
        return softplus(-self._judge(fake)).mean()
