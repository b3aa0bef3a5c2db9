"""The settings of a recipe that act on volumes, before and after the network."""

from dataclasses import dataclass, field
from typing import Literal

from prostaflow.engine.typed import ONLY_IF_SET

# The settings that `fit_to_cohort` may take from a fold's training cases.
FITTED_SETTINGS = ("pixel_mm", "slice_mm", "size")


@dataclass(frozen=True, kw_only=True)
class Preparation:
    frame: Literal["scan", "square", "gland", "pad_cut", "resize_2d", "resize_3d"]
    """What the network sees of each slice. `scan`: all of it, at `pixel_mm`. `square`: the largest central
    square. `gland`: the given gland's box. `pad_cut`: the central `size` pixels, unscaled. `resize_2d`: the whole
    slice. `resize_3d`: the whole slice, after resampling the scan to `isotropic_mm`."""
    size: int = field(metadata={"ge": 8, "le": 2048})
    """The side of the frame in pixels; for `scan`, of the window that training cuts from it."""
    pixel_mm: float = field(default=1.2, metadata={"ge": 0.1, "le": 10})
    """The pixel size of the `scan` frame."""
    slice_mm: float | None = field(default=None, metadata={"ge": 0.5, "le": 10})
    """Resample a scan to this distance between slices, unless its own is within 15% of it. `null` never does."""
    fit_to_cohort: bool = False
    """Take `slice_mm` from the training cases' median. For `scan`, also take a window 1.45 times the width of their
    large glands, in at most `size` pixels of at least three quarters of their own."""
    isotropic_mm: float = field(default=0.5, metadata={"ge": 0.2, "le": 10})
    """The voxel size of `resize_3d`."""
    interpolation: Literal["linear", "nearest", "nearest_corner"] = "linear"
    """To the frame and back. `nearest` samples at pixel centres; `nearest_corner` at their corners, as OpenCV does."""
    clahe: float = field(default=0.0, metadata={"ge": 0, "le": 1})
    """The clip limit of adaptive histogram equalisation, slice by slice; 0 for none."""
    intensity: Literal["zscore", "unit", "slice_zscore", "local"]
    """Each scan's own scaling, measured in the given gland if there is one: to zero mean and unit deviation, or to
    the range 0 to 1. `slice_zscore` measures each whole slice. `local` sets each voxel against the mean of its
    surroundings, which evens out a coil and does not depend on the field of view."""
    neighbours: int = field(default=0, metadata={"ge": 0, "le": 8})
    """How many slices on each side join a slice as further inputs."""
    gland_use: Literal["none", "blank", "input", "only"] = "none"
    """`blank` zeroes the image outside the given gland. `input` adds the gland mask and the slice's height in it as
    inputs, and counts the loss only inside it. `only` does the same and drops the image."""
    soft_labels: bool = False
    """Keep the fraction of a pixel that the reference covers, in place of rounding it."""

    @property
    def gland_is_input(self) -> bool:
        return self.gland_use in ("input", "only")


@dataclass(frozen=True, kw_only=True)
class Postprocessing:
    threshold: float = field(default=0.5, metadata={"gt": 0, "lt": 1})
    """The probability above which a voxel belongs to the region."""
    fill_holes: bool = False
    """Fill holes, slice by slice."""
    min_gland_fraction: float = field(default=0.0, metadata={"ge": 0, "le": 1})
    """Remove, slice by slice, components smaller than this fraction of the given gland's pixels."""
    one_component: bool = False
    """Keep only one 3D component. With `task: regions` this holds for the gland and its zones, taken together."""
    component_rule: Literal["surest", "gland_sized"] = field(default="gland_sized", metadata=ONLY_IF_SET)
    """Which one that is. `surest` has the highest mean probability. `gland_sized` also counts it against a component
    that it is under 20 ml or over 110 mm wide, for a network that has not learned to ignore saturation bands."""
