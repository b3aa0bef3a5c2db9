"""nnU-Net's own predictor, on a scan's arrays."""

import json
import os
from collections.abc import Mapping
from contextlib import redirect_stdout

import numpy as np
import torch
from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor
from nnunetv2.training.nnUNetTrainer.nnUNetTrainer import nnUNetTrainer
from nnunetv2.utilities.plans_handling.plans_handler import PlansManager

from prostaflow.engine.typed import Json
from prostaflow.errors import UserError
from prostaflow.learning.nnunet.device import nnunets_device
from prostaflow.learning.nnunet.settings import PLANS

_NETWORKS = ("PlainConvUNet", "ResidualEncoderUNet")


class Loaded:
    def __init__(self, weights: Mapping[str, np.ndarray], configuration: str) -> None:
        self.device, place = nnunets_device()
        stored = json.loads(weights[PLANS].tobytes())
        plans, dataset = PlansManager(stored["plans"]), stored["dataset"]
        planned = plans.get_configuration(configuration)
        _require_plain(planned.configuration["architecture"])
        classes = plans.get_label_manager(dataset).num_segmentation_heads
        network = nnUNetTrainer.build_network_architecture(
            plans, planned, len(dataset["channel_names"]), classes, False
        )
        parameters = {name: torch.tensor(array) for name, array in weights.items() if name != PLANS}
        mirror_axes = stored["mirror_axes"] and tuple(stored["mirror_axes"])
        with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
            self._own = nnUNetPredictor(device=place, allow_tqdm=False)
        self._own.manual_initialization(network, plans, planned, [parameters], dataset, "nnUNetTrainer", mirror_axes)

    def predict(self, arrays: Mapping[str, np.ndarray]) -> np.ndarray:
        """Probabilities as [region, slice, row, column]."""
        place = {"spacing": arrays["spacing_mm"].tolist()}
        _, probabilities = self._own.predict_single_npy_array(arrays["image"], place, None, None, True)
        return np.asarray(probabilities[1:], np.float16)


def _require_plain(architecture: Json) -> None:
    """nnU-Net imports and calls whatever its plans name."""
    layers = filter(None, (architecture["arch_kwargs"][name] for name in architecture["_kw_requires_import"]))
    networks = [f"dynamic_network_architectures.architectures.unet.{name}" for name in _NETWORKS]
    usual = torch.nn.Conv2d, torch.nn.Conv3d, torch.nn.InstanceNorm2d, torch.nn.InstanceNorm3d
    known = {"torch.nn.LeakyReLU", *(f"{layer.__module__}.{layer.__name__}" for layer in usual)}
    if architecture["network_class_name"] not in networks or not known.issuperset(layers):
        raise UserError("its plans name code that nnU-Net's planners never do, so it was not run. Train it again.")
