"""MetaImage and NRRD through SimpleITK, behind checks for what it would misread silently."""

import re
from collections.abc import Mapping
from math import prod
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from isal import isal_zlib

from prostaflow.engine.sources import NRRD_SUFFIXES, read_text_header, require_data_file, require_utf8
from prostaflow.errors import UserError
from prostaflow.imaging.volume import NoPlaceError, Volume, affine_from, require_one_volume

_MATRIX_FIELDS = {"transformmatrix", "rotation", "orientation"}


def read_itk(path: Path, channel: int | None = None, needs_place: bool = True) -> Volume:
    require_utf8(path)
    fields, header_bytes = read_text_header(path)
    data = require_data_file(path, fields)
    is_nrrd = path.suffix.lower() in NRRD_SUFFIXES
    reader = sitk.ImageFileReader()
    reader.SetImageIO("NrrdImageIO" if is_nrrd else "MetaImageIO")
    reader.SetFileName(str(path))
    try:
        reader.ReadImageInformation()
        size = (*reader.GetSize(), reader.GetNumberOfComponents())
        require_one_volume(size if reader.GetDimension() > 2 else reader.GetSize(), channel)
        if needs_place:
            _require_geometry(fields, is_nrrd)
        expected_bytes = prod(size) * sitk.Image([1, 1], reader.GetPixelID()).GetSizeOfPixelComponent()
        _require_length(data or path, 0 if data else header_bytes, fields, expected_bytes)
        image = reader.Execute()
    except RuntimeError as error:
        reason = str(error).strip().splitlines()[-1]
        raise UserError(
            f"it cannot be read as {'NRRD' if is_nrrd else 'MetaImage'} ({reason}). Export it again."
        ) from error
    rank = image.GetDimension()
    axes_mm = (np.reshape(image.GetDirection(), (rank, rank)) * image.GetSpacing())[:3, :3]
    # A fourth axis comes first in the array, and a voxel's components last.
    volumes = sitk.GetArrayFromImage(image).reshape(-1, *size[2::-1], size[-1])
    voxels = volumes[0, ..., channel or 0] if size[-1] > 1 else volumes[channel or 0, ..., 0]
    return Volume(voxels, affine_from(axes_mm[:, ::-1], np.array(image.GetOrigin()[:3])))


def write_itk(volume: Volume, path: Path, notes: Mapping[str, str] = {}, compress: bool = False) -> None:
    """MetaImage or NRRD, by the suffix. `notes` go into its header."""
    image = sitk.GetImageFromArray(volume.voxels)
    image.SetSpacing(volume.spacing_mm[::-1].tolist())
    image.SetDirection(volume.direction[:, ::-1].ravel().tolist())
    image.SetOrigin(volume.affine[:3, 3].tolist())
    for name, value in notes.items():
        image.SetMetaData(name, value)
    sitk.WriteImage(image, str(path), compress)


def _require_geometry(fields: dict[str, str], is_nrrd: bool) -> None:
    if is_nrrd:
        spacing = fields.get("spacedirections") or fields.get("spacings", "")
        has_spacing = bool(spacing) and "nan" not in spacing.lower()
    else:
        spacing = fields.get("elementspacing") or fields.get("elementsize", "")
        has_spacing = len(spacing.split()) >= 3 and all(float(mm) != 0 for mm in spacing.split())
    if not has_spacing:
        name = "space directions" if is_nrrd else "ElementSpacing"
        raise NoPlaceError(f"its header gives no voxel spacing. Add `{name}` with the true spacing in mm.")
    letters = fields.get("anatomicalorientation", "").upper()
    if re.fullmatch("[RLAPIS]{3}", letters) and letters != "RAI" and not _MATRIX_FIELDS & fields.keys():
        raise NoPlaceError(
            f"its header has no TransformMatrix, and programs read `AnatomicalOrientation = {letters}` in two ways. "
            f"If the letters say where each axis starts, as in ITK, add `TransformMatrix = {_matrix(letters, 1)}`. "
            f"If they say where it points, add `TransformMatrix = {_matrix(letters, -1)}`. "
            "Put it before ElementDataFile."
        )
    units = set(fields.get("spaceunits", "").replace('"', " ").split())
    if units - {"mm"}:
        raise UserError(f"its space units are {fields['spaceunits']}, where mm was expected. Save it in mm.")


def _matrix(letters: str, sign: int) -> str:
    axes = dict(zip("RAILPS", [*np.eye(3, dtype=int), *-np.eye(3, dtype=int)], strict=True))
    return " ".join(str(sign * cosine) for letter in letters for cosine in axes[letter])


def _require_length(data: Path, start: int, fields: dict[str, str], expected_bytes: int) -> None:
    encoding = fields.get("encoding", "raw").lower()
    skipped = int(fields.get("headersize") or fields.get("byteskip") or 0)
    is_text = fields.get("binarydata", "true").lower() == "false"
    if is_text or encoding not in ("raw", "gzip", "gz") or skipped < 0 or int(fields.get("lineskip", 0)):
        raise UserError("its voxels are stored in a way whose length cannot be checked. Save it as raw or gzip data.")
    found_bytes = data.stat().st_size - start - skipped
    if encoding != "raw" or fields.get("compresseddata", "").lower() == "true":
        inflater = isal_zlib.decompressobj(wbits=isal_zlib.MAX_WBITS | 32)
        try:
            found_bytes = len(inflater.decompress(data.read_bytes()[start + skipped :], expected_bytes + 1))
        except isal_zlib.error as error:  # type: ignore[misc]
            raise UserError(f"the compressed voxels in {data.name} are damaged. Copy it again.") from error
    if found_bytes != expected_bytes:
        raise UserError(
            f"{data.name} holds {'more' if found_bytes > expected_bytes else 'fewer'} voxels than the header says "
            f"({found_bytes:,} bytes read, {expected_bytes:,} expected). Copy it again, or correct the header."
        )
