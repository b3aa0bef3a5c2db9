"""One case's probabilities to a mask on the scan's own grid."""

from pathlib import Path
from typing import Any

import numpy as np

from prostaflow.imaging.frames import choose_frame
from prostaflow.imaging.nifti import read_nifti, write_nifti
from prostaflow.imaging.postprocessing import to_mask
from prostaflow.imaging.settings import Postprocessing, Preparation


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    image = read_nifti(inputs["image"])
    upright = image.in_lps_order()
    gland = read_nifti(inputs["gland"]).in_lps_order().voxels > 0 if "gland" in inputs else None
    frame = choose_frame(upright, gland, Preparation(**settings["preparation"]))
    mask = to_mask(frame.restore(np.load(inputs["probability"])), gland, Postprocessing(**settings["postprocessing"]))
    write_nifti(upright.holding(mask).on_grid_of(image), out / "prediction.nii.gz")
