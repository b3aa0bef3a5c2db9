"""The training loop, for every framework. It is handed training slices only, and keeps the last weights."""

from collections.abc import Callable
from math import isfinite
from statistics import fmean

from prostaflow.errors import UserError
from prostaflow.learning.augmentation import BatchMaker
from prostaflow.learning.engine import Engine
from prostaflow.learning.schedule import Schedule


def train(
    engine: Engine, batches: BatchMaker, schedule: Schedule, on_step: Callable[[int, float | None], None]
) -> list[dict[str, float]]:
    """Give the history, a row an epoch. `on_step` is told the steps done and the last epoch's loss."""
    engine.start_training(schedule.training)
    history: list[dict[str, float]] = []
    losses = []
    for step in range(schedule.total_steps):
        inputs, target = batches.make(schedule.slices(step), schedule.augmentation_random(step))
        learning_rate = schedule.learning_rate(step)
        losses.append(engine.step(inputs, target, learning_rate))
        if len(losses) == schedule.steps_per_epoch:
            # Reading losses waits for the device, so it happens once an epoch.
            loss, epoch = fmean(map(float, losses)), len(history) + 1
            if not isfinite(loss):
                raise UserError(f"the loss became {loss} in epoch {epoch}. Lower the model's `learning_rate`.")
            history.append({"epoch": epoch, "step": step + 1, "learning_rate": learning_rate, "loss": loss})
            losses.clear()
        on_step(step + 1, history[-1]["loss"] if history else None)
    return history
