"""A mask as a DICOM SEG that refers to the series that it was made from."""

import warnings
from importlib.metadata import version
from pathlib import Path

import highdicom
import numpy as np
from pydicom.sr.coding import Code

from prostaflow.errors import UserError
from prostaflow.imaging.formats.dicom import ordered_frames
from prostaflow.imaging.formats.dicom_files import dicom_files, without_value_warnings
from prostaflow.imaging.formats.dicom_series import choose_series
from prostaflow.imaging.formats.names import is_volume_file

_GLAND = [Code("41216001", "SCT", "Prostate")]
_ZONES = [Code("279706003", "SCT", "Peripheral zone of the prostate"), Code("CG", "99PROSTAFLOW", "Central gland")]
_ANATOMY, _FAMILY = Code("91723000", "SCT", "Anatomical Structure"), Code("123110", "DCM", "Artificial Intelligence")
# A SEG must have these, and anonymisers often remove them.
_MAY_BE_EMPTY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex"),
    *("AccessionNumber", "StudyID", "StudyDate", "StudyTime"),
)


@without_value_warnings()
def write_seg(scan: Path, series: str | None, labels: np.ndarray, has_zones: bool, path: Path) -> None:
    """A segment's number is its label in `labels`."""
    if is_volume_file(scan):
        raise UserError(f"{scan} is not DICOM, so there is no series for a SEG to refer to.")
    frames = ordered_frames(choose_series(dicom_files(scan), series))
    sources = list({id(frame.file): frame.file.dataset for frame in frames}.values())
    if len(sources) == 1:  # a multi-frame file, whose own order the SEG's frames follow
        stored = np.zeros((frames[0].file.frame_count, *labels.shape[1:]), np.uint8)
        stored[[frame.index for frame in frames]] = labels
        labels = stored
    for dataset in sources:
        for keyword in _MAY_BE_EMPTY:
            dataset.setdefault(keyword, "")
    algorithm = highdicom.AlgorithmIdentificationSequence("prostaflow", _FAMILY, version("prostaflow"))
    segments = [
        highdicom.seg.SegmentDescription(number, code.meaning, _ANATOMY, code, "AUTOMATIC", algorithm)
        for number, code in enumerate(_ZONES if has_zones else _GLAND, 1)
    ]
    try:
        # highdicom's remarks on a name's form quote the name.
        with warnings.catch_warnings(action="ignore"):
            seg = highdicom.seg.Segmentation(
                sources,
                labels,
                "BINARY",
                segments,
                series_instance_uid=highdicom.UID(),
                series_number=900,
                sop_instance_uid=highdicom.UID(),
                instance_number=1,
                manufacturer="prostaflow",
                manufacturer_model_name="prostaflow",
                software_versions=version("prostaflow"),
                device_serial_number="0",
                series_description="prostaflow: for research, not for diagnosis",
                omit_empty_frames=bool(labels.any()),
            )
    except (ValueError, AttributeError, TypeError) as error:
        raise UserError(f"{scan}: no SEG can refer to this series ({error}). Export the original series.") from error
    seg.save_as(path)
