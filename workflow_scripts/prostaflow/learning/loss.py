"""The training loss, for every framework."""

from prostaflow.learning.engine import ArrayOps, Tensor
from prostaflow.learning.settings import Network, Training

_NOT_ZERO = 1e-6


def activated(ops: ArrayOps, logits: Tensor, network: Network) -> Tensor:
    return ops.sigmoid(logits) if network.output == "sigmoid" else logits


def segmentation_loss(ops: ArrayOps, logits: Tensor, target: Tensor, network: Network, training: Training) -> Tensor:
    """Minus the soft Dice score (equation 1 of Rundo et al.), plus weighted cross-entropy.

    `target` has the region's share of each pixel, then the share of the pixel that counts.
    """
    logits, region, counted = logits[..., 0], target[..., 0], target[..., 1]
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
