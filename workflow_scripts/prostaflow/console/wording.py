"""Counts, times and a job's progress in words."""

from prostaflow.engine.activity import Attempt
from prostaflow.learning.progress import last_reached

_WAITING_FOR_GPU = "Waiting for a GPU"


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def duration(seconds: float) -> str:
    """No finer than an estimate deserves."""
    minutes = round(seconds / 60)
    if seconds < 90:
        return f"{seconds:.0f} s"
    if minutes < 90:
        return f"{minutes} min"
    if minutes < 10 * 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes / 60:,.0f} h"


def is_training(job: str) -> bool:
    return job.startswith(("train/", "pretrain/"))


def is_queued(attempt: Attempt, printed: str) -> bool:
    """For a node or for a GPU."""
    last_line = printed.rstrip().rpartition("\n")[2]
    return last_line.startswith(_WAITING_FOR_GPU) or (attempt.slurm_id is not None and not printed)


def how_far(attempt: Attempt, printed: str) -> str:
    if is_queued(attempt, printed):
        return "waiting in Slurm's queue" if attempt.slurm_id else "waiting for a GPU"
    if reached := last_reached(printed):
        loss = f", loss {reached.loss}" if reached.loss else ""
        return f"step {reached.step:,} of {reached.total_steps:,}, {duration(reached.left_s)} left{loss}"
    return "starting" if is_training(attempt.job) else "running"
