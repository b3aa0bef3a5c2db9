"""DICOM RTSTRUCT: closed contours in parallel planes, which are mostly a scan's slices."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydicom import Dataset

from prostaflow.errors import UserError
from prostaflow.imaging.formats.dicom_frames import DicomFile
from prostaflow.imaging.formats.planes import plane_indices, smallest_gap_mm
from prostaflow.imaging.volume import TOLERANCE_MM, Volume, affine_from, require_one_volume

# A contour whose every point is this near a voxel's centre, in voxels, was traced through the centres.
_TRACED = 0.05
# A contour with this much of its area in another, but not all, may be a hole that sticks out or a touch-up.
_NEARLY_WITHIN = 0.9
_OUTSIDE, _INSIDE = 0, 1  # scikit-image has further numbers for a point on the outline


@dataclass(frozen=True)
class _Contour:
    roi: int
    points_mm: np.ndarray
    is_xor: bool


def names(dataset: Dataset) -> dict[int, str | None]:
    return {int(item.ROINumber): item.get("ROIName") for item in dataset.StructureSetROISequence}


def draw(file: DicomFile, numbers: Sequence[int], scan: Volume) -> Volume:
    """On the scan's grid if the contours lie on its slices; else on a fine grid in their own planes."""
    contours = _contours(file.dataset, numbers)
    is_on_slices = all(_is_on_a_slice(_in_voxels(contour, scan), scan) for contour in contours)
    grid = scan if is_on_slices else _own_grid(contours, scan)
    planes = defaultdict(list)
    for contour in contours:
        points = _in_voxels(contour, grid)
        axis = _flattest_axis(points, grid) if is_on_slices else 0
        index = round(points[:, axis].mean())
        if not 0 <= index < grid.voxels.shape[axis]:
            raise UserError("a contour lies outside the scan. Give the series that it was drawn on as the scan.")
        planes[contour.roi, axis, index, contour.is_xor].append(np.delete(points, axis, axis=1))
    region = np.zeros(grid.voxels.shape, bool)
    for (_, axis, index, is_xor), outlines in planes.items():
        plane = np.moveaxis(region, axis, 0)[index]
        areas = [_area(outline, plane.shape) for outline in outlines]
        plane |= np.logical_xor.reduce([area != _OUTSIDE for area in areas]) if is_xor else _with_holes(areas)
    return grid.holding(region)


def _contours(dataset: Dataset, numbers: Sequence[int]) -> list[_Contour]:
    """Points and lines enclose nothing."""
    distinct = {
        (int(roi.ReferencedROINumber), tuple(map(float, contour.ContourData))): contour.ContourGeometricType
        for roi in dataset.ROIContourSequence
        if roi.ReferencedROINumber in numbers
        for contour in roi.get("ContourSequence", [])
        if contour.ContourGeometricType.startswith("CLOSED") and len(contour.ContourData) >= 9
    }
    return [_Contour(roi, np.reshape(data, (-1, 3)), kind.endswith("XOR")) for (roi, data), kind in distinct.items()]


def _in_voxels(contour: _Contour, grid: Volume) -> np.ndarray:
    return np.asarray(np.linalg.solve(grid.affine[:3, :3], (contour.points_mm - grid.affine[:3, 3]).T).T)


def _flattest_axis(points: np.ndarray, grid: Volume) -> int:
    return int((np.ptp(points, axis=0) * grid.spacing_mm).argmin())


def _is_on_a_slice(points: np.ndarray, grid: Volume) -> bool:
    heights = points[:, axis := _flattest_axis(points, grid)]
    return bool(np.abs(heights - round(heights.mean())).max() * grid.spacing_mm[axis] <= TOLERANCE_MM)


def _own_grid(contours: Sequence[_Contour], scan: Volume) -> Volume:
    centres_mm = np.array([contour.points_mm.mean(axis=0) for contour in contours])
    spokes_mm = np.concatenate(
        [contour.points_mm - centre for contour, centre in zip(contours, centres_mm, strict=True)]
    )
    normal = np.linalg.eigh(spokes_mm.T @ spokes_mm).eigenvectors[:, 0]
    if np.abs(spokes_mm @ normal).max() > 2 * TOLERANCE_MM:
        raise UserError("its contours do not lie in parallel planes. Export it on the slices of its scan.")
    heights_mm = centres_mm @ normal
    step_mm = smallest_gap_mm(heights_mm)
    step_mm = scan.spacing_mm.max() if np.isinf(step_mm) else step_mm
    # The scan's own rows and columns, as far as they fit, and halved so that resampling loses little.
    along = int(np.abs(normal @ scan.direction).argmax())
    row, column = np.delete(scan.direction, along, axis=1).T
    row = row - (row @ normal) * normal
    row /= np.linalg.norm(row)
    column = np.cross(normal, row) * np.sign(np.cross(normal, row) @ column)
    steps_mm = np.array([row, column]) * np.delete(scan.spacing_mm, along)[:, None] / 2
    offsets_mm = np.concatenate([contour.points_mm for contour in contours]) - scan.affine[:3, 3]
    places = offsets_mm @ np.linalg.pinv(steps_mm)
    low, high = np.floor(places.min(axis=0)) - 1, np.ceil(places.max(axis=0)) + 2
    shape = (plane_indices(heights_mm, step_mm).max() + 1, *(high - low).astype(int))
    require_one_volume(shape)
    origin_mm = scan.affine[:3, 3] + low @ steps_mm + (heights_mm.min() - scan.affine[:3, 3] @ normal) * normal
    return Volume(np.zeros(shape, bool), affine_from(np.column_stack([normal * step_mm, *steps_mm]), origin_mm))


def _area(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Whether each voxel's centre is outside the outline, inside it, or on it."""
    from skimage.measure import grid_points_in_poly  # slow to import

    outline = outline.round(0 if np.abs(outline - outline.round()).max() <= _TRACED else 3)
    low, high = np.clip([np.floor(outline.min(axis=0)), np.ceil(outline.max(axis=0)) + 1], 0, shape).astype(int)
    area = np.zeros(shape, np.uint8)
    area[low[0] : high[0], low[1] : high[1]] = grid_points_in_poly(tuple(high - low), outline - low, binarize=False)
    return area


def _with_holes(areas: Sequence[np.ndarray]) -> np.ndarray:
    """A contour within another is a hole, whose rim stays. Contours that cross are joined."""
    region = np.zeros(areas[0].shape, bool)
    larger: list[tuple[np.ndarray, int]] = []
    for area in sorted(areas, key=lambda area: -np.count_nonzero(area)):
        covered = area != _OUTSIDE
        if not covered.any() or any(np.array_equal(covered, other) for other, _ in larger):
            continue
        shares = [(other[covered].mean(), depth) for other, depth in larger]
        if any(_NEARLY_WITHIN <= share < 1 for share, _ in shares):
            raise UserError(
                "a contour lies almost wholly within another, so it may be a hole or an addition. "
                "Merge or separate the two in the program that drew them."
            )
        depth = max((depth + 1 for share, depth in shares if share == 1), default=0)
        larger.append((covered, depth))
        region = region & (area != _INSIDE) if depth % 2 else region | covered
    return region
