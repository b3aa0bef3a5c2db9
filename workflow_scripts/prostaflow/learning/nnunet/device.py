"""The device for nnU-Net."""

from dataclasses import replace

import torch

from prostaflow.learning.devices import Device, set_up_device
from prostaflow.learning.settings import Network


def nnunets_device() -> tuple[Device, torch.device]:
    """It is found as for any network, and then set as nnU-Net's own commands set it."""
    device = set_up_device(Network(width=1, depth=1, backend="torch"), torch)
    torch.use_deterministic_algorithms(False)
    torch.backends.cudnn.benchmark = torch.backends.cudnn.allow_tf32 = True
    precision = "float16" if device.is_gpu else "float32"
    return replace(device, precision=precision), torch.device("cuda" if device.is_gpu else "cpu")
