"""What training needs of a framework, and how one is loaded."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any, Protocol, SupportsFloat

import numpy as np

from prostaflow.learning.devices import Device, set_up_device
from prostaflow.learning.models import Blueprint
from prostaflow.learning.settings import Training

# An array of whichever framework is running.
Tensor = Any
OfTensors = Callable[[Mapping[str, Tensor]], Any]


@dataclass(frozen=True)
class ArrayOps:
    """The calls that frameworks spell differently, so that augmentation and the loss are written once."""

    from_numpy: Callable[[np.ndarray], Tensor]
    """Does not wait for the device."""
    compiled: Callable[[OfTensors], OfTensors]
    """The function in the framework's fastest form, for tensors whose shapes never change."""
    index_type: str
    to_float: Callable[[Tensor], Tensor]
    to_index: Callable[[Tensor], Tensor]
    take_rows: Callable[[Tensor, Tensor], Tensor]
    reshape: Callable[[Tensor, tuple[int, ...]], Tensor]
    transpose: Callable[[Tensor, tuple[int, ...]], Tensor]
    clip: Callable[[Tensor, float, float], Tensor]
    exp: Callable[[Tensor], Tensor]
    sin: Callable[[Tensor], Tensor]
    softplus: Callable[[Tensor], Tensor]
    sigmoid: Callable[[Tensor], Tensor]
    sum: Callable[[Tensor, tuple[int, ...]], Tensor]

    def send(self, values: np.ndarray) -> Tensor:
        return self.from_numpy(values.astype(np.float32))


class Engine(Protocol):
    """A network in one framework. Batches are [slice, row, column, channel]."""

    ops: ArrayOps
    device: Device

    def start_training(self, training: Training) -> None: ...

    def step(self, inputs: Tensor, target: Tensor, learning_rate: float) -> SupportsFloat:
        """Update the weights once, and give the segmentation loss. Only reading that waits for the device."""

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """Probabilities as [slice, row, column, region]."""

    def weights(self) -> dict[str, np.ndarray]: ...

    def load(self, weights: Mapping[str, np.ndarray]) -> None: ...

    def state(self) -> dict[str, np.ndarray]:
        """All that the next step depends on: weights, optimiser and random state."""

    def restore(self, state: Mapping[str, np.ndarray]) -> None: ...


def import_framework(backend: str) -> ModuleType:
    # Keras and TensorFlow read these as they load.
    os.environ["KERAS_BACKEND"] = backend
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # TensorFlow uses oneDNN unasked only on the newest processors, though it is faster with AVX2 too.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    # By default PyTorch's threads spin for milliseconds at each layer, which is ruinous when a core is shared.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    if backend != "tensorflow":
        # Keras imports TensorFlow wherever it is installed, and the two frameworks' CUDA libraries clash.
        sys.modules.setdefault("tensorflow", None)  # type: ignore[arg-type]
    return import_module(backend)  # by name, so that a key covers only the backend in use


def open_engine(blueprint: Blueprint, channels: int, seed: int = 0) -> Engine:
    """Import one framework and build the network."""
    network = blueprint.network
    device = set_up_device(network, import_framework(network.backend))
    os.environ["KERAS_TORCH_DEVICE"] = "cuda" if device.is_gpu else "cpu"  # else Keras takes Apple's GPU unasked
    create = import_module(blueprint.engine).create
    engine: Engine = create(blueprint, device, channels, seed)
    return engine
