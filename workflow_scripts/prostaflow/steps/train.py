"""Train one model on one fold's training cases, or pre-train it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save

from prostaflow.learning.augmentation import TARGET_CHANNELS, BatchMaker
from prostaflow.learning.checkpoints import Checkpoints
from prostaflow.learning.engine import Engine, open_engine
from prostaflow.learning.progress import Progress
from prostaflow.learning.schedule import Schedule
from prostaflow.learning.settings import Augmentation, Training, crop_side
from prostaflow.learning.training import train
from prostaflow.learning.training_set import gather
from prostaflow.report.csv_files import write_csv
from prostaflow.store.code import describe_code


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path, checkpoint: Path) -> dict[str, str]:
    engine, batches, schedule = set_up(inputs, settings)
    print(
        f"Training on {len(set(schedule.pool)):,} slices ({engine.device.name}, {engine.device.precision})", flush=True
    )
    write_csv(
        out / "history.csv", train(engine, batches, schedule, Checkpoints(checkpoint), Progress(schedule.total_steps))
    )
    (out / "weights.safetensors").write_bytes(save(engine.weights()))
    hardware = {"device": engine.device.name, "precision": engine.device.precision}
    versions = describe_code((settings["engine"], settings["network"]["backend"]))["versions"]
    (out / "environment.json").write_text(json.dumps(hardware | {"versions": versions}) + "\n")
    return hardware


def set_up(inputs: dict[str, Path], settings: dict[str, Any]) -> tuple[Engine, BatchMaker, Schedule]:
    training, augmentation = Training(**settings["training"]), Augmentation(**settings["augmentation"])
    network, window_px = settings["network"], settings["window_px"]
    if window_px and "fitted" in inputs:
        window_px = json.loads(inputs["fitted"].read_bytes())["size"]
    cases = (
        load_file(inputs[f"inputs/{number}"]) | {"target": np.load(inputs[f"target/{number}"])}
        for number in range(sum(role.startswith("inputs/") for role in inputs))
    )
    data = gather(cases, training.slices, window_px)
    seed = int(np.random.SeedSequence(settings["seed"]).generate_state(1)[0] >> 1)
    engine = open_engine(settings, data.slices.shape[-1] - TARGET_CHANNELS, seed)
    if "first weights" in inputs:
        engine.load(load_file(inputs["first weights"]))
    side = window_px or crop_side(data.slices.shape[1], augmentation.crop, network["depth"])
    batches = BatchMaker(
        engine.ops,
        data.slices,
        data.image_channels,
        side,
        augmentation,
        network["stack"],
        data.lengths,
        engine.device.data_bytes,
    )
    return engine, batches, Schedule(training, data.pool, seed, network["stack"])
