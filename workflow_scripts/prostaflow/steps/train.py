"""Train one model on one fold's training cases, or pre-train it."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save

from prostaflow.errors import RepeatableError
from prostaflow.learning.augmentation import TARGET_CHANNELS, BatchMaker
from prostaflow.learning.checkpoints import Checkpoints
from prostaflow.learning.engine import open_engine
from prostaflow.learning.progress import Progress
from prostaflow.learning.schedule import Schedule
from prostaflow.learning.settings import Augmentation, Training, crop_side
from prostaflow.learning.training import train
from prostaflow.report.csv_files import write_csv


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path, checkpoint: Path) -> dict[str, str]:
    training, augmentation = Training(**settings["training"]), Augmentation(**settings["augmentation"])
    slices, repeats, image_channels = _load_slices(inputs)
    is_labelled = slices[..., -TARGET_CHANNELS].any(axis=(1, 2))
    if not is_labelled.any():
        raise RepeatableError(
            "no training slice shows the region. Check the cohort's `labels` and the model's `frame`."
        )
    pool = np.repeat(np.arange(len(slices)), repeats * is_labelled if training.slices == "labelled" else repeats)
    seed = int(np.random.SeedSequence(settings["seed"]).generate_state(1)[0] >> 1)
    engine = open_engine(settings, slices.shape[-1] - TARGET_CHANNELS, seed)
    if "first weights" in inputs:
        engine.load(load_file(inputs["first weights"]))
    side = crop_side(slices.shape[1], augmentation.crop, settings["network"]["depth"])
    batches = BatchMaker(engine.ops, slices, image_channels, side, augmentation)
    schedule = Schedule(training, pool, seed)
    print(f"Training on {len(pool):,} slices ({engine.device.name}, {engine.device.precision})", flush=True)
    write_csv(
        out / "history.csv", train(engine, batches, schedule, Checkpoints(checkpoint), Progress(schedule.total_steps))
    )
    (out / "weights.safetensors").write_bytes(save(engine.weights()))
    return {"device": engine.device.name, "precision": engine.device.precision}


def _load_slices(inputs: dict[str, Path]) -> tuple[np.ndarray, np.ndarray, int]:
    """All training slices in one array, how often each occurs, and how many of the channels are images."""
    cases, repeats = [], []
    for number in range(sum(role.startswith("inputs/") for role in inputs)):
        arrays = load_file(inputs[f"inputs/{number}"])
        cases.append(np.concatenate([arrays["image"], arrays["hints"], np.load(inputs[f"target/{number}"])], axis=-1))
        repeats.append(arrays["repeats"])
    return np.concatenate(cases), np.concatenate(repeats), arrays["image"].shape[-1]
