"""One case's scanner files to NIfTI, with its masks on the image's grid."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from prostaflow.errors import UserError
from prostaflow.imaging.fingerprints import fingerprint
from prostaflow.imaging.labels import zone_labels
from prostaflow.imaging.masks import read_regions
from prostaflow.imaging.nifti import write_nifti
from prostaflow.imaging.reading import read_volume


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    image = read_volume(inputs["image"], settings["series"])
    if image.voxels.min() == image.voxels.max():
        raise UserError(
            f"{inputs['image']}: every voxel is {image.voxels.min()}, so it is not a scan. Export it again."
        )
    regions = read_regions(inputs, settings["labels"], image)
    if settings["reverse_masks"]:
        regions = {name: region[::-1] for name, region in regions.items()}
    gland = image.holding(regions["gland"].astype(np.uint8))
    write_nifti(image, out / "image.nii.gz")
    if settings["task"] == "zones":
        write_nifti(gland, out / "gland.nii.gz")
        write_nifti(image.holding(zone_labels(regions["gland"], regions["cg"])), out / "mask.nii.gz")
    else:
        write_nifti(gland, out / "mask.nii.gz")
    np.save(out / "fingerprint.npy", fingerprint(image))
    upright = gland.in_lps_order()
    facts = {
        "size": upright.voxels.shape[::-1],
        "spacing_mm": upright.spacing_mm[::-1].round(4).tolist(),
        "gland_slices": int(upright.voxels.any(axis=(1, 2)).sum()),
    }
    (out / "case.json").write_text(json.dumps(facts) + "\n")
