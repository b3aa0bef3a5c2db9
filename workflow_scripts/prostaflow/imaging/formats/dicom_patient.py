"""Whose scan a DICOM folder is, from as few headers as will tell. The id is for comparing, and is never written."""

import random
from collections.abc import Iterator
from itertools import tee
from pathlib import Path

import pydicom

from prostaflow.errors import UserError
from prostaflow.imaging.formats.dicom_files import is_dicom, stored_files, without_value_warnings
from prostaflow.imaging.formats.dicom_series import SERIES_NAMES

_TAGS = ["PatientID", "Rows", "SegmentSequence", *SERIES_NAMES]
# A header's PatientID, and the names by which a case table can choose its series.
_Header = tuple[str, set[str]]


class PatientIds:
    """Reads each header at most once, as one folder may hold the series of many cases."""

    def __init__(self) -> None:
        self._headers: dict[str, Iterator[_Header]] = {}

    @without_value_warnings()
    def of(self, source: str, series: str | None) -> str:
        """Empty where there is none. What is wrong with a scan is for its conversion to report."""
        self._headers[source], headers = tee(self._headers.get(source) or _image_headers(source))
        return next((patient for patient, names in headers if series is None or series in names), "")


def _image_headers(source: str) -> Iterator[_Header]:
    try:
        files = stored_files(Path(source))
    except UserError:
        return
    random.Random(0).shuffle(files)  # in their own order, one series' files would all come before the next one's
    for file in files:
        try:
            if not is_dicom(file):
                continue
            with file.open("rb") as opened:
                dataset = pydicom.dcmread(opened, stop_before_pixels=True, force=True, specific_tags=_TAGS)
            header = str(dataset.get("PatientID") or ""), {str(dataset.get(name)).strip() for name in SERIES_NAMES}
        except Exception:  # pydicom raises errors of many kinds on a damaged file
            continue
        if "Rows" in dataset and "SegmentSequence" not in dataset:
            yield header
