"""Telling a file's format by its name."""

from pathlib import Path

from prostaflow.engine.sources import METAIMAGE_SUFFIXES, NRRD_SUFFIXES

NIFTI_SUFFIXES = (".nii.gz", ".nii")
VOLUME_SUFFIXES = NIFTI_SUFFIXES + METAIMAGE_SUFFIXES + NRRD_SUFFIXES


def is_volume_file(path: Path) -> bool:
    """Anything else is taken for DICOM, which has no fixed suffix."""
    return path.name.lower().endswith(VOLUME_SUFFIXES) and path.is_file()


def stem(path: Path) -> str:
    """A file's name without its volume's suffix."""
    return next(
        (path.name[: -len(end)] for end in (*VOLUME_SUFFIXES, ".dcm") if path.name.lower().endswith(end)), path.name
    )
