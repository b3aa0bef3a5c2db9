"""The structures in a DICOM SEG or RTSTRUCT, placed on a scan's grid by position."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from pydicom import Dataset

from prostaflow.errors import UserError
from prostaflow.imaging.formats.dicom_files import identifiers, without
from prostaflow.imaging.formats.dicom_frames import DicomFile
from prostaflow.imaging.placing import OtherGridError, on_grid, resampled
from prostaflow.imaging.volume import TOLERANCE_MM, Volume


@dataclass(frozen=True)
class Structure:
    number: int
    name: str
    draw: Callable[[], np.ndarray]
    """Only when asked: a radiotherapy plan holds many organs that are no part of the prostate."""


def structures(file: DicomFile, image: Volume, way: str) -> list[Structure]:
    dataset, secrets = file.dataset, identifiers([file.dataset])
    if "SegmentSequence" in dataset:
        named = {int(item.SegmentNumber): item.get("SegmentLabel") for item in dataset.SegmentSequence}
        draw = partial(_segment, file, image, way)
    else:
        named = {int(item.ROINumber): item.get("ROIName") for item in dataset.StructureSetROISequence}
        draw = partial(_outlined, dataset, image)
    # A label map's segment 0 is its background.
    return [
        Structure(number, without(secrets, name or ""), partial(draw, number))
        for number, name in named.items()
        if number or "SegmentSequence" not in dataset
    ]


def _segment(file: DicomFile, image: Volume, way: str, number: int) -> np.ndarray:
    kind, region = file.dataset.SegmentationType, np.zeros(image.voxels.shape, bool)
    for frame in file.frames():
        if kind != "LABELMAP" and frame.tag("ReferencedSegmentNumber") != number:
            continue
        frame.require_geometry()
        scan_mm = np.abs(frame.normal @ image.affine[:3, :3]).max()
        own_mm = abs(float(frame.tag("SpacingBetweenSlices") or scan_mm))
        if way != "resample" and own_mm > 1.5 * scan_mm:
            raise OtherGridError(f"its frames are {own_mm:.4g} mm apart, and the scan's slices {scan_mm:.4g} mm")
        plane = frame.as_volume(own_mm)
        if kind == "LABELMAP":
            inside = plane.voxels == number
        else:
            inside = plane.voxels > (file.dataset.get("MaximumFractionalValue") or 1) / 2
        if way == "resample":
            region |= resampled(plane.holding(inside), image)
        else:
            region |= on_grid(plane.holding(inside), image, "same", may_be_part=True)
    return region


def _outlined(dataset: Dataset, image: Volume, number: int) -> np.ndarray:
    """A contour within another is a hole. Points and lines enclose nothing."""
    from skimage.draw import polygon  # slow to import

    outlines = {
        tuple(contour.ContourData)
        for roi in dataset.ROIContourSequence
        if roi.ReferencedROINumber == number
        for contour in roi.get("ContourSequence", [])
        if contour.ContourGeometricType.startswith("CLOSED") and len(contour.ContourData) >= 9
    }
    region, to_index = np.zeros(image.voxels.shape, bool), np.linalg.inv(image.affine)
    for outline in outlines:
        points = np.array(outline, dtype=float).reshape(-1, 3) @ to_index[:3, :3].T + to_index[:3, 3]
        axis = int((np.ptp(points, axis=0) * image.spacing_mm).argmin())
        index = round(points[:, axis].mean())
        offset_mm = np.abs(points[:, axis] - index).max() * image.spacing_mm[axis]
        if not 0 <= index < region.shape[axis] or offset_mm > TOLERANCE_MM:
            where = f"{offset_mm:.2f} mm off the scan's slices" if offset_mm > TOLERANCE_MM else "outside the scan"
            raise UserError(f"a contour lies {where}. Give the series that it was drawn on as the case's `image`.")
        plane = np.moveaxis(region, axis, 0)[index]
        rows, columns = np.delete(points, axis, axis=1).round(3).T
        plane[polygon(rows, columns, plane.shape)] ^= True
    return region
