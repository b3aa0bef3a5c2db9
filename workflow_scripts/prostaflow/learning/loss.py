"""The training loss, for every framework."""

from collections.abc import Callable
from functools import partial
from inspect import signature

from prostaflow.learning.engine import ArrayOps, Tensor
from prostaflow.learning.models import Blueprint
from prostaflow.learning.settings import Network, Training

_NOT_ZERO = 1e-6
_SURELY_BACKGROUND = -20.0


def activated(ops: ArrayOps, logits: Tensor, network: Network) -> Tensor:
    return ops.sigmoid(logits) if network.output == "sigmoid" else logits


def loss_function(
    ops: ArrayOps, blueprint: Blueprint, training: Training, axes: tuple[int, ...]
) -> Callable[[Tensor, Tensor], Tensor]:
    """Of logits and a target. A user's own loss gets them with their `axes` in the order of its framework."""
    network, own_code = blueprint.network, blueprint.own_code
    if not (own_code and own_code.loss):
        return partial(segmentation_loss, ops, network=network, training=training)
    own = own_code.load(own_code.loss, defining="loss").loss
    options = {"options": network.options} if "options" in signature(own).parameters else {}

    def own_loss(logits: Tensor, target: Tensor) -> Tensor:
        # It knows nothing of pixels that do not count, so those are made right.
        counted, background = target[..., -1:], _SURELY_BACKGROUND if network.output == "sigmoid" else 0.0
        logits = logits * counted + background * (1 - counted)
        return own(ops.transpose(logits, axes), ops.transpose(target[..., :-1], axes), **options)

    return own_loss


def segmentation_loss(ops: ArrayOps, logits: Tensor, target: Tensor, network: Network, training: Training) -> Tensor:
    """The mean over the regions, in which a small one weighs as much as a large one.

    `target` has each region's share of each pixel, then the share of the pixel that counts.
    """
    first, *others = (
        _region_loss(ops, logits[..., output], target[..., output], target[..., -1], network, training)
        for output in range(network.outputs)
    )
    return sum(others, first) / network.outputs if others else first


def _region_loss(
    ops: ArrayOps, logits: Tensor, region: Tensor, counted: Tensor, network: Network, training: Training
) -> Tensor:
    """Minus the soft Dice score (equation 1 of Rundo et al.), plus weighted cross-entropy."""
    predicted = activated(ops, logits, network) * counted
    axes = (0, 1, 2) if training.dice_over == "batch" else (1, 2)
    smoothing = training.dice_smoothing
    dice = (2 * ops.sum(predicted * region, axes) + smoothing) / (
        ops.sum(predicted + region, axes) + smoothing + _NOT_ZERO
    )
    loss = -dice if training.dice_over == "batch" else -ops.sum(dice, (0,)) / logits.shape[0]
    if training.cross_entropy:
        entropy = ops.sum(counted * ops.softplus(logits) - region * logits, (0, 1, 2))
        loss = loss + training.cross_entropy * entropy / (ops.sum(counted, (0, 1, 2)) + _NOT_ZERO)
    return loss
