"""One case's probabilities to a mask on the scan's own grid."""

from pathlib import Path
from typing import Any

import numpy as np

from prostaflow.imaging.nifti import write_nifti
from prostaflow.imaging.settings import Postprocessing
from prostaflow.steps.prepare import read_view


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    view = read_view(inputs, settings)
    mask = view.mask(view.restored(np.load(inputs["probability"])), Postprocessing(**settings["postprocessing"]))
    write_nifti(mask, out / "prediction.nii.gz")
