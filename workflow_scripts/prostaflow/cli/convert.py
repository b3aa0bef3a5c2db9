"""`convert`: one scan, outside any study."""

import filecmp
import os
from pathlib import Path

from prostaflow.engine.files import replacing
from prostaflow.errors import UserError
from prostaflow.imaging.formats.names import NIFTI_SUFFIXES
from prostaflow.imaging.reading import read_volume
from prostaflow.imaging.volume import Volume


def convert_scan(source: Path, out: Path, series: str | None, channel: int | None) -> Volume:
    from prostaflow.imaging.formats.nifti import write_nifti

    if not out.name.endswith(NIFTI_SUFFIXES):
        raise UserError(f"{out}: the output's name must end in .nii.gz or .nii.")
    if out.exists() and source.exists() and out.samefile(source):
        raise UserError(f"{out} is the input itself. Choose another name for the output.")
    volume = read_volume(source, series, channel)
    with replacing(out) as draft:
        write_nifti(volume, draft)
        if os.path.lexists(out) and not (out.is_file() and filecmp.cmp(out, draft, shallow=False)):
            raise UserError(f"{out} exists, and `convert` overwrites nothing. Choose another name, or delete it.")
    return volume
