"""The settings of a recipe that act on volumes, before and after the network."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Preparation:
    frame: Literal["centre", "square", "gland"]
    """What the network sees of each slice: `field_mm` around the centre, the largest central square, or the given gland's box."""
    size: int = field(metadata={"ge": 8, "le": 2048})
    """The side of that frame in pixels."""
    field_mm: float = field(default=128.0, metadata={"gt": 0, "le": 1000})
    """The side of the `centre` frame."""
    intensity: Literal["zscore", "unit"]
    """Each scan's own scaling: to zero mean and unit deviation, or to the range 0 to 1."""
    neighbours: int = field(default=0, metadata={"ge": 0, "le": 8})
    """How many slices on each side join a slice as further inputs."""
    gland_use: Literal["none", "blank", "input"] = "none"
    """`blank` zeroes the image outside the given gland; `input` adds the gland mask and the slice's height in it as inputs, and counts the loss only inside it."""
    soft_labels: bool = False
    """Keep the fraction of a pixel that the reference covers, in place of rounding it."""


@dataclass(frozen=True, kw_only=True)
class Postprocessing:
    threshold: float = field(default=0.5, metadata={"gt": 0, "lt": 1})
    """The probability above which a voxel belongs to the region."""
    fill_holes: bool = False
    """Fill holes, slice by slice."""
    min_gland_fraction: float = field(default=0.0, metadata={"ge": 0, "le": 1})
    """Remove, slice by slice, components smaller than this fraction of the given gland's pixels."""
    largest_component: bool = False
    """Keep only the largest 3D component."""
