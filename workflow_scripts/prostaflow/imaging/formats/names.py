"""Telling a file's format by its name."""

import os
from pathlib import Path

from prostaflow.engine.sources import METAIMAGE_SUFFIXES, NRRD_SUFFIXES, other_of_pair

NIFTI_SUFFIXES = (".nii.gz", ".nii")
HEADER_SUFFIXES, DATA_SUFFIXES = (".hdr.gz", ".hdr"), (".img.gz", ".img")
ITK_SUFFIXES = METAIMAGE_SUFFIXES + NRRD_SUFFIXES
VOLUME_SUFFIXES = NIFTI_SUFFIXES + HEADER_SUFFIXES + ITK_SUFFIXES
SLICER_SUFFIX = ".seg.nrrd"


def is_volume_file(path: Path) -> bool:
    """Anything else is taken for DICOM, which has no fixed suffix."""
    return (path.name.lower().endswith(VOLUME_SUFFIXES) or is_data_of_pair(path)) and path.is_file()


def is_data_of_pair(path: Path) -> bool:
    """Some scanners name their DICOM files .img too."""
    return path.name.lower().endswith(DATA_SUFFIXES) and os.path.isfile(other_of_pair(str(path)) or "")


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def stem(path: Path) -> str:
    """A file's name without its volume's suffix."""
    endings = (SLICER_SUFFIX, *VOLUME_SUFFIXES, *DATA_SUFFIXES, ".dcm", ".zip")
    return next((path.name[: -len(end)] for end in endings if path.name.lower().endswith(end)), path.name)
