"""A DICOM mask: a SEG, an RTSTRUCT or a series of label images; and whether it is of a given scan."""

from dataclasses import replace
from pathlib import Path

from pydicom import Dataset

from prostaflow.errors import UserError
from prostaflow.imaging.formats import rtstruct, seg
from prostaflow.imaging.formats.dicom import stack_series
from prostaflow.imaging.formats.dicom_files import dicom_files, identifiers, without, without_value_warnings
from prostaflow.imaging.formats.dicom_frames import DicomFile
from prostaflow.imaging.formats.dicom_series import choose_series, image_series, is_drawing
from prostaflow.imaging.mask_contents import DrawnOn, MaskContents, label_map
from prostaflow.imaging.reading import checked


@without_value_warnings()
def read_dicom_mask(path: Path) -> MaskContents:
    files = dicom_files(path)
    drawings, series = list(filter(is_drawing, files)), image_series(files)
    if len(drawings or series) != 1:
        raise UserError(
            f"it holds {len(drawings)} SEG or RTSTRUCT files and {len(series)} DICOM series, where one mask was "
            "expected. Give one such file, one series' folder, or a .nii, .nii.gz, .mhd, .mha or .nrrd file."
        )
    if drawings:
        return drawing(drawings[0])
    if series[0].is_inverted:
        raise UserError(
            "it is MONOCHROME1, so either its highest or its lowest value may be the mask. Save it as NIfTI."
        )
    return replace(label_map(checked(stack_series(series[0]))), may_be_part=True, is_dicom=True)


def drawing(file: DicomFile) -> MaskContents:
    """Nothing is drawn until it is asked for: a radiotherapy plan holds many organs."""
    kind = seg if "SegmentSequence" in file.dataset else rtstruct
    secrets = identifiers([file.dataset])
    names = {number: without(secrets, name or "") for number, name in kind.names(file.dataset).items()}
    draw = without_value_warnings()(lambda numbers, scan: kind.draw(file, numbers, scan))
    return MaskContents(list(names), draw, None, names, True, True, _references(file.dataset))


def _references(dataset: Dataset) -> DrawnOn:
    items = [*dataset.get("ReferencedSeriesSequence", []), *dataset.get("ReferencedFrameOfReferenceSequence", [])]
    elements = [element for item in items for element in item.iterall() if element.VR == "UI" and element.value]
    frames = {element.value for element in elements if element.keyword == "FrameOfReferenceUID"}
    return DrawnOn(
        {element.value for element in elements if element.keyword in ("SeriesInstanceUID", "ReferencedSOPInstanceUID")},
        frames | {dataset.get("FrameOfReferenceUID") or ""} - {""},
    )


@without_value_warnings()
def require_drawn_on(drawn_on: DrawnOn, scan: Path, series: str | None, may_be_other_series: bool) -> None:
    """Another series of the same sitting has the same frame of reference, though the patient may have moved."""
    chosen = choose_series(dicom_files(scan), series)
    if drawn_on.series_and_images & (chosen.values("SeriesInstanceUID") | chosen.values("SOPInstanceUID")):
        return
    frames = chosen.values("FrameOfReferenceUID")
    if frames & drawn_on.frames_of_reference:
        if drawn_on.series_and_images and not may_be_other_series:
            raise UserError(
                f"it was drawn on another series of the same examination, not on series {chosen} of {scan}. Give that "
                "series as the scan, or set the cohort's `mask_grid: resample` to carry the mask over by position."
            )
    elif drawn_on.series_and_images or (frames and drawn_on.frames_of_reference):
        raise UserError(
            f"it was drawn on another scan: it refers to neither the series nor the FrameOfReferenceUID of {scan}. "
            "Give the scan that it was drawn on. If an anonymiser changed the UIDs of only one of the two, "
            "set the cohort's `ignore_dicom_references: true`."
        )
