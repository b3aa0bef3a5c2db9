"""One DICOM series as a volume, with its geometry taken from the slices' positions."""

from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.pixels.utils import pixel_array

from prostaflow.errors import UserError
from prostaflow.imaging.dicom_series import choose_series
from prostaflow.imaging.volume import TOLERANCE_MM, Volume, affine_from, require_one_volume

_GEOMETRY_TAGS = ("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing")
# Tags that tell apart volumes stored under one series UID. The first three never vary within a volume.
_CONTRAST_TAGS = ("EchoNumbers", "DiffusionBValue", "TemporalPositionIdentifier")
_VOLUME_TAGS = (*_CONTRAST_TAGS, "EchoTime", "ImageType", "AcquisitionNumber", "SequenceName", "AcquisitionTime")


def read_dicom(source: Path, series: str | None) -> Volume:
    slices = choose_series(source, series).slices
    _require_plain_slices(slices)
    require_one_volume((slices[0].Columns, slices[0].Rows, len(slices)))
    row_mm, column_mm = _steps_in_plane_mm(slices[0])
    normal = np.cross(column_mm, row_mm)
    normal /= np.linalg.norm(normal)
    slices = _without_repeats(sorted(slices, key=lambda dataset: _position_mm(dataset) @ normal))
    _require_one_grid(slices)
    positions_mm = np.array([_position_mm(dataset) for dataset in slices])
    slice_mm = _even_step_mm(positions_mm, normal)
    affine = affine_from(np.column_stack([slice_mm, *_steps_in_plane_mm(slices[0])]), positions_mm[0])
    return Volume(np.stack([_rescaled(dataset) for dataset in slices]), affine)


def _name(dataset: Dataset) -> str:
    return Path(str(dataset.filename)).name


def _position_mm(dataset: Dataset) -> np.ndarray:
    return np.array(dataset.ImagePositionPatient, dtype=float)


def _steps_in_plane_mm(dataset: Dataset) -> np.ndarray:
    """The steps to the next row and to the next column."""
    cosines = np.array(dataset.ImageOrientationPatient, dtype=float).reshape(2, 3)[::-1]
    spacing_mm = np.array(dataset.PixelSpacing, dtype=float)[:, None]
    return np.asarray(cosines / np.linalg.norm(cosines, axis=1, keepdims=True) * spacing_mm)


def _require_plain_slices(slices: list[Dataset]) -> None:
    for dataset in slices:
        if "PerFrameFunctionalGroupsSequence" in dataset or int(dataset.get("NumberOfFrames") or 1) > 1:
            raise UserError(
                f"{_name(dataset)} is multi-frame DICOM (an enhanced image or a SEG), which is not supported. "
                "Export one file a slice, or convert it to NIfTI."
            )
        if dataset.get("PhotometricInterpretation") != "MONOCHROME2" or "ModalityLUTSequence" in dataset:
            raise UserError(f"{_name(dataset)} is not a plain grey-scale slice. Export the original series.")
        for keyword in _GEOMETRY_TAGS:
            if not dataset.get(keyword):
                raise UserError(
                    f"{_name(dataset)} has no {keyword}, so it cannot be placed. Export the original series."
                )
    for keyword in _CONTRAST_TAGS:
        if len({str(dataset.get(keyword)) for dataset in slices}) > 1:
            raise UserError(f"the series holds several volumes, which differ in {keyword}. Export only one of them.")


def _without_repeats(ordered: list[Dataset]) -> list[Dataset]:
    kept = ordered[:1]
    for dataset in ordered[1:]:
        if np.linalg.norm(_position_mm(dataset) - _position_mm(kept[-1])) > TOLERANCE_MM:
            kept.append(dataset)
        elif not np.array_equal(_rescaled(dataset), _rescaled(kept[-1])):
            tags = [keyword for keyword in _VOLUME_TAGS if dataset.get(keyword) != kept[-1].get(keyword)]
            raise UserError(
                f"the series holds several volumes: {_name(kept[-1])} and {_name(dataset)} share a position but differ "
                f"in {', '.join(tags) or 'their pixels'}. Export only one of them."
            )
    if len(kept) < 2:
        raise UserError("it holds a single slice. Give the folder with the whole series.")
    return kept


def _require_one_grid(slices: list[Dataset]) -> None:
    first = slices[0]
    size = np.array([first.Rows, first.Columns])
    for dataset in slices[1:]:
        drift_mm = size @ np.linalg.norm(_steps_in_plane_mm(dataset) - _steps_in_plane_mm(first), axis=1)
        if (dataset.Rows, dataset.Columns) != tuple(size) or drift_mm > TOLERANCE_MM:
            raise UserError(
                f"{_name(first)} and {_name(dataset)} differ in size, PixelSpacing or ImageOrientationPatient. "
                "Export one stack of parallel slices."
            )


def _even_step_mm(positions_mm: np.ndarray, normal: np.ndarray) -> np.ndarray:
    step_mm = (positions_mm[-1] - positions_mm[0]) / (len(positions_mm) - 1)
    even_mm = positions_mm[0] + np.arange(len(positions_mm))[:, None] * step_mm
    if np.linalg.norm(positions_mm - even_mm, axis=1).max() > TOLERANCE_MM:
        gaps_mm = np.linalg.norm(np.diff(positions_mm, axis=0), axis=1)
        usual_mm = np.quantile(gaps_mm, 0.5, method="lower")
        worst = int(np.abs(gaps_mm - usual_mm).argmax())
        raise UserError(
            f"the slices are unevenly spaced: there is a gap of {gaps_mm[worst]:.2f} mm after slice {worst + 1} of "
            f"{len(positions_mm)} (at {positions_mm[worst] @ normal:.2f} mm along the normal), where the others are "
            f"{usual_mm:.2f} mm apart. A slice may be missing: export the series again."
        )
    # Rounded positions tilt the step a little; a real tilt is left for the shear check to refuse.
    upright_mm = normal * (step_mm @ normal)
    is_upright = np.linalg.norm(step_mm - upright_mm) * (len(positions_mm) - 1) <= TOLERANCE_MM
    return np.asarray(upright_mm if is_upright else step_mm)


def _rescaled(dataset: Dataset) -> np.ndarray:
    try:
        pixels = pixel_array(dataset)
    except (RuntimeError, ValueError, AttributeError) as error:
        syntax = dataset.file_meta.TransferSyntaxUID.name
        raise UserError(
            f"the pixels of {_name(dataset)} ({syntax}) are damaged or cannot be decoded. "
            "Export the series again, uncompressed."
        ) from error
    slope, intercept = float(dataset.get("RescaleSlope") or 1), float(dataset.get("RescaleIntercept") or 0)
    return pixels if (slope, intercept) == (1, 0) else (pixels * slope + intercept).astype(np.float32)
