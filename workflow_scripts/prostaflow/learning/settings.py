"""The settings of a recipe that act on its network and on training."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Network:
    width: int = field(metadata={"ge": 1, "le": 512})
    """The first level's channels."""
    depth: int = field(metadata={"ge": 2, "le": 9})
    """The number of resolution levels."""
    precision: Literal["mixed", "float32"] = "mixed"
    """`mixed` computes in bfloat16 where the hardware has it, and in float32 elsewhere."""
    backend: Literal["tensorflow", "torch", "jax"]
    """What runs a Keras network. PyTorch networks take only `torch`."""


@dataclass(frozen=True, kw_only=True)
class Training:
    epochs: int = field(metadata={"ge": 1})
    """How long to train. The last weights are the result."""
    steps_per_epoch: int | None = field(default=None, metadata={"ge": 1})
    """`null` makes an epoch one pass over the training slices."""
    batch_size: int = field(metadata={"ge": 1, "le": 4096})
    """Slices a step."""
    optimiser: Literal["sgd", "adam", "adamw"]
    """With PyTorch's formulas, in every framework."""
    learning_rate: float = field(metadata={"gt": 0})
    """The highest rate of the schedule."""
    momentum: float = field(default=0.9, metadata={"ge": 0, "lt": 1})
    """SGD's momentum, or Adam's first beta."""
    weight_decay: float = field(default=0.0, metadata={"ge": 0})
    """Added to the gradient, except that `adamw` decouples it."""
    schedule: Literal["steps", "linear"]
    """`steps` drops the rate at `drop_epochs`; `linear` lowers it to zero."""
    drop_epochs: tuple[int, ...] = ()
    """The rate drops once this many epochs are done."""
    drop_factor: float = field(default=1.0, metadata={"gt": 0, "le": 1})
    """What each drop multiplies the rate by."""
    warm_up: float = field(default=0.0, metadata={"ge": 0, "lt": 1})
    """The fraction of all steps over which the rate first rises."""
    cross_entropy: float = field(default=0.0, metadata={"ge": 0})
    """The weight of cross-entropy beside the Dice loss."""
    dice_over: Literal["batch", "slice"] = "batch"
    """One Dice score for the whole batch, or the mean of one a slice."""


@dataclass(frozen=True, kw_only=True)
class Augmentation:
    crop: float = field(default=1.0, metadata={"gt": 0, "le": 1})
    """The side of the random training crop, as a fraction of `size`. Inference sees the whole frame."""
    flip: bool = True
    """Mirror left and right at random."""
    shift: float = field(default=0.0, metadata={"ge": 0, "le": 0.5})
    """How far the crop may leave the frame, as a fraction of `size`."""
    rotation_deg: float = field(default=0.0, metadata={"ge": 0, "le": 180})
    """The largest rotation in the slice's plane."""
    zoom: float = field(default=1.0, metadata={"ge": 1, "le": 4})
    """The largest factor by which each axis grows or shrinks."""
    bias_field: float = field(default=0.0, metadata={"ge": 0, "le": 2})
    """The strength of a smooth random change in contrast and brightness."""


def crop_side(size: int, crop: float, depth: int) -> int:
    """The crop in pixels: the nearest size that the network can halve at every level."""
    unit = 2 ** (depth - 1)
    return int(max(1, round(size * crop / unit)) * unit)
