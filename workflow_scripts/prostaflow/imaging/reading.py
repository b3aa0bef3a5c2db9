"""Any supported scan or mask as a checked volume."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.formats.names import NIFTI_SUFFIXES, is_volume_file
from prostaflow.imaging.volume import Volume


def read_volume(source: Path, series: str | None = None, channel: int | None = None) -> Volume:
    """Read a DICOM folder or a NIfTI, MetaImage or NRRD file. What cannot be read safely is refused."""
    with refusals_naming(source):
        return checked(_read(source, series, channel))


def read_scan(source: Path, series: str | None = None, channel: int | None = None) -> Volume:
    image = read_volume(source, series, channel)
    if image.voxels.min() == image.voxels.max():
        raise UserError(f"{source}: every voxel is {image.voxels.min()}, so it is not a scan. Export it again.")
    return image


@contextmanager
def refusals_naming(source: Path) -> Iterator[None]:
    try:
        if not source.exists():
            raise UserError("there is no such file or folder. Check the path.")
        yield
    except UserError as error:
        raise UserError(f"{source}: {error}") from error
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # the format libraries raise errors of many kinds on a damaged file
        raise UserError(f"{source}: it cannot be read ({error}). Copy or export it again.") from error


def _read(source: Path, series: str | None, channel: int | None) -> Volume:
    # Each format's library is slow to import, so only the one that is needed loads.
    if not is_volume_file(source):
        from prostaflow.imaging.formats.dicom import stack_series
        from prostaflow.imaging.formats.dicom_files import dicom_files, without_value_warnings
        from prostaflow.imaging.formats.dicom_series import choose_series

        with without_value_warnings():
            return stack_series(choose_series(dicom_files(source), series))
    if source.name.lower().endswith(NIFTI_SUFFIXES):
        from prostaflow.imaging.formats.nifti import read_nifti

        return read_nifti(source, channel)
    from prostaflow.imaging.formats.itk_formats import read_itk

    return read_itk(source, channel)


def checked(volume: Volume) -> Volume:
    if volume.voxels.dtype.kind not in "iuf":
        raise UserError(f"its voxels are of type {volume.voxels.dtype}, not grey values. Export the original scan.")
    if volume.voxels.dtype.kind == "f" and (bad := np.count_nonzero(~np.isfinite(volume.voxels))):
        raise UserError(f"{bad:,} of its voxels are NaN or infinite. Replace them, or export the scan again.")
    if not np.isfinite(volume.affine).all() or abs(np.linalg.det(volume.affine)) < 1e-12:
        raise UserError("its spacing or orientation is zero or not a number. Correct the header.")
    return volume.without_shear()
