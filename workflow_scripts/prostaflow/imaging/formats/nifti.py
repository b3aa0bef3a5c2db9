"""NIfTI in and out. On one kind of processor, the same volume always gives the same bytes."""

import io
from math import prod
from pathlib import Path
from typing import cast

import nibabel
import numpy as np
from isal import igzip
from nibabel.arrayproxy import ArrayProxy
from nibabel.volumeutils import apply_read_scaling

from prostaflow.errors import UserError
from prostaflow.imaging.volume import Volume, require_one_volume

_SWAP_RAS_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
_REVERSE_AXES = [2, 1, 0, 3]
_MM_PER_UNIT = {"meter": 1000.0, "micron": 0.001}
# At ISA-L's levels 1 and 2 the bytes now and then depend on a memory address.
_MASK_LEVEL, _SCAN_LEVEL = 0, 3


def read_nifti(path: Path, channel: int | None = None) -> Volume:
    with (igzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        image = nibabel.load(path)
        if not isinstance(image, nibabel.Nifti1Image):
            raise UserError("it is not a NIfTI volume. Export it again.")
        require_one_volume(image.shape, channel)
        if not image.header["sform_code"] and not image.header["qform_code"]:
            raise UserError(
                "its header gives no orientation (neither sform nor qform). Convert it again from the scan."
            )
        # Reading to the end checks gzip's checksum, which nibabel stops short of.
        proxy = cast(ArrayProxy, image.dataobj)
        expected_bytes = proxy.offset + prod(image.shape) * image.get_data_dtype().itemsize
        content = file.read(expected_bytes + 1)
    if len(content) != expected_bytes:
        raise UserError(f"its length does not fit its header ({expected_bytes:,} bytes expected). Copy it again.")
    # nibabel has replaced a spacing of zero with 1 mm, so the header is read again as it is.
    stored = type(image.header).from_fileobj(io.BytesIO(content), check=False)
    if not image.header["sform_code"] and not stored["pixdim"][1:4].all():
        raise UserError("its header gives no voxel spacing. Convert it again from the scan.")
    stored_voxels = np.ndarray(image.shape, image.get_data_dtype(), content, proxy.offset, order="F")
    voxels = apply_read_scaling(stored_voxels, proxy.slope, proxy.inter)
    voxels = voxels.reshape(*image.shape[:3], -1)[..., channel or 0]
    affine = (_SWAP_RAS_LPS @ image.affine)[:, _REVERSE_AXES]
    affine[:3] *= _MM_PER_UNIT.get(image.header.get_xyzt_units()[0], 1.0)
    return Volume(voxels.T.astype(voxels.dtype.newbyteorder("="), copy=False), affine)


def as_stored(volume: Volume) -> Volume:
    """As if written and read again, which rounds its geometry to single precision."""
    return Volume(volume.voxels, volume.affine.astype(np.float32).astype(float))


def write_nifti(volume: Volume, path: Path) -> None:
    affine = _SWAP_RAS_LPS @ volume.affine[:, _REVERSE_AXES] + 0.0  # adding zero turns -0.0 into 0.0
    image = nibabel.Nifti1Image(volume.voxels.T, affine, dtype=volume.voxels.dtype)
    image.set_sform(affine, code="scanner")
    image.set_qform(affine, code="scanner")
    image.header.set_xyzt_units("mm")
    content = image.to_bytes()
    level = _MASK_LEVEL if volume.voxels.itemsize == 1 else _SCAN_LEVEL
    path.write_bytes(igzip.compress(content, level, mtime=0) if path.suffix == ".gz" else content)
