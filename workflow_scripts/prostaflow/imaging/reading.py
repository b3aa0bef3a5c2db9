"""Any supported scan or mask as a checked volume."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.formats.names import ITK_SUFFIXES, is_volume_file
from prostaflow.imaging.volume import Volume


def read_volume(
    source: Path, series: str | None = None, channel: int | None = None, must_be_t2: bool = False
) -> Volume:
    """Read DICOM, or a NIfTI, MetaImage or NRRD file. What cannot be read safely is refused."""
    with refusals_naming(source):
        if is_volume_file(source):
            return checked(read_volume_file(source, channel))
        return checked(_read_dicom(source, series, must_be_t2))


def read_scan(source: Path, series: str | None = None, channel: int | None = None, must_be_t2: bool = False) -> Volume:
    image = read_volume(source, series, channel, must_be_t2)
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


def read_volume_file(path: Path, channel: int | None = None, needs_place: bool = True) -> Volume:
    # Each format's library is slow to import, so only the one that is needed loads.
    if path.name.lower().endswith(ITK_SUFFIXES):
        from prostaflow.imaging.formats.itk_formats import read_itk

        return read_itk(path, channel, needs_place)
    from prostaflow.imaging.formats.nifti import read_nifti

    return read_nifti(path, channel, needs_place)


def _read_dicom(source: Path, series: str | None, must_be_t2: bool) -> Volume:
    from prostaflow.imaging.formats.dicom import stack_series
    from prostaflow.imaging.formats.dicom_files import dicom_files, without_value_warnings
    from prostaflow.imaging.formats.dicom_series import choose_series

    with without_value_warnings():
        chosen = choose_series(dicom_files(source), series)
        if must_be_t2 and chosen.other_contrast:
            raise UserError(
                f"its header says that series {chosen} is {chosen.other_contrast}, where the T2 was expected. Give "
                "the T2. If you mean this scan, set the cohort's `any_contrast: true`, or give --any-contrast."
            )
        return stack_series(chosen)


def checked(volume: Volume) -> Volume:
    if volume.voxels.dtype.kind not in "iuf":
        raise UserError(f"its voxels are of type {volume.voxels.dtype}, not grey values. Export the original scan.")
    if volume.voxels.dtype.kind == "f" and (bad := np.count_nonzero(~np.isfinite(volume.voxels))):
        raise UserError(f"{bad:,} of its voxels are NaN or infinite. Replace them, or export the scan again.")
    if not np.isfinite(volume.affine).all() or abs(np.linalg.det(volume.affine)) < 1e-12:
        raise UserError("its spacing or orientation is zero or not a number. Correct the header.")
    return volume.without_shear()
