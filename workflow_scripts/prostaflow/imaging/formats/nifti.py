"""NIfTI in and out. On one kind of processor, the same volume always gives the same bytes."""

import os
from math import prod
from pathlib import Path
from typing import cast

import nibabel
import numpy as np
from isal import igzip
from nibabel.arrayproxy import ArrayProxy
from nibabel.volumeutils import apply_read_scaling

from prostaflow.engine.sources import other_of_pair
from prostaflow.errors import UserError
from prostaflow.imaging.volume import NoPlaceError, Volume, require_one_volume

_SWAP_RAS_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
_REVERSE_AXES = [2, 1, 0, 3]
_MM_PER_UNIT = {"meter": 1000.0, "micron": 0.001}
# At ISA-L's levels 1 and 2 the bytes now and then depend on a memory address.
_MASK_LEVEL, _SCAN_LEVEL = 0, 3


def read_nifti(path: Path, channel: int | None = None, needs_place: bool = True) -> Volume:
    """In one file or two. Analyze has no orientation, so it serves only where `needs_place` is false."""
    if (other := other_of_pair(str(path))) and not os.path.isfile(other):
        raise UserError(f"its other half {other} is missing. Put it there.")
    image = nibabel.load(path)
    if not isinstance(image, nibabel.AnalyzeImage):
        raise UserError("it is not a NIfTI volume. Export it again.")
    require_one_volume(image.shape, channel)
    if needs_place and not (image.header.get("sform_code") or image.header.get("qform_code")):
        raise NoPlaceError("its header gives no orientation (neither sform nor qform). Convert it again from the scan.")
    # Reading to the end checks gzip's checksum, which nibabel stops short of.
    proxy = cast(ArrayProxy, image.dataobj)
    expected_bytes = proxy.offset + prod(image.shape) * image.get_data_dtype().itemsize
    content = _start_of(str(image.file_map["image"].filename), expected_bytes + 1)
    if len(content) != expected_bytes:
        raise UserError(f"its length does not fit its header ({expected_bytes:,} bytes expected). Copy it again.")
    stored_voxels = np.ndarray(image.shape, image.get_data_dtype(), content, proxy.offset, order="F")
    voxels = apply_read_scaling(stored_voxels, proxy.slope, proxy.inter)
    voxels = voxels.reshape(*image.shape[:3], -1)[..., channel or 0]
    affine = _affine(image) if needs_place else np.eye(4)
    return Volume(voxels.T.astype(voxels.dtype.newbyteorder("="), copy=False), affine)


def _start_of(path: str, length: int) -> bytes:
    with (igzip.open if path.lower().endswith(".gz") else open)(path, "rb") as file:
        return bytes(file.read(length))


def _affine(image: nibabel.AnalyzeImage) -> np.ndarray:
    header = cast(nibabel.Nifti1Header, image.header)
    if not header["sform_code"]:
        # nibabel has replaced a spacing of zero with 1 mm, so the header is read again as it is.
        path = str(image.file_map.get("header", image.file_map["image"]).filename)
        if not type(header)(_start_of(path, header.sizeof_hdr), check=False)["pixdim"][1:4].all():
            raise NoPlaceError("its header gives no voxel spacing. Convert it again from the scan.")
    affine = (_SWAP_RAS_LPS @ image.affine)[:, _REVERSE_AXES]
    affine[:3] *= _MM_PER_UNIT.get(header.get_xyzt_units()[0], 1.0)
    return np.asarray(affine)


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
