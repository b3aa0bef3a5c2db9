"""Any supported scan or mask as a checked volume."""

from pathlib import Path

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.sources import METAIMAGE_SUFFIXES, NRRD_SUFFIXES
from prostaflow.imaging.volume import Volume


def read_volume(source: Path, series: str | None = None) -> Volume:
    """Read a DICOM folder or a NIfTI, MetaImage or NRRD file. What cannot be read safely is refused."""
    try:
        return _checked(_read(source, series))
    except UserError as error:
        raise UserError(f"{source}: {error}") from error
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # the format libraries raise errors of many kinds on a damaged file
        raise UserError(f"{source}: it cannot be read ({error}). Copy or export it again.") from error


def _read(source: Path, series: str | None) -> Volume:
    # Each format's library is slow to import, so only the one that is needed loads.
    if not source.exists():
        raise UserError("there is no such file or folder. Check the path.")
    name = source.name.lower()
    if source.is_file() and name.endswith((".nii", ".nii.gz")):
        from prostaflow.imaging.nifti import read_nifti

        return read_nifti(source)
    if source.is_file() and name.endswith(METAIMAGE_SUFFIXES + NRRD_SUFFIXES):
        from prostaflow.imaging.itk_formats import read_itk

        return read_itk(source)
    from prostaflow.imaging.dicom import read_dicom

    return read_dicom(source, series)


def _checked(volume: Volume) -> Volume:
    if volume.voxels.dtype.kind not in "iuf":
        raise UserError(f"its voxels are of type {volume.voxels.dtype}, not grey values. Export the original scan.")
    if volume.voxels.dtype.kind == "f" and (bad := np.count_nonzero(~np.isfinite(volume.voxels))):
        raise UserError(f"{bad:,} of its voxels are NaN or infinite. Replace them, or export the scan again.")
    if not np.isfinite(volume.affine).all() or abs(np.linalg.det(volume.affine)) < 1e-12:
        raise UserError("its spacing or orientation is zero or not a number. Correct the header.")
    return volume.without_shear()
