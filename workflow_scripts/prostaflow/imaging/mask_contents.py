"""What a mask file of any format holds, before it is put on a scan's grid."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.volume import Volume, bounding_box

# The most labels that a map may hold without showing that they form regions.
_MANY_LABELS = 64


@dataclass(frozen=True)
class DrawnOn:
    """The UIDs of a DICOM scan, or those that a drawing refers to."""

    series_and_images: set[str]
    frames_of_reference: set[str]


@dataclass(frozen=True)
class MaskContents:
    numbers: list[int]
    """Of its labels, segments or ROIs."""
    draw: Callable[[Sequence[int], Volume], Volume]
    """The union of some of them, on a grid of the file's own, for which the scan's may stand in."""
    grid: Volume | None = None
    """A SEG or RTSTRUCT has none."""
    names: dict[int, str] = field(default_factory=dict)
    may_be_part: bool = False
    """Whether its format usually covers only a part of the scan."""
    is_dicom: bool = False
    drawn_on: DrawnOn | None = None


def label_map(mask: Volume) -> MaskContents:
    voxels = _whole_numbers(mask.voxels)
    box = bounding_box(voxels != 0)
    labelled = voxels[box]
    values = np.unique(labelled[labelled != 0]).tolist()
    if len(values) > _MANY_LABELS and np.count_nonzero(np.diff(labelled)) > np.count_nonzero(labelled) / 2:
        raise UserError(f"it holds {len(values):,} different values, so it is a scan and not a mask. Check the path.")

    def draw(numbers: Sequence[int], _: Volume) -> Volume:
        region = np.zeros(voxels.shape, bool)
        for number in numbers:
            region[box] |= labelled == number
        return mask.holding(region)

    return MaskContents(values, draw, mask)


def _whole_numbers(voxels: np.ndarray) -> np.ndarray:
    if voxels.dtype.kind != "f":
        return voxels
    rounded = np.rint(voxels)
    # Labels that were scaled to fit a byte are off by up to half of its step.
    tolerance = np.clip(rounded.max() / 500, 0.01, 0.25)
    if fractions := np.count_nonzero(np.abs(voxels - rounded) > tolerance):
        raise UserError(
            f"{fractions:,} voxels are not whole numbers, so this is not a label mask. "
            "Threshold it, or resample it with nearest neighbours."
        )
    return np.asarray(rounded.astype(np.int32))
