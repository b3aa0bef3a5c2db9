"""What a training writes beside its weights."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from prostaflow.engine.code import describe_code
from prostaflow.learning.devices import Device


def write_history(
    losses: Sequence[float],
    steps_per_epoch: int,
    rate_at: Callable[[int], float],
    out: Path,
    scores: Sequence[float] = (),
) -> None:
    # Not through the tables' writer, an edit to which would then train every model again.
    history = [f"epoch,step,learning_rate,loss{',validation_dsc_pct' if scores else ''}\n"]
    for epoch, loss in enumerate(losses, 1):
        steps, score = epoch * steps_per_epoch, f",{scores[epoch - 1]:.2f}" if scores else ""
        history.append(f"{epoch},{steps},{rate_at(steps - 1):.6g},{loss:.6g}{score}\n")
    (out / "history.csv").write_text("".join(history))


def write_environment(device: Device, code_roots: tuple[str, ...], out: Path) -> dict[str, str]:
    """Gives the hardware, for the record."""
    hardware, code = {"device": device.name, "precision": device.precision}, describe_code(code_roots)
    (out / "environment.json").write_text(json.dumps(hardware | {"versions": code.versions, "code": code.name}) + "\n")
    return hardware
