"""A further contrast of a scan, such as its ADC map, put on the T2's grid by position."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.formats.names import is_volume_file
from prostaflow.imaging.reading import checked, read_volume_file, refusals_naming
from prostaflow.imaging.volume import SeveralVolumesError, Volume

if TYPE_CHECKING:
    from prostaflow.imaging.mask_files import Scan

_MOST_UNCOVERED = 0.01
# Its edge often runs through the centres of the T2's voxels.
_ROUNDING_VOXELS = 0.01


@dataclass(frozen=True)
class Part:
    """Which of the images in a file or folder is the channel."""

    series: str | None = None
    volume: int | None = None
    """Of a 4D file, from 0."""
    b_value: float | None = None


WHOLE = Part()


def read_channel(name: str, source: Path, part: Part, scan: "Scan", checks_sitting: bool = True) -> np.ndarray:
    """On the scan's grid, with NaN past its own field of view."""
    with refusals_naming(source):
        channel = checked(_read(name, source, part, scan if checks_sitting else None))
        if channel.voxels.shape == scan.volume.voxels.shape and np.array_equal(channel.voxels, scan.volume.voxels):
            raise UserError(f"it is the T2 itself. Give the `{name}` image.")
        placed = _placed(channel, scan.volume)
        if np.isnan(placed).all():
            raise UserError("it lies wholly outside the T2. Check that the two belong together.")
        if np.nanmin(placed) == np.nanmax(placed):
            raise UserError(f"every voxel is {np.nanmin(placed):g}, so it is not an image. Export it again.")
    return placed


def require_covered(source: Path, channel: np.ndarray, gland: np.ndarray, remedy: str) -> None:
    """A converter that has resampled it to a larger grid has left zeros where it ended."""
    is_blank = np.nan_to_num(channel) == 0
    is_missing = np.isnan(channel)
    for axis in range(3):
        is_missing |= is_blank.all(axis=tuple({0, 1, 2} - {axis}), keepdims=True)
    if gland.any() and (share := is_missing[gland].mean()) > _MOST_UNCOVERED:
        raise UserError(f"{source}: it does not cover {share:.0%} of the gland. {remedy}")


def _read(name: str, source: Path, part: Part, scan: "Scan | None") -> Volume:
    if is_volume_file(source):
        if part.b_value is not None:
            raise UserError("only DICOM says which b-value is which. In place of `b_value`, choose its `volume`.")
        try:
            return read_volume_file(source, part.volume)
        except SeveralVolumesError as error:
            raise UserError(
                f"it holds several volumes. Choose one, from 0, under the cohort's `channels`, as in "
                f"{{{name}: {{volume: 1}}}}, or with --with {name}.volume=1."
            ) from error
    from prostaflow.imaging.formats.b_values import with_b_value
    from prostaflow.imaging.formats.dicom import stack_series
    from prostaflow.imaging.formats.dicom_channels import channel_series, require_same_sitting
    from prostaflow.imaging.formats.dicom_files import without_value_warnings

    with without_value_warnings():
        series = channel_series(source, name, part.series)
        if scan and not is_volume_file(scan.path):
            require_same_sitting(series, scan.path, scan.series)
        return stack_series(series, with_b_value(series.frames(), part.b_value))


def _placed(channel: Volume, image: Volume) -> np.ndarray:
    """Linearly. Within the outer half of its last voxels, those repeat."""
    if channel.shares_grid_with(image):
        return channel.on_grid_of(image).voxels.astype(np.float32)
    from scipy.ndimage import affine_transform  # slow to import

    to_channel, shape = np.linalg.solve(channel.affine, image.affine), image.voxels.shape
    placed = affine_transform(channel.voxels, to_channel, 0, shape, np.float32, order=1, mode="nearest")
    indices = np.ogrid[tuple(map(slice, shape))]
    for steps, length in zip(to_channel[:3], channel.voxels.shape, strict=True):
        place = sum(step * index for step, index in zip(steps[:3], indices, strict=True)) + steps[3]
        placed[np.abs(place - (length - 1) / 2) > length / 2 + _ROUNDING_VOXELS] = np.nan
    return np.asarray(placed)
