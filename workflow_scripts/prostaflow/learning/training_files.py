"""What a training writes beside its weights."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from prostaflow.engine.code import describe_code
from prostaflow.learning.devices import Device


def write_history(losses: Sequence[float], steps_per_epoch: int, rate_at: Callable[[int], float], out: Path) -> None:
    # Not through the tables' writer, an edit to which would then train every model again.
    history = ["epoch,step,learning_rate,loss\n"]
    for epoch, loss in enumerate(losses, 1):
        steps = epoch * steps_per_epoch
        history.append(f"{epoch},{steps},{rate_at(steps - 1):.6g},{loss:.6g}\n")
    (out / "history.csv").write_text("".join(history))


def write_environment(device: Device, code_roots: tuple[str, ...], out: Path) -> dict[str, str]:
    """Gives the hardware, for the record."""
    hardware, code = {"device": device.name, "precision": device.precision}, describe_code(code_roots)
    (out / "environment.json").write_text(json.dumps(hardware | {"versions": code.versions, "code": code.name}) + "\n")
    return hardware
