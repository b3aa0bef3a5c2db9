"""Sorting DICOM files into series, and choosing one."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.formats.dicom_files import identifiers, without
from prostaflow.imaging.formats.dicom_frames import DicomFile, Frame

SERIES_NAMES = ("SeriesNumber", "SeriesDescription", "SeriesInstanceUID")


@dataclass(frozen=True)
class Series:
    files: list[DicomFile]

    def tag(self, keyword: str) -> str:
        value = self.files[0].dataset.get(keyword)
        return "" if value is None else str(value).strip()

    @property
    def slice_count(self) -> int:
        return sum(file.frame_count for file in self.files)

    @property
    def plane(self) -> str:
        cosines = Frame(self.files[0], 0).tag("ImageOrientationPatient")
        if not cosines or len(cosines) != 6:
            return "no plane"
        return ("sagittal", "coronal", "axial")[int(np.abs(np.cross(cosines[:3], cosines[3:])).argmax())]

    @property
    def is_axial_t2(self) -> bool:
        # T2* and T2 maps are other contrasts.
        is_t2 = re.search(r"t2(?![\W_]*(star|map)|\*)", self.tag("SeriesDescription"), re.IGNORECASE)
        return self.plane == "axial" and bool(is_t2) and self.slice_count > 1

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
    return sorted(map(Series, by_uid.values()), key=lambda series: (series.tag("SeriesNumber").zfill(12), str(series)))


def choose_series(files: list[DicomFile], wanted: str | None) -> Series:
    """The series that `wanted` names by number, description or UID; else a lone series; else the one axial T2."""
    found = image_series(files)
    if not found and any(map(is_drawing, files)):
        raise UserError("it is a DICOM SEG or RTSTRUCT, which has no grid of its own. Give it as a scan's mask.")
    if not found:
        raise UserError("it holds no DICOM image. Give a DICOM folder, or a .nii, .nii.gz, .mhd, .mha or .nrrd file.")
    if wanted:
        matches = [series for series in found if wanted in map(series.tag, SERIES_NAMES)]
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
