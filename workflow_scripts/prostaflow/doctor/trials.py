"""Timing real training steps on random images, through the code that a study's trainings run."""

import os
import socket
import time
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from safetensors.numpy import save_file

from prostaflow.engine.cluster.gpus import CLUSTER_GPUS
from prostaflow.errors import UserError
from prostaflow.learning.costs import step_name
from prostaflow.learning.devices import Device
from prostaflow.learning.models import Description
from prostaflow.steps import train

_SLICES = 16
_WARM_UP_STEPS, _MOST_STEPS, _ENOUGH_S = 2, 256, 3


@dataclass
class Finding:
    problem: str | None = None
    host: str = ""
    is_on_cluster: bool = False
    device: str = ""
    precision: str = ""
    seconds: dict[str, float] = field(default_factory=dict)
    """For one training step, by its name."""


def examine(trials: dict[str, Description]) -> Finding:
    """`trials` are one backend's, by their labels."""
    finding = Finding(host=socket.gethostname(), is_on_cluster=CLUSTER_GPUS in os.environ)
    for label, model in trials.items():
        try:
            device, finding.seconds[step_name(model)] = _timed(label, model)
        except Exception as error:  # each framework has its own, such as for a GPU's full memory
            finding.problem = _explained(error, label, model.network.backend)
            break
        finding.device, finding.precision, finding.problem = device.name, device.precision, device.unused_gpu
    return finding


def _explained(error: Exception, label: str, backend: str) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        return f"{error.name} is not installed. Run `prostaflow install {backend}`."
    first_line = str(error).strip().partition("\n")[0]
    advice = "If memory ran out, lower its `batch_size`, `size` or `width`."
    return f"{label} failed with {type(error).__name__}: {first_line} {advice}"


def _timed(label: str, model: Description) -> tuple[Device, float]:
    with TemporaryDirectory() as folder:
        engine, batches, schedule = train.set_up(_random_case(model, Path(folder)), model)
    engine.start_training(schedule.training)

    def seconds_for(count: int) -> float:
        started = time.monotonic()
        for step in range(count):
            batch = batches.make(schedule.slices(step), schedule.augmentation_random(step))
            loss = engine.step(*batch, schedule.learning_rate(0))
        if not isfinite(float(loss)):  # reading it waits for the device
            raise UserError(f"{label}'s loss is not a number here. Try `precision: float32`.")
        return time.monotonic() - started

    seconds_for(_WARM_UP_STEPS)
    count = 1
    while (seconds := seconds_for(count)) < _ENOUGH_S / 2 and count < _MOST_STEPS:
        count *= 2
    return engine.device, seconds / count


def _random_case(model: Description, folder: Path) -> train.Inputs:
    random, preparation = np.random.default_rng(0), model.preparation
    shape = _SLICES, preparation.size, preparation.size
    arrays = {name: random.random((*shape, count)).astype(np.float16) for name, count in model.input_channels.items()}
    save_file(arrays | {"repeats": np.ones(_SLICES, np.int32)}, folder / "inputs.safetensors")
    regions = [random.random(shape) < 0.3 for _ in range(model.network.outputs)]
    np.save(folder / "target.npy", np.stack([*regions, np.ones(shape)], axis=-1).astype(np.float16))
    return train.Inputs([str(folder / "inputs.safetensors")], [str(folder / "target.npy")])
