"""Train one model on one fold's training cases, or pre-train it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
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
from prostaflow.learning.models import WEIGHTS, InferenceSettings, TrainingSettings
from prostaflow.learning.progress import Progress
from prostaflow.learning.schedule import Schedule
from prostaflow.learning.settings import crop_side
from prostaflow.learning.training import Validation, train
from prostaflow.learning.training_files import write_environment, write_history
from prostaflow.learning.training_set import gather
from prostaflow.learning.validation import validation_dsc_pct

_MB_PER_TRAINING_MB, _SAMPLED_CASES = 3, 20


@dataclass(frozen=True)
class Inputs:
    inputs: list[str]
    """Each case's prepared arrays, and below its target."""
    target: list[str]
    fitted: str | None = None
    first_weights: str | None = None
    validation_inputs: list[str] = field(default_factory=list)
    validation_target: list[str] = field(default_factory=list)


def run(inputs: Inputs, settings: TrainingSettings, out: Path, checkpoint: Path) -> dict[str, str]:
    engine, batches, schedule = set_up(inputs, settings)
    print(
        f"Training on {len(set(schedule.pool)):,} slices ({engine.device.name}, {engine.device.precision})", flush=True
    )
    validation = _validation(inputs, settings, engine) if inputs.validation_inputs else None
    losses = train(engine, batches, schedule, Checkpoints(checkpoint), Progress(schedule.total_steps), validation)
    (out / WEIGHTS).write_bytes(save(engine.weights()))
    write_history(
        losses, schedule.steps_per_epoch, schedule.learning_rate, out, validation.scores if validation else ()
    )
    return write_environment(engine.device, (f"{__name__}:run", *settings.modules()), out)


def set_up(inputs: Inputs, settings: TrainingSettings) -> tuple[Engine, BatchMaker, Schedule]:
    data = gather(read_cases(inputs.inputs, inputs.target), settings.training, _window_px(inputs, settings))
    seed = one_seed(settings.seed)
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


def read_cases(arrays: list[str], targets: list[str]) -> Iterator[dict[str, np.ndarray]]:
    return (load_file(each) | {"target": np.load(target)} for each, target in zip(arrays, targets, strict=True))


def one_seed(seeds: list[int]) -> int:
    return int(np.random.SeedSequence(seeds).generate_state(1)[0] >> 1)


def _validation(inputs: Inputs, settings: TrainingSettings, engine: Engine) -> Validation:
    cases = list(read_cases(inputs.validation_inputs, inputs.validation_target))
    side = _side_px(inputs, settings, cases[0]["image"].shape[1]) if settings.augmentation.crop_at_test else None
    seen = InferenceSettings(
        engine=settings.engine,
        architecture=settings.architecture,
        network=settings.network,
        test_side=side,
        mirror=False,
    )
    return Validation(partial(validation_dsc_pct, engine, cases, seen))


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
