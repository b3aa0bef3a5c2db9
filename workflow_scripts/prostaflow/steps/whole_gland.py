"""A mask that calls the whole given gland CG."""

from dataclasses import dataclass
from pathlib import Path

from prostaflow.engine.step import Nothing, Step
from prostaflow.imaging.labels import zone_labels


@dataclass(frozen=True)
class Inputs:
    gland: str


def run(inputs: Inputs, settings: Nothing, out: Path) -> None:
    from prostaflow.imaging.formats.nifti import read_nifti, write_nifti

    gland = read_nifti(Path(inputs.gland))
    write_nifti(gland.holding(zone_labels(gland.voxels > 0, cg=gland.voxels > 0)), out / "prediction.nii.gz")


STEP = Step("whole_gland", run)
