"""One DICOM series as a volume, with its geometry taken from the slices' positions."""

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.formats.dicom_frames import Frame
from prostaflow.imaging.formats.dicom_series import Series
from prostaflow.imaging.volume import TOLERANCE_MM, Volume, affine_from, require_one_volume

# Tags that tell apart volumes stored under one series UID. The first group never varies within a volume.
_CONTRAST_TAGS = ("EchoNumbers", "DiffusionBValue", "TemporalPositionIdentifier", "TemporalPositionIndex")
_VOLUME_TAGS = (
    *_CONTRAST_TAGS,
    *("EchoTime", "EffectiveEchoTime", "ImageType", "FrameType", "StackID"),
    *("AcquisitionNumber", "SequenceName", "AcquisitionTime"),
)
_GREY_SCALES = ("MONOCHROME1", "MONOCHROME2")


def stack_series(series: Series, chosen: list[Frame] | None = None) -> Volume:
    """Of all its frames, or of those `chosen`."""
    frames = _in_order(chosen or series.frames())
    positions_mm = np.array([frame.position_mm for frame in frames])
    slice_mm = _even_step_mm(positions_mm, frames[0].normal)
    affine = affine_from(np.column_stack([slice_mm, *frames[0].steps_mm]), positions_mm[0])
    voxels = np.stack([frame.pixels for frame in frames])
    if series.is_inverted:
        voxels = voxels.max() - voxels.astype(np.int32 if voxels.dtype.kind == "i" else voxels.dtype)
    return Volume(voxels, affine)


def ordered_frames(series: Series) -> list[Frame]:
    """One for each slice of the volume."""
    return _in_order(series.frames())


def _in_order(frames: list[Frame]) -> list[Frame]:
    _require_plain(frames)
    require_one_volume((frames[0].tag("Columns"), frames[0].tag("Rows"), len(frames)))
    normal = frames[0].normal
    frames.sort(key=lambda frame: frame.position_mm @ normal)
    _require_one_grid(frames)
    return _without_repeats(frames)


def _require_plain(frames: list[Frame]) -> None:
    for frame in frames:
        if frame.tag("PhotometricInterpretation") not in _GREY_SCALES or frame.tag("ModalityLUTSequence"):
            raise UserError(f"{frame} is not a plain grey-scale slice. Export the original series.")
        if frame.tag("PhotometricInterpretation") != frames[0].tag("PhotometricInterpretation"):
            raise UserError(f"{frames[0]} and {frame} have opposite grey-scales. Export the original series.")
        frame.require_geometry()
    for keyword in _CONTRAST_TAGS:
        if len({str(frame.tag(keyword)) for frame in frames}) > 1:
            raise UserError(f"the series holds several volumes, which differ in {keyword}. Export only one of them.")


def _without_repeats(ordered: list[Frame]) -> list[Frame]:
    kept = ordered[:1]
    for frame in ordered[1:]:
        if np.linalg.norm(frame.position_mm - kept[-1].position_mm) > TOLERANCE_MM:
            kept.append(frame)
        elif not np.array_equal(frame.pixels, kept[-1].pixels):
            tags = [keyword for keyword in _VOLUME_TAGS if frame.tag(keyword) != kept[-1].tag(keyword)]
            raise UserError(
                f"the series holds several volumes: {kept[-1]} and {frame} share a position but differ "
                f"in {', '.join(tags) or 'their pixels'}. Export only one of them."
            )
    if len(kept) < 2:
        raise UserError("it holds a single slice. Give the folder with the whole series.")
    return kept


def _require_one_grid(frames: list[Frame]) -> None:
    first = frames[0]
    size = np.array([first.tag("Rows"), first.tag("Columns")])
    for frame in frames[1:]:
        drift_mm = size @ np.linalg.norm(frame.steps_mm - first.steps_mm, axis=1)
        if (frame.tag("Rows"), frame.tag("Columns")) != tuple(size) or drift_mm > TOLERANCE_MM:
            raise UserError(
                f"{first} and {frame} differ in size, PixelSpacing or ImageOrientationPatient. "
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
