"""DICOM SEG: a frame for each plane that a segment has voxels in."""

from collections.abc import Sequence

import numpy as np
from pydicom import Dataset

from prostaflow.errors import UserError
from prostaflow.imaging.formats.dicom_frames import DicomFile, Frame
from prostaflow.imaging.formats.planes import plane_indices, smallest_gap_mm
from prostaflow.imaging.volume import TOLERANCE_MM, Volume, affine_from, require_one_volume

# A distance between frames from this multiple of their stated one means that frames are left out.
_LEFT_OUT = 1.5


def names(dataset: Dataset) -> dict[int, str | None]:
    """A label map's segment 0 is its background."""
    return {int(item.SegmentNumber): item.get("SegmentLabel") for item in dataset.SegmentSequence if item.SegmentNumber}


def draw(file: DicomFile, numbers: Sequence[int], scan: Volume) -> Volume:
    frames = file.frames()
    for frame in frames:
        frame.require_geometry()
    first, normal = frames[0], frames[0].normal
    positions_mm = np.array([frame.position_mm for frame in frames])
    heights_mm = positions_mm @ normal
    step_mm = _step_mm(first, heights_mm, float(np.abs(normal @ scan.affine[:3, :3]).max()))
    planes = plane_indices(heights_mm, step_mm)
    corners = _corners(frames, positions_mm)
    size = np.array([file.dataset.Rows, file.dataset.Columns])
    shape = (planes.max() + 1, *(np.ptp(corners, axis=0) + size))
    require_one_volume(shape)
    region = np.zeros(shape, bool)
    for frame, plane, (row, column) in zip(frames, planes, corners - corners.min(axis=0), strict=True):
        region[plane, row : row + size[0], column : column + size[1]] |= _inside(frame, numbers)
    origin_mm = first.position_mm + corners.min(axis=0) @ first.steps_mm + (heights_mm.min() - heights_mm[0]) * normal
    return Volume(region, affine_from(np.column_stack([normal * step_mm, *first.steps_mm]), origin_mm))


def _step_mm(frame: Frame, heights_mm: np.ndarray, scan_mm: float) -> float:
    """The frames' positions give it, unless they are too far apart for their thickness."""
    stated_mm = abs(float(frame.tag("SpacingBetweenSlices") or frame.tag("SliceThickness") or 0))
    gap_mm, widest_mm = smallest_gap_mm(heights_mm), max(stated_mm, scan_mm)
    if np.isinf(gap_mm):
        return widest_mm
    return gap_mm if gap_mm < _LEFT_OUT * widest_mm else gap_mm / round(gap_mm / widest_mm)


def _corners(frames: Sequence[Frame], positions_mm: np.ndarray) -> np.ndarray:
    """The row and column at which each frame starts, counted from the first's."""
    steps_mm = frames[0].steps_mm
    pixel_mm = np.linalg.norm(steps_mm, axis=1)
    corners = (positions_mm - positions_mm[0]) @ steps_mm.T / pixel_mm**2
    is_parallel = all(np.allclose(frame.steps_mm, steps_mm, atol=1e-3) for frame in frames)
    if not is_parallel or (np.abs(corners - np.rint(corners)) * pixel_mm).max() > 2 * TOLERANCE_MM:
        raise UserError("its frames do not lie on one grid. Export it on the grid of its scan.")
    return np.asarray(np.rint(corners).astype(int))


def _inside(frame: Frame, numbers: Sequence[int]) -> np.ndarray | bool:
    dataset = frame.file.dataset
    if dataset.SegmentationType == "LABELMAP":
        return np.isin(frame.pixels, numbers)
    if frame.tag("ReferencedSegmentNumber") not in numbers:
        return False
    return np.asarray(frame.pixels > (dataset.get("MaximumFractionalValue") or 1) / 2)
