"""The control that calls the whole given gland CG."""

from pathlib import Path
from typing import Any

from prostaflow.imaging.labels import zone_labels
from prostaflow.imaging.nifti import read_nifti, write_nifti


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    gland = read_nifti(inputs["gland"])
    write_nifti(gland.holding(zone_labels(gland.voxels > 0, cg=gland.voxels > 0)), out / "prediction.nii.gz")
