"""The settings of a recipe that act on its network and on training."""

from dataclasses import dataclass, field
from typing import Literal

from prostaflow.engine.typed import ONLY_IF_SET
from prostaflow.imaging.tasks import T2


@dataclass(frozen=True, kw_only=True)
class Sources:
    channels: tuple[str, ...] = field(default=(T2,), metadata={"min_length": 1, "max_length": 16})
    """What the network sees. `t2` is a case's `image`, and any other name is a column or a data set's channel."""
    architecture: str | None = None
    """A Python file whose `build` gives your own network, in place of the recipe's."""
    loss: str | None = None
    """A Python file whose `loss` takes the place of the recipe's."""
    start_from: str | None = None
    """A trained model's folder, whose weights, network and spacing training starts from. The defaults of `epochs` and
    `learning_rate` are then a quarter of the recipe's."""


@dataclass(frozen=True, kw_only=True)
class Scale:
    budget: float = field(default=1.0, metadata={"ge": 0.001, "le": 10_000})
    """How much arithmetic `compact` may spend: 1 is minutes on a CPU, and 100 or more suits a GPU. It sets the defaults
    of `epochs` and, above 1, of `width`, `depth`, `size` and `batch_size`."""


@dataclass(frozen=True, kw_only=True)
class Network:
    width: int = field(metadata={"ge": 1, "le": 512})
    """The first level's channels."""
    depth: int = field(metadata={"ge": 1, "le": 9})
    """How many times the network halves the image."""
    stack: int = field(default=1, metadata={"ge": 1, "le": 64})
    """How many neighbouring slices train together, with layers that look across them; 1 for none. For `compact`."""
    batch_norm: bool = True
    """Normalise after each convolution. For the U-Nets."""
    bridge: Literal["pool", "crop"] = "pool"
    """How a Z-block halves the maps that it carries over: by pooling, or by keeping their centre."""
    discriminator_depth: int = field(default=5, metadata={"ge": 1, "le": 8})
    """How many times pix2pix's discriminator halves the image."""
    output: Literal["sigmoid", "linear"] = "sigmoid"
    """What turns the last layer into a probability. With `linear` the Dice loss is unbounded."""
    precision: Literal["mixed", "float32"] = "mixed"
    """`mixed` computes in bfloat16 where the hardware has it, and in float32 elsewhere and with JAX on a CPU."""
    backend: Literal["tensorflow", "torch", "jax"]
    """What runs a Keras network. PyTorch networks take only `torch`."""
    options: dict[str, object] = field(default_factory=dict, hash=False, metadata=ONLY_IF_SET)
    """Any keys and values, for your own `architecture` and `loss` to read."""
    # One for each region that it learns. The task decides it.
    outputs: int = field(default=1, metadata=ONLY_IF_SET)


@dataclass(frozen=True, kw_only=True)
class Training:
    epochs: int = field(metadata={"ge": 1})
    """How long to train. The last weights are the result."""
    steps_per_epoch: int | None = field(default=None, metadata={"ge": 1})
    """`null` makes an epoch one pass over the training slices."""
    batch_size: int = field(metadata={"ge": 1, "le": 4096})
    """Slices a step."""
    slices: Literal["all", "labelled", "near"] = "all"
    """`labelled` trains only on slices that hold the region. `near` takes those within three slices of it four times as
    often as the others. The zones task sees only the gland's slices anyway."""
    region_share: float = field(default=0.0, metadata={**ONLY_IF_SET, "ge": 0, "le": 0.9})
    """Take the slices that hold a region so often that they are at least this share of all."""
    optimiser: Literal["sgd", "adam", "adamw", "muon"]
    """With PyTorch's formulas, in every framework. `muon`, for PyTorch networks, orthogonalises the inner
    convolutions' updates and leaves the other weights to AdamW."""
    learning_rate: float = field(metadata={"gt": 0, "le": 1e6})
    """The highest rate of the schedule."""
    momentum: float = field(default=0.9, metadata={"ge": 0, "lt": 1})
    """SGD's momentum, or Adam's first beta."""
    weight_decay: float = field(default=0.0, metadata={"ge": 0, "le": 10})
    """Added to the gradient, except that `adamw` and `muon` decouple it."""
    schedule: Literal["steps", "linear"] = "steps"
    """`steps` drops the rate at `drop_epochs`; `linear` lowers it to zero."""
    drop_epochs: tuple[int, ...] = ()
    """The rate drops once this many epochs are done."""
    drop_factor: float = field(default=0.1, metadata={"gt": 0, "le": 1})
    """What each drop multiplies the rate by."""
    warm_up: float = field(default=0.0, metadata={"ge": 0, "lt": 1})
    """The fraction of all steps over which the rate first rises."""
    cross_entropy: float = field(default=0.0, metadata={"ge": 0, "le": 1e6})
    """The weight of cross-entropy beside the Dice loss."""
    dice_over: Literal["batch", "slice"] = "batch"
    """One Dice score for the whole batch, or the mean of one a slice."""
    dice_smoothing: float = field(default=0.0, metadata={"ge": 0, "le": 1e6})
    """Added above and below the Dice fraction."""
    dice_weight: float = field(default=100.0, metadata={"gt": 0, "le": 1e6})
    """The weight of the Dice loss beside pix2pix's adversarial loss."""
    discriminator_learning_rate: float = field(default=2e-4, metadata={"gt": 0, "le": 1e6})
    """For pix2pix. It has no schedule."""

    def steps(self, slices: float) -> float:
        """Roughly, for so many training slices."""
        return self.epochs * (self.steps_per_epoch or slices / self.batch_size)


@dataclass(frozen=True, kw_only=True)
class Pretraining:
    pretrain: str | None = None
    """A cohort on whose whole gland the network trains first, once for all of the model's runs."""
    pretrain_epochs: int | None = field(default=None, metadata={"ge": 1})
    """`null` takes `epochs`."""
    pretrain_slices: Literal["all", "labelled"] = "labelled"
    """As `slices`, for pre-training."""


@dataclass(frozen=True, kw_only=True)
class Augmentation:
    crop: float = field(default=1.0, metadata={"gt": 0, "le": 1})
    """The side of the random training crop, as a fraction of `size`."""
    crop_at_test: bool = False
    """Predict the central crop, in place of the whole frame."""
    mirror_at_test: bool = False
    """Average the predictions for a scan and for its mirror image."""
    flip: bool = True
    """Mirror left and right at random."""
    shift: float = field(default=0.0, metadata={"ge": 0, "le": 0.5})
    """How far the crop may leave the frame, as a fraction of `size`."""
    focus: float = field(default=0.0, metadata={"ge": 0, "le": 1})
    """The share of crops that stay near the frame's middle, where a `scan` frame has the gland while it trains."""
    rotation_deg: float = field(default=0.0, metadata={"ge": 0, "le": 180})
    """The largest rotation in the slice's plane."""
    zoom: float = field(default=1.0, metadata={"ge": 1, "le": 4})
    """The largest factor by which each axis grows or shrinks."""
    bias_field: float = field(default=0.0, metadata={"ge": 0, "le": 2})
    """The strength of a smooth random change in contrast and brightness."""
    slice_zoom: float = field(default=1.0, metadata={"ge": 1, "le": 4})
    """The largest factor by which a stack is stretched or squeezed across its slices."""
    bend: float = field(default=0.0, metadata={"ge": 0, "le": 0.5})
    """How far a smooth random distortion moves the crop's edges, as a fraction of its side."""
    swell: float = field(default=0.0, metadata={"ge": 0, "le": 0.8})
    """How much the crop's middle may grow at the cost of its rim, as a CG does at the cost of the PZ."""
    narrow_field: float = field(default=0.0, metadata={"ge": 0, "le": 1})
    """The chance, for each side of a crop, that the scan is made to end there."""
    coil: float = field(default=0.0, metadata={"ge": 0, "le": 2})
    """The strength of a local bright or dark spot, like an endorectal coil's."""
    saturation_band: float = field(default=0.0, metadata={**ONLY_IF_SET, "ge": 0, "le": 1})
    """The chance that about a quarter of the frame, at its front or back, is dim and noisy, as in a saturation band. A
    `scan` frame has the gland in its middle while it trains; in another, the band may hide it."""
    contrast: float = field(default=0.0, metadata={"ge": 0, "le": 0.5})
    """The strength of a random curve through which the intensities pass."""
    noise: float = field(default=0.0, metadata={"ge": 0, "le": 2})
    """The largest deviation of added noise."""


def crop_side(size: int, crop: float, depth: int) -> int:
    """The crop in pixels: the nearest size within the frame that the network can halve `depth` times."""
    unit = 2**depth
    return int(min(max(1, round(size * crop / unit)), size // unit) * unit)
