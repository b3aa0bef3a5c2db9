"""Sorting DICOM files into series, and choosing one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.contrasts import is_t2, other_contrast
from prostaflow.imaging.formats.dicom_files import identifiers, without
from prostaflow.imaging.formats.dicom_frames import DicomFile, Frame

SERIES_NAMES = ("SeriesNumber", "SeriesDescription", "SeriesInstanceUID")
# What the slices of one series share, even if an anonymiser gave each a series UID of its own.
_SHARED_TAGS = ("PatientID", "SeriesNumber", "SeriesDescription", "StudyDate", "Modality")
_MAX_UNMARKED_LOCALIZERS = 3


@dataclass(frozen=True)
class Series:
    files: list[DicomFile]

    def tag(self, keyword: str) -> str:
        value = self.files[0].dataset.get(keyword)
        return "" if value is None else str(value).strip()

    def frames(self) -> list[Frame]:
        return [frame for file in self.files for frame in file.frames()]

    def values(self, keyword: str) -> set[str]:
        return {str(file.dataset.get(keyword) or "").strip() for file in self.files} - {""}

    @property
    def is_inverted(self) -> bool:
        """Its lowest value is white."""
        return self.tag("PhotometricInterpretation") == "MONOCHROME1"

    @property
    def slice_count(self) -> int:
        return sum(file.frame_count for file in self.files)

    @property
    def plane(self) -> str:
        return _plane(self.files[0])

    @property
    def other_contrast(self) -> str | None:
        """What its header says that it is, if that is not a T2."""
        frame = Frame(self.files[0], 0)
        if self.tag("Modality") in ("CT", "PT", "US"):
            return self.tag("Modality")
        if frame.tag("AcquisitionContrast") in ("T1", "DIFFUSION"):
            return other_contrast(frame.tag("AcquisitionContrast"))
        return other_contrast(self.tag("ImageType")) or other_contrast(self.tag("SeriesDescription"))

    @property
    def is_axial_t2(self) -> bool:
        is_named_t2 = is_t2(self.tag("SeriesDescription"))
        return is_named_t2 and self.plane == "axial" and self.slice_count > 1 and not self.other_contrast

    def __str__(self) -> str:
        description = without(identifiers([self.files[0].dataset]), self.tag("SeriesDescription"))
        return f"{self.tag('SeriesNumber')}: {description!r}, {self.plane}, {self.slice_count} slices"


def is_drawing(file: DicomFile) -> bool:
    """A SEG or an RTSTRUCT."""
    return "SegmentSequence" in file.dataset or "StructureSetROISequence" in file.dataset


def image_series(files: Iterable[DicomFile]) -> list[Series]:
    by_uid = defaultdict(list)
    for file in files:
        if "Rows" in file.dataset and not is_drawing(file):
            by_uid[file.dataset.get("SeriesInstanceUID")].append(file)
    groups: dict[object, list[DicomFile]] = defaultdict(list)
    for uid, own in by_uid.items():
        is_lone_slice = len(own) == 1 and own[0].frame_count == 1
        groups[tuple(map(Series(own).tag, _SHARED_TAGS)) if is_lone_slice else uid] += own
    found = (Series(_without_localizers(group)) for group in groups.values())
    return sorted(found, key=lambda series: (series.tag("SeriesNumber").zfill(12), str(series)))


def _without_localizers(files: list[DicomFile]) -> list[DicomFile]:
    """Some scanners add pictures that show where the slices lie. Not all are marked as such."""
    types = [str(file.dataset.get("ImageType")) for file in files]
    if len(set(types)) == 1:
        return files
    kinds = list(zip(types, map(_plane, files), strict=True))
    (usual_type, usual_plane), count = Counter(kinds).most_common(1)[0]
    has_few_others = len(files) - count <= _MAX_UNMARKED_LOCALIZERS < count
    slices = [
        file
        for file, (image_type, plane) in zip(files, kinds, strict=True)
        if "LOCALIZER" not in image_type and not (has_few_others and image_type != usual_type and plane != usual_plane)
    ]
    return slices or files


def _plane(file: DicomFile) -> str:
    cosines = Frame(file, 0).tag("ImageOrientationPatient")
    if not cosines or len(cosines) != 6:
        return "no plane"
    return ("sagittal", "coronal", "axial")[int(np.abs(np.cross(cosines[:3], cosines[3:])).argmax())]


def choose_series(files: list[DicomFile], wanted: str | None) -> Series:
    """The series that `wanted` names by number, description or UID; else a lone series; else the one axial T2."""
    found = image_series(files)
    if not found and any(map(is_drawing, files)):
        raise UserError("it is a DICOM SEG or RTSTRUCT, which has no grid of its own. Give it as a scan's mask.")
    if not found:
        raise UserError(
            "it holds no DICOM image. Give a DICOM folder, or a .zip, .nii, .nii.gz, .hdr, .mhd, .mha or .nrrd file."
        )
    if wanted:
        matches = [
            series
            for series in found
            if wanted in {*map(series.tag, SERIES_NAMES), *series.values("SeriesInstanceUID")}
        ]
        problem = f"{len(matches)} series match {wanted!r}"
    elif len({series.tag("PatientID") for series in found}) > 1:
        matches, problem = [], "it holds the series of several patients"
    else:
        matches = found if len(found) == 1 else [series for series in found if series.is_axial_t2]
        problem = f"it holds {len(found)} series, {len(matches)} of them axial T2"
    if len(matches) != 1:
        listing = "".join(f"\n  {series}" for series in found)
        raise UserError(
            f"{problem}. Choose one by number, description or UID, "
            f"in the case table's `series` column or with --series:{listing}"
        )
    return matches[0]
