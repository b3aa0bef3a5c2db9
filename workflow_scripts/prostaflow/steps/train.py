"""Train one model on one fold's training cases."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save

from prostaflow.learning.augmentation import TARGET_CHANNELS, BatchMaker
from prostaflow.learning.engine import open_engine
from prostaflow.learning.progress import Progress
from prostaflow.learning.schedule import Schedule
from prostaflow.learning.settings import Augmentation, Training, crop_side
from prostaflow.learning.training import train
from prostaflow.report.csv_files import write_csv


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> dict[str, str]:
    slices, image_channels = _load_slices(inputs)
    seed = int(np.random.SeedSequence(settings["seed"]).generate_state(1)[0] >> 1)
    engine = open_engine(settings, slices.shape[-1] - TARGET_CHANNELS, seed)
    augmentation = Augmentation(**settings["augmentation"])
    side = crop_side(slices.shape[1], augmentation.crop, settings["network"]["depth"])
    batches = BatchMaker(engine.ops, slices, image_channels, side, augmentation)
    schedule = Schedule(Training(**settings["training"]), len(slices), seed)
    print(f"Training on {len(slices):,} slices ({', '.join(engine.hardware.values())})", flush=True)
    write_csv(out / "history.csv", train(engine, batches, schedule, Progress(schedule.total_steps)))
    (out / "weights.safetensors").write_bytes(save(engine.weights()))
    return engine.hardware


def _load_slices(inputs: dict[str, Path]) -> tuple[np.ndarray, int]:
    """All training slices in one array, and how many of its channels are images."""
    cases = []
    for number in range(sum(role.startswith("inputs/") for role in inputs)):
        arrays = load_file(inputs[f"inputs/{number}"])
        cases.append(np.concatenate([arrays["image"], arrays["hints"], np.load(inputs[f"target/{number}"])], axis=-1))
    return np.concatenate(cases), arrays["image"].shape[-1]
