"""One converted case to the arrays that a network trains on and predicts from."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save

from prostaflow.imaging.frames import choose_frame
from prostaflow.imaging.labels import LEARNED_LABEL
from prostaflow.imaging.nifti import read_nifti
from prostaflow.imaging.preparation import network_inputs, network_target
from prostaflow.imaging.settings import Preparation


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    preparation = Preparation(**settings["preparation"])
    image = read_nifti(inputs["image"]).in_lps_order()
    gland = read_nifti(inputs["gland"]).in_lps_order().voxels > 0 if "gland" in inputs else None
    frame = choose_frame(image, gland, preparation)
    (out / "inputs.safetensors").write_bytes(save(network_inputs(image.voxels, gland, frame, preparation)))
    # The reference is read last, so nothing that inference sees can depend on it.
    region = read_nifti(inputs["mask"]).in_lps_order().voxels == LEARNED_LABEL[settings["task"]]
    np.save(out / "target.npy", network_target(region, gland, frame, preparation))
