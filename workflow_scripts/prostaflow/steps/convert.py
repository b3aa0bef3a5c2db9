"""One case's scanner files to NIfTI, with its masks on the image's grid."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.labels import zone_labels
from prostaflow.imaging.masks import read_regions
from prostaflow.imaging.nifti import write_nifti
from prostaflow.imaging.reading import read_volume
from prostaflow.imaging.volume import Volume


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    image = read_volume(inputs["image"], settings["series"])
    if image.voxels.min() == image.voxels.max():
        raise UserError(
            f"{inputs['image']}: every voxel is {image.voxels.min()}, so it is not a scan. Export it again."
        )
    regions = read_regions(inputs, settings["labels"], image)
    gland = regions["gland"].astype(np.uint8)
    write_nifti(image, out / "image.nii.gz")
    if settings["task"] == "zones":
        write_nifti(image.holding(gland), out / "gland.nii.gz")
        write_nifti(image.holding(zone_labels(regions["gland"], regions["cg"])), out / "mask.nii.gz")
    else:
        write_nifti(image.holding(gland), out / "mask.nii.gz")
    (out / "voxels.sha256").write_text(_fingerprint(image) + "\n")


def _fingerprint(image: Volume) -> str:
    """The same for a scan in any format, number type and axis order."""
    return hashlib.sha256(image.in_lps_order().voxels.astype("<f4").data).hexdigest()
