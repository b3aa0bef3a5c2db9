"""A mask as a DICOM SEG that refers to the series that it was made from."""

import warnings
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

import highdicom
import numpy as np
from pydicom.sr.coding import Code
from pydicom.valuerep import DA, TM

from prostaflow.errors import UserError
from prostaflow.imaging.appearance import colour
from prostaflow.imaging.formats.dicom import ordered_frames
from prostaflow.imaging.formats.dicom_files import dicom_files, without_value_warnings
from prostaflow.imaging.formats.dicom_series import choose_series
from prostaflow.imaging.formats.names import is_volume_file
from prostaflow.imaging.tasks import Region

_CODES = {
    "gland": Code("41216001", "SCT", "Prostate"),
    "pz": Code("279706003", "SCT", "Peripheral zone of the prostate"),
    "cg": Code("CG", "99PROSTAFLOW", "Central gland"),
}
_ANATOMY, _FAMILY = Code("91723000", "SCT", "Anatomical Structure"), Code("123110", "DCM", "Artificial Intelligence")
# A SEG must have these, and anonymisers often remove them or fill them with what DICOM does not allow.
_MAY_BE_EMPTY = ("PatientID", "PatientName", "AccessionNumber", "StudyID")
_PARSERS: dict[str, Callable[[str], object]] = {
    "PatientBirthDate": DA,
    "StudyDate": DA,
    "StudyTime": TM,
    "PatientSex": highdicom.PatientSexValues,
}


@without_value_warnings()
def write_seg(scan: Path, series: str | None, labels: np.ndarray, regions: Sequence[Region], path: Path) -> None:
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
        for keyword, parse in _PARSERS.items():
            try:
                parse(dataset[keyword].value)
            except (KeyError, ValueError):
                setattr(dataset, keyword, "")
    algorithm = highdicom.AlgorithmIdentificationSequence("prostaflow", _FAMILY, version("prostaflow"))
    segments = [_segment(region, algorithm) for region in regions]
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


def _segment(region: Region, algorithm: highdicom.AlgorithmIdentificationSequence) -> highdicom.seg.SegmentDescription:
    code = _CODES.get(region.name) or Code(f"REGION{region.label}", "99PROSTAFLOW", region.name)
    lab = highdicom.color.CIELabColor.from_rgb(*colour(region.label))
    return highdicom.seg.SegmentDescription(
        region.label or 1, code.meaning, _ANATOMY, code, "AUTOMATIC", algorithm, display_color=lab
    )
