"""The training loop, for every framework. It learns from training slices only, and keeps the last weights."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import isfinite
from statistics import fmean
from typing import Protocol, SupportsFloat

import numpy as np

from prostaflow.allocator import keep_all_freed_memory
from prostaflow.errors import RepeatableError, UserError
from prostaflow.learning.augmentation import BatchMaker
from prostaflow.learning.checkpoints import Checkpoints
from prostaflow.learning.engine import Engine
from prostaflow.learning.schedule import Schedule


class Resumable(Protocol):
    def state(self) -> dict[str, np.ndarray]: ...

    def restore(self, state: Mapping[str, np.ndarray]) -> None: ...


@dataclass
class Validation:
    score: Callable[[], float]
    scores: list[float] = field(default_factory=list)
    """One for each epoch so far."""


OnStep = Callable[[int, float | None], None]


def train(
    engine: Engine,
    batches: BatchMaker,
    schedule: Schedule,
    checkpoints: Checkpoints,
    on_step: OnStep,
    validation: Validation | None = None,
) -> list[float]:
    def take_step(step: int) -> SupportsFloat:
        inputs, target = batches.make(schedule.slices(step), schedule.augmentation_random(step))
        return engine.step(inputs, target, schedule.learning_rate(step))

    keep_all_freed_memory()
    engine.start_training(schedule.training)
    return take_steps(
        take_step, engine, schedule.steps_per_epoch, schedule.training.epochs, checkpoints, on_step, validation
    )


def take_steps(
    take_step: Callable[[int], SupportsFloat],
    engine: Resumable,
    steps_per_epoch: int,
    epochs: int,
    checkpoints: Checkpoints,
    on_step: OnStep,
    validation: Validation | None = None,
) -> list[float]:
    """Give each epoch's loss. `on_step` is told the steps done and the last epoch's loss."""
    epoch_losses: list[float] = []
    step_losses: list[SupportsFloat] = []
    if state := checkpoints.load():
        epoch_losses, step_losses = state.pop("epoch losses").tolist(), state.pop("step losses").tolist()
        if validation:
            validation.scores = state.pop("validation").tolist()
        engine.restore(state)
    # Batches and rates follow from the step's number, so the count is all that the schedule needs.
    if first_step := len(epoch_losses) * steps_per_epoch + len(step_losses):
        print(f"Resuming after step {first_step:,}", flush=True)
    with checkpoints.catching_sigterm():
        for step in range(first_step, epochs * steps_per_epoch):
            step_losses.append(take_step(step))
            if len(step_losses) == steps_per_epoch:
                # Reading losses waits for the device, so it happens once an epoch.
                epoch_losses.append(_finite(fmean(map(float, step_losses)), epoch=len(epoch_losses) + 1))
                step_losses.clear()
                if validation:
                    validation.scores.append(validation.score())
            if checkpoints.is_due():
                must_stop = checkpoints.told_to_stop
                losses = {"epoch losses": np.array(epoch_losses), "step losses": np.array([*map(float, step_losses)])}
                if validation:
                    losses["validation"] = np.array(validation.scores)
                checkpoints.save(engine.state() | losses)
                if must_stop:
                    raise UserError(f"stopped after step {step + 1:,}. The next attempt resumes from there.")
            on_step(step + 1, epoch_losses[-1] if epoch_losses else None)
    return epoch_losses


def _finite(loss: float, epoch: int) -> float:
    if not isfinite(loss):
        raise RepeatableError(f"the loss became {loss} in epoch {epoch}. Lower the model's `learning_rate`.")
    return loss
