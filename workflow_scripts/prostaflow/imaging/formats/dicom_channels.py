"""The DICOM series of a second channel."""

from pathlib import Path

from prostaflow.errors import UserError
from prostaflow.imaging.contrasts import other_contrast
from prostaflow.imaging.formats.dicom_files import dicom_files
from prostaflow.imaging.formats.dicom_series import Series, choose_series, image_series


def channel_series(source: Path, name: str, wanted: str | None) -> Series:
    """The series that `wanted` names; else the only one of the contrast that the channel is named after."""
    files, contrast = dicom_files(source), other_contrast(name)
    found = image_series(files)
    if wanted or not found:
        return choose_series(files, wanted)
    matches = [series for series in found if contrast and series.other_contrast == contrast]
    if len(found) == 1 and not (contrast and (found[0].other_contrast or found[0].is_axial_t2)):
        matches = found
    if len(matches) != 1:
        raise UserError(
            f"{len(matches)} of its {len(found)} series seem to be `{name}`. Choose one by number, description or UID, "
            f"in a column `{name}_series` or with --with {name}.series=NUMBER:"
            + "".join(f"\n  {series}" for series in found)
        )
    return matches[0]


def require_same_sitting(channel: Series, scan: Path, scans_series: str | None) -> None:
    """Positions mean the same only within one frame of reference."""
    t2 = choose_series(dicom_files(scan), scans_series)
    for keyword in ("PatientID", "FrameOfReferenceUID"):
        if (own := channel.values(keyword)) and t2.values(keyword) and own.isdisjoint(t2.values(keyword)):
            raise UserError(
                f"its {keyword} is not that of {scan}, so it is of another examination. Give this scan's own. If an "
                "anonymiser changed only one of the two, convert it to NIfTI, or set `ignore_dicom_references: true`."
            )
