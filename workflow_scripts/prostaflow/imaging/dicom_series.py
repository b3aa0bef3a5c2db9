"""Finding the DICOM series in a folder, and choosing one."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pydicom
from pydicom.misc import is_dicom

from prostaflow.errors import UserError
from prostaflow.imaging.sources import source_files


@dataclass(frozen=True)
class Series:
    slices: list[pydicom.Dataset]

    def tag(self, keyword: str) -> str:
        value = self.slices[0].get(keyword)
        return "" if value is None else str(value).strip()

    @property
    def plane(self) -> str:
        cosines = self.slices[0].get("ImageOrientationPatient")
        if not cosines or len(cosines) != 6:
            return "no plane"
        return ("sagittal", "coronal", "axial")[int(np.abs(np.cross(cosines[:3], cosines[3:])).argmax())]

    @property
    def is_axial_t2(self) -> bool:
        # T2* and T2 maps are other contrasts.
        is_t2 = re.search(r"t2(?![\W_]*(star|map)|\*)", self.tag("SeriesDescription"), re.IGNORECASE)
        return self.plane == "axial" and bool(is_t2) and len(self.slices) > 1

    def __str__(self) -> str:
        return f"{self.tag('SeriesNumber')}: {self.tag('SeriesDescription')!r}, {self.plane}, {len(self.slices)} slices"


def choose_series(source: Path, wanted: str | None) -> Series:
    """The series that `wanted` names by number, description or UID; else a lone series; else the one axial T2."""
    found = _find_series(source)
    if not found:
        raise UserError("it holds no DICOM image. Give a DICOM folder, or a .nii, .nii.gz, .mhd, .mha or .nrrd file.")
    if wanted:
        names = ("SeriesNumber", "SeriesDescription", "SeriesInstanceUID")
        matches = [series for series in found if wanted in map(series.tag, names)]
        problem = f"{len(matches)} series match {wanted!r}"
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


def _find_series(source: Path) -> list[Series]:
    by_uid: dict[str, list[pydicom.Dataset]] = defaultdict(list)
    for path in map(Path, source_files(str(source))):
        if is_dicom(path):
            dataset = pydicom.dcmread(path, defer_size="4 KB")
            if "Rows" in dataset:
                by_uid[dataset.get("SeriesInstanceUID")].append(dataset)
            elif "Image Storage" in dataset.file_meta.get("MediaStorageSOPClassUID", pydicom.uid.MRImageStorage).name:
                raise UserError(f"{path.name} is cut short. Export the series again.")
        elif path.suffix.lower() in (".dcm", ".ima") and not path.name.startswith("."):
            # Skipping it could lose the first or last slice unnoticed.
            raise UserError(f"{path.name} is not a readable DICOM file. Export the series again.")
    return sorted(map(Series, by_uid.values()), key=lambda series: (series.tag("SeriesNumber").zfill(12), str(series)))
