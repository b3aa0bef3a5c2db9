"""Train one model on one fold's training cases, or pre-train it."""

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from safetensors.numpy import load_file, save

from prostaflow.engine.sources import megabytes
from prostaflow.engine.step import Machine, Size, Step
from prostaflow.learning.augmentation import BatchMaker
from prostaflow.learning.checkpoints import Checkpoints
from prostaflow.learning.costs import step_seconds
from prostaflow.learning.engine import Engine, open_engine
from prostaflow.learning.models import WEIGHTS, TrainingSettings
from prostaflow.learning.progress import Progress
from prostaflow.learning.schedule import Schedule
from prostaflow.learning.settings import crop_side
from prostaflow.learning.training import train
from prostaflow.learning.training_files import write_environment, write_history
from prostaflow.learning.training_set import gather

_MB_PER_TRAINING_MB, _SAMPLED_CASES = 3, 20


@dataclass(frozen=True)
class Inputs:
    inputs: list[str]
    """Each case's prepared arrays, and below its target."""
    target: list[str]
    fitted: str | None = None
    first_weights: str | None = None


def run(inputs: Inputs, settings: TrainingSettings, out: Path, checkpoint: Path) -> dict[str, str]:
    engine, batches, schedule = set_up(inputs, settings)
    print(
        f"Training on {len(set(schedule.pool)):,} slices ({engine.device.name}, {engine.device.precision})", flush=True
    )
    losses = train(engine, batches, schedule, Checkpoints(checkpoint), Progress(schedule.total_steps))
    (out / WEIGHTS).write_bytes(save(engine.weights()))
    write_history(losses, schedule.steps_per_epoch, schedule.learning_rate, out)
    return write_environment(engine.device, (f"{__name__}:run", *settings.modules()), out)


def set_up(inputs: Inputs, settings: TrainingSettings) -> tuple[Engine, BatchMaker, Schedule]:
    pairs = zip(inputs.inputs, inputs.target, strict=True)
    cases = (load_file(arrays) | {"target": np.load(target)} for arrays, target in pairs)
    data = gather(cases, settings.training, _window_px(inputs, settings))
    seed = int(np.random.SeedSequence(settings.seed).generate_state(1)[0] >> 1)
    engine = open_engine(settings, data.input_channels, seed)
    if inputs.first_weights:
        engine.load(load_file(inputs.first_weights))
    side, stack = _side_px(inputs, settings, data.slices.shape[1]), settings.network.stack
    batches = BatchMaker(
        engine.ops,
        data.slices,
        data.image_channels,
        side,
        settings.augmentation,
        stack,
        data.lengths,
        engine.device.data_bytes,
        settings.network.outputs,
    )
    return engine, batches, Schedule(settings.training, data.pool, seed, stack)


def _window_px(inputs: Inputs, settings: TrainingSettings) -> int | None:
    if settings.window_px and inputs.fitted:
        return int(json.loads(Path(inputs.fitted).read_bytes())["size"])
    return settings.window_px


def _side_px(inputs: Inputs, settings: TrainingSettings, frame_px: int) -> int:
    return _window_px(inputs, settings) or crop_side(frame_px, settings.augmentation.crop, settings.network.depth)


def _size(inputs: Inputs, settings: TrainingSettings, machine: Machine) -> Size:
    shapes = [np.load(path, mmap_mode="r").shape for path in inputs.target[:_SAMPLED_CASES]]
    steps = settings.training.steps(slices=fmean(shape[0] for shape in shapes) * len(inputs.target))
    seconds = steps * step_seconds(settings, _side_px(inputs, settings, shapes[0][1]), machine)
    data_mb = sum(map(megabytes, inputs.inputs + inputs.target))
    return Size(_MB_PER_TRAINING_MB * data_mb + settings.network.width**2 / 2, seconds / 60)


STEP = Step("train", run, size=_size, framework=TrainingSettings.modules, resumes=True)
