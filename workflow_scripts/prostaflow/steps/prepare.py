"""One converted case to the arrays that a network trains on and predicts from."""

from pathlib import Path
from typing import Any

from safetensors.numpy import save

from prostaflow.imaging.labels import LEARNED_LABEL
from prostaflow.imaging.nifti import read_nifti
from prostaflow.imaging.settings import Preparation
from prostaflow.imaging.views import View
from prostaflow.steps.array_files import write_array
from prostaflow.steps.fit import fitted_preparation


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    view = read_view(inputs, settings)
    (out / "inputs.safetensors").write_bytes(save(view.inputs()))
    # The reference is read last, so nothing that inference sees can depend on it.
    if "mask" in inputs:
        write_array(
            out / "target.npy", view.target(read_nifti(inputs["mask"]).voxels == LEARNED_LABEL[settings["task"]])
        )


def read_view(inputs: dict[str, Path], settings: dict[str, Any]) -> View:
    gland = read_nifti(inputs["gland"]).voxels if "gland" in inputs else None
    return View(read_nifti(inputs["image"]), gland, Preparation(**fitted_preparation(inputs, settings)))
