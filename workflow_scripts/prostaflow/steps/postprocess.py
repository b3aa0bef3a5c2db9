"""One case's probabilities to a mask on the scan's own grid."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from prostaflow.engine.step import Step
from prostaflow.imaging.settings import Postprocessing, Preparation
from prostaflow.imaging.tasks import Task
from prostaflow.steps.prepare import Scan


@dataclass(frozen=True)
class Inputs(Scan):
    probability: str


@dataclass(frozen=True)
class Settings:
    preparation: Preparation | None
    postprocessing: Postprocessing
    task: Task


def run(inputs: Inputs, settings: Settings, out: Path) -> None:
    from prostaflow.imaging.formats.nifti import write_nifti

    view = inputs.view(settings.preparation)
    restored = view.restored(np.load(inputs.probability))
    write_nifti(view.mask(restored, settings.postprocessing, settings.task), out / "prediction.nii.gz")


STEP = Step("postprocess", run)
