"""One case's scanner files to NIfTI, with its masks on the image's grid."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from prostaflow.checking.mask_facts import measure_mask
from prostaflow.imaging.fingerprints import fingerprint
from prostaflow.imaging.labels import zone_labels
from prostaflow.imaging.masks import read_regions
from prostaflow.imaging.nifti import write_nifti
from prostaflow.imaging.padding import without_padding
from prostaflow.imaging.previews import preview
from prostaflow.imaging.reading import read_scan
from prostaflow.steps.array_files import write_array


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    image = read_scan(inputs["image"], settings["series"], settings["channel"])
    regions = read_regions(inputs, settings["labels"], image, settings["mask_grid"], settings["has_zones"])
    if settings["reverse_masks"]:
        regions = {name: region[::-1] for name, region in regions.items()}
    mask = image.holding(regions["gland"].astype(np.uint8))
    if settings["has_zones"]:
        write_nifti(mask, out / "gland.nii.gz")
        mask = image.holding(zone_labels(regions["gland"], regions["cg"]))
    write_nifti(image, out / "image.nii.gz")
    write_nifti(mask, out / "mask.nii.gz")
    image = image.holding(without_padding(image.voxels)[0])
    write_array(out / "fingerprint.npy", fingerprint(image, mask.voxels))
    write_array(out / "preview.npy", preview(image, mask.voxels))
    (out / "case.json").write_text(json.dumps(measure_mask(image, mask.voxels, settings["has_zones"])) + "\n")
