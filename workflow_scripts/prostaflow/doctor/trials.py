"""Timing real training steps on random images, through the code that a study's trainings run."""

import os
import socket
import time
from math import isfinite
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from prostaflow.cluster.gpus import CLUSTER_GPUS
from prostaflow.errors import UserError
from prostaflow.learning.devices import Device
from prostaflow.steps.train import set_up

_SLICES = 16
_WARM_UP_STEPS, _MOST_STEPS, _ENOUGH_S = 2, 256, 3


def examine(order: dict[str, Any]) -> dict[str, Any]:
    """`order` has the backend's trials by their steps' names."""
    finding: dict[str, Any] = {"host": socket.gethostname(), "steps": {}, "problem": None}
    finding["on_cluster"] = CLUSTER_GPUS in os.environ
    for name, trial in order["trials"].items():
        try:
            device, seconds = _timed(trial)
        except UserError as error:
            return finding | {"problem": str(error)}
        except ModuleNotFoundError as error:
            return finding | {"problem": f"{error.name} is not installed. Run `prostaflow install {order['backend']}`."}
        except Exception as error:  # each framework has its own, such as for a GPU's full memory
            first_line = str(error).strip().partition("\n")[0]
            advice = "If memory ran out, lower its `batch_size`, `size` or `width`."
            return finding | {"problem": f"{trial['label']} failed with {type(error).__name__}: {first_line} {advice}"}
        finding["steps"][name] = {"seconds": seconds, "side_px": trial["side_px"]}
        finding |= {"device": device.name, "precision": device.precision, "problem": device.unused_gpu}
    return finding


def _timed(trial: dict[str, Any]) -> tuple[Device, float]:
    with TemporaryDirectory() as folder:
        engine, batches, schedule = set_up(_random_case(trial, Path(folder)), trial["settings"])
    engine.start_training(schedule.training)

    def seconds_for(count: int) -> float:
        started = time.monotonic()
        for step in range(count):
            batch = batches.make(schedule.slices(step), schedule.augmentation_random(step))
            loss = engine.step(*batch, schedule.learning_rate(0))
        if not isfinite(float(loss)):  # reading it waits for the device
            raise UserError(f"{trial['label']}'s loss is not a number here. Try `precision: float32`.")
        return time.monotonic() - started

    seconds_for(_WARM_UP_STEPS)
    count = 1
    while (seconds := seconds_for(count)) < _ENOUGH_S / 2 and count < _MOST_STEPS:
        count *= 2
    return engine.device, seconds / count


def _random_case(trial: dict[str, Any], folder: Path) -> dict[str, Path]:
    random, shape = np.random.default_rng(0), (_SLICES, trial["size_px"], trial["size_px"])
    arrays = {name: random.random((*shape, count)).astype(np.float16) for name, count in trial["channels"].items()}
    save_file(arrays | {"repeats": np.ones(_SLICES, np.int32)}, folder / "inputs.safetensors")
    np.save(folder / "target.npy", np.stack([random.random(shape) < 0.3, np.ones(shape)], axis=-1).astype(np.float16))
    return {"inputs/0": folder / "inputs.safetensors", "target/0": folder / "target.npy"}
